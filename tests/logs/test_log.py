from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from taskselect.errors import InputError
from taskselect.logs import log as log_module
from taskselect.logs.log import Log
from tests.logs.examples import rows_of, runs_of

RUNS = runs_of(("a", "old", 0, 0.5), ("a", "new", 0, 0.6))


def tasks_with(**columns):
    return pd.DataFrame({"task": ["a", "b", "c"], **columns})


def test_frames_are_normalised_and_the_callers_stay_as_they_were():
    tasks = pd.DataFrame({"Task": [10, 9], "N Rows": ["5", "6"]}).set_index("Task")
    runs = pd.DataFrame(
        {
            "QUALITY": pd.array([None, 1], dtype="Int64"),
            "task": pd.Categorical([9, 10]),
            "setup": [" e\u0301 ", "é"],
            "repeat": [1.0, 0.0],
        },
        index=[5, 5],
    )
    originals = tasks.copy(), runs.copy()
    log = Log(tasks, runs)
    assert_frame_equal(log.tasks, pd.DataFrame({"task": ["10", "9"], "n_rows": [5, 6]}))
    assert_frame_equal(log.runs, runs_of(("10", "é", 0, 1.0), ("9", "é", 1, np.nan)))
    assert log.notes == ()
    assert_frame_equal(tasks, originals[0])
    assert_frame_equal(runs, originals[1])


def test_names_sort_by_code_point():
    names = ["b", "Z", "é", "007", "7", "NA", "\U0001f600", "\uff5e"]
    assert Log(pd.DataFrame({"task": names})).task_names == sorted(names)


def test_a_duplicate_row_counts_once():
    log = Log(None, pd.concat([RUNS, RUNS, runs_of(*[("b", "old", 0, None)] * 2)]))
    assert len(log.runs) == 3
    assert log.notes == ("duplicate rows count once (3 left out of the runs table)",)


def test_equal_trials_without_numbers_are_all_kept():
    trials = pd.concat([RUNS, RUNS])
    assert len(Log(None, trials=trials).trials) == 4
    assert len(Log(None, trials=trials.assign(number=0)).trials) == 2


def test_tasks_missing_on_either_side():
    log = Log(pd.DataFrame({"task": ["b"], "n_rows": [5]}), RUNS)
    assert rows_of(log.tasks, "task", "n_rows") == [("a", None), ("b", 5)]
    assert log.notes == ("not in the tasks table, so without descriptors: 'a'",)
    assert Log(None, RUNS).notes == ()


def test_unequal_repeat_counts_are_kept():
    log = Log(None, pd.concat([RUNS, runs_of(("a", "new", 7, 0.1))]))
    assert log.runs.groupby("setup").size().to_dict() == {"new": 2, "old": 1}


def test_a_text_column_is_kept_but_is_no_descriptor():
    log = Log(tasks_with(domain=["ads", "bank", "3"], big=[True, False, True], group=[1, 1, 2]))
    assert log.descriptors.to_dict("list") == {"big": [1, 0, 1]}
    assert log.tasks["domain"].tolist() == ["ads", "bank", "3"]
    assert log.notes == ("column 'domain' of the tasks table is text, so no descriptor",)


def test_minus_infinity_is_a_failure():
    log = Log(None, RUNS.assign(quality=[-np.inf, 1]))
    assert rows_of(log.runs, "setup", "quality") == [("new", 1), ("old", None)]
    assert "-inf counts as a failure" in log.notes[0]


def test_names_that_look_alike_are_pointed_out():
    log = Log(None, RUNS.assign(setup=["old", "Old."]))
    assert "'Old.', 'old' differ only in letter case" in log.notes[0]


def test_a_slip_among_a_parameters_numbers_is_pointed_out():
    log = Log(None, trials=RUNS.assign(params_x=["(3.5)", "2"], params_depth=["None", "3"]))
    assert log.notes == ("'(3.5)' is no number, so params_x counts as categorical",)


def test_parameters_are_floats_or_text():
    trials = Log(
        None,
        trials=RUNS.assign(
            params_C=[1, None], params_flag=[True, None], params_mixed=["sqrt", 0.5]
        ).assign(params_depth=["None", "3"]),
    ).trials
    assert rows_of(trials, "params_C", "params_flag", "params_mixed", "params_depth") == [
        (None, None, "0.5", "3"),
        (1.0, "True", "sqrt", "None"),
    ]


@pytest.mark.parametrize(
    ("tasks", "runs", "cause"),
    [
        (None, RUNS.assign(setup="old"), r"task 'a', setup 'old', repeat 0 .* \(0.5 and 0.6\)"),
        (pd.DataFrame({"task": ["a", "a"], "n_rows": [1, 2]}), None, "differ in n_rows"),
        (None, RUNS.drop(columns="repeat"), "no column 'repeat'"),
        (None, RUNS.assign(repeat=[0.5, 1]), "holds 0.5; .* whole number"),
        (None, RUNS.assign(repeat=[None, 1]), "an empty cell"),
        (None, RUNS.assign(setup=["old", " "]), "row 2 .* has no setup"),
        (None, RUNS.assign(quality=[np.inf, 1]), "holds inf"),
        (None, RUNS.assign(quality=["0.5", "#DIV/0!"]), "'#DIV/0!' where a number belongs"),
        (None, RUNS.assign(seconds=[-1, 1]), "at least 0"),
        (None, RUNS.assign(task="x" * 1001), "1,000 characters"),
        (None, "runs.csv", "give a pandas DataFrame"),
        (tasks_with(n_rows=["big", "small", "big"]), None, "'big' where a number belongs"),
        (tasks_with(skew=["1", "about 2", "3"]), None, "'about 2' where a number belongs"),
        (tasks_with(skew=[1, np.inf, 3]), None, "'skew' is infinite"),
        (tasks_with(skew=1, Skew=2), None, "two columns named 'skew'"),
    ],
)
def test_bad_tables_are_refused_with_their_cause(tasks, runs, cause):
    with pytest.raises(InputError, match=cause):
        Log(tasks, runs)


def test_too_many_rows_are_refused(monkeypatch):
    monkeypatch.setattr(log_module, "RUNS", replace(log_module.RUNS, max_rows=1))
    with pytest.raises(InputError, match="at most 1 runs"):
        Log(None, RUNS)


def test_a_misspelt_setup_suggests_the_nearest():
    log = Log(None, RUNS.assign(setup=["baseline", "é"]), RUNS.assign(setup="search"))
    assert log.check_setup("e\u0301") == "é"
    assert log.check_setup("search", or_trials=True) == "search"
    with pytest.raises(InputError, match="did you mean 'baseline'"):
        log.check_setup("basline")
    with pytest.raises(InputError, match="unknown setup 'search'"):
        log.check_setup("search")


@pytest.mark.parametrize("column", ["State", "run_status"])
def test_a_status_counts_under_another_name(column):
    runs = runs_of(("a", "old", 0, 0.0), ("a", "old", 1, 0.0), **{column: ["FAILED", "RUNNING"]})
    log = Log(None, runs)
    assert (rows_of(log.runs, "quality"), len(log.unfinished)) == ([(None,)], 1)


def test_a_status_with_a_word_of_failure_in_it_is_a_failure():
    statuses = ["OOMKilled", "no error", "converged", "Error: no memory"]
    log = Log(None, runs_of(*[("a", "old", n, 0.0) for n in range(4)], status=statuses))
    assert log.runs["quality"].isna().tolist() == [True, False, False, True]
    assert "'converged', 'no error' count as finished" in log.notes[0]


def test_a_status_overrules_the_quality_beside_it():
    statuses = ["Timed out", "ok", "Cancelled", "running"]
    runs = runs_of(*[("a", "old", repeat, 0.0) for repeat in range(4)], status=statuses)
    log = Log(None, runs.assign(test_quality=0.0))
    assert rows_of(log.runs, "repeat", "quality", "test_quality") == [(0, None, None), (1, 0, 0)]
    assert rows_of(log.unfinished, "repeat", "status") == [(2, "Cancelled"), (3, "running")]
    assert log.replace() == log


@pytest.mark.parametrize(
    ("weights", "cause"),
    [([1, -1], "'b' is empty or"), ([None, 1], "'a' is empty"), ([0, 0], "is 0"), ("big", "text")],
)
def test_bad_weights_are_refused_where_they_are_used(weights, cause):
    log = Log(pd.DataFrame({"task": ["a", "b"], "Weight": weights}))
    with pytest.raises(InputError, match=cause):
        _ = log.weights


@pytest.mark.parametrize(
    ("numbers", "cause"),
    [
        ({"p_improve": 70}, "from 0 to 1"),
        ({"error_reduction": -4}, "from -1 to 1"),
        ({}, "neither"),
    ],
)
def test_outcomes_out_of_range_are_refused(numbers, cause):
    with pytest.raises(InputError, match=cause):
        Log(None, outcomes=pd.DataFrame([{"baseline": "v1", "modified": "v2", **numbers}]))
