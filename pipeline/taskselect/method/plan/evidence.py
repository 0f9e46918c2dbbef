"""From a development log and a production log to what a filter may see, with its caveats."""

import re
from dataclasses import replace

import pandas as pd

from taskselect.errors import InputError, list_names
from taskselect.logs.log import Log
from taskselect.method.descriptors import shared_descriptors
from taskselect.method.evidence import Evidence, TaskView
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
