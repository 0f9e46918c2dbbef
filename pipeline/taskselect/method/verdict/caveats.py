"""What a reader of a verdict should know before trusting it."""

from collections.abc import Iterator
from dataclasses import asdict

import numpy as np
import pandas as pd

from taskselect.errors import list_names
from taskselect.logs.log import Log
from taskselect.method.improvement import Change, Scoring
from taskselect.method.plan.plan import Plan


def table_caveats(table: pd.DataFrame, log: Log, margin: float) -> Iterator[str]:
    counts = table[["baseline_runs", "modified_runs"]].to_numpy()
    if counts.min() != counts.max():
        yield (
            f"repeat counts differ, from {counts.min()} to {counts.max()}; "
            "a clear win or loss weighs more on a task with more of them"
        )
    elif table["pairings"].min() < counts.min():
        yield "some repeats were run by one setup only, and are in no pairing"
    known = log.info.tasks
    metrics = {known[task].metric or "" for task in table.index if task in known} - {""}
    if margin and len(metrics) > 1:
        yield f"the one margin is added to different metrics: {list_names(sorted(metrics))}"


def run_caveats(runs: pd.DataFrame, change: Change, scoring: Scoring) -> Iterator[str]:
    """Signs that the runs of the tasks that count are not what the user takes them for."""
    if change.baseline == change.modified:
        yield f"the baseline and the modified setup are both {change.baseline!r}"
    finished = runs[runs["quality"].notna()]
    if "test_quality" in finished and 0 < finished["test_quality"].count() < len(finished):
        untested = finished["task"][finished["test_quality"].isna()].unique()
        yield f"test_quality cannot be used, as finished runs on {list_names(untested)} have none"
    signs = np.sign(finished[scoring.quality])
    old, new = (signs[finished["setup"] == s].groupby(finished["task"]).mean() for s in change)
    if ((old * new).dropna() == -1).mean() > 0.5:
        yield (
            "on most tasks one setup's qualities are all positive and the other's all negative; "
            "check that both were imported with the same direction"
        )


def left_out_caveats(left_out: list[str], table: pd.DataFrame) -> Iterator[str]:
    if not left_out:
        return
    yield f"left out for want of a pairing: {list_names(left_out)}"
    if len(left_out) > len(table):
        yield "most tasks are left out; if a plan chose the others, give it with plan="


def plan_caveats(
    plan: Plan, change: Change, scoring: Scoring, unplanned: pd.DataFrame
) -> Iterator[str]:
    if plan.baseline not in (None, change.baseline):
        yield (
            f"the plan was made for the baseline {plan.baseline!r}, not {change.baseline!r}; "
            "select again if the two behave very differently"
        )
    for option, planned in asdict(plan.scoring).items():
        if planned != (used := getattr(scoring, option)):
            yield (
                f"the plan was made with {option}={planned} and this verdict has {option}={used}, "
                "so its interval may be off; give both commands the same"
            )
    if plan.unlike_any:
        yield (
            f"{len(plan.unlike_any)} of {plan.n_production} production tasks resemble nothing "
            "in the log that the plan was made from"
        )
    if failing := unplanned.index[unplanned["new_failures"] > 0].tolist():
        yield f"new failures outside the plan, which do not count: {list_names(failing)}"
