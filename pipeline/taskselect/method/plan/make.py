"""Making a plan: choose the tasks, and add their cost, their meaning and the error model."""

import math
from dataclasses import dataclass
from numbers import Integral

import numpy as np
import pandas as pd

from taskselect.errors import InputError, list_names, require_at_least
from taskselect.logs.log import Log
from taskselect.method.cost import has_run_times, task_costs
from taskselect.method.evidence import Evidence
from taskselect.method.filters import AllTasks
from taskselect.method.filters.base import Filter, Selection, check_length, check_selection
from taskselect.method.improvement import Scoring
from taskselect.method.plan.error_model import error_model
from taskselect.method.plan.evidence import evidence_warnings, gather_evidence, settle_baseline
from taskselect.method.plan.plan import Plan, PlannedTask
from taskselect.method.plan.resemblance import resemblance

DEFAULT_LENGTH = 8


@dataclass(frozen=True)
class PlanRequest:
    filter: Filter
    filter_name: str
    length: int | None = None
    hours: float | None = None
    baseline: str | None = None
    trials_setup: str | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        if self.length is not None and self.hours is not None:
            raise InputError("length and hours both limit the plan; give one of them")
        if self.length is not None and not (isinstance(self.length, Integral) and self.length > 0):
            raise InputError(f"length is {self.length}; give a whole number of tasks, 1 or more")
        if self.hours is not None and not 0 < self.hours < math.inf:
            raise InputError(f"hours is {self.hours}; give a number above 0")
        require_at_least("seed", self.seed, 0)


def make_plan(log: Log, production: Log, request: PlanRequest, scoring: Scoring) -> Plan:
    baseline = settle_baseline(log, production, request.baseline)
    evidence = gather_evidence(log, production, baseline, request.trials_setup, scoring)
    train, holdout = evidence.train, evidence.holdout
    if request.hours is not None and baseline is None:
        raise InputError("hours counts the baseline's run time; name that setup with baseline=")
    is_priced = request.hours is not None or has_run_times(train.baseline_runs)
    costs = task_costs(train.baseline_runs, train.names) if is_priced else None

    selection = _select(request, evidence, costs)
    check_selection(selection, evidence)
    alike = resemblance(train.descriptors, holdout.descriptors, selection.tasks)
    prices = _prices(costs, selection)

    warnings = list(selection.notes)
    if request.length not in (None, len(selection.tasks)):
        warnings.append(f"length is {request.length}, but the filter chose {len(selection.tasks)}")
    warnings += evidence_warnings(evidence, production, baseline)
    if 0 < len(alike.undescribed) < len(holdout.names):
        warnings.append(f"production tasks with no descriptor: {list_names(alike.undescribed)}")
    have_runs = set(train.baseline_runs["task"])
    if baseline and (not_run := [task for task in selection.tasks if task not in have_runs]):
        warnings.append(f"the baseline has no runs on {list_names(not_run)}; run it there too")
    return Plan(
        tasks=tuple(
            PlannedTask(task, float(weight), *prices[task], tuple(alike.stands_for[task]))
            for task, weight in zip(selection.tasks, selection.weights, strict=True)
        ),
        filter=request.filter_name,
        baseline=baseline,
        scoring=scoring,
        n_development=len(train.names),
        n_production=len(holdout.names),
        unlike_any=tuple(alike.unlike_any),
        warnings=tuple(warnings),
        error_model=error_model(evidence, selection),
    )


def _select(request: PlanRequest, evidence: Evidence, costs: pd.Series | None) -> Selection:
    rng = np.random.default_rng(request.seed)
    if request.hours is not None and costs is not None:
        return request.filter.select_within(evidence, costs, request.hours * 3600, rng)
    length = request.length or min(DEFAULT_LENGTH, len(evidence.train.names))
    if not isinstance(request.filter, AllTasks):
        check_length(length, evidence)
    return request.filter.select(evidence, int(length), rng)


def _prices(
    costs: pd.Series | None, selection: Selection
) -> dict[str, tuple[float | None, float | None]]:
    """Each chosen task's seconds, and their share of all tasks' seconds."""
    if costs is None:
        return dict.fromkeys(selection.tasks, (None, None))
    total = float(costs.sum())
    return {task: (cost, cost / total) for task, cost in costs[list(selection.tasks)].items()}
