import tempfile
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from taskselect.logs import normal_name
from taskselect.logs.append import append_log
from taskselect.logs.folder import read_log, write_log
from taskselect.logs.log import Log, LogInfo, TaskInfo
from tests.logs.examples import contents

AWKWARD = ["007", "7", "1e3", "NA", "nan", "=1+1", "a|b", "a;b", "a,b", '"', "a\rb", "a\nb", "task"]
names = (st.sampled_from(AWKWARD) | st.text(max_size=6).map(normal_name)).filter(bool)
numbers = st.none() | st.floats(allow_nan=False, allow_infinity=False)
choices = st.sampled_from([None, True, "None", "64,32", "1,000", "sqrt", 0.5, 3, "007", "1.10"])


@st.composite
def frames(draw):
    """The arguments of a log, with the kinds of cell that a CSV file could blur."""
    tasks = draw(st.lists(names, min_size=1, max_size=4, unique=True))
    keys = st.tuples(st.sampled_from(tasks), names, st.integers(0, 2**40))

    def table(rows, key, **cells):
        drawn = {name: [draw(cell) for _ in rows] for name, cell in cells.items()}
        return pd.DataFrame(rows, columns=key).assign(**drawn)

    key = ["task", "setup", "repeat"]
    runs = draw(st.lists(keys, min_size=1, max_size=5, unique=True))
    trials = draw(st.lists(st.sampled_from(runs), max_size=5))
    return (
        table(tasks, ["task"], group=st.none() | names, n_rows=st.integers(0, 10**9), x=numbers),
        table(runs, key, quality=numbers, run_key=st.none() | names, mine=choices.map(str)),
        table(trials, key, quality=numbers, params_a=numbers, params_B=choices),
        LogInfo(shared_folds=draw(st.booleans()), tasks={task: TaskInfo("auc") for task in tasks}),
    )


@pytest.mark.slow
@pytest.mark.parametrize("tables", ["csv", "parquet"])
@given(frames())
def test_a_log_survives_a_round_trip(tables, arguments):
    log = Log(*arguments)
    with tempfile.TemporaryDirectory() as folder:
        write_log(log, folder, tables=tables)
        read = read_log(folder)
    for name in ("tasks", "runs", "trials"):
        assert_frame_equal(getattr(read, name), getattr(log, name), check_exact=True)
    assert read.info == log.info


@pytest.mark.slow
@settings(max_examples=10)
@given(frames(), st.integers(0, 1000))
def test_row_and_column_order_do_not_change_a_byte(arguments, seed):
    *tables, info = arguments
    shuffled = [table.sample(frac=1, random_state=seed).iloc[:, ::-1] for table in tables]
    with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as other:
        write_log(Log(*tables, info), one)
        write_log(Log(*shuffled, info), other)
        assert contents(Path(one)) == contents(Path(other))


@pytest.mark.slow
@settings(max_examples=10)
@given(frames(), st.sampled_from(["csv", "parquet"]))
def test_appending_a_log_to_a_part_of_it_gives_the_log(arguments, tables):
    log = Log(*arguments)
    first = log.task_names[0]
    part = Log(*(table[table["task"] == first] for table in arguments[:3]), log.info)
    with tempfile.TemporaryDirectory() as folder:
        write_log(part, folder, tables=tables)
        append_log(log, folder)
        once = contents(Path(folder))
        append_log(log, folder)
        assert contents(Path(folder)) == once
        read = read_log(folder)
    assert_frame_equal(read.tasks, log.tasks)
    assert_frame_equal(read.runs.iloc[:, :5], log.runs.iloc[:, :5])
    assert_frame_equal(read.trials.iloc[:, :4], log.trials.iloc[:, :4])
