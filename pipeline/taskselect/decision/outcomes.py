"""What past changes did to production, as numbers that give no single task's result away."""

from collections.abc import Iterable
from itertools import combinations

import numpy as np
import pandas as pd

from taskselect.errors import InputError, counted
from taskselect.logs import Log
from taskselect.logs.schema import OUTCOMES
from taskselect.method.error_reduction import error_reduction, task_metrics
from taskselect.method.improvement import (
    Change,
    Scoring,
    improvement_probability,
    mean_qualities,
    ranked_change,
    task_improvements,
)

MIN_TASKS = 5  # behind each number
_MIN_DIFFERING = 3  # tasks that a change moved, or that one change has and another lacks
_MAX_SHARE = 0.5  # of one task in the weight
_DECIMALS = 3


def production_outcomes(
    log: Log, changes: Iterable[tuple[str, str]], *, private: bool = True
) -> pd.DataFrame:
    """Sum up each change over production's tasks, each counted as often as its weight says.

    Args:
        log: Production's log. A change without runs is looked up in its `outcomes`.
        changes: Pairs of a baseline and a modified setup.
        private: Refuse numbers from which one task's result could be worked out. Without it, a
            change that no task compares is left out.

    Returns:
        A table for `Log.outcomes`: `baseline`, `modified`, `p_improve`, `error_reduction` and
        `n_tasks`.

    Example:
        >>> from taskselect import read_log
        >>> production_outcomes(read_log("log"), [("v1", "v2")])["n_tasks"].tolist()
        [40]
    """
    stored = log.outcomes.set_index(["baseline", "modified"], drop=False)
    rows, compared = [], {}
    for pair in dict.fromkeys(changes):
        if pair in stored.index and not set(pair) <= set(log.setups):
            rows.append(stored.loc[pair, list(OUTCOMES.columns)].to_dict())
            if private and rows[-1]["n_tasks"] < MIN_TASKS:
                raise _too_telling(Change(*pair), f"it is of {rows[-1]['n_tasks']:g} tasks")
            continue
        change = Change(*map(log.check_setup, pair))
        if change.baseline == change.modified:
            raise InputError(f"{change.baseline!r} to itself is no change; name two setups")
        tasks = _by_task(log, change)
        if private:
            _check_hidden(change, tasks)
        if len(tasks):
            rows.append({**change._asdict(), **_summed(tasks)})
            compared[change] = set(tasks.index)
    if private:
        _check_differences(compared)
    return pd.DataFrame(rows, columns=list(OUTCOMES.columns))


def _by_task(log: Log, change: Change) -> pd.DataFrame:
    scoring = Scoring.for_log(log, setups=change)
    names, old, new = ranked_change(log.runs, change, scoring)
    best = task_metrics(log, scoring)["best"].reindex(names)
    reductions = error_reduction(*mean_qualities(old, new, len(names)), best)
    tasks = task_improvements(log.runs, change, scoring)
    tasks["error_reduction"] = pd.Series(reductions, names)
    tasks["weight"] = log.weights
    return tasks[tasks["weight"] > 0]


def _summed(tasks: pd.DataFrame) -> dict[str, float]:
    sized = tasks.dropna(subset="error_reduction")  # a task that always failed has no error
    reduction = (
        np.average(sized["error_reduction"], weights=sized["weight"]) if len(sized) else None
    )
    return {
        "p_improve": round(improvement_probability(tasks["logit"], tasks["weight"]), _DECIMALS),
        "error_reduction": np.nan if reduction is None else round(reduction, _DECIMALS),
        "n_tasks": len(tasks),
    }


def _check_hidden(change: Change, tasks: pd.DataFrame) -> None:
    weights = tasks["weight"][tasks["error_reduction"].notna()]
    if len(weights) < MIN_TASKS:
        finished = counted(len(weights), "task")
        raise _too_telling(change, f"both setups finished on {finished}, and it takes {MIN_TASKS}")
    if weights.max() > _MAX_SHARE * weights.sum():
        raise _too_telling(change, f"{weights.idxmax()!r} has over {_MAX_SHARE:.0%} of the weight")
    moved = int(((tasks["logit"] != 0) | (tasks["error_reduction"].abs() > 0)).sum())
    if 0 < moved < _MIN_DIFFERING:
        raise _too_telling(change, f"it moved only {counted(moved, 'task')}")


def _check_differences(compared: dict[Change, set[str]]) -> None:
    """Around a cycle of changes the numbers nearly cancel, and leave the tasks that one lacks."""
    cycles = dict(compared)
    while True:
        uses = pd.Series([setup for change in cycles for setup in change]).value_counts()
        if not (ends := [change for change in cycles if uses[list(change)].min() < 2]):
            break
        cycles = {change: tasks for change, tasks in cycles.items() if change not in ends}
    for one, other in combinations(cycles, 2):
        if 0 < (count := len(cycles[one] ^ cycles[other])) < _MIN_DIFFERING:
            apart = f"its tasks and those of {other.baseline!r} to {other.modified!r}"
            raise _too_telling(one, f"{apart} differ by only {count}")


def _too_telling(change: Change, why: str) -> InputError:
    return InputError(
        f"the outcome of {change.baseline!r} to {change.modified!r} would give a task's result "
        f"away, as {why}; leave that change out, or wait for more tasks"
    )
