import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import roc_auc_score

from taskselect.data.fetch import FetchOptions, fetch_tasks
from taskselect.data.sampling import subsampled_size
from taskselect.data.task import read_split
from tests.data.examples import fetch, shipped_specs
from tests.data.upstream_files import as_published

SPECS = shipped_specs("table2", "extra")
WIDE = shipped_specs("wide")


def test_the_shipped_data_sets_are_well_formed_and_credited():
    table2 = shipped_specs("table2").values()
    assert [spec.group or "other" for spec in table2] == ["openml"] * 16 + ["other"] * 5
    assert (len(SPECS), len(WIDE)) == (31, 94)
    assert all((spec.group == "openml") == bool(spec.openml_id) for spec in WIDE.values())
    for spec in (SPECS | WIDE).values():
        spec.check()
        assert spec.credit
        assert spec.openml_id or spec.download


@pytest.mark.slow
def test_the_demo_has_two_groups_of_tasks_that_are_neither_trivial_nor_noise(tmp_path):
    tasks = fetch_tasks(shipped_specs("demo"), FetchOptions(tmp_path)).tasks
    assert len({task.fingerprint for task in tasks}) == 16
    groups = pd.DataFrame([task.descriptors for task in tasks], [task.group for task in tasks])
    assert groups.loc["openml", "n_features"].min() > groups.loc["other", "n_features"].max()
    for task in tasks:
        split = read_split(task.file)
        model = HistGradientBoostingClassifier(max_iter=20, max_leaf_nodes=8, learning_rate=0.3)
        model.fit(split.train.features, split.train.labels)
        scores = model.decision_function(split.validation.features)
        assert 0.6 < roc_auc_score(split.validation.labels, scores) < 0.99, task.name


def served(spec, replies, server):
    """The spec with every address moved to our server."""
    files = [
        replace(file, url=server.serve("/" + file.url.split("/", 3)[3], reply), sha256=None)
        for file, reply in zip(spec.download.files, replies, strict=True)
    ]
    return replace(spec, download=replace(spec.download, files=files, rows=None))


def assert_download_equals_mirror(name, spec, table, folder, server):
    table.to_parquet(folder / "mine.parquet")
    spec = served(spec, as_published(name, table), server)
    [downloaded], [mirrored] = (fetch(spec, folder, mirror=m).tasks for m in (None, folder))
    trains = [read_split(task.file).train.features for task in (downloaded, mirrored)]
    pd.testing.assert_frame_equal(*trains)
    assert downloaded.fingerprint == mirrored.fingerprint


@pytest.mark.parametrize(
    "name", ["census", "sms_spam", "clickbait", "credit_default", "criteo", "imdb"]
)
def test_each_upstream_layout_on_made_up_rows(tmp_path, server, name):
    spec = SPECS[name]
    columns = spec.download.columns or ["x", *spec.named_columns]
    rng = np.random.default_rng(0)
    table = pd.DataFrame({column: rng.integers(0, 9, 60) for column in columns})
    for column in spec.text_columns:
        table[column] = [f'"Héllo, said {row}' for row in range(60)]
    table[spec.target] = np.repeat(
        [1, 0] if spec.positive_class == "1" else [spec.positive_class, "-"], 30
    )
    assert_download_equals_mirror(name, spec, table, tmp_path, server)


@pytest.mark.parametrize("name", [name for name, spec in SPECS.items() if spec.download])
@pytest.mark.slow
def test_each_upstream_layout_on_real_rows(tmp_path, server, shared, name):
    table = pd.read_parquet(shared / "datasets" / f"{name}.parquet")
    table = table.iloc[:: len(table) // 600].reset_index(drop=True)
    if name == "clickbait":
        table = table.sort_values("clickbait", ascending=False, kind="stable")
    assert_download_equals_mirror(name, SPECS[name], table, tmp_path, server)


@pytest.mark.slow
def test_the_mirror_gives_the_published_shapes_and_classes(tmp_path, shared):
    mirror = shared / "datasets"
    fetched = fetch_tasks(SPECS, FetchOptions(tmp_path, mirror, subsample=True))
    assert list(fetched.unavailable) == ["numerai28.6"]
    facts = {entry["name"]: entry for entry in json.loads((mirror / "manifest.json").read_text())}
    for task in fetched.tasks:
        fact, counts = facts[task.name], facts[task.name]["class_counts"]
        assert (task.group, task.source_rows) == (fact["group"], fact["rows"])
        assert task.descriptors["n_rows"] == subsampled_size(fact["rows"])
        assert task.descriptors["n_features"] == fact["features"]
        positives = counts.get("positive") or counts[fact["positive_class"]]
        share = read_split(task.file).train.labels.mean()
        assert share == pytest.approx(positives / fact["rows"], abs=1e-3), task.name


@pytest.mark.slow
def test_the_wide_tasks_have_the_published_shapes_and_classes(tmp_path, shared):
    mirror = shared / "datasets"
    facts = pd.read_csv(mirror / "manifest-more.csv", index_col="name").fillna({"classes": 0})
    specs = {name: replace(spec, max_rows=500) for name, spec in WIDE.items()}
    tasks = fetch_tasks(specs, FetchOptions(tmp_path, mirror)).tasks
    assert {
        task.name: [task.objective.type, task.objective.n_classes, task.descriptors["n_features"]]
        for task in tasks
    } == facts.query("rows >= 300")[["kind", "classes", "features"]].T.to_dict("list")


LAYOUTS = {
    "yacht_hydrodynamics": "".join(f"-2.3 0.568  4.78 3.99 3.17 0.{n} {n}.5 \n" for n in range(30)),
    "qsar_fish_toxicity": "".join(f"3.26;0.829;1.676;0;1;1.4;{n}.5\r\n" for n in range(30)),
    "auto_mpg": "@relation a\n@attribute origin {1, 2}\n@attribute class real\n@data\n"
    + "".join(f"1,{n}\n" for n in range(30)),
    "ames_housing": "rownames,Lot,Sale_Price\n" + "".join(f"{n},NA,{n}00\n" for n in range(30)),
}


@pytest.mark.parametrize(("name", "n_features"), list(zip(LAYOUTS, [6, 6, 1, 1], strict=True)))
def test_the_layouts_of_the_wide_downloads(tmp_path, server, name, n_features):
    [task] = fetch(served(WIDE[name], [LAYOUTS[name].encode()], server), tmp_path).tasks
    assert (task.descriptors["n_rows"], task.descriptors["n_features"]) == (30, n_features)
