"""Algorithm 4 on many partitions at once: the filtered and the holdout tasks' logits."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from taskselect.method.arrays import Floats, Positions
from taskselect.method.improvement import weighted_logits


@dataclass(frozen=True)
class Choices:
    """What a filter chose. Each method maps (tasks, changes) to (partitions, lengths, changes).

    The result is NaN where the filter has no estimate.
    """

    train: Positions
    weights: list[tuple[Floats, list[int]]]  # each with the positions of its changes

    def logits(self, logits: Floats) -> Floats:
        return self._gather(logits, weighted_logits)

    def cost_shares(self, costs: Floats) -> Floats:
        """The chosen tasks' cost, over that of all the train tasks."""

        def share(weights: Floats, of_train: Floats) -> Floats:
            with np.errstate(invalid="ignore"):
                return np.abs(np.sign(weights)) @ of_train / of_train.sum(axis=1, keepdims=True)

        return self._gather(costs, share)

    def _gather(self, values: Floats, combine: Callable[[Floats, Floats], Floats]) -> Floats:
        combined = np.full((*self.weights[0][0].shape[:2], values.shape[1]), np.nan)
        for weights, changes in self.weights:
            combined[..., changes] = combine(weights, values[:, changes][self.train])
        return combined


def mean_logits(logits: Floats, tasks: Positions) -> Floats:
    """(tasks, columns), (partitions, size) -> (partitions, 1, columns)."""
    count, size = tasks.shape
    return weighted_logits(np.full((count, 1, size), 1 / size), logits[tasks])
