"""Algorithms 1 and 9: each holdout task votes for its most similar train tasks.

Partitions are the last axis here: they are many, and NumPy is slow along a short one.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from taskselect.method.arrays import Floats

_FEW_TASKS = 32


class Ballots:
    """From similarities shaped (holdout, train, partitions).

    A train task with NaN is least similar, and a holdout task with nothing but NaN casts no vote.
    """

    def __init__(self, similarities: Floats) -> None:
        unknown = np.isnan(similarities)
        abstains = unknown.all(axis=1, keepdims=True)
        remoteness = -similarities
        np.copyto(remoteness, np.where(abstains, 0.0, np.inf), where=unknown)
        self._train_size = similarities.shape[1]
        self._preference = _ranks(remoteness)
        np.copyto(self._preference, self._train_size, where=abstains)
        self._tie_break = _ranks(remoteness.sum(axis=0, keepdims=True))

    def places(self, lengths: Sequence[int]) -> NDArray[np.integer]:
        """(lengths, train, partitions): each task's place, from 0.

        More votes win, then the larger summed similarity, then the earlier position.
        """
        votes = [(self._preference < length).sum(axis=0, dtype=np.int32) for length in lengths]
        return _ranks(self._tie_break - np.stack(votes) * self._train_size)


def vote_weights(similarities: Floats, lengths: Sequence[int]) -> Floats:
    """(holdout, train, partitions) -> (partitions, lengths, train); NaN where none can vote."""
    weights = equal_weights(np.moveaxis(Ballots(similarities).places(lengths), -1, 0), lengths)
    weights[np.isnan(similarities).all(axis=(0, 1))] = np.nan
    return weights


def equal_weights(placed: NDArray[np.integer], lengths: Sequence[int]) -> Floats:
    """Places, (partitions, lengths or 1, train) -> weights on each length's first tasks."""
    counts = np.array(lengths, placed.dtype)[:, np.newaxis]
    return np.ascontiguousarray(placed < counts) * (1 / counts)


def _ranks(values: NDArray[np.number]) -> NDArray[np.integer]:
    """Ranks along the middle axis, from 0 for the smallest; equal values go by position."""
    size = values.shape[1]
    if size > _FEW_TASKS:
        ranks = np.empty(values.shape, np.int32)
        positions = np.arange(size, dtype=np.int32)[:, np.newaxis]
        np.put_along_axis(ranks, values.argsort(axis=1, kind="stable"), positions, axis=1)
        return ranks
    # Among few tasks, comparing every pair is several times quicker than sorting.
    counts = np.zeros(values.shape, np.int8)
    for later in range(1, size):
        ahead = (values[:, later, np.newaxis] < values[:, :later]).view(np.int8)
        counts[:, :later] += ahead
        counts[:, later] = later - ahead.sum(axis=1, dtype=np.int8)
    return counts
