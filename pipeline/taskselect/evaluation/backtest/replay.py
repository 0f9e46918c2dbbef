"""Each filter's verdict on each past change, beside what production then showed."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from taskselect.decision.verdict import decide
from taskselect.errors import InputError
from taskselect.evaluation.backtest.cases import Answers, Case, CaseMaker
from taskselect.evaluation.backtest.contender import Contender
from taskselect.evaluation.backtest.design import BacktestDesign
from taskselect.evaluation.backtest.scenarios import NO_SHIFT, Scenario
from taskselect.logs.log import Log
from taskselect.method.arrays import Floats, Positions
from taskselect.method.error_model import ErrorModel, condense
from taskselect.method.filters import Oracle
from taskselect.method.filters.base import Filter, FilterUnavailable, Selection
from taskselect.method.improvement import weighted_logits
from taskselect.method.loss import excess_loss
from taskselect.method.task_model import TaskModel

_DRAWS_WITH_INTERVAL = 3  # of a random filter; its loss and cost use every draw
_NOT_RUN = "none of its tasks has a pairing; fill the log's gaps, or let it choose more tasks"


class Outcome(NamedTuple):
    """Of one filter, at one size, on one change; means where the filter draws at random."""

    excess_loss: float
    coverage: float
    decided: float
    wrong: float
    cost_share: float
    n_tasks: float


@dataclass(frozen=True)
class Replay:
    outcomes: pd.DataFrame  # scenario, shifted, filter, length, and the fields of `Outcome`
    n_changes: int  # that could be judged, over all scenarios
    left_out: dict[str, str]  # by filter, why it could not answer on some or all of them


def replay(
    log: Log,
    filters: Mapping[str, Filter | Oracle],
    scenarios: Iterable[Scenario],
    design: BacktestDesign,
) -> Replay:
    maker = CaseMaker(log, design.scoring, design.trials_setup)
    contenders = {name: Contender(candidate, log) for name, candidate in filters.items()}
    rows, left_out, n_changes = [], {}, 0
    for number, scenario in enumerate(scenarios):
        for place, (case, answers) in enumerate(maker.cases(scenario)):
            n_changes += len(answers.truth)
            model = TaskModel.fit(case.evidence)
            for name, contender in contenders.items():
                # A generator of its own, so that adding a filter moves no other's result.
                rng = np.random.default_rng([design.seed, number, place])
                try:
                    by_length = _choose(contender, case, design, rng)
                except FilterUnavailable as error:
                    left_out[name] = str(error)
                    continue
                for length, weights in by_length.items():
                    labels = (number, scenario.shift != NO_SHIFT, name, length)
                    outcomes = list(_judge(weights, case, answers, model))
                    rows += [(*labels, *one) for one in outcomes]
                    if len(outcomes) < len(answers.truth):
                        left_out[name] = _NOT_RUN
    if not rows:
        raise InputError(
            f"no filter could judge any change: {next(iter(left_out.values()))}"
            if left_out
            else "no change has pairings on both sides of a scenario; "
            "check the log, pairing=, and that no change is to trials_setup"
        )
    columns = ["scenario", "shifted", "filter", "length", *Outcome._fields]
    return Replay(pd.DataFrame(rows, columns=columns), n_changes, left_out)


def _choose(
    contender: Contender, case: Case, design: BacktestDesign, rng: np.random.Generator
) -> dict[int | None, Floats]:
    """By length, the weights as (draws, train tasks)."""
    if design.cost_share is not None:
        return {None: contender.within_cost(case, design.cost_share, rng)[:, 0]}
    weights = contender.at_lengths(case, design.lengths, rng)
    return dict(zip(design.lengths, weights.swapaxes(0, 1), strict=True))


def _judge(weights: Floats, case: Case, answers: Answers, model: TaskModel) -> Iterator[Outcome]:
    """One outcome for each change on which some chosen task has a pairing."""
    weights = weights[~np.isnan(weights).any(axis=1)]
    chosen = weights != 0
    costs = np.full(len(weights), np.nan) if case.cost_shares is None else chosen @ case.cost_shares
    names = case.evidence.train.names

    @cache
    def plan(draw: int) -> tuple[Positions, Selection, ErrorModel]:
        rows = np.flatnonzero(chosen[draw])
        selection = Selection(tuple(names[row] for row in rows), tuple(weights[draw, rows]))
        return rows, selection, condense(model, rows, selection)

    for logits, pairings, truth in zip(
        answers.logits, answers.pairings, answers.truth, strict=True
    ):
        draws = np.flatnonzero(weights @ (pairings > 0) > 0)
        if not draws.size:
            continue
        estimates = weighted_logits(weights[draws], logits[:, np.newaxis])[:, 0]
        intervals = [
            errors.estimate(
                selection, logits[rows], pairings[rows], case.evidence.scoring.pairing
            ).interval
            for rows, selection, errors in map(plan, draws[:_DRAWS_WITH_INTERVAL])
        ]
        low, high = np.transpose(intervals)
        decisions = np.array([decide(interval) for interval in intervals])
        ship, hold, actual = decisions == "ship", decisions == "hold", expit(truth)
        yield Outcome(
            excess_loss=max(excess_loss(estimates, truth).mean(), 0.0),  # rounding can go below
            coverage=((low <= actual) & (actual <= high)).mean(),
            decided=(ship | hold).mean(),
            wrong=(ship & (actual < 0.5) | hold & (actual > 0.5)).mean(),
            cost_share=np.minimum(costs[draws].mean(), 1.0),
            n_tasks=chosen[draws].sum() / len(draws),
        )
