import gzip
import hashlib
import shutil
from dataclasses import replace

import pytest

from taskselect.data.fetch import FetchOptions, fetch_tasks
from taskselect.data.spec import Download, RemoteFile
from taskselect.errors import InputError
from tests.data.examples import churn_spec, customers, fetch, snapshot, task_of
from tests.data.server import busy, cut, drop, in_turn, refusing_socket, silence, status, trickle

CSV = customers().to_csv(index=False).encode()


def spec_at(url, sha256=None, **keys):
    return churn_spec(download=Download([RemoteFile(url, sha256)], **keys))


def test_a_download_is_the_same_task_as_the_file_and_then_needs_no_network(tmp_path, server):
    spec = spec_at(server.serve("/a.csv", CSV), hashlib.sha256(CSV).hexdigest())
    [task] = fetch(spec, tmp_path).tasks
    assert task.fingerprint == task_of(customers(), tmp_path).fingerprint
    assert task.origin == f"download from 127.0.0.1:{server.server_port}"

    server.replies.clear()
    before = snapshot(tmp_path / "cache")
    assert fetch(spec, tmp_path).tasks == [task]
    assert snapshot(tmp_path / "cache") == before
    assert len(fetch(spec, tmp_path, split_seed=1).tasks) == 1
    assert server.requests == ["/a.csv"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "reply", "keys", "reason"),
    [
        ("a.csv", status(404), {}, "answered 404 for a.csv"),
        ("a.csv", status(503), {}, "answered 503 for a.csv"),
        ("a.csv", cut(CSV), {}, "was cut short"),
        ("a.csv", cut(CSV, announced=False), {"rows": 200}, "rows in place of 200"),
        ("a.csv.gz", cut(gzip.compress(CSV), announced=False), {}, "is not readable as csv"),
        ("a.csv", CSV, {"sha256": "0" * 64}, "has the wrong sha256 checksum"),
        ("a.csv", b"", {}, "is not readable as csv"),
        ("a.csv", b"<html>Please sign in</html>", {}, "has no column 'churned'"),
        ("a.csv", CSV, {"drop_columns": ["id"]}, "has no column 'id'"),
        ("a.parquet", CSV, {"format": "parquet"}, "is not readable as parquet"),
        ("a.xls", CSV, {"format": "xls"}, "is not readable as xls"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_reply_leaves_the_cache_as_it_was_and_is_tried_again(
    tmp_path, server, name, reply, keys, reason
):
    task_of(customers(seed=1), tmp_path)
    before = snapshot(tmp_path / "cache")
    spec = spec_at(server.serve(f"/{name}", reply), **keys)
    for _ in range(2):
        server.requests.clear()
        fetched = fetch(spec, tmp_path)
        assert fetched.tasks == []
        assert reason in fetched.unavailable["mine"]
        assert server.requests
    assert snapshot(tmp_path / "cache") == before


def test_a_refused_connection_does_not_stop_the_other_tasks(tmp_path, server):
    with refusing_socket() as holder:
        host = f"127.0.0.1:{holder.getsockname()[1]}"
        specs = {
            "refused": spec_at(f"http://me:secret@{host}/a.csv"),
            "fine": spec_at(server.serve("/a.csv", CSV)),
        }
        fetched = fetch_tasks(specs, FetchOptions(tmp_path))
    assert fetched.unavailable == {"refused": f"{host} could not be reached"}
    assert [task.name for task in fetched.tasks] == ["fine"]


def test_a_silent_host_is_waited_for_once(tmp_path, server):
    specs = {name: spec_at(server.serve(f"/{name}.csv", silence)) for name in "abc"}
    fetched = fetch_tasks(specs, FetchOptions(tmp_path, download_seconds=0.3))
    reason = f"127.0.0.1:{server.server_port} did not answer in time"
    assert fetched.unavailable == dict.fromkeys("abc", reason)
    assert set(server.requests) <= {"/a.csv"}
    assert snapshot(tmp_path) == {}


def test_an_endless_trickle_shows_progress_and_meets_the_deadline(tmp_path, server, capsys):
    fetched = fetch(spec_at(server.serve("/a.csv", trickle)), tmp_path, download_seconds=3)
    assert fetched.unavailable == {"mine": "the download passed its deadline of 3 s"}
    assert "a.csv: " in capsys.readouterr().err


@pytest.mark.parametrize(
    "damage", [lambda old: b"", lambda old: old[:-9], lambda old: old[:99] + b"??" + old[101:]]
)
def test_a_damaged_download_is_fetched_again(tmp_path, server, damage):
    spec = spec_at(server.serve("/a.csv", CSV))
    tasks = fetch(spec, tmp_path).tasks
    shutil.rmtree(tmp_path / "cache" / "tasks")
    [file] = (tmp_path / "cache" / "downloads").iterdir()
    file.write_bytes(damage(file.read_bytes()))
    assert fetch(spec, tmp_path).tasks == tasks
    assert len(server.requests) == 2


def test_offline_asks_no_server(tmp_path, server):
    fetched = fetch(spec_at(server.serve("/a.csv", CSV)), tmp_path, offline=True)
    assert "has not been downloaded" in fetched.unavailable["mine"]
    assert server.requests == []


def test_a_slip_in_any_spec_or_own_file_shows_before_a_download(tmp_path, server):
    remote = spec_at(server.serve("/a.csv", CSV))
    slips = [
        churn_spec(path=str(tmp_path / "gone.csv")),
        spec_at("data/a.csv"),
        spec_at(server.url, format="excel"),
        replace(remote, max_rows=0),
    ]
    for slip in slips:
        with pytest.raises(InputError, match="task 'slip'"):
            fetch_tasks({"remote": remote, "slip": slip}, FetchOptions(tmp_path))
    assert server.requests == []


@pytest.mark.parametrize("failure", [drop, cut(CSV), busy(0), status(502)])
def test_a_failure_that_passes_is_tried_again(tmp_path, server, failure):
    url = server.serve("/a.csv", in_turn(failure, failure, CSV))
    assert len(fetch(spec_at(url), tmp_path).tasks) == 1


def test_a_server_says_how_long_to_wait_but_not_past_the_deadline(tmp_path, server, monkeypatch):
    pauses = []
    monkeypatch.setattr("taskselect.data.sources.web.time.sleep", pauses.append)
    url = server.serve("/a.csv", in_turn(busy(7), busy(3600), CSV))
    assert "answered 429 for a.csv" in fetch(spec_at(url), tmp_path).unavailable["mine"]
    assert pauses == [7]


def test_one_failing_file_does_not_condemn_its_host(tmp_path, server, monkeypatch):
    monkeypatch.setattr("taskselect.data.sources.web._PATIENCE", 1.0)
    replies = {"dropped": drop, "first": CSV, "slow": silence, "second": CSV}
    specs = {name: spec_at(server.serve(f"/{name}", reply)) for name, reply in replies.items()}
    assert list(fetch_tasks(specs, FetchOptions(tmp_path)).unavailable) == ["dropped", "slow"]
