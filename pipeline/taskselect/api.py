"""`select` and `verdict` for Python callers. Import them from `taskselect`."""

import pandas as pd

from taskselect.decision.plan import Plan
from taskselect.decision.planning import PlanRequest, make_plan
from taskselect.decision.verdict import Policy, Verdict, judge
from taskselect.errors import InputError
from taskselect.logs.log import Log
from taskselect.logs.schema import is_runs_table
from taskselect.method.builtin import builtin_filter
from taskselect.method.filters.base import Filter
from taskselect.method.improvement import Change, Scoring


def select(
    log: Log | pd.DataFrame,
    production: Log | pd.DataFrame,
    *,
    baseline: str | None = None,
    filter: str | Filter = "calibrated",
    length: int | None = None,
    hours: float | None = None,
    pairing: str | None = None,
    ties: str = "half",
    quality: str | None = None,
    trials_setup: str | None = None,
    seed: int = 0,
) -> Plan:
    """Choose the tasks of `log` that stand for those of `production`.

    A DataFrame is taken as a tasks table. Give a `Log` to let the filter learn from earlier runs.
    The plan has `length` tasks (8 by default), or fits in `hours` of the baseline's run time.
    """
    if not isinstance(filter, str | Filter):
        raise InputError(f"filter is {filter!r}; give a filter's name, or an instance of a Filter")
    development = _as_log(log, "log", table="tasks")
    request = PlanRequest(
        filter if isinstance(filter, Filter) else builtin_filter(filter),
        filter if isinstance(filter, str) else type(filter).__name__,
        length=length,
        hours=hours,
        baseline=baseline,
        trials_setup=trials_setup,
        seed=seed,
    )
    scoring = Scoring.for_log(development, pairing, ties, quality)
    return make_plan(development, _as_log(production, "production", "tasks"), request, scoring)


def verdict(
    log: Log | pd.DataFrame,
    baseline: str,
    modified: str,
    *,
    plan: Plan | None = None,
    margin: float = 0.0,
    allow_failures: bool = False,
    allow_missing: bool = False,
    pairing: str | None = None,
    ties: str = "half",
    quality: str | None = None,
) -> Verdict:
    """Judge the change from `baseline` to `modified`: for production with a plan, else over all.

    A DataFrame is taken as a runs table. `margin` is added to the modified qualities first.
    """
    if plan is not None and not isinstance(plan, Plan):
        raise InputError(f"plan is a {type(plan).__name__}; give a Plan, from select or read_plan")
    policy = Policy(
        margin=margin,
        allow_failures=allow_failures,
        allow_missing=allow_missing,
        pairing=pairing,
        ties=ties,
        quality=quality,
    )
    return judge(_as_log(log, "log", table="runs"), Change(baseline, modified), policy, plan)


def _as_log(given: Log | pd.DataFrame, argument: str, table: str) -> Log:
    if isinstance(given, Log):
        return given
    if not isinstance(given, pd.DataFrame):
        raise InputError(
            f"{argument} is a {type(given).__name__}; give a DataFrame, or a Log from read_log"
        )
    if table == "runs":
        return Log(None, given)
    if is_runs_table(given):
        raise InputError(f"{argument} holds runs, not tasks; give Log(tasks, runs)")
    return Log(given)
