"""Effects with 90% intervals, also for the smallest or largest of several estimates."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from taskselect.method.arrays import Floats
from taskselect.method.intervals import TAIL

ENOUGH_PAIRINGS = 9  # three repeats, each against each


@dataclass(frozen=True)
class Effect:
    """An estimate, with the two ends of its interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Estimate:
    """One mean, such as a filter's gain over another.

    Attributes:
        name: What it is of. An equal name on another log estimates the same thing there.
        value: The mean.
        centre: Of its interval.
        error: Its standard error, which counts the choice of tasks.
        degrees_of_freedom: Of the error.
        group: An effect is the smallest, over groups, of the largest estimate in each.
    """

    name: str
    value: float
    centre: float
    error: float
    degrees_of_freedom: float
    group: str = ""

    def in_units_of(self, scale: float) -> "Estimate":
        """Divide it.

        Args:
            scale: A positive number.

        Returns:
            The estimate as a share of the scale.
        """
        return replace(
            self, value=self.value / scale, centre=self.centre / scale, error=self.error / scale
        )


@dataclass(frozen=True)
class Measurement:
    """The estimates behind one part of a claim.

    Attributes:
        estimates: They may depend on each other.
        scale: For a comparison of filters, the random filter's loss on the same partitions.
        sizes: The numbers of tasks, in words.
    """

    estimates: list[Estimate]
    scale: float = 1.0
    sizes: str = ""


@dataclass(frozen=True)
class Measured:
    """All that the claims need of one log, under one measure of quality.

    Attributes:
        quality: The column of the runs.
        tasks: Those with runs to compare.
        pairings: The median number of pairings of runs on a task.
        parts: By part of a claim, its measurement, or why the log cannot test it.

    Example:
        >>> Measured("quality", ["adult"], pairings=1, parts={}).has_repeats
        False
    """

    quality: str
    tasks: list[str]
    pairings: float
    parts: dict[str, Measurement | str]

    @property
    def has_repeats(self) -> bool:
        """Whether there are enough for the size of a loss to mean something."""
        return self.pairings >= ENOUGH_PAIRINGS


def effect_of(estimates: Sequence[Estimate]) -> Effect:
    """Take the smallest, over groups, of the largest estimate in each.

    A bound that any one estimate could push too far shares the tail among them, by Bonferroni's
    rule. A bound that needs all of them to agree pays nothing.

    Args:
        estimates: At least one.

    Returns:
        The effect, with an interval that allows for the choice.
    """
    groups: dict[str, list[Estimate]] = {}
    for one in estimates:
        groups.setdefault(one.group, []).append(one)

    def bound(sign: int, chances: int) -> float:
        def end(one: Estimate) -> float:
            reach = one.error * stdtrit(one.degrees_of_freedom, 1 - TAIL / chances)
            return float(one.centre + sign * reach)

        return min(max(map(end, group)) for group in groups.values())

    value = min(max(one.value for one in group) for group in groups.values())
    return Effect(value, bound(-1, max(map(len, groups.values()))), bound(1, len(groups)))


def apart(estimates: Iterable[Estimate]) -> list[Estimate]:
    """Make the effect the smallest of some estimates, and not the largest.

    Args:
        estimates: With distinct names.

    Returns:
        Each in a group of its own.
    """
    return [replace(one, group=one.name) for one in estimates]


def mean_share(name: str, shares: Floats) -> Estimate:
    """Average a share over tasks.

    After Agresti and Caffo, the interval adds a task at 0 and one at 1. Otherwise a few tasks that
    happen to agree would give an interval of no width.

    Args:
        name: Of the estimate.
        shares: One per task, such as the share of pairings won.

    Returns:
        Their mean.
    """
    padded = np.append(shares, [0.0, 1.0])
    error = float(padded.std(ddof=1) / np.sqrt(len(padded)))
    return Estimate(name, float(shares.mean()), float(padded.mean()), error, len(padded) - 1.0)


def share_gaps(first: pd.DataFrame, second: pd.DataFrame) -> list[Estimate]:
    """Compare two groups' mean shares.

    Args:
        first: One group's shares, with a row for each task.
        second: The other's, with the same columns.

    Returns:
        Each column's difference, both ways round.
    """
    gaps = []
    for column in first:
        one, other = (mean_share("", side[column].to_numpy()) for side in (first, second))
        error = float(np.hypot(one.error, other.error))
        freedom = error**4 / sum(side.error**4 / side.degrees_of_freedom for side in (one, other))
        value, centre = one.value - other.value, one.centre - other.centre
        gaps.append(Estimate(f"more {column}", value, centre, error, freedom))
        gaps.append(Estimate(f"less {column}", -value, -centre, error, freedom))
    return gaps
