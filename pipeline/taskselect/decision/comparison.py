"""The per-task table of a verdict."""

import numpy as np
import pandas as pd

from taskselect.method.improvement import Change, Scoring, task_improvements, task_tally


def compare_tasks(
    runs: pd.DataFrame, change: Change, scoring: Scoring, margin: float
) -> pd.DataFrame:
    """`task_improvements`, with the change in quality, in failures and in run time.

    The margin counts in `fraction` and `logit` alone. A mean with nothing behind it is NaN.
    """
    table = task_improvements(runs, change, scoring, margin)
    old, new = (_side(runs, setup, scoring) for setup in change)
    before, after = old.groupby("task"), new.groupby("task")
    if scoring.pairing == "matched":
        quality_change = (new["quality"] - old["quality"]).groupby("task").mean()
        failed_before = old["failed"].reindex(new.index, fill_value=False)
        new_failures = (new["failed"] & ~failed_before).groupby("task").sum()
    else:
        quality_change = after["quality"].mean() - before["quality"].mean()
        expected = before["failed"].sum() * after.size() // before.size()
        new_failures = (after["failed"].sum() - expected).clip(lower=0)
    columns = {
        "baseline_runs": before.size(),
        "modified_runs": after.size(),
        "quality_change": quality_change,
        "new_failures": new_failures,
        "baseline_seconds": before["seconds"].mean(),
        "modified_seconds": after["seconds"].mean(),
    }
    table = table.assign(**{name: column.reindex(table.index) for name, column in columns.items()})
    timed = table["baseline_seconds"].where(table["baseline_seconds"] > 0)
    return table.astype({"new_failures": int}).assign(time_ratio=table["modified_seconds"] / timed)


def tied_shares(runs: pd.DataFrame, change: Change, scoring: Scoring, margin: float) -> pd.Series:
    """Each task's share of pairings that are ties."""
    tasks, counts = task_tally(runs, change, scoring, margin)
    return (pd.Series(counts.ties, tasks) / counts.pairings).dropna()


def repeats(table: pd.DataFrame) -> pd.Series:
    """How many independent comparisons stand behind each task's logit."""
    return table[["baseline_runs", "modified_runs", "pairings"]].min(axis=1)


def _side(runs: pd.DataFrame, setup: str, scoring: Scoring) -> pd.DataFrame:
    rows = runs[runs["setup"] == setup].set_index(["task", "repeat"])
    quality = scoring.qualities(rows)
    return pd.DataFrame(
        {"quality": quality, "failed": quality.isna(), "seconds": rows.get("seconds", np.nan)}
    )
