"""From a log, and perhaps a plan, to a verdict."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Literal

import pandas as pd

from taskselect.decision.advice import Need, advise
from taskselect.decision.comparison import compare_tasks
from taskselect.decision.estimates import on_population, on_production
from taskselect.decision.guards import Findings, breaches
from taskselect.decision.plan import Plan
from taskselect.decision.policy import Policy
from taskselect.errors import InputError, list_names
from taskselect.logs import Log
from taskselect.method.error_model import Estimate
from taskselect.method.error_reduction import task_metrics
from taskselect.method.improvement import QUALITY_COLUMNS, Change, Scoring

Decision = Literal["ship", "hold", "inconclusive"]
_INNER_COLUMNS = ["tied", "allowed_reduction", "expected_runs", "baseline_finished"]


@dataclass(frozen=True, kw_only=True, eq=False)
class Verdict:
    """Whether a change ships, and what it does. Intervals are at 90%, and NaN where unknown.

    Attributes:
        decision: `ship`, `hold` or `inconclusive`.
        p_improve: The chance that a run of `modified` beats one of `baseline`.
        interval: Its interval.
        error_reduction: The share of the error that the change removes, from -1 to 1.
        error_reduction_interval: Its interval.
        metrics: The metrics in which the error is measured, the commonest first.
        time_ratio: The modified setup's run time over the baseline's.
        time_ratio_interval: Its interval.
        baseline: The setup before the change.
        modified: The setup after it.
        scoring: How runs were compared.
        margin: What was added to the modified qualities for `p_improve`.
        policy: All the options that it was judged by.
        with_plan: Whether the means are production's, and not those of tasks like the log's.
        failed_rules: The names of the guards that forbid ship, whatever the interval.
        blockers: Their reasons and remedies, as sentences.
        needs: Whether more `repeats` or more `tasks` would best narrow an interval that holds 0.5.
        advice: The reason for that.
        left_out: The tasks with no pairing: the planned ones, if there is a plan.
        warnings: What else a reader should know, the plan's warnings included.
        notes: What reading the log noted.
        segments: A row for each group, task type and size.
        tasks: A row for each task that counts.
        unplanned: A row for each other task that was run, which only the guards read.

    Example:
        >>> import taskselect
        >>> found = taskselect.verdict(taskselect.read_log("log"), "main", "pr-128")
        >>> low, high = found.error_reduction_interval
        >>> low < found.error_reduction < high
        True
    """

    decision: Decision
    p_improve: float
    interval: tuple[float, float]
    error_reduction: float
    error_reduction_interval: tuple[float, float]
    metrics: tuple[str, ...]
    time_ratio: float
    time_ratio_interval: tuple[float, float]
    baseline: str
    modified: str
    scoring: Scoring
    margin: float
    policy: Policy
    with_plan: bool
    failed_rules: tuple[str, ...]
    blockers: tuple[str, ...]
    needs: Need | None
    advice: str | None
    left_out: tuple[str, ...]
    warnings: tuple[str, ...]
    notes: tuple[str, ...]
    segments: pd.DataFrame = field(repr=False)
    tasks: pd.DataFrame = field(repr=False)
    unplanned: pd.DataFrame = field(repr=False)


def decide(interval: tuple[float, float], blocked: bool = False) -> Decision:
    """The decision from the improvement probability's `interval`, and whether ship is `blocked`.

    Example:
        >>> decide((0.55, 0.7)), decide((0.55, 0.7), blocked=True), decide((0.3, 0.45))
        ('ship', 'inconclusive', 'hold')
    """
    low, high = interval
    if high < 0.5:
        return "hold"
    return "ship" if low > 0.5 and not blocked else "inconclusive"


def judge(
    log: Log,
    change: Change,
    policy: Policy,
    plan: Plan | None = None,
    probability: Estimate | None = None,
) -> Verdict:
    """Judge a change.

    Args:
        log: Holds the runs of both setups.
        change: The two setups.
        policy: What is accepted, and how runs are compared.
        plan: The tasks that stand for production. Without it, all the tasks count.
        probability: With a plan, an improvement probability to use in place of its model's.

    Returns:
        The verdict.
    """
    change = Change(*map(log.check_setup, change))
    if plan and change.modified in plan.learned_from:
        raise InputError(
            f"the plan learned from what {change.modified!r} did in production, so it cannot judge "
            "it; select again without those outcomes, or use `taskselect outcomes`"
        )
    scoring = verdict_scoring(log, change, policy, plan)
    metrics = task_metrics(log, scoring)
    table = compare_tasks(log, change, scoring, metrics, policy)
    if not table["pairings"].any():
        raise _no_pairing(table, change, scoring)
    if plan is None:
        means, expected = on_population(table, log), table.index
    else:
        means = on_production(table, plan, scoring.pairing, probability)
        expected = pd.Index(plan.task_names)
    qualities = _unjudged_qualities(log, change, scoring, policy, table)
    found = Findings(change, scoring, plan, table, expected, means, qualities)
    return _conclude(found, policy, tuple(_warnings(found, metrics, policy)), log.notes)


def _unjudged_qualities(
    log: Log, change: Change, scoring: Scoring, policy: Policy, table: pd.DataFrame
) -> pd.DataFrame | None:
    """A speed-up must not hide a collapse, nor must a task that lacks its test quality."""
    if scoring.quality in QUALITY_COLUMNS:
        unjudged = table.index[table["pairings"] == 0]
        if scoring.quality == "quality" or unjudged.empty:
            return None
        other = Scoring(scoring.pairing)
    else:
        unjudged, other = table.index, Scoring.for_log(log, scoring.pairing, setups=change)
    in_shares = replace(policy, margin=0.0)
    return compare_tasks(log, change, other, task_metrics(log, other), in_shares).loc[unjudged]


def verdict_scoring(log: Log, change: Change, policy: Policy, plan: Plan | None = None) -> Scoring:
    """How a change's runs in `log` are compared: as `policy` says, or else `plan`, or the log."""
    pairing = policy.pairing or (plan.scoring.pairing if plan else None)
    ties = policy.ties or (plan.scoring.ties if plan else None)
    quality, direction = policy.quality, policy.direction
    # A plan for validation quality must not keep a verdict from the test quality.
    if plan and quality in (None, plan.scoring.quality) and plan.scoring.quality != "quality":
        quality, direction = plan.scoring.quality, direction or plan.scoring.direction
    scoring = Scoring.for_log(log, pairing, ties, quality, change, direction)
    if pairing is None and scoring.pairing == "matched" and not log.info.shared_folds:
        old, new = (set(log.runs["repeat"][log.runs["setup"] == setup]) for setup in change)
        return scoring if old & new else replace(scoring, pairing="all")
    return scoring


def _conclude(
    found: Findings, policy: Policy, warnings: tuple[str, ...], notes: tuple[str, ...]
) -> Verdict:
    means = found.means
    blocked, interval, counted = breaches(found, policy), means.p_improve[1:], found.counted
    advice = None
    if decide(interval) == "inconclusive":
        advice = advise(counted, found.scoring.ties, means.breakdown)
    shown = found.tasks.drop(columns=_INNER_COLUMNS)
    unplanned = ~shown.index.isin(found.expected) & (shown["modified_runs"] > 0)
    return Verdict(
        decision=decide(interval, blocked=bool(blocked)),
        p_improve=means.p_improve.value,
        interval=interval,
        error_reduction=means.error_reduction.value,
        error_reduction_interval=means.error_reduction[1:],
        metrics=tuple(counted["metric"].value_counts().index),
        time_ratio=means.time_ratio.value,
        time_ratio_interval=means.time_ratio[1:],
        baseline=found.change.baseline,
        modified=found.change.modified,
        scoring=found.scoring,
        margin=policy.margin,
        policy=policy,
        with_plan=found.plan is not None,
        failed_rules=tuple(dict.fromkeys(rule for rule, _ in blocked)),
        blockers=tuple(sentence for _, sentence in blocked),
        needs=advice.needs if advice else None,
        advice=advice.text if advice else None,
        left_out=tuple(found.expected.difference(counted.index)),
        warnings=warnings,
        notes=notes,
        segments=means.segments,
        tasks=shown.loc[counted.index]
        .assign(weight=means.weights)
        .fillna({"weight": 0.0})
        .reset_index(),
        unplanned=shown[unplanned].reset_index(),
    )


def _warnings(found: Findings, metrics: pd.DataFrame, policy: Policy) -> Iterator[str]:
    tasks, plan = found.counted, found.plan
    if plan:
        yield from plan.warnings
        if plan.unlike_any:
            yield (
                f"{len(plan.unlike_any)} of {plan.n_production} production tasks resemble nothing "
                "among the development tasks"
            )
    elif left_out := found.expected.difference(tasks.index).tolist():
        yield f"left out for want of a pairing: {list_names(left_out)}"
    if mended := tasks.index[tasks["baseline_finished"] == 0].tolist():
        yield (
            f"the baseline has no result on {list_names(mended)}, where any result wins and "
            "there is no error reduction"
        )
    counts = tasks[["baseline_runs", "modified_runs"]].to_numpy()
    if counts.min() != counts.max() and policy.repeats is None:
        yield (
            f"repeat counts differ, from {counts.min()} to {counts.max()}; "
            "a clear win or loss weighs more on a task with more of them"
        )
    elif tasks["pairings"].min() < counts.min():
        yield "some repeats were run by one setup only, and are in no pairing"
    if policy.margin and len(names := tasks["metric"].unique()) > 1:
        yield (
            f"the one margin is added to different metrics, {list_names(names)}; "
            "max_error_increase means the same in each"
        )
    if unbounded := tasks["metric"][metrics["best"].reindex(tasks.index).isna()].unique().tolist():
        yield (
            f"{list_names(unbounded)} has no known best value, so its change is taken relative to "
            "its own size, and not as a share of an error"
        )


def _no_pairing(table: pd.DataFrame, change: Change, scoring: Scoring) -> InputError:
    setups = f"{change.baseline!r} and {change.modified!r}"
    if (table["baseline_runs"] * table["modified_runs"]).any():
        return InputError(
            f"{setups} share no repeat of any task; number them alike, or give pairing=all"
        )
    if scoring.quality != "quality":
        return InputError(f"{setups} have no task on which both have a {scoring.quality}; add it")
    return InputError(f"{setups} have no task in common; run both on the same tasks")
