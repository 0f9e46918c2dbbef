"""Readings: what one run says about its task's logit, from its size against the task's noise."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from taskselect.method.arrays import Floats, Positions
from taskselect.method.constants import GATE
from taskselect.method.evidence import Evidence
from taskselect.method.history import History, PastChanges
from taskselect.method.improvement import RankedRuns, clipped_logit, rounding_error

_MOST_RUNS = 10  # of a past setup on a task: unmatched runs pair quadratically


def differences(old: Floats, new: Floats) -> Floats:
    """`new` less `old`. A failure is given as minus infinity, and a tie comes out as exactly 0."""
    with np.errstate(invalid="ignore"):
        gain = new - old
        tied = (old == new) | (np.isfinite(gain) & (np.abs(gain) <= rounding_error(old)))
    return np.where(tied, 0.0, gain)


def soft_signs(gains: Floats, scales: Floats, ties: str) -> Floats:
    """Squash differences to between -1 and 1, so that a clear win counts more than a narrow one.

    Args:
        gains: From `differences`.
        scales: What counts as a clear difference, for each. Where it is 0, only the sign counts.
        ties: Under `strict`, a tie counts as a loss.

    Returns:
        An array of the same shape.

    Example:
        >>> soft_signs(np.array([-np.inf, 0, 0.001, 1]), np.ones(4), "half").round(2).tolist()
        [-1.0, 0.0, 0.3, 0.83]
    """
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        soft = GATE.sign_share * np.sign(gains) + (1 - GATE.sign_share) * np.tanh(gains / scales)
    return np.where(gains == 0, -1.0 if ties == "strict" else 0.0, soft)


@dataclass(frozen=True)
class Readings:
    """A run's reading is `slope` times the mean soft sign of its pairings.

    Attributes:
        scales: Each train task's scale for `soft_signs`.
        slope: Of past changes' logits on their mean soft signs.
        noise: Each task's variance of a reading from run to run; NaN if no change had repeats.
        residual: The variance of a logit about the mean reading of its task.
        past: The past changes' mean readings.
    """

    scales: Floats
    slope: float
    noise: Floats
    residual: float
    past: PastChanges

    @classmethod
    def fit(cls, evidence: Evidence, repeats: int) -> "Readings":
        """Learn from past changes how to read a run.

        Args:
            evidence: The train tasks and their history.
            repeats: How many runs a task can have, which sets the slope if there is no history.

        Returns:
            The fitted readings.
        """
        history, tasks = History.of(evidence), len(evidence.train.descriptors)
        scales = _scales(history, tasks)
        summarise = partial(_summary, scales=scales, ties=evidence.scoring.ties)
        found = np.reshape([summarise(*pair) for pair in history.pairs], (-1, 4, tasks))
        means, logits, pairings, variances = found.swapaxes(0, 1)
        # A logit from many pairings is the surer guide to the slope.
        weights = pairings / np.maximum(pairings.sum(), 1)
        products, squares = np.nansum(weights * means * logits), np.nansum(weights * means**2)
        slope = products / squares if products > 0 else float(clipped_logit(1.0, min(repeats, 4)))
        past = history.with_outcomes(
            history.changes(slope * means), lambda *pair: slope * summarise(*pair)[0], "p_improve"
        )
        return cls(
            scales,
            slope,
            slope**2 * _noise(variances, history.shares),
            float(np.nansum(weights * (logits - slope * means) ** 2)),
            past,
        )


class _Pairings(NamedTuple):
    task: Positions
    run: Positions  # the modified setup's
    gain: Floats


def _pairings(old: RankedRuns, new: RankedRuns) -> _Pairings:
    if new.matched:
        _, before, after = np.intersect1d(old.key, new.key, return_indices=True)
    else:
        ours, theirs = _spread_out(old.task), _spread_out(new.task)
        first, last = (
            np.searchsorted(old.task[ours], new.task[theirs], side) for side in ("left", "right")
        )
        counts = last - first
        after = np.repeat(theirs, counts)
        before = ours[np.repeat(last - counts.cumsum(), counts) + np.arange(counts.sum())]
    qualities = (np.nan_to_num(q, nan=-np.inf) for q in (old.quality[before], new.quality[after]))
    return _Pairings(new.task[after], after, differences(*qualities))


def _spread_out(task: Positions) -> Positions:
    """At most `_MOST_RUNS` of each task's runs, evenly spaced, since they are sorted by quality."""
    step = -(-np.bincount(task)[task] // _MOST_RUNS)
    return np.flatnonzero((np.arange(len(task)) - np.searchsorted(task, task)) % step == step // 2)


def _moments(group: Positions, values: Floats, size: int) -> tuple[Floats, Floats, Floats]:
    """By group, the count, the mean and the sample variance; NaN where there are too few."""
    counts = np.bincount(group, minlength=size).astype(float)
    with np.errstate(invalid="ignore", divide="ignore"):
        means = np.bincount(group, values, size) / counts
        squares = np.bincount(group, (values - means[group]) ** 2, size)
        return counts, means, np.where(counts > 1, squares / (counts - 1), np.nan)


def _scales(history: History, tasks: int) -> Floats:
    """A multiple of the task's usual run noise or, without repeats, of its usual difference."""
    spreads, sizes = [], []
    for pair in history.pairs:
        task, _, gain = _pairings(*pair)
        task, gain = task[np.isfinite(gain)], gain[np.isfinite(gain)]
        size = _moments(task, np.abs(gain), tasks)[1]
        spread = np.sqrt(_moments(task, gain, tasks)[2])
        sizes.append(size)
        spreads.append(np.where(spread > 1e-6 * size, spread, np.nan))  # else it is rounding
    noise, usual = (_positive_median(np.reshape(found, (-1, tasks))) for found in (spreads, sizes))
    return np.where(noise > 0, GATE.noise_width * noise, GATE.difference_width * usual)


def _positive_median(values: Floats) -> Floats:
    """Of each column's values above 0, or 0 if it has none."""
    medians, positive = np.zeros(values.shape[1]), values > 0
    if (known := positive.any(axis=0)).any():
        medians[known] = np.nanmedian(np.where(positive, values, np.nan)[:, known], axis=0)
    return medians


def _summary(old: RankedRuns, new: RankedRuns, scales: Floats, ties: str) -> Floats:
    """By task: the mean soft sign, the logit, the pairings, and the variance of a run's mean."""
    task, run, gain = _pairings(old, new)
    paired, by_run, _ = _moments(run, soft_signs(gain, scales[task], ties), len(new.task))
    _, means, variances = _moments(new.task[paired > 0], by_run[paired > 0], len(scales))
    pairings, lead, _ = _moments(task, soft_signs(gain, np.zeros(1), ties), len(scales))
    return np.array([means, clipped_logit((1 + lead) / 2, pairings), pairings, variances])


def _noise(variances: Floats, shares: Floats) -> Floats:
    """Each task's mean over the past changes, shrunk toward the mean of all tasks."""
    weights = shares @ np.isfinite(variances)
    if not weights.any():
        return np.full(len(weights), np.nan)
    totals = shares @ np.nan_to_num(variances)
    pooled = GATE.noise_shrinkage * totals.sum() / weights.sum()
    return (totals + pooled) / (weights + GATE.noise_shrinkage)
