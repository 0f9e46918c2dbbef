"""The verdict that a choice of tasks would have given, beside what production then showed."""

from collections.abc import Collection
from functools import cache
from typing import Any

import numpy as np
from scipy.special import expit

from taskselect.decision.verdict import decide
from taskselect.evaluation.engine import Engine, excess_loss, mean_over, shares
from taskselect.method.arrays import Floats, Positions
from taskselect.method.error_model import ErrorModel, condense
from taskselect.method.evidence import Partitions
from taskselect.method.filters import Selection
from taskselect.method.improvement import Change, weighted_logits
from taskselect.method.task_model import TaskModel

MEASURES = ("excess_loss", "coverage", "decided", "wrong", "cost_share", "n_tasks")
DETAILS = ("tasks", "p_improve", "production_p_improve")
_DRAWS_WITH_INTERVAL = 3  # of a random filter; its loss and cost use every draw


class Case:
    """Changes of one scenario that show a filter the same evidence.

    Args:
        engine: Of the log.
        partition: The scenario's development and production tasks.
        changes: The changes, all from one baseline.
        history: The earlier setups that a filter may see.
    """

    def __init__(
        self, engine: Engine, partition: Partitions, changes: list[Change], history: Collection[str]
    ) -> None:
        self.engine, self.partition, self.changes, self.history = (
            engine,
            partition,
            changes,
            history,
        )
        (train,), (holdout,), logits = partition.train, partition.holdout, engine.logits(changes)
        evidence = engine.evidence(train, holdout, changes[0], history)
        self._names, self._model = evidence.train.names, TaskModel.fit(evidence)
        self._logits, self._truth = (
            logits[train].T,
            mean_over(logits, partition.holdout, engine.weights).ravel(),
        )
        self._pairings = engine.pairings(changes)[train].T
        self._costs = shares(engine.costs(changes)[partition.train, 0])[0]

    def verdicts(self, weights: Floats) -> list[tuple[Any, ...]]:
        """Judge each change on which some chosen task has a pairing.

        Args:
            weights: A filter's, shaped (draws, development tasks); NaN where it had no answer.

        Returns:
            For each such change, its two setups, the `MEASURES` as means over the draws, and the
            first draw's `DETAILS`.
        """
        weights = weights[~np.isnan(weights).any(axis=1)]
        chosen, pairing, verdicts = weights != 0, self.engine.scoring.pairing, []

        @cache
        def plan(draw: int) -> tuple[Positions, Selection, ErrorModel]:
            rows = np.flatnonzero(chosen[draw])
            names = tuple(self._names[row] for row in rows)
            selection = Selection(names, tuple(weights[draw, rows]))
            return rows, selection, condense(self._model, rows, selection)

        for change, logits, pairings, truth in zip(
            self.changes, self._logits, self._pairings, self._truth, strict=True
        ):
            draws = np.flatnonzero(weights @ (pairings > 0) > 0)
            if not draws.size:
                continue
            estimates = weighted_logits(weights[draws], logits[:, np.newaxis])
            intervals = [
                errors.estimate(selection, logits[rows], pairings[rows], pairing).interval
                for rows, selection, errors in map(plan, draws[:_DRAWS_WITH_INTERVAL])
            ]
            low, high = np.transpose(intervals)
            decisions = np.array([decide(interval) for interval in intervals])
            ship, hold, actual = decisions == "ship", decisions == "hold", expit(truth)
            measures = (
                max(excess_loss(estimates, truth).mean(), 0.0),  # rounding can go below
                ((low <= actual) & (actual <= high)).mean(),
                (ship | hold).mean(),
                (ship & (actual < 0.5) | hold & (actual > 0.5)).mean(),
                np.minimum((chosen[draws] @ self._costs).mean(), 1.0),
                chosen[draws].sum() / len(draws),
            )
            first = plan(draws[0])[1].tasks, expit(estimates[0, 0]), actual
            verdicts.append((*change, *measures, *first))
        return verdicts
