"""Counting the pairings of two setups' runs, by binary search: a fit needs hundreds of counts."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from taskselect.method.arrays import Floats, Positions


class Tally(NamedTuple):
    """Per task, the pairings that the new setup wins and ties, and all of them."""

    wins: Floats
    ties: Floats
    pairings: Floats


@dataclass(frozen=True)
class RankedRuns:
    task: Positions
    key: Positions  # the task, and then the repeat if matched or else the score
    score: Positions  # the rank of the quality; a failure is lowest
    matched: bool

    @classmethod
    def of(
        cls, task: Positions, quality: Floats, repeat: Floats | None, tolerance: float = 0.0
    ) -> "RankedRuns":
        """The runs of all the setups to compare. With `repeat`, only equal repeats are paired."""
        score = _ranks(np.where(np.isnan(quality), -np.inf, quality), tolerance)
        within = score if repeat is None else _ranks(repeat)
        return cls(task, task * len(task) + within, score, matched=repeat is not None)

    def at(self, rows: Positions) -> "RankedRuns":
        """One setup's runs, in the ascending order of `key` that `tally` needs."""
        rows = rows[self.key[rows].argsort()]
        return RankedRuns(self.task[rows], self.key[rows], self.score[rows], self.matched)


def tally(old: RankedRuns, new: RankedRuns, tasks: int) -> Tally:
    first = np.searchsorted(old.key, new.key)
    equal = np.searchsorted(old.key, new.key, side="right") - first
    if new.matched:
        lead = new.score - np.append(old.score, 0)[first]
        counts = equal * (lead > 0), equal * (lead == 0), equal
    else:
        starts = np.searchsorted(old.task, np.arange(tasks + 1))
        counts = first - starts[new.task], equal, np.diff(starts)[new.task]
    return Tally(*(np.bincount(new.task, count, tasks).astype(float) for count in counts))


def _ranks(values: Floats, tolerance: float = 0.0) -> Positions:
    distinct, places = np.unique(values, return_inverse=True)
    return np.append(0, np.cumsum(np.diff(distinct) > tolerance))[places]
