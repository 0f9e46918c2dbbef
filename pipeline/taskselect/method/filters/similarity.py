"""Algorithm 1: a filter made from a similarity, with Algorithm 9's vote."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence

import numpy as np

from taskselect.method.arrays import Floats
from taskselect.method.evidence import Evidence, TaskView
from taskselect.method.filters.base import (
    Filter,
    FilterUnavailable,
    Selection,
    Selector,
    check_length,
)
from taskselect.method.partitions import Partitions
from taskselect.method.voting import Ballots, vote_weights


class SimilarityFilter(Filter):
    @abstractmethod
    def similarities(self, train: TaskView, holdout: TaskView) -> Floats:
        """(holdout, train), higher for more alike, NaN where unknown.

        Each entry may depend on its two tasks alone; otherwise override `selector` too.
        """

    def select(self, evidence: Evidence, length: int, rng: np.random.Generator) -> Selection:
        return next(self.select_lengths(evidence, [length], rng))

    def select_lengths(
        self, evidence: Evidence, lengths: Sequence[int], rng: np.random.Generator
    ) -> Iterator[Selection]:
        similarities = self.similarities(evidence.train, evidence.holdout)
        _require_a_voter(similarities)
        ballots, names = Ballots(similarities[..., np.newaxis]), evidence.train.names
        for length in lengths:
            check_length(length, evidence)
            order = ballots.places([length]).ravel().argsort()
            yield Selection.equal([names[place] for place in order[:length]])

    def selector(self, tasks: TaskView) -> Selector:
        return matrix_selector(self.similarities(tasks, tasks))


def matrix_selector(similarities: Floats) -> Selector:
    """From the similarity of every task as holdout (rows) to every task as train (columns)."""
    _require_a_voter(similarities)

    def weights(partitions: Partitions, lengths: Sequence[int], rng: np.random.Generator) -> Floats:
        holdout, train = partitions.holdout.T.copy(), partitions.train.T.copy()
        pairs = holdout[:, np.newaxis] * len(similarities) + train
        return vote_weights(similarities.take(pairs), lengths)

    return weights


def _require_a_voter(similarities: Floats) -> None:
    if np.isnan(similarities).all():
        raise FilterUnavailable("no two tasks can be compared by this filter; choose another")
