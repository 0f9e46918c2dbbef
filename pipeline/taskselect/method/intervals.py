"""Intervals without a plan, for the population that the log's tasks stand for."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaincinv, expit, stdtrit

from taskselect.method.arrays import Floats
from taskselect.method.improvement import clipped_logit

TAIL = 0.05  # the chance that it leaves out on each side
BOUNDS = (TAIL, 1 - TAIL)  # as quantiles


# Four tasks all favour a change that does nothing once in 16 times, which is more than the tail.
FEWEST_DECIDING_TASKS = 5


def population_interval(
    logits: ArrayLike, pairings: ArrayLike, repeats: ArrayLike
) -> tuple[float, float]:
    """From each task's logit, number of pairings and number of repeats, all of shape (tasks,)."""
    logits = np.asarray(logits, dtype=float)
    limit = float(clipped_logit(1.0, np.max(pairings)))
    # The spread of a logit that run noise alone gives a change that does nothing.
    noise = 2 * float(np.sqrt(np.mean(1 / np.asarray(repeats))))
    low, high = _lower_end(logits, noise, limit), -_lower_end(-logits, noise, limit)
    return float(expit(low)), float(expit(high))


def _lower_end(logits: Floats, noise: float, limit: float) -> float:
    logits = np.sort(logits)  # so that not even rounding depends on the tasks' names
    opposite = -np.sqrt(np.mean(logits**2))
    dissenter = max(min(opposite, logits.mean() - noise), -limit)
    end = min(_bootstrap_end(np.append(logits, dissenter)), _student_end(logits))
    return max(end, -limit)


def _bootstrap_end(values: Floats) -> float:
    """The mean under flat Dirichlet weights, as the beta distribution of equal moments."""
    lowest, width = values.min(), np.ptp(values)
    if width < 1e-9:
        return float(lowest)
    unit = (values - lowest) / width
    mean, variance = unit.mean(), unit.var() / (len(unit) + 1)
    size = mean * (1 - mean) / variance - 1
    return float(lowest + width * betaincinv(mean * size, (1 - mean) * size, TAIL))


def _student_end(logits: Floats) -> float:
    n = len(logits)
    if n == 1:
        return -np.inf
    return float(logits.mean() + stdtrit(n - 1, TAIL) * logits.std(ddof=1) / np.sqrt(n))
