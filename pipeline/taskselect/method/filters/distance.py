"""Algorithm 2: similarity as nearness in descriptors."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from taskselect.method.arrays import Floats
from taskselect.method.descriptors import (
    distances,
    shared_descriptors,
    standard_scores,
    with_log_counts,
)
from taskselect.method.evidence import TaskView
from taskselect.method.filters.base import FilterUnavailable, Selector
from taskselect.method.filters.similarity import SimilarityFilter
from taskselect.method.partitions import Partitions
from taskselect.method.voting import vote_weights


class NearestByDescriptor(SimilarityFilter):
    """By one descriptor, such as `n_rows`: its raw value, or log(1 + value)."""

    def __init__(self, descriptor: str, log_scale: bool = False) -> None:
        self.descriptor = descriptor
        self.log_scale = log_scale

    def similarities(self, train: TaskView, holdout: TaskView) -> Floats:
        if self.descriptor not in shared_descriptors(train.descriptors, holdout.descriptors):
            raise FilterUnavailable(
                f"this filter needs the descriptor {self.descriptor!r} on both sides;"
                " add it to the tasks tables or choose another filter"
            )
        return -np.abs(self._values(holdout)[:, np.newaxis] - self._values(train))

    def _values(self, tasks: TaskView) -> Floats:
        values = tasks.descriptors[self.descriptor].to_numpy()
        return np.log1p(values) if self.log_scale else values


class NearestByAllDescriptors(SimilarityFilter):
    """By every descriptor that both sides have, standardised over the two sides together."""

    def similarities(self, train: TaskView, holdout: TaskView) -> Floats:
        return _nearness(_values(train, holdout), len(train.descriptors))

    def selector(self, tasks: TaskView) -> Selector:
        values = _values(tasks, tasks)[: len(tasks.descriptors)]

        def weights(
            partitions: Partitions, lengths: Sequence[int], rng: np.random.Generator
        ) -> Floats:
            both_sides = values.T.take(np.hstack([partitions.train, partitions.holdout]).T, axis=1)
            return vote_weights(
                _nearness(both_sides.swapaxes(0, 1), partitions.train.shape[1]), lengths
            )

        return weights


def _values(train: TaskView, holdout: TaskView) -> Floats:
    names = shared_descriptors(train.descriptors, holdout.descriptors)
    if not names:
        raise FilterUnavailable(
            "the two sides have no descriptor in common;"
            " add one, such as n_rows, to the tasks tables"
        )
    together = pd.concat([train.descriptors[names], holdout.descriptors[names]], ignore_index=True)
    return with_log_counts(together).to_numpy()


def _nearness(values: Floats, train_size: int) -> Floats:
    """(tasks, descriptors, ...), train tasks first -> (holdout, train, ...)."""
    scores = standard_scores(values, train_size)
    undescribed = np.isnan(values).all(axis=1, keepdims=True)
    np.copyto(scores, np.nan, where=undescribed)  # such a task is near nothing
    return -distances(scores[:train_size], scores[train_size:])
