"""Algorithm 4: the probability that a change improves a run, per task and over tasks."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import expit, logit

from taskselect.errors import InputError, unknown_name
from taskselect.logs.log import Log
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


_TIE_CREDIT = {"half": 0.5, "strict": 0.0}
_PAIRINGS = ("all", "matched")


class Change(NamedTuple):
    baseline: str
    modified: str


@dataclass(frozen=True)
class Scoring:
    """How runs are compared: which pairs, what a tie counts, and by which column."""

    pairing: str = "all"
    ties: str = "half"
    quality: str = "quality"

    def __post_init__(self) -> None:
        if self.pairing not in _PAIRINGS:
            raise unknown_name("pairing", self.pairing, _PAIRINGS)
        if self.ties not in _TIE_CREDIT:
            raise unknown_name("rule for ties", self.ties, _TIE_CREDIT)
        if self.quality not in ("quality", "test_quality"):
            raise unknown_name("quality column", self.quality, ("quality", "test_quality"))

    def qualities(self, runs: pd.DataFrame) -> pd.Series:
        """NaN for a failed run, though it may have left a test quality behind."""
        return runs[self.quality].where(runs["quality"].notna())

    def rank(self, runs: pd.DataFrame, task: Positions, bonus: ArrayLike = 0.0) -> RankedRuns:
        """`task` is each run's task as a position, and `bonus` is added to its quality."""
        quality = self.qualities(runs).to_numpy(float) + np.asarray(bonus)
        repeat = runs["repeat"].to_numpy(float) if self.pairing == "matched" else None
        # Adding a margin rounds: a loss of exactly the margin must stay a tie.
        return RankedRuns.of(task, quality, repeat, 1e-9 * np.abs(bonus).max(initial=0.0))

    def fractions(self, counts: Tally) -> Floats:
        """The share of each task's pairings that the change wins; NaN where it has none."""
        credit = counts.wins + _TIE_CREDIT[self.ties] * counts.ties
        return credit / np.where(counts.pairings > 0, counts.pairings, np.nan)

    @classmethod
    def for_log(
        cls,
        log: Log,
        pairing: str | None = None,
        ties: str = "half",
        quality: str | None = None,
        setups: Collection[str] | None = None,
    ) -> "Scoring":
        """Fill in what the log decides: matched on shared folds, test quality where it has it.

        Only the runs of `setups`, if given, need a test quality.
        """
        runs = log.runs if setups is None else log.runs[log.runs["setup"].isin(setups)]
        finished = runs[runs["quality"].notna()]
        tested = finished.get("test_quality", pd.Series([np.nan])).notna()
        if quality == "test_quality" and not tested.all():
            raise InputError("not every finished run has a test_quality; use quality=quality")
        return cls(
            pairing or ("matched" if log.info.shared_folds else "all"),
            ties,
            quality or ("test_quality" if len(tested) and tested.all() else "quality"),
        )


def task_improvements(
    runs: pd.DataFrame, change: Change, scoring: Scoring, margin: float = 0.0
) -> pd.DataFrame:
    """Per task with a pairing: `pairings`, the `fraction` that the change wins, and its `logit`.

    A failed run loses to a finished one and ties with a failed one.
    """
    tasks, counts = task_tally(runs, change, scoring, margin)
    table = pd.DataFrame(
        {"pairings": counts.pairings.astype(int), "fraction": scoring.fractions(counts)}, tasks
    )[counts.pairings > 0]
    return table.assign(logit=clipped_logit(table["fraction"], table["pairings"]))


def task_tally(
    runs: pd.DataFrame, change: Change, scoring: Scoring, margin: float
) -> tuple[pd.Index, Tally]:
    """The tasks that either setup ran, by name, and the pairings on each."""
    old, new = (runs[runs["setup"] == setup] for setup in change)
    both = pd.concat([old, new])
    is_new = np.arange(len(both)) >= len(old)
    task, names = pd.factorize(both["task"], sort=True)
    ranked = scoring.rank(both, task, margin * is_new)
    before, after = (ranked.at(np.flatnonzero(side)) for side in (~is_new, is_new))
    return names.rename("task"), tally(before, after, len(names))


def clipped_logit(fraction: ArrayLike, pairings: ArrayLike) -> Floats:
    """The logit of a share of wins, kept half a pairing away from 0 and 1."""
    edge = 0.5 / np.maximum(pairings, 2)
    return logit(np.clip(np.asarray(fraction), edge, 1 - edge))


def improvement_probability(logits: ArrayLike) -> float:
    """The expit of the tasks' mean logit."""
    return float(expit(np.asarray(logits).mean()))


def weighted_logits(weights: Floats, logits: Floats) -> Floats:
    """(..., selections, tasks), (..., tasks, columns) -> (..., selections, columns).

    A task with no pairing (NaN) is left out, and its weight is spread over the others.
    """
    paired = ~np.isnan(logits)
    if paired.all():
        return weights @ logits
    with np.errstate(divide="ignore", invalid="ignore"):
        kept_share = (weights @ paired.astype(float)) / weights.sum(axis=-1, keepdims=True)
        return weights @ np.where(paired, logits, 0.0) / kept_share
