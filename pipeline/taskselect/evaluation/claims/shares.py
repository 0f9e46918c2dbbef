"""Effects that are means over tasks of a share, such as the share of pairings won."""

import numpy as np
import pandas as pd

from taskselect.evaluation.claims.effects import Effect, Estimates
from taskselect.method.arrays import Floats


def winning_families(runs: pd.DataFrame) -> pd.DataFrame:
    """(tasks, families): the share of each task's runs that the family won. Commonest first."""
    if "family" not in runs or runs["family"].isna().all():
        return pd.DataFrame()
    shares = pd.crosstab(runs["task"], runs["family"], normalize="index")
    return shares[shares.mean().sort_values(ascending=False, kind="stable").index]


def mean_share(shares: Floats) -> Effect:
    """Of one share per task."""
    return _within_0_and_1(_means(shares[:, np.newaxis]).largest())


def largest_gap(first: Floats, second: Floats) -> Effect:
    """The largest difference between two groups' mean shares. Each is (tasks, columns)."""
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
