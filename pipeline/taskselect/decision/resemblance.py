"""Which production tasks a plan's tasks stand for, by distance in standardised descriptors."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from taskselect.method.descriptors import standardised

_LEAST_GAP = 1.0  # in standard deviations: a nearer task is alike, however dense the log
_USUAL_SHARE = 0.95
_GAPS_SAMPLED = 1000


@dataclass(frozen=True)
class Resemblance:
    """Each production task is in one place. Without a descriptor, it is in the last."""

    stands_for: dict[str, list[str]]
    unlike_any: list[str]
    undescribed: list[str]


def resemblance(
    development: pd.DataFrame, production: pd.DataFrame, planned: Sequence[str]
) -> Resemblance:
    """From the two sides' descriptors, each indexed by task.

    A production task resembles nothing if it is further from every development task than 95% of
    those are from their own nearest neighbour. Any other goes to the nearest planned task.
    """
    train, holdout = standardised(development, production)
    train = train[development[train.columns].notna().any(axis=1)]
    described = production[holdout.columns].notna().any(axis=1)
    holdout, undescribed = holdout[described], production.index[~described].tolist()
    stands_for: dict[str, list[str]] = {task: [] for task in planned}
    if holdout.empty:
        return Resemblance(stands_for, [], undescribed)

    candidates = KDTree(train)
    gaps, _ = candidates.query(holdout)
    is_alike = gaps <= max(_usual_gap(candidates), _LEAST_GAP)
    alike, chosen = holdout[is_alike], train[train.index.isin(planned)]
    if len(alike) and len(chosen):
        _, rows = KDTree(chosen).query(alike)
        for task, stand_in in zip(alike.index, chosen.index[rows], strict=True):
            stands_for[stand_in].append(task)
    return Resemblance(stands_for, holdout.index[~is_alike].tolist(), undescribed)


def _usual_gap(tasks: KDTree) -> float:
    if tasks.n < 2:
        return 0.0
    sample = tasks.data[:: math.ceil(tasks.n / _GAPS_SAMPLED)]
    gaps, _ = tasks.query(sample, k=[2])  # the very nearest is the task itself
    return float(np.quantile(gaps, _USUAL_SHARE))
