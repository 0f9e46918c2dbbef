"""From a log, and perhaps a plan, to a verdict."""

import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from typing import Literal

import numpy as np
import pandas as pd

from taskselect.decision.advice import Need, advise
from taskselect.decision.comparison import compare_tasks, repeats, tied_shares
from taskselect.decision.plan import Plan
from taskselect.errors import InputError, list_names
from taskselect.logs.log import Log
from taskselect.method.error_model import Estimate
from taskselect.method.improvement import Change, Scoring, improvement_probability
from taskselect.method.intervals import population_interval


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


Decision = Literal["ship", "hold", "inconclusive"]


@dataclass(frozen=True, kw_only=True)
class Policy:
    """What the user will accept, and how to compare runs; None leaves that to the log."""

    margin: float = 0.0
    allow_failures: bool = False
    allow_missing: bool = False
    pairing: str | None = None
    ties: str = "half"
    quality: str | None = None

    def __post_init__(self) -> None:
        if not math.isfinite(self.margin):
            raise InputError(f"margin is {self.margin}; give a number in the metric's units")


@dataclass(frozen=True, kw_only=True, eq=False)
class Verdict:
    """`p_improve` is the chance that a run of `modified` beats one of `baseline`."""

    decision: Decision
    p_improve: float
    interval: tuple[float, float]  # 90%
    baseline: str
    modified: str
    scoring: Scoring
    margin: float
    with_plan: bool
    blockers: tuple[str, ...]  # what forbids ship, whatever the interval
    needs: Need | None  # what would best narrow an interval that holds 0.5
    advice: str | None
    left_out: tuple[str, ...]  # tasks with no pairing: the planned ones, if there is a plan
    warnings: tuple[str, ...]
    tasks: pd.DataFrame = field(repr=False)  # one row per task that counts


@dataclass(frozen=True)
class _Finding:
    p_improve: float
    interval: tuple[float, float]
    table: pd.DataFrame
    left_out: list[str]
    warnings: list[str]
    estimate: Estimate | None = None  # with a plan


def decide(interval: tuple[float, float], blocked: bool = False) -> Decision:
    low, high = interval
    if high < 0.5:
        return "hold"
    return "ship" if low > 0.5 and not blocked else "inconclusive"


def judge(log: Log, change: Change, policy: Policy, plan: Plan | None = None) -> Verdict:
    change = Change(*map(log.check_setup, change))
    runs = log.runs[log.runs["setup"].isin(change)]
    scoring = Scoring.for_log(log, policy.pairing, policy.ties, policy.quality, setups=change)
    table = compare_tasks(runs, change, scoring, policy.margin)
    if table.empty:
        raise _no_pairing(runs, change)
    if plan is None:
        found = _on_all_tasks(table, runs)
    else:
        found = _on_planned_tasks(table, plan, change, scoring)

    runs = runs[runs["task"].isin(found.table.index)]
    advice = None
    if decide(found.interval) == "inconclusive":
        tied = tied_shares(runs, change, scoring, policy.margin)
        advice = advise(found.table, tied, scoring.ties, found.estimate)
    warnings = [
        *found.warnings,
        *table_caveats(found.table, log, policy.margin),
        *run_caveats(runs, change, scoring),
    ]
    blockers = _blockers(found.table, found.left_out if plan else [], policy)
    return Verdict(
        decision=decide(found.interval, blocked=bool(blockers)),
        p_improve=found.p_improve,
        interval=found.interval,
        baseline=change.baseline,
        modified=change.modified,
        scoring=scoring,
        margin=policy.margin,
        with_plan=plan is not None,
        blockers=tuple(blockers),
        needs=advice.needs if advice else None,
        advice=advice.text if advice else None,
        left_out=tuple(found.left_out),
        warnings=tuple(warnings),
        tasks=found.table.rename(columns={"fraction": "won"}).reset_index(),
    )


def _on_all_tasks(table: pd.DataFrame, runs: pd.DataFrame) -> _Finding:
    p_improve = improvement_probability(table["logit"])
    low, high = population_interval(table["logit"], table["pairings"], repeats(table))
    left_out = sorted(set(runs["task"].unique()).difference(table.index))
    return _Finding(
        p_improve,
        (min(low, p_improve), max(high, p_improve)),  # at the clip, they may differ by rounding
        table.assign(weight=1 / len(table)),
        left_out,
        list(left_out_caveats(left_out, table)),
    )


def _on_planned_tasks(
    table: pd.DataFrame, plan: Plan, change: Change, scoring: Scoring
) -> _Finding:
    is_planned = table.index.isin(plan.task_names)
    planned = table.reindex(plan.task_names)
    logits, pairings = planned["logit"].to_numpy(), planned["pairings"].fillna(0).to_numpy(int)
    estimate = plan.error_model.estimate(plan.selection, logits, pairings, scoring.pairing)
    return _Finding(
        estimate.p_improve,
        estimate.interval,
        table[is_planned].assign(weight=pd.Series(estimate.weights)),
        sorted(set(plan.task_names).difference(table.index)),
        list(plan_caveats(plan, change, scoring, table[~is_planned])),
        estimate,
    )


def _blockers(table: pd.DataFrame, not_run: list[str], policy: Policy) -> list[str]:
    blockers = []
    failing = table.index[table["new_failures"] > 0].tolist()
    if failing and not policy.allow_failures:
        blockers.append(
            f"new failures on {list_names(failing)}; fix them, or give allow_failures=true"
        )
    if not_run and not policy.allow_missing:
        blockers.append(
            f"planned tasks with no pairing: {list_names(not_run)}; "
            "run both setups on them, or give allow_missing=true"
        )
    return blockers


def _no_pairing(runs: pd.DataFrame, change: Change) -> InputError:
    setups = f"{change.baseline!r} and {change.modified!r}"
    if runs.groupby("task")["setup"].nunique().max() > 1:
        return InputError(
            f"{setups} share no repeat of any task; number them alike, or give pairing=all"
        )
    return InputError(f"{setups} have no task in common; run both on the same tasks")
