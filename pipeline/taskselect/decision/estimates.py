"""A change's means: on production with a plan, or else on tasks like the log's."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from taskselect.decision.comparison import repeats
from taskselect.decision.plan import Plan
from taskselect.errors import InputError
from taskselect.logs import Log
from taskselect.method.error_model import Estimate
from taskselect.method.improvement import improvement_probability
from taskselect.method.intervals import Mean, population_interval, student_mean
from taskselect.method.segments import Segment, find_segments, segment_traits

_LEAST_HURT = 0.01  # a segment's error must rise by this share to count as hurt
_PLAINLY_HURT = 0.1  # or by this share on each of its tasks that was run, if they are several
_FEWEST_MEMBERS = 3  # for a segment's own tasks to show its harm without the model
_SEGMENT_COLUMNS = [
    *("kind", "name", "share", "tasks_run"),
    *("error_reduction", "error_reduction_interval", "hurt"),
]


@dataclass(frozen=True)
class Estimates:
    """A change's means.

    Attributes:
        p_improve: The improvement probability.
        weights: Of each task that counts in it.
        error_reduction: The share of the error that the change removes.
        allowed_reduction: The same after the policy's margin and allowed error.
        time_ratio: The geometric mean of the tasks' ratios of run time.
        segments: The table of `Verdict.segments`.
        breakdown: With a plan, the sources of the improvement probability's uncertainty.
    """

    p_improve: Mean
    weights: pd.Series
    error_reduction: Mean
    allowed_reduction: float
    time_ratio: Mean
    segments: pd.DataFrame
    breakdown: Estimate | None = None


def on_production(
    table: pd.DataFrame, plan: Plan, pairing: str, probability: Estimate | None = None
) -> Estimates:
    """Estimate production's means from the planned tasks.

    Args:
        table: From `compare_tasks`.
        plan: The tasks that count, and the models that relate them to production.
        pairing: How runs were paired.
        probability: The improvement probability, if it is not to come from the plan's model.

    Returns:
        The estimates.
    """
    planned = table.reindex(plan.task_names)
    pairings = planned["pairings"].fillna(0).to_numpy(int)
    found = probability or plan.error_model.estimate(
        plan.selection, planned["logit"].to_numpy(), pairings, pairing
    )
    model = plan.reductions
    modelled = planned.reindex(model.tasks)
    reductions, allowed, ratios = (
        modelled[column].to_numpy(float)
        for column in ("error_reduction", "allowed_reduction", "time_ratio")
    )
    segments = [
        _segment_row(segment, table, *(model.error_reduction(r, n) for r in (reductions, allowed)))
        for n, segment in enumerate(plan.segments, start=1)
    ]
    return Estimates(
        Mean(found.p_improve, *found.interval),
        pd.Series(found.weights),
        model.error_reduction(reductions),
        model.error_reduction(allowed).value,
        model.ratio(ratios),
        _segment_table(segments),
        found,
    )


def on_population(table: pd.DataFrame, log: Log) -> Estimates:
    """Estimate the means of the population that a log's tasks stand for.

    Args:
        table: From `compare_tasks`.
        log: Gives the tasks' weights and segments.

    Returns:
        The estimates.
    """
    weights = log.weights.reindex(table.index, fill_value=0.0)
    table, weights = (part[(table["pairings"] > 0) & (weights > 0)] for part in (table, weights))
    if table.empty:
        raise InputError("every task with a pairing has the weight 0; run tasks that count")
    p_improve = improvement_probability(table["logit"], weights)
    low, high = population_interval(table["logit"], table["pairings"], repeats(table), weights)

    def reduction(column: str, tasks: list[str] | pd.Index = table.index) -> Mean:
        return student_mean(table[column][tasks], weights[tasks]).clipped(-1, 1)

    traits, segments = segment_traits(log).loc[table.index], []
    for segment in find_segments(traits, traits, weights):
        own = [
            reduction(c, list(segment.production)) for c in ("error_reduction", "allowed_reduction")
        ]
        shown = own[1] if len(segment.production) >= _FEWEST_MEMBERS else Mean.unknown()
        segments.append(_segment_row(segment, table, own[0], shown))
    ratios = table["time_ratio"].where(table["time_ratio"] > 0)
    return Estimates(
        Mean(p_improve, min(low, p_improve), max(high, p_improve)),  # at the clip, they may round
        weights / weights.sum(),
        reduction("error_reduction"),
        reduction("allowed_reduction").value,
        student_mean(np.log(ratios), weights).exp(),
        _segment_table(segments),
    )


def _segment_row(segment: Segment, table: pd.DataFrame, reduction: Mean, allowed: Mean) -> tuple:
    alike, reductions = set(segment.development), table["error_reduction"].to_numpy()
    rows = np.array([task in alike for task in table.index.tolist()], bool) & ~np.isnan(reductions)
    members = reductions[rows]
    hurt = _is_hurt(allowed)
    # Its own tasks may show a harm that the estimate does not, since unplanned ones count too.
    if not hurt and len(members) > 1:
        own = table["allowed_reduction"].to_numpy()[rows]
        hurt = bool(own.max() <= -_PLAINLY_HURT)
        hurt |= len(own) >= _FEWEST_MEMBERS and _is_hurt(student_mean(own))
        reduction = student_mean(members).clipped(-1, 1) if hurt else reduction
    interval = (reduction.low, reduction.high)
    return segment.kind, segment.name, segment.share, len(members), reduction.value, interval, hurt


def _is_hurt(reduction: Mean) -> bool:
    return reduction.high < 0 and reduction.value <= -_LEAST_HURT


def _segment_table(rows: list[tuple]) -> pd.DataFrame:
    table = pd.DataFrame(rows, columns=_SEGMENT_COLUMNS)
    return table if rows else table.astype({"hurt": bool})
