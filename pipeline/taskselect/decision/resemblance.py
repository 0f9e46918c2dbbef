"""Which production tasks the log can speak for, by distance in standardised descriptors."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from taskselect.method.descriptors import standardised, with_log_counts

_LEAST_GAP = 1.0  # in standard deviations: a nearer task is alike, however dense the log
_USUAL_SHARE = 0.95
_GAPS_SAMPLED = 1000
_FARTHEST_COUNT = 3.0  # times the log's largest count, or its smallest
_FARTHEST_SHARE = 0.5  # beyond the log's range, for a descriptor between 0 and 1


class Resemblance:
    """Sorts production's tasks by whether some development task resembles them.

    None does if the nearest is further than 95% of development tasks are from their own nearest
    neighbour, or if a single descriptor lies far outside the log's range.

    Args:
        development: The development tasks' descriptors, indexed by task.
        production: Production's.

    Attributes:
        unlike_any: The production tasks that nothing resembles.
        out_of_range: Those of them with a descriptor far outside the log's range.
        undescribed: Those without a descriptor that the log has.
    """

    def __init__(self, development: pd.DataFrame, production: pd.DataFrame) -> None:
        train, holdout = standardised(development, production)
        development, production = development[train.columns], production[train.columns]
        described = production.notna().any(axis=1)
        self._train, holdout = train[development.notna().any(axis=1)], holdout[described]
        is_alike = outside = np.zeros(len(holdout), dtype=bool)
        if len(holdout):
            candidates = KDTree(self._train)
            is_alike = candidates.query(holdout)[0] <= max(_usual_gap(candidates), _LEAST_GAP)
            outside = _out_of_range(development, production[described])
            is_alike &= ~outside
        self._alike = holdout[is_alike]
        self.unlike_any: list[str] = holdout.index[~is_alike].tolist()
        self.out_of_range: list[str] = holdout.index[outside].tolist()
        self.undescribed: list[str] = production.index[~described].tolist()

    def stands_for(self, planned: Sequence[str]) -> dict[str, list[str]]:
        """For each `planned` task, the production tasks to which it is the nearest of them."""
        found: dict[str, list[str]] = {task: [] for task in planned}
        chosen = self._train[self._train.index.isin(planned)]
        if len(self._alike) and len(chosen):
            _, rows = KDTree(chosen).query(self._alike)
            for task, nearest in zip(self._alike.index, chosen.index[rows], strict=True):
                found[nearest].append(task)
        return found


def _usual_gap(tasks: KDTree) -> float:
    if tasks.n < 2:
        return 0.0
    sample = tasks.data[:: math.ceil(tasks.n / _GAPS_SAMPLED)]
    gaps, _ = tasks.query(sample, k=[2])  # the very nearest is the task itself
    return float(np.quantile(gaps, _USUAL_SHARE))


def _out_of_range(development: pd.DataFrame, production: pd.DataFrame) -> np.ndarray:
    """Among many descriptors, a distance hides the one in which production is far away."""
    raw = pd.concat([development, production], ignore_index=True)
    scaled = with_log_counts(raw)
    train, holdout = scaled[: len(development)], scaled[len(development) :]
    is_share, is_count = (raw.min() >= 0) & (raw.max() <= 1), scaled.max() != raw.max()
    reach = np.select(
        [is_share, is_count], [_FARTHEST_SHARE, np.log(_FARTHEST_COUNT)], train.max() - train.min()
    )
    outside = (holdout > train.max() + reach) | (holdout < train.min() - reach)
    return outside.any(axis=1).to_numpy()
