"""Effects with 90% intervals, also for the smallest or largest of several estimates."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from taskselect.method.arrays import Floats
from taskselect.method.intervals import TAIL


class Untestable(Exception):
    """The log cannot test this. The message says why."""


@dataclass(frozen=True)
class Effect:
    """An estimate, with the two ends of its interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Estimates:
    """Several estimates of one shape, which may depend on each other. NaN is unknown."""

    value: Floats
    centre: Floats  # of the interval
    error: Floats
    degrees_of_freedom: Floats

    def smallest(self) -> Effect:
        """Take the smallest of the estimates.

        Returns:
            It, with an interval that allows for the choice.
        """
        return self._smallest_largest((-1, 1))

    def largest(self) -> Effect:
        """Take the largest of the estimates.

        Returns:
            It, with an interval that allows for the choice.
        """
        return self._smallest_largest((1, -1))

    def smallest_of_largest(self) -> Effect:
        """Take the smallest, along the first axis, of the largest along the others.

        Returns:
            It, with an interval that allows for the choice.
        """
        return self._smallest_largest((len(self.value), -1))

    def _smallest_largest(self, shape: tuple[int, int]) -> Effect:
        """A bound that any one estimate could push too far shares the tail among them.

        That is Bonferroni's rule. A bound that needs all of them to agree pays nothing.
        """
        known = ~np.isnan(self.value + self.error).reshape(shape)
        if not known.any():
            raise Untestable("the filters that it compares have no estimates for the same changes")
        rows = known.any(axis=1)

        def extreme(values: Floats) -> float:
            return float(np.where(known, values.reshape(shape), -np.inf).max(axis=1)[rows].min())

        def reach(chances: int) -> Floats:
            return self.error * stdtrit(self.degrees_of_freedom, 1 - TAIL / chances)

        return Effect(
            extreme(self.value),
            extreme(self.centre - reach(known.sum(axis=1).max())),
            extreme(self.centre + reach(rows.sum())),
        )


def mean_share(shares: Floats) -> Effect:
    """Average a share over tasks.

    Args:
        shares: One per task, such as the share of pairings won.

    Returns:
        Their mean, with its interval.
    """
    return _within_0_and_1(_means(shares[:, np.newaxis]).largest())


def largest_gap(first: Floats, second: Floats) -> Effect:
    """Find the largest difference between two groups' mean shares.

    Args:
        first: One group's shares, shaped (tasks, columns).
        second: The other's.

    Returns:
        The largest absolute difference in a column, with its interval.
    """
    one, other = _means(first), _means(second)
    error = np.hypot(one.error, other.error)
    freedom = error**4 / sum(side.error**4 / side.degrees_of_freedom for side in (one, other))
    signs = np.array([[1.0], [-1.0]])
    gaps = Estimates(
        signs * (one.value - other.value), signs * (one.centre - other.centre), error, freedom
    )
    return _within_0_and_1(gaps.largest())


def _means(shares: Floats) -> Estimates:
    """After Agresti and Caffo, the interval adds a task at 0 and one at 1.

    Otherwise a few tasks that happen to agree would give an interval of no width.
    """
    width = shares.shape[1]
    padded = np.vstack([shares, np.zeros(width), np.ones(width)])
    error = padded.std(axis=0, ddof=1) / np.sqrt(len(padded))
    freedom = np.full(width, len(padded) - 1.0)
    return Estimates(shares.mean(axis=0), padded.mean(axis=0), error, freedom)


def _within_0_and_1(effect: Effect) -> Effect:
    return Effect(effect.value, max(effect.low, 0.0), min(effect.high, 1.0))
