"""Scrambling what is hidden changes no selection, weight or error model."""

import numpy as np
import pytest

from taskselect import select
from taskselect.evaluation.backtest.cases import CaseMaker
from taskselect.evaluation.backtest.contender import Contender
from taskselect.evaluation.backtest.scenarios import Scenario
from taskselect.evaluation.sweep.binding import bind_filters
from taskselect.logs.log import Log
from taskselect.method.builtin import builtin_filter
from taskselect.method.calibrated import Calibrated
from taskselect.method.error_model import error_model
from taskselect.method.improvement import Change, Scoring
from taskselect.method.partitions import Partitions
from tests.method.calibrated.worlds import large_tasks, scrambled, sized_log

CHANGE = Change("base", "s0")


@pytest.fixture(scope="module")
def log():
    return sized_log(np.random.default_rng(0), tasks=24, setups=4)


def hidden_runs(log, history):
    runs = log.runs
    seen = runs["setup"].isin(history) & ~runs["task"].isin(large_tasks(log))
    return ~seen & (runs["setup"] != CHANGE.baseline)


def in_backtest(log, history):
    scenario = Scenario(tuple(large_tasks(log)), (CHANGE,), history=history)
    ((case, _),) = CaseMaker(log, Scoring("matched"), None).cases(scenario)
    found = [error_model(case.evidence, Calibrated().select(case.evidence, 4, None))]
    for name in ("calibrated", "descriptors", "n_rows", "random"):
        contender, rng = Contender(builtin_filter(name), log), np.random.default_rng(0)
        found.append(contender.at_lengths(case, [1, 4], rng).round(9).tolist())
        found.append(np.nan_to_num(contender.within_cost(case, 0.3, rng)).round(9).tolist())
    return found


def in_sweep(log: Log):
    held_out = np.isin(log.task_names, large_tasks(log))
    partition = Partitions(np.flatnonzero(~held_out)[None], np.flatnonzero(held_out)[None])
    changes = [Change("base", "s1"), CHANGE]
    bound, _ = bind_filters({"ours": Calibrated()}, log, changes, Scoring("matched"), None)
    choices = bound["ours"].choose(partition, [1, 4], seed=0)
    return next(weights for weights, places in choices.weights if places == [1]).round(9).tolist()


@pytest.mark.parametrize(
    ("history", "seen"),
    [(None, ["s1", "s2", "s3"]), (("s1", "s2"), ["s1", "s2"]), (("s0", "s3"), ["s3"]), ((), [])],
)
def test_in_a_backtest(log, history, seen):
    other = scrambled(log, hidden_runs(log, seen), np.random.default_rng(1))
    assert in_backtest(other, history) == in_backtest(log, history)


@pytest.mark.parametrize("history", [("s1", "s2"), ("base", "s3"), ()])
def test_a_backtest_uses_the_plan_that_select_makes_of_what_is_seen(log, history):
    seen = log.runs[~hidden_runs(log, history)]
    development, production = (
        Log(log.tasks[log.tasks["task"].isin(tasks)], seen[seen["task"].isin(tasks)])
        for tasks in (set(log.task_names) - set(large_tasks(log)), large_tasks(log))
    )
    plan = select(development, production, length=4, pairing="matched")
    errors, [[_, weights]] = in_backtest(log, history)[:2]
    chosen = plan.selection
    planned = dict(zip(chosen.tasks, chosen.weights, strict=True))
    assert weights == pytest.approx([planned.get(task, 0) for task in development.task_names])
    assert errors == plan.error_model


def test_in_a_sweep(log):
    other = scrambled(log, hidden_runs(log, ["s1", "s2", "s3"]), np.random.default_rng(1))
    assert in_sweep(other) == in_sweep(log)


def test_scrambling_what_is_seen_does_move_them(log):
    other = scrambled(log, log.runs["setup"] == "s2", np.random.default_rng(1))
    assert in_sweep(other) != in_sweep(log)
    assert in_backtest(other, None)[1] != in_backtest(log, None)[1]
