"""Testing every claim on a log."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any

import pandas as pd

from taskselect.evaluation.claims.case import SIMILARITIES, Case
from taskselect.evaluation.claims.effects import Untestable
from taskselect.evaluation.claims.rules import PARTS, UNTESTABLE, Part, verdict
from taskselect.evaluation.sweep.binding import BoundFilter, bind_filters
from taskselect.evaluation.sweep.changes import JudgedChanges
from taskselect.evaluation.sweep.design import SweepDesign
from taskselect.logs.log import Log
from taskselect.method.filters import AllTasks, RandomTasks
from taskselect.method.filters.base import Filter
from taskselect.method.filters.oracle import Oracle
from taskselect.method.improvement import Scoring

_COLUMNS = ["quality", "claim", "part", "value", "low", "high", "outcome", "reason"]


def judge_claims(
    log: Log, filters: Mapping[str, Filter | Oracle], design: SweepDesign
) -> pd.DataFrame:
    """A row per part, for `quality` and, where the log has it, `test_quality`.

    `outcome` is the part's, and `verdict` its claim's.
    """
    judged = JudgedChanges.of(log, design)
    bound = _papers_filters(judged, filters, design)
    setups = {setup for change in judged.changes for setup in change}
    rows = []
    for quality in dict.fromkeys(["quality", Scoring.for_log(log, setups=setups).quality]):
        scored = replace(design, scoring=replace(design.scoring, quality=quality))
        case = Case(JudgedChanges.of(log, scored), bound, scored)
        rows += [
            {"quality": quality, "claim": part.claim, "part": name, **_tested(part, case)}
            for name, part in PARTS.items()
        ]
    table = pd.DataFrame(rows, columns=_COLUMNS).astype({"reason": "str"})
    return table.assign(verdict=table.groupby(["quality", "claim"])["outcome"].transform(verdict))


def verdicts(claims: pd.DataFrame) -> pd.DataFrame:
    """`judge_claims`' table as a row per claim and a column per quality."""
    return claims.groupby(["claim", "quality"])["verdict"].first().unstack()


def _papers_filters(
    judged: JudgedChanges, filters: Mapping[str, Filter | Oracle], design: SweepDesign
) -> dict[str, BoundFilter]:
    """None of them looks at a run's quality, so they serve both columns."""
    wanted = {name: filters[name] for name in SIMILARITIES if name in filters}
    bound, _ = bind_filters(
        {"all": AllTasks(), "random": RandomTasks(), **wanted},
        judged.log,
        judged.changes,
        design.scoring,
        design.trials_setup,
    )
    return {name: one for name, one in bound.items() if one.in_arrays}


def _tested(part: Part, case: Case) -> dict[str, Any]:
    try:
        effect = part.measure(case)
    except Untestable as reason:
        return {"outcome": UNTESTABLE, "reason": str(reason)}
    return {**asdict(effect), "outcome": part.rule.outcome(effect)}
