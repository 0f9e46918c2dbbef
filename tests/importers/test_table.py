import pandas as pd
import pytest

from taskselect.errors import InputError
from taskselect.importers import import_table
from taskselect.logs.append import append_log
from tests.logs.examples import rows_of, write

MLFLOW = """\
Start Time,Duration,Run ID,Name,Status,dataset,version,seed,log_loss
2024-05-01 10:00:00,1.5min,a1f,bold-owl,FINISHED,007,1.10,0,0.31
2024-05-01 10:05:00,250ms,b2e,shy-fox,FAILED,007,1.9,0,0.9
2024-05-01 10:06:00,,c3d,calm-eel,RUNNING,007,1.9,1,
2024-05-01 09:00:00,2.0h,d4c,the-sweep,FINISHED,,,,
"""
COLUMNS = {"task": "dataset", "setup": "version", "quality": "log_loss", "seconds": "duration"}
RESULTS = [("a", "new", 0, 0.6), ("a", "old", 0, 0.5), ("b", "new", 0, None), ("b", "old", 0, 0.7)]


@pytest.fixture
def load(tmp_path):
    def load(text, direction="maximize", **arguments):
        return import_table(write(tmp_path / "t.csv", text), direction=direction, **arguments)

    return load


def test_an_mlflow_export(load):
    imported = load(MLFLOW, "minimize", columns={**COLUMNS, "repeat": "seed"})
    assert rows_of(imported.log.runs) == [("007", "1.10", 0, -0.31), ("007", "1.9", 0, None)]
    assert rows_of(imported.log.unfinished, "setup", "repeat") == [("1.9", 1)]
    assert imported.log.runs["seconds"].tolist() == [90, 0.25]
    assert imported.log.info.tasks["007"].metric == "neg_log_loss"
    assert list(imported.left_out.values()) == [
        "no task",
        "their status says that they failed, so they count as failures",
    ]


def test_run_ids_as_repeats_let_exports_overlap(load, tmp_path):
    columns = {**COLUMNS, "repeat": "Run ID"}
    later = MLFLOW.replace("RUNNING,007,1.9,1,", "FINISHED,007,1.9,1,0.3")
    added = [
        append_log(load(text, "minimize", columns=columns).log, tmp_path / "log").added_runs
        for text in (MLFLOW, later, later)
    ]
    assert added == [2, 1, 0]


@pytest.mark.parametrize("order", [1, -1])
def test_a_retried_run_keeps_its_success_or_else_one_failure(load, order):
    rows = ["a,x,0,,1\n", "a,x,0,0.5,9\n", "a,x,0,,20\n", "a,x,1,,2\n", "a,x,1,,3\n"][::order]
    imported = load("task,setup,repeat,quality,seconds\n" + "".join(rows))
    assert rows_of(imported.log.runs, "repeat", "quality", "seconds") == [(0, 0.5, 9), (1, None, 3)]
    assert list(imported.left_out) == ["3 rows of 2 retried runs"]


@pytest.mark.parametrize(
    ("status", "result", "qualities", "note"),
    [
        ("Finished", 0.5, [0.5], None),
        ("", 0.5, [0.5], None),
        ("Out of memory", 0.5, [None], None),
        ("TIMED-OUT", 0.5, [None], None),
        ("preempted", 0.5, [], None),
        ("Cancelled", "", [], None),
        ("diverged", 0.5, [0.5], "the unknown status 'diverged'"),
        ("FINISHED", "", [None], "a finished run with no result counts as failed"),
    ],
)
def test_what_a_status_means(load, status, result, qualities, note):
    imported = load(f"task,setup,State,quality\na,x,ok,1\nb,x,{status},{result}\n")
    assert [quality for (quality,) in rows_of(imported.log.runs, "quality")] == [1, *qualities]
    assert [note in line for line in imported.notes] == ([True] if note else [])


@pytest.mark.parametrize("header", ["task,status,auc", "Task,Status,AUC", "TASK,STATUS,Auc"])
def test_a_column_is_named_in_any_letter_case(load, header):
    options = {"columns": {"task": "Task", "quality": "AUC"}, "where": {"Status": "ok"}}
    imported = load(f"{header}\na,ok,0.5\nb,failed,\n", setup="x", **options)
    assert rows_of(imported.log.runs) == [("a", "x", 0, 0.5)]


@pytest.mark.parametrize(
    ("text", "arguments"),
    [
        ("task,setup,quality\na,old,0.5\na,new,0.6\nb,old,0.7\nb,new,\n", {}),
        ("task,old,new,size\na,0.5,0.6,1\nb,0.7,,2\n", {"wide": ["old", "new"]}),
        ("Task;old;new\na;0,5;0,6\nb;0,7;\n", {"wide": ["*"]}),
        (",old,new\na,0.5,0.6\nb,0.7,\n", {"wide": ["*"]}),
        ("system,a,b\nold,0.5,0.7\nnew,0.6,\n", {"wide": ["*"], "columns": {"setup": "system"}}),
        ("task,setup,0\na,old,0.5\na,new,0.6\nb,old,0.7\nb,new,\n", {"wide": ["0"]}),
        (
            "task,metric,old,new\na,auc,0.5,0.6\na,time,1h,2h\nb,auc,0.7,\n",
            {"wide": ["*"], "where": {"metric": "auc"}},
        ),
    ],
)
def test_long_and_wide_tables_give_the_same_runs(load, text, arguments):
    assert rows_of(load(text, **arguments).log.runs) == RESULTS


def test_frames_with_descriptors():
    results = pd.DataFrame({"Data": ["a", "a", "b"], "auc": [0.5, 0.5, 0.7]})
    descriptors = pd.DataFrame({"data": ["a", "z"], "N Rows": [10, 20]})
    imported = import_table(
        results,
        direction="maximize",
        columns={"task": "data", "quality": "auc"},
        setup="old",
        descriptors=descriptors,
    )
    assert rows_of(imported.log.runs, "task", "repeat") == [("a", 0), ("a", 1), ("b", 0)]
    assert rows_of(imported.log.tasks, "task", "n_rows") == [("a", 10), ("b", None)]
    assert list(imported.left_out) == ["the descriptors of 'z'"]
    assert len(imported.notes) == 2
    assert list(results.columns) == ["Data", "auc"]


LONG = "task,setup,quality,seconds\na,old,0.5,1\na,old,0.6,2\n"


@pytest.mark.parametrize(
    ("text", "arguments", "cause"),
    [
        (LONG, {"direction": None}, "direction=maximize for a score"),
        (LONG, {"direction": "up"}, "cannot be 'up'"),
        (LONG, {"columns": {"quality": "qualty"}}, "did you mean 'quality'"),
        (LONG, {"columns": {"setpu": "setup"}}, "did you mean 'setup'"),
        (LONG, {"columns": {"setup": "setup"}, "setup": "x"}, "give one"),
        (LONG, {"shared_folds": True}, "columns.repeat="),
        (LONG, {"repeat": 3}, "two rows for task 'a', setup 'old', repeat 3"),
        (LONG, {"where": {"task": "z"}}, "nothing to import .*task is not 'z'"),
        (LONG, {"descriptors": pd.DataFrame({"task": ["z"]})}, "of other tasks"),
        (LONG.replace("quality", "auc"), {}, "columns.quality="),
        (LONG.replace("0.6", "oops"), {}, "'oops' where a number belongs"),
        (LONG.replace(",2\n", ",2min\n"), {}, "with and without a unit"),
        (LONG.replace(",2\n", ",soon\n"), {}, "'soon' where a number belongs"),
        ("task,old\na,1\nb,2\nTotal,3\n", {"wide": ["old"]}, "is a total"),
    ],
)
def test_bad_tables_and_options_are_refused(load, text, arguments, cause):
    with pytest.raises(InputError, match=cause):
        load(text, **arguments)
