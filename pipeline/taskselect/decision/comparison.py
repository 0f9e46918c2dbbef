"""A change task by task: wins, sizes, failures, missing runs, time, and severe harm."""

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from taskselect.decision.policy import Policy
from taskselect.errors import InputError, list_names
from taskselect.logs import Log
from taskselect.method.arrays import Floats
from taskselect.method.error_reduction import error_reduction, error_size
from taskselect.method.harm import severe_harm
from taskselect.method.improvement import (
    Change,
    Scoring,
    clipped_logit,
    mean_qualities,
    ranked_change,
    tally,
)
from taskselect.method.intervals import TAIL


def compare_tasks(
    log: Log, change: Change, scoring: Scoring, metrics: pd.DataFrame, policy: Policy
) -> pd.DataFrame:
    """Compare a change's two setups on every task that either was to run.

    Args:
        log: The runs.
        change: The two setups.
        scoring: How to compare them.
        metrics: From `task_metrics`.
        policy: Its margin and its allowed error count in `won`, `logit` and `allowed_reduction`
            alone, and its `repeats` in `missing_runs`.

    Returns:
        A table indexed by task, with the columns of `Verdict.tasks` but `weight`. It also has
        `tied`, `allowed_reduction`, `expected_runs` and `baseline_finished`.
    """
    runs = log.runs[log.runs["setup"].isin(change)]
    tasks, old, new = ranked_change(runs, change, scoring)
    before, after = mean_qualities(old, new, len(tasks))
    best, chance = metrics[["best", "chance"]].reindex(tasks).to_numpy().T
    allowance = policy.margin + policy.max_error_increase * np.nan_to_num(error_size(before, best))
    if allowance.any():
        _, old, new = ranked_change(runs, change, scoring, pd.Series(allowance, tasks))
    counts, sign = tally(old, new, len(tasks)), 1 if scoring.direction == "maximize" else -1
    won = scoring.fractions(counts)
    table = pd.DataFrame(
        {
            "pairings": counts.pairings,
            "won": won,
            "tied": counts.ties / np.maximum(counts.pairings, 1),
            "logit": clipped_logit(won, counts.pairings),
            "metric": metrics["metric"].reindex(tasks),
            "baseline_quality": sign * before,
            "modified_quality": sign * after,
            "quality_change": after - before,
            "error_reduction": error_reduction(before, after, best),
            "allowed_reduction": error_reduction(before, after + allowance, best),
        },
        tasks,
    )
    old_runs, new_runs = (_side(runs, setup, scoring) for setup in change)
    _refuse_opposite_signs(old_runs, new_runs, metrics)
    harm = severe_harm(before, after, best, chance, *_run_noise(old_runs, new_runs, scoring, tasks))
    table["severe_harm"] = pd.Series(harm, tasks, "str").mask(harm == "")
    expected = _expected_runs(log, runs, change).clip(policy.repeats, policy.repeats)
    table = table.join(_failures_and_times(old_runs, new_runs, scoring)).reindex(expected.index)
    whole = ["pairings", "baseline_runs", "modified_runs", "baseline_finished", "new_failures"]
    table[whole] = table[whole].fillna(0).astype(int)
    missing = (expected - repeats(table)).clip(lower=0)
    return table.assign(expected_runs=expected, missing_runs=missing)


def repeats(table: pd.DataFrame) -> pd.Series:
    """How many independent comparisons stand behind each task of a `compare_tasks` table."""
    return table[["baseline_runs", "modified_runs", "pairings"]].min(axis=1)


def _side(runs: pd.DataFrame, setup: str, scoring: Scoring) -> pd.DataFrame:
    rows = scoring.measured(runs[runs["setup"] == setup]).set_index(["task", "repeat"])
    quality = scoring.qualities(rows)
    return pd.DataFrame(
        {"quality": quality, "failed": quality.isna(), "seconds": rows.get("seconds", np.nan)}
    )


def _expected_runs(log: Log, runs: pd.DataFrame, change: Change) -> pd.Series:
    """Of each setup on each task: as many as either has, with those that never finished."""
    unfinished = log.unfinished[log.unfinished["setup"].isin(change)]
    started = pd.concat([runs[["task", "setup"]], unfinished[["task", "setup"]]])
    return started.value_counts().groupby("task").max()


def _failures_and_times(old: pd.DataFrame, new: pd.DataFrame, scoring: Scoring) -> pd.DataFrame:
    before, after = old.groupby("task"), new.groupby("task")
    if scoring.pairing == "matched":
        failed_before = old["failed"].reindex(new.index, fill_value=False)
        new_failures = (new["failed"] & ~failed_before).groupby("task").sum()
    else:
        usual = (before["failed"].sum() * after.size() // before.size()).fillna(0)
        new_failures = (after["failed"].sum() - usual).clip(lower=0)
    # A crash is quick, and says nothing of what a run costs.
    old_time, new_time = (
        side["seconds"].mask(side["failed"]).groupby("task").mean() for side in (old, new)
    )
    columns = {
        "baseline_runs": before.size(),
        "modified_runs": after.size(),
        "baseline_finished": before["quality"].count(),
        "new_failures": new_failures,
        "baseline_seconds": old_time,
        "modified_seconds": new_time,
        "time_ratio": new_time / old_time.where(old_time > 0),
    }
    return pd.DataFrame(columns)


def _run_noise(
    old: pd.DataFrame, new: pd.DataFrame, scoring: Scoring, tasks: pd.Index
) -> tuple[Floats, Floats]:
    """Of the difference and of the baseline's mean. Erratic modified runs do not add to it."""
    own = _noise(old["quality"])
    noise = own * np.sqrt(
        1 + old["quality"].groupby("task").count() / new["quality"].groupby("task").count()
    )
    noise = noise.reindex(tasks)
    if scoring.pairing == "matched":
        noise = np.fmin(noise, _noise(new["quality"] - old["quality"]).reindex(tasks))
    return noise.to_numpy(), own.reindex(tasks).to_numpy()


def _noise(values: pd.Series) -> pd.Series:
    """Per task, the one-sided reach of the t interval of their mean; NaN from a single value."""
    by_task = values.groupby("task")
    return by_task.sem() * stdtrit(by_task.count() - 1, 1 - TAIL)


def _refuse_opposite_signs(old: pd.DataFrame, new: pd.DataFrame, metrics: pd.DataFrame) -> None:
    """A loss that was negated for one setup only would win, or lose, every pairing."""
    sides = [side["quality"].dropna() for side in (old, new)]
    signs = pd.concat([np.sign(side).groupby("task").mean() for side in sides], axis=1).dropna()
    sizes = (sides[0].groupby("task").median() / sides[1].groupby("task").median()).abs()
    opposite = signs.prod(axis=1) == -1
    names = metrics["metric"].reindex(signs.index)
    # A metric that is named, and is neither a loss nor a rate, may cross zero, as R² does.
    is_rate = metrics["chance"].reindex(signs.index) > 0
    opposite &= is_rate | names.str.contains("^score$|^neg_|loss|err|mse|mae", case=False)
    mirrored = opposite & sizes.reindex(signs.index).between(0.5, 2)
    negative = (signs == -1).any(axis=1).sum()
    if (
        opposite.mean() > 0.5
        or (opposite & names.str.startswith("neg_")).any()
        or mirrored.sum() > max(negative / 2, 1)
    ):
        raise InputError(
            f"on {list_names(signs.index[opposite])} one setup's qualities are all positive and "
            "the other's all negative; import both with the same direction, or name the metric "
            "in log.json if it is one like r2 that crosses zero"
        )
