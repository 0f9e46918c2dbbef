"""Which production tasks the log can speak for, by distance in standardised descriptors."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
import scipy  # it loads `spatial` on first use, which spares a verdict that time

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
        usable, described = (
            pd.notna(side.to_numpy()).any(axis=1) for side in (development, production)
        )
        names, scores = production.index.to_numpy(), holdout.to_numpy()
        self._tasks, self._scores = development.index.to_numpy()[usable], train.to_numpy()[usable]
        alike, outside = described.copy(), np.zeros(len(names), dtype=bool)
        if described.any():
            candidates = scipy.spatial.KDTree(self._scores)
            outside = _out_of_range(development, production)
            alike &= candidates.query(scores)[0] <= max(_usual_gap(candidates), _LEAST_GAP)
            alike &= ~outside
        self._alike, self._alike_scores = names[alike], scores[alike]
        self.unlike_any: list[str] = names[described & ~alike].tolist()
        self.out_of_range: list[str] = names[outside].tolist()
        self.undescribed: list[str] = names[~described].tolist()

    def stands_for(self, planned: Sequence[str]) -> dict[str, list[str]]:
        """For each `planned` task, the production tasks to which it is the nearest of them."""
        found: dict[str, list[str]] = {task: [] for task in planned}
        chosen = np.flatnonzero([task in found for task in self._tasks])
        if len(self._alike) and len(chosen):
            _, rows = scipy.spatial.KDTree(self._scores[chosen]).query(self._alike_scores)
            for task, nearest in zip(self._alike, self._tasks[chosen[rows]], strict=True):
                found[nearest].append(task)
        return found


def _usual_gap(tasks: "scipy.spatial.KDTree") -> float:
    if tasks.n < 2:
        return 0.0
    sample = tasks.data[:: math.ceil(tasks.n / _GAPS_SAMPLED)]
    gaps, _ = tasks.query(sample, k=[2])  # the very nearest is the task itself
    return float(np.quantile(gaps, _USUAL_SHARE))


def _out_of_range(development: pd.DataFrame, production: pd.DataFrame) -> np.ndarray:
    """Among many descriptors, a distance hides the one in which production is far away."""
    both = pd.concat([development, production], ignore_index=True)
    raw, scaled = both.to_numpy(float), with_log_counts(both).to_numpy()
    train, holdout = np.split(scaled, [len(development)])
    is_share = ~((raw < 0) | (raw > 1)).any(axis=0)
    is_count = np.nanmax(scaled, axis=0) != np.nanmax(raw, axis=0)
    low, high = np.nanmin(train, axis=0), np.nanmax(train, axis=0)
    reach = np.select([is_share, is_count], [_FARTHEST_SHARE, np.log(_FARTHEST_COUNT)], high - low)
    return ((holdout > high + reach) | (holdout < low - reach)).any(axis=1)
