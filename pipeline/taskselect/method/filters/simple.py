"""The two filters that look at nothing: every task, and tasks at random."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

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
        check_length(length, evidence)
        names = evidence.train.names
        return Selection.equal([names[place] for place in rng.permutation(len(names))[:length]])

    def costs_by_length(
        self, evidence: Evidence, costs: pd.Series, rng: np.random.Generator
    ) -> Iterable[float]:
        return costs.iloc[rng.permutation(len(costs))].cumsum()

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
