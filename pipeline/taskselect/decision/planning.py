"""Making a plan: choose the tasks, and add their cost, their meaning and the error model."""

import math
import re
from dataclasses import dataclass, replace
from numbers import Integral

import numpy as np
import pandas as pd

from taskselect.decision.plan import Plan, PlannedTask
from taskselect.decision.resemblance import resemblance
from taskselect.errors import InputError, list_names, require_at_least
from taskselect.logs.log import Log
from taskselect.method.cost import has_run_times, task_costs
from taskselect.method.descriptors import shared_descriptors
from taskselect.method.error_model import error_model
from taskselect.method.evidence import Evidence, TaskView
from taskselect.method.filters import AllTasks
from taskselect.method.filters.base import (
    Filter,
    Selection,
    check_length,
    check_selection,
    dispatch,
)
from taskselect.method.improvement import Scoring


def settle_baseline(log: Log, production: Log, baseline: str | None) -> str | None:
    """The given setup or, if only one can be meant, that one."""
    if baseline is not None:
        return log.check_setup(baseline, or_trials=True)
    on_both_sides = [setup for setup in production.setups if setup in log.setups]
    candidates = on_both_sides or log.setups
    return candidates[0] if len(candidates) == 1 else None


def gather_evidence(
    log: Log, production: Log, baseline: str | None, trials_setup: str | None, scoring: Scoring
) -> Evidence:
    """Every setup of the log is history. Of production, only the baseline passes the wall."""
    for side, name in [(log, "the log"), (production, "production")]:
        if side.tasks.empty:
            raise InputError(f"{name} has no tasks; add a row for each to its tasks table")
    if trials_setup is not None:
        trials_setup = log.check_setup(trials_setup, or_trials=True)
    train = TaskView.of(log, baseline, trials_setup)
    holdout = TaskView.of(production, baseline, trials_setup)
    respelt = _spelt_as(holdout.descriptors, train.descriptors)
    return Evidence(train, replace(holdout, descriptors=respelt), log.runs, scoring)


def evidence_warnings(evidence: Evidence, production: Log, baseline: str | None) -> list[str]:
    train, holdout = evidence.train.descriptors, evidence.holdout.descriptors
    shared = shared_descriptors(train, holdout)
    warnings = []
    if not shared:
        warnings.append(
            f"the log and production have no descriptor in common (the log has {_names(train)}; "
            f"production has {_names(holdout)}), so the plan cannot see a shift between them"
        )
    elif unused := holdout.columns.difference(shared).tolist():
        warnings.append(f"descriptors of production not known on both sides: {list_names(unused)}")
    if on_both_sides := holdout.index.intersection(train.index).tolist():
        warnings.append(
            f"production tasks with the name of a development task: {list_names(on_both_sides)}; "
            "the log's task may be chosen, so take it out of the log if you cannot run it"
        )
    if production.setups and baseline not in production.setups:
        warnings.append(
            f"production's runs of {list_names(production.setups)} are not used; "
            "only the setup named by baseline= is"
        )
    return warnings


def _spelt_as(descriptors: pd.DataFrame, model: pd.DataFrame) -> pd.DataFrame:
    """Two tables are typed by two people: `nClasses` on one side is `n_classes` on the other."""
    spellings = {_plain(name): name for name in model.columns if name not in descriptors}
    renamed = {
        name: spellings.pop(_plain(name))
        for name in descriptors.columns
        if name not in model and _plain(name) in spellings
    }
    return descriptors.rename(columns=renamed)


def _plain(name: str) -> str:
    return re.sub(r"[\s_-]", "", name).casefold()


def _names(descriptors: pd.DataFrame) -> str:
    return list_names(descriptors.dropna(axis=1, how="all").columns) or "none"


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
        return dispatch(request.filter, Filter.select_within)(
            evidence, costs, request.hours * 3600, rng
        )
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
