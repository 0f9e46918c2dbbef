"""The real `openml` client against our server. Each look-up costs seconds, so tests are few."""

import hashlib
import re

import pandas as pd
import pytest

from taskselect.data.sources import openml_dataset
from taskselect.data.spec import DatasetSpec
from taskselect.data.task import read_split
from tests.data.examples import fetch, snapshot
from tests.data.server import cut, refusing_socket, silence, status

SPEC = DatasetSpec(openml_id=7, openml_task_id=70, target="class", positive_class="won")
HEADER = """% Données
@relation game
@attribute id numeric
@attribute size numeric
@attribute nothing numeric
@attribute colour {1, 2, unused}
@attribute remark string
@attribute class {won, nowin}
@data
"""
DENSE = "".join(f"{n},?,?,2,'très bien {n}',nowin\n" for n in range(20))
SPARSE = "".join(f"{{0 {n}, 2 ?, 4 'not so good {n}'}}\n" for n in range(20))
ARFF = (HEADER + DENSE + SPARSE).encode()


def serve_dataset(server, reply):
    description = f"""<oml:data_set_description xmlns:oml="http://openml.org/openml">
      <oml:id>7</oml:id><oml:name>game</oml:name><oml:version>1</oml:version>
      <oml:format>ARFF</oml:format><oml:url>{server.serve("/game.arff", reply)}</oml:url>
      <oml:parquet_url>{server.url}/game.pq</oml:parquet_url>
      <oml:row_id_attribute>id</oml:row_id_attribute>
      <oml:md5_checksum>{hashlib.md5(ARFF).hexdigest()}</oml:md5_checksum>
    </oml:data_set_description>"""
    server.serve("/api/v1/xml/data/7", description.encode())


def fetch_from(url, folder, spec=SPEC, **options):
    return fetch(spec, folder, openml_server=f"{url}/api/v1/xml", **options)


def test_a_good_reply_gives_a_task_and_the_users_openml_settings_stay_out(
    tmp_path, server, monkeypatch
):
    home = tmp_path / "home"
    (home / "openml").mkdir(parents=True)
    (home / "openml" / "config").write_text("apikey = 0123456789abcdef0123456789abcdef\n")
    for variable in ("HOME", "XDG_CONFIG_HOME"):
        monkeypatch.setenv(variable, str(home))
    before = snapshot(home)
    serve_dataset(server, ARFF)

    [task] = fetch_from(server.url, tmp_path).tasks

    assert (task.origin, task.outside_id) == ("OpenML data set 7", "openml.org/t/70")
    train = read_split(task.file).train
    assert train.features.dtypes.astype(str).to_dict() == {
        "size": "float64",
        "nothing": "float64",
        "colour": "category",
        "remark": "str",
    }
    won = train.features[train.labels == 1]  # what a sparse row leaves out is 0, or the first level
    assert (won["size"].tolist(), set(won["colour"])) == ([0] * 16, {"1"})
    assert train.features["remark"][train.labels == 0].str.startswith("très bien").all()
    assert fetch_from(server.url, tmp_path).tasks == [task]
    assert server.requests == ["/api/v1/xml/data/7", "/game.arff"]
    assert snapshot(home) == before


def test_a_wrong_checksum(tmp_path, server):
    serve_dataset(server, ARFF.replace(b"nowin\n", b"won\n", 1))
    assert "has the wrong md5 checksum" in fetch_from(server.url, tmp_path).unavailable["mine"]
    assert snapshot(tmp_path) == {}


@pytest.mark.parametrize(
    ("reply", "reason"), [(cut(ARFF), "was cut short"), (b"<html>", "is not readable ARFF")]
)
def test_a_bad_file_without_a_checksum(tmp_path, server, monkeypatch, reply, reason):
    found = {"url": server.serve("/game.arff", reply), "md5": None, "not_features": []}
    monkeypatch.setattr(openml_dataset, "_look_up", lambda *_: found)
    assert reason in fetch_from(server.url, tmp_path).unavailable["mine"]
    assert snapshot(tmp_path) == {}


@pytest.mark.parametrize(
    ("reply", "deadline", "reason"),
    [(silence, 0.5, "did not answer in time"), (status(503), 60, "no description of data set 7")],
    ids=["silent", "busy"],
)
def test_a_failed_look_up(tmp_path, server, reply, deadline, reason):
    server.serve("/api/v1/xml/data/7", reply)
    assert reason in fetch_from(server.url, tmp_path, download_seconds=deadline).unavailable["mine"]
    assert snapshot(tmp_path) == {}


@pytest.mark.usefixtures("server")
def test_a_refused_connection(tmp_path):
    with refusing_socket() as holder:
        host = f"127.0.0.1:{holder.getsockname()[1]}"
        fetched = fetch_from(f"http://{host}", tmp_path)
    assert fetched.unavailable == {"mine": f"{host} could not be reached"}


def test_recorded_replies(tmp_path, server, shared):
    replies = shared / "openml-replies"
    url = server.serve("/anneal.arff", (replies / "dataset_2.arff").read_bytes())
    description = (replies / "description_2.xml").read_text(encoding="utf-8")
    description = re.sub(r"(?<=url>)http[^<]+", url, description)
    assert set(re.findall(r"url>(http[^<]+)", description)) == {url}
    server.serve("/api/v1/xml/data/2", description.encode())

    spec = DatasetSpec(openml_id=2, target="class", positive_class=3)
    [task] = fetch_from(server.url, tmp_path, spec).tasks

    qualities = pd.read_xml(replies / "qualities_2.xml", parser="etree").set_index("name")["value"]
    assert task.descriptors["n_rows"] == qualities["NumberOfInstances"]
    assert task.descriptors["n_features"] == qualities["NumberOfFeatures"] - 1
    assert task.descriptors["numeric_fraction"] == qualities["NumberOfNumericFeatures"] / 38
    missing_cells = task.descriptors["missing_fraction"] * 898 * 38
    assert missing_cells == pytest.approx(qualities["NumberOfMissingValues"])
