"""Algorithm 1: a filter made from a similarity, with Algorithm 9's vote."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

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
        check_length(length, evidence)
        order = self._ballots(evidence).places([length]).ravel().argsort()
        names = evidence.train.names
        return Selection.equal([names[place] for place in order[:length]])

    def costs_by_length(
        self, evidence: Evidence, costs: pd.Series, rng: np.random.Generator
    ) -> Iterator[float]:
        ballots, prices = self._ballots(evidence), costs.to_numpy()
        for length in range(1, len(prices) + 1):
            yield prices[ballots.places([length]).ravel() < length].sum()

    def selector(self, tasks: TaskView) -> Selector:
        return matrix_selector(self.similarities(tasks, tasks))

    def _ballots(self, evidence: Evidence) -> Ballots:
        similarities = self.similarities(evidence.train, evidence.holdout)
        _require_a_voter(similarities)
        return Ballots(similarities[..., np.newaxis])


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
