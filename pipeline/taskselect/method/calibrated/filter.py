"""The `calibrated` filter."""

from collections.abc import Sequence
from itertools import islice

import numpy as np
import pandas as pd

from taskselect.method.arrays import Positions
from taskselect.method.calibrated.choice import best_first, best_weights, best_within
from taskselect.method.evidence import Evidence
from taskselect.method.filters.base import Filter, FilterUnavailable, Selection, check_length
from taskselect.method.task_model.model import TaskModel


class Calibrated(Filter):
    """Chooses and weights tasks so as to predict Algorithm 4's value on the holdout tasks.

    The weights are positive. They mostly add up to less than 1, which draws an estimate from few
    tasks toward 0.5. Nothing is drawn at random.
    """

    max_partitions = 40

    def select(self, evidence: Evidence, length: int, rng: np.random.Generator) -> Selection:
        return self.select_lengths(evidence, [length], rng)[0]

    def select_lengths(
        self, evidence: Evidence, lengths: Sequence[int], rng: np.random.Generator
    ) -> list[Selection]:
        for length in lengths:
            check_length(length, evidence)
        model, names = TaskModel.fit(evidence), evidence.train.names
        order = np.array([task for task, _ in islice(best_first(model), max(lengths))])
        return [_selection(model, names, order[:length]) for length in lengths]

    def select_within(
        self, evidence: Evidence, costs: pd.Series, limit: float, rng: np.random.Generator
    ) -> Selection:
        """It prefers cheap tasks."""
        names = evidence.train.names
        prices = costs[names].to_numpy(float)
        if prices.min() > limit:
            raise FilterUnavailable(
                f"even the cheapest task, {names[prices.argmin()]!r}, costs "
                f"{prices.min() / limit:.3g} times the limit; raise the limit"
            )
        model = TaskModel.fit(evidence)
        return _selection(model, names, best_within(model, prices, limit))


def _selection(model: TaskModel, names: list[str], rows: Positions) -> Selection:
    weights = best_weights(model, rows)
    return Selection(tuple(names[row] for row in rows), tuple(weights.tolist()), model.notes)
