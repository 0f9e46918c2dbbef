"""Algorithm 2: similarity as nearness in descriptors."""

from collections.abc import Sequence

import numpy as np

from taskselect.method.arrays import Floats
from taskselect.method.descriptors import (
    could_be_counts,
    distances,
    shared_descriptors,
    standard_scores,
    standardised,
)
from taskselect.method.evidence import Partitions, TaskView
from taskselect.method.filters.base import FilterUnavailable, Selector
from taskselect.method.filters.similarity import SimilarityFilter, Vote


class NearestByDescriptor(SimilarityFilter):
    """The nearest tasks by one descriptor.

    Args:
        descriptor: Its name, such as "n_rows".
        log_scale: Whether to compare log(1 + value), and not the raw value.

    Example:
        >>> import pandas as pd, taskselect
        >>> tasks = pd.DataFrame({"task": ["a", "b", "c"], "n_rows": [10, 3000, 1000]})
        >>> nearest = NearestByDescriptor("n_rows", log_scale=True)
        >>> taskselect.select(tasks[:2], tasks[2:], filter=nearest, length=1).task_names
        ['b']
    """

    pairwise = True

    def __init__(self, descriptor: str, log_scale: bool = False) -> None:
        self.descriptor = descriptor
        self.log_scale = log_scale

    def similarities(self, train: TaskView, holdout: TaskView) -> Floats:
        """Negate the absolute differences. See `SimilarityFilter.similarities`."""
        return -np.abs(self._values(holdout)[:, np.newaxis] - self._values(train))

    def _values(self, tasks: TaskView) -> Floats:
        values = np.asarray(tasks.descriptors.get(self.descriptor, np.nan))
        if np.isnan(values).all():
            raise FilterUnavailable(
                f"this filter needs the descriptor {self.descriptor!r} on both sides;"
                " add it to the tasks tables or choose another filter"
            )
        return np.log1p(values) if self.log_scale else values


class NearestByAllDescriptors(SimilarityFilter):
    """The nearest tasks by every descriptor that both sides have, standardised over both.

    Example:
        >>> import pandas as pd, taskselect
        >>> tasks = pd.DataFrame({"task": [*"abc"], "n_rows": [10, 90, 99], "n_classes": [2, 9, 7]})
        >>> nearest = NearestByAllDescriptors()
        >>> taskselect.select(tasks[:2], tasks[2:], filter=nearest, length=1).task_names
        ['b']
    """

    def similarities(self, train: TaskView, holdout: TaskView) -> Floats:
        """Negate the Euclidean distances. See `SimilarityFilter.similarities`."""
        names = _shared(train, holdout)
        sides = standardised(train.descriptors, holdout.descriptors, holdout.weights)
        scores = [side.to_numpy() for side in sides]
        # A task with no descriptor is near nothing.
        blank = [side.descriptors[names].isna().all(axis=1).to_numpy() for side in (holdout, train)]
        return np.where(np.logical_or.outer(*blank), np.nan, -distances(*scores))

    def selector(self, tasks: TaskView) -> Selector:
        """Standardise each partition by itself, in arrays. See `Filter.selector`."""
        descriptors = tasks.descriptors[_shared(tasks, tasks)]
        raw, countable = descriptors.to_numpy().T, could_be_counts(descriptors).T
        logs = np.log1p(np.where(countable, raw, np.nan))
        usual = np.where(countable.all(axis=1, keepdims=True), logs, raw)
        # These are counts on the partitions that happen to hold only their whole values.
        sometimes = np.flatnonzero(countable.any(axis=1) & ~countable.all(axis=1))
        weights = tasks.weights.to_numpy()

        def choose(
            partitions: Partitions, lengths: Sequence[int], rng: np.random.Generator
        ) -> Floats:
            size, votes = partitions.train.shape[1], weights.take(partitions.holdout.T)
            both = np.hstack([partitions.train, partitions.holdout]).T
            absent = np.vstack([np.zeros((size, len(partitions)), dtype=bool), votes == 0])
            values = usual.take(both, axis=1)
            for one in sometimes:
                is_count = (countable[one].take(both) | absent).all(axis=0)
                np.copyto(values[one], logs[one].take(both), where=is_count)
            values[:, absent] = np.nan
            known = ~np.isnan(values)
            for side in np.split(known.copy(), [size], axis=1):
                known &= side.any(axis=1, keepdims=True)
            scores = standard_scores(values.swapaxes(0, 1), size, votes)
            np.copyto(scores, np.nan, where=~np.expand_dims(known.any(axis=0), 1))
            return Vote(-distances(scores[:size], scores[size:]), votes).weights(lengths)

        return choose


def _shared(train: TaskView, holdout: TaskView) -> list[str]:
    if names := shared_descriptors(train.descriptors, holdout.descriptors):
        return names
    raise FilterUnavailable(
        "the two sides have no descriptor in common; add one, such as n_rows, to the tasks tables"
    )
