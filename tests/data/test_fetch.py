import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from taskselect.data.fetch import FetchOptions, fetch_tasks
from taskselect.data.spec import Download, RemoteFile
from taskselect.data.task import read_split
from taskselect.errors import InputError
from tests.data.examples import churn_spec, customers, fetch, snapshot, task_of


def test_an_own_file_needs_a_path_a_target_and_a_class(tmp_path):
    task = task_of(customers(), tmp_path)
    assert (task.name, task.group, task.origin) == ("mine", "other", "the file mine.csv")
    assert task.descriptors == {
        "n_rows": 200,
        "n_features": 5,
        "numeric_fraction": 0.4,
        "categorical_fraction": 0.4,
        "text_fraction": 0.2,
        "image_fraction": 0,
        "n_classes": 2,
        "is_regression": 0,
        "missing_fraction": 0.01,
        "minority_fraction": 0.25,
    }


def test_the_fingerprint_is_fixed_for_good(tmp_path):
    """It is part of every stored run's key."""
    table = pd.DataFrame(
        {
            "x": [0.5, None, -1.0, 3.0] * 5,
            "colour": ["red", "green", None, "red", "é"] * 4,
            "note": [f"it was number {row}" for row in range(20)],
            "churned": ["yes", "no"] * 10,
        }
    )
    assert task_of(table, tmp_path).fingerprint[:16] == "e539fa8c2c6520d0"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("yes", "no", "positive"),
    [("won", "nowin", "won"), (1, 0, 1), (1.0, 0.0, "1"), (True, False, True), ("yes", "no", True)],
)
@pytest.mark.parametrize("file", ["other.csv", "other.parquet"])
def test_neither_format_nor_spelling_of_labels_changes_the_task(tmp_path, yes, no, positive, file):
    table = customers()
    respelt = table.assign(churned=table["churned"].map({"yes": yes, "no": no}))
    task = task_of(respelt, tmp_path, file=file, positive_class=positive)
    assert task.fingerprint == task_of(table, tmp_path).fingerprint


def test_either_class_as_positive_gives_the_same_split(tmp_path):
    one, other = (
        read_split(task_of(customers(), tmp_path, positive_class=positive).file).test
        for positive in ("yes", "no")
    )
    assert one.features.equals(other.features)
    np.testing.assert_array_equal(one.labels, 1 - other.labels)


def test_whatever_decides_the_rows_changes_the_fingerprint(tmp_path):
    table = customers()
    tasks = [
        task_of(table, tmp_path),
        task_of(table, tmp_path, options={"split_seed": 1}),
        task_of(table, tmp_path, positive_class="no"),
        task_of(table, tmp_path, drop_columns=["note"]),
        task_of(table, tmp_path, feature_columns=["note"]),
        task_of(table, tmp_path, categorical_columns=["visits"]),
        task_of(table, tmp_path, max_rows=100),
        task_of(table.replace({"spend": {table["spend"][0]: 9.0}}), tmp_path),
        task_of(table.replace({"country": {"FR": "FI"}}), tmp_path),
        task_of(table.assign(note=table["note"].str.replace("order 7 ", "order 8 ")), tmp_path),
    ]
    assert len({task.fingerprint for task in tasks}) == len(tasks)


def test_subsampling_is_an_option_and_records_the_source_count(tmp_path):
    table = customers(20_000)[["spend", "churned"]]
    for subsample, n_rows in ((True, 10_000), (False, 20_000)):
        task = task_of(table, tmp_path, options={"subsample": subsample})
        assert (task.descriptors["n_rows"], task.source_rows) == (n_rows, 20_000)
        assert task.descriptors["minority_fraction"] == 0.25


def test_unlabelled_rows_are_left_out_and_counted(tmp_path):
    table = customers()
    table.loc[:6, "churned"] = None
    task = task_of(table, tmp_path)
    assert task.descriptors["n_rows"] == 193
    assert task.origin == "the file mine.csv, without its 7 unlabelled rows"


@pytest.mark.parametrize("kept", [0, 0.5, 0.999])
def test_a_cut_cache_file_is_built_again(tmp_path, kept):
    task = task_of(customers(), tmp_path)
    content = task.file.read_bytes()
    task.file.write_bytes(content[: int(kept * len(content))])
    assert task_of(customers(), tmp_path) == task
    assert task.file.read_bytes() == content


def test_a_moved_folder_stays_warm(tmp_path):
    (tmp_path / "old").mkdir()
    task = task_of(customers(), tmp_path / "old")
    written = task.file.stat().st_mtime_ns
    new = (tmp_path / "old").rename(tmp_path / "new")
    [moved] = fetch(churn_spec(path=str(new / "mine.csv"), group="renamed"), new).tasks
    assert (moved.fingerprint, moved.group) == (task.fingerprint, "renamed")
    assert moved.file.stat().st_mtime_ns == written


@pytest.mark.slow
def test_a_warm_cache_imports_nothing_heavy(tmp_path):
    specs = {"demo": churn_spec(bundled="digits", target="target", positive_class=1)}
    fetch(specs["demo"], tmp_path)
    program = (
        "import pickle, sys; from taskselect.data.fetch import fetch_tasks;"
        "print(len(fetch_tasks(*pickle.load(sys.stdin.buffer)).tasks),"
        "{'sklearn', 'scipy', 'openml', 'requests'} & set(sys.modules))"
    )
    arguments = pickle.dumps((specs, FetchOptions(tmp_path / "cache")))
    output = subprocess.check_output([sys.executable, "-c", program], input=arguments)
    assert output.split() == [b"1", b"set()"]


def test_parallel_fetches_share_one_download(tmp_path, server):
    url = server.serve("/a.csv", customers().to_csv(index=False).encode())
    spec = churn_spec(download=Download([RemoteFile(url)]))
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: fetch(spec, tmp_path).tasks, range(4)))
    assert results == [results[0]] * 4
    assert len(read_split(results[0][0].file).train.labels) == 160
    assert server.requests == ["/a.csv"]


def test_a_mirror_replaces_every_download(tmp_path, server):
    spec = churn_spec(download=Download([RemoteFile(server.url + "/a.csv")]))
    missing = fetch(spec, tmp_path, mirror=tmp_path)
    assert missing.unavailable == {"mine": "the mirror has no mine.parquet"}
    customers().to_parquet(tmp_path / "mine.parquet")
    [task] = fetch(spec, tmp_path, mirror=tmp_path).tasks
    assert task.origin == "mirror copy of mine"
    assert server.requests == []


def few_positives(table):
    return table[:100].assign(churned=["yes"] * 2 + ["no"] * 98)


def a_slip(table):
    return table.assign(visits=["12O", *table["visits"][1:]])


@pytest.mark.parametrize(
    ("edit", "keys", "message"),
    [
        (None, {"target": "churn"}, "unknown target column 'churn'; did you mean 'churned'"),
        (None, {"drop_columns": ["notes"]}, "unknown column 'notes'; did you mean 'note'"),
        (None, {"positive_class": "y"}, "'y' is not in the target 'churned'; choose from 'no'"),
        (None, {"threshold": 1}, "both positive_class and threshold"),
        (None, {"openml_id": 1}, "exactly one source"),
        (None, {"feature_columns": ["churned"]}, "is in feature_columns"),
        (None, {"max_rows": 20}, "5 positive and 15 negative rows.*after sampling"),
        (few_positives, {}, "2 positive and 98 negative rows"),
        (a_slip, {}, "'visits' holds numbers, but '12O'"),
        (lambda table: table.assign(churned="yes"), {}, "has one class"),
        (lambda table: table[["churned"]], {}, "needs a feature"),
        (lambda table: table[:0], {}, "is empty"),
    ],
)
def test_bad_input_gets_one_line_with_the_name_and_leaves_no_file(tmp_path, edit, keys, message):
    table = edit(customers()) if edit else customers()
    with pytest.raises(InputError, match=f"^task 'mine': .*{message}.*$"):
        task_of(table, tmp_path, **keys)
    assert snapshot(tmp_path / "cache") == {}


def test_bad_paths_are_bad_input(tmp_path):
    task_of(customers(), tmp_path)
    spec = churn_spec(path=str(tmp_path / "mine.csv"))
    for path in (tmp_path / "gone.csv", tmp_path):
        with pytest.raises(InputError, match="cannot read"):
            fetch(replace(spec, path=str(path)), tmp_path)
    with pytest.raises(InputError, match="is not a folder"):
        fetch(spec, tmp_path, mirror=tmp_path / "gone")
    with pytest.raises(InputError, match="cannot write to the folder"):
        fetch(spec, tmp_path / "mine.csv")


def test_a_path_and_a_target_are_enough_for_each_type(tmp_path):
    def objective(cells, **keys):
        task = task_of(customers().assign(churned=cells), tmp_path, positive_class=None, **keys)
        split = read_split(task.file)
        labels = np.concatenate(
            [part.labels for part in (split.train, split.validation, split.test)]
        )
        assert (split.objective, len(set(labels))) == (task.objective, len(set(cells)))
        return task.objective.type, task.objective.n_classes, task.objective.metric.name

    assert objective(["yes", "no"] * 100) == ("binary", 2, "auc")
    assert objective(["a", "b"] * 99 + ["rare"] * 2) == ("multiclass", 3, "neg_logloss")
    assert objective([f"c{n}" for n in range(100)] * 2) == ("multiclass", 100, "neg_logloss")
    assert objective(1.3 ** np.arange(200)) == ("regression", 0, "neg_rmse")
    assert objective([1, 2, 3, 4] * 50, type="regression", metric="r2") == ("regression", 0, "r2")
    assert objective([1, 2, 3, 4] * 50, categorical_columns=["churned"])[:2] == ("multiclass", 4)


def test_a_target_with_decimal_commas_is_the_same_task(tmp_path):
    table = customers()[["visits"]].assign(churned=np.arange(200) / 4)
    table.to_csv(tmp_path / "german.csv", index=False, sep=";", decimal=",")
    spec = churn_spec(path=str(tmp_path / "german.csv"), positive_class=None)
    plain = task_of(table, tmp_path, positive_class=None)
    assert fetch(spec, tmp_path).tasks[0].fingerprint == plain.fingerprint


def test_the_metric_is_part_of_the_fingerprint(tmp_path):
    default, named, other = (
        task_of(customers(), tmp_path, metric=metric).fingerprint
        for metric in (None, "roc_auc", "log_loss")
    )
    assert default == named != other


@pytest.mark.parametrize(
    ("cells", "keys", "message"),
    [
        (["a", "b", "c", "d"] * 50, {"metric": "f1"}, "the metric f1 cannot score"),
        (["a", "b"] * 99 + ["c", "d"], {"metric": "auc_ovr"}, "the metric auc_ovr cannot score"),
        (np.linspace(-9, 9, 200), {"metric": "msle"}, "the metric neg_msle cannot score"),
        (["a", "b", "c", "d"] * 50, {"type": "binary"}, "has 4 classes.*give a positive_class"),
        (["a", "b"] * 100, {"type": "regression"}, "holds 'a', which is no number"),
        (["a", "b"] * 100, {"type": "classification"}, "unknown type"),
        ([f"c{n}" for n in range(50)] * 4, {"max_rows": 40}, "too few for 50 classes"),
        (["a", "b"] * 100, {"target": None}, "has no target"),
    ],
)
def test_a_type_or_metric_that_cannot_work_is_refused(tmp_path, cells, keys, message):
    with pytest.raises(InputError, match=f"^task 'mine': .*{message}.*$"):
        task_of(customers().assign(churned=cells), tmp_path, positive_class=None, **keys)


def test_a_bad_copy_in_a_mirror_does_not_stop_the_rest(tmp_path):
    customers().to_parquet(tmp_path / "good.parquet")
    customers().drop(columns="churned").to_parquet(tmp_path / "wrong.parquet")
    (tmp_path / "cut.parquet").write_bytes(b"PAR1")
    spec = churn_spec(openml_id=1, ignore_columns=["note", "absent"])
    specs = dict.fromkeys(["cut", "wrong", "good"], spec) | {"left out": None}
    fetched = fetch_tasks(specs, FetchOptions(tmp_path, mirror=tmp_path))
    assert [task.descriptors["n_features"] for task in fetched.tasks] == [4]
    assert fetched.unavailable["cut"].startswith("the mirror's cut.parquet is damaged")
    assert "unknown target column 'churned'" in fetched.unavailable["wrong"]
