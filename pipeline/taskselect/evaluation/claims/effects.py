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
        return self._smallest_largest((-1, 1))

    def largest(self) -> Effect:
        return self._smallest_largest((1, -1))

    def smallest_of_largest(self) -> Effect:
        """The smallest, along the first axis, of the largest along the others."""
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
