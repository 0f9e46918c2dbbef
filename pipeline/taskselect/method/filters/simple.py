"""The two filters that look at nothing: every task, and tasks at random."""

from collections.abc import Iterator, Sequence

import numpy as np

from taskselect.method.arrays import Floats
from taskselect.method.evidence import Evidence, TaskView
from taskselect.method.filters.base import Filter, Selection, Selector, check_length
from taskselect.method.partitions import Partitions
from taskselect.method.voting import equal_weights


class AllTasks(Filter):
    """Every train task, whatever the length."""

    def select(self, evidence: Evidence, length: int, rng: np.random.Generator) -> Selection:
        return Selection.equal(evidence.train.names)

    def selector(self, tasks: TaskView) -> Selector:
        return _all_weights


class RandomTasks(Filter):
    def select(self, evidence: Evidence, length: int, rng: np.random.Generator) -> Selection:
        return next(self.select_lengths(evidence, [length], rng))

    def select_lengths(
        self, evidence: Evidence, lengths: Sequence[int], rng: np.random.Generator
    ) -> Iterator[Selection]:
        names = evidence.train.names
        order = rng.permutation(len(names))
        for length in lengths:
            check_length(length, evidence)
            yield Selection.equal([names[place] for place in order[:length]])

    def selector(self, tasks: TaskView) -> Selector:
        return _random_weights


def _all_weights(
    partitions: Partitions, lengths: Sequence[int], rng: np.random.Generator
) -> Floats:
    count, train_size = partitions.train.shape
    return np.full((count, len(lengths), train_size), 1 / train_size)


def _random_weights(
    partitions: Partitions, lengths: Sequence[int], rng: np.random.Generator
) -> Floats:
    places = rng.random(partitions.train.shape).argsort()
    return equal_weights(places[:, np.newaxis], lengths)
