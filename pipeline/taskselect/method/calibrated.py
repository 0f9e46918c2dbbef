"""The calibrated filter: tasks and weights that best predict a change's effect on production."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
import pandas as pd

from taskselect.method.arrays import Floats, Positions
from taskselect.method.evidence import Evidence
from taskselect.method.filters.base import Filter, FilterUnavailable, Selection, check_length
from taskselect.method.task_model import TaskModel

_LEAST_WEIGHT = 0.1  # as a share of an equal weight
# Within a limit, a task's gain is divided by its cost to this power. At 1 the time goes on many
# cheap tasks, which are alike and so all err the same way.
_THRIFT = 0.25


def best_first(
    model: TaskModel, costs: Floats | None = None, limit: float = np.inf
) -> Iterator[tuple[int, bool]]:
    """Of the tasks that fit the limit, each next one that removes the most error variance.

    With it comes whether it helps at all.
    """
    loadings, own = model.blended.loadings, model.blended.own
    costs = np.ones(len(own)) if costs is None else costs
    price = np.maximum(costs, 1e-9 * costs.max()) ** _THRIFT
    # Given the tasks so far: each task's covariance with the target, its variance, the factors'.
    link = model.blended.times(model.ideal_weights)
    variance = (loadings**2).sum(axis=1) + own
    factors = np.eye(loadings.shape[1])
    free = costs <= limit
    while free.any():
        # Signed, since a task that needs a negative weight is of no use. Near ties go by name.
        gain = np.where(free, link * np.abs(link) / np.maximum(variance, own) / price, -np.inf)
        task = int(np.argmax(gain >= gain.max() - 1e-9 * abs(gain.max())))
        yield task, bool(gain[task] > 0)
        direction = factors @ loadings[task]
        shared, size = loadings @ direction, variance[task]
        link = link - shared * link[task] / size
        variance = variance - shared**2 / size
        factors -= np.outer(direction, direction / size)
        limit -= costs[task]
        free &= costs <= limit
        free[task] = False


def best_within(model: TaskModel, costs: Floats, limit: float) -> Positions:
    """Tasks until the limit is spent or no other would help, and at least one."""
    rows: list[int] = []
    for task, helps in best_first(model, costs, limit):
        if rows and not helps:
            break
        rows.append(task)
    return np.array(rows)


def best_weights(model: TaskModel, rows: Positions) -> Floats:
    """Least squares, with weights held above 0: a win on a task never counts against a change."""
    chosen, link = model.blended.only(rows), model.blended.times(model.ideal_weights)[rows]
    least = _LEAST_WEIGHT / len(rows)
    free = np.ones(len(rows), dtype=bool)
    while free.any():
        weights = np.where(free, 0.0, least)
        weights[free] = chosen.only(free).solve((link - chosen.times(weights))[free])
        if (weights >= least).all():
            return weights
        free &= weights >= least
    return np.full(len(rows), least)


class Calibrated(Filter):
    """Chooses and weights tasks so as to predict Algorithm 4's value on the holdout tasks.

    The weights are positive. They mostly add up to less than 1, which draws an estimate from few
    tasks toward 0.5. Nothing is drawn at random.
    """

    max_partitions = 40

    def select(self, evidence: Evidence, length: int, rng: np.random.Generator) -> Selection:
        return self.select_lengths(evidence, [length], rng)[0]

    def select_lengths(
        self, evidence: Evidence, lengths: Sequence[int], rng: np.random.Generator
    ) -> list[Selection]:
        for length in lengths:
            check_length(length, evidence)
        model, names = TaskModel.fit(evidence), evidence.train.names
        order = np.array([task for task, _ in islice(best_first(model), max(lengths))])
        return [_selection(model, names, order[:length]) for length in lengths]

    def select_within(
        self, evidence: Evidence, costs: pd.Series, limit: float, rng: np.random.Generator
    ) -> Selection:
        """It prefers cheap tasks."""
        names = evidence.train.names
        prices = costs[names].to_numpy(float)
        if prices.min() > limit:
            raise FilterUnavailable(
                f"even the cheapest task, {names[prices.argmin()]!r}, costs "
                f"{prices.min() / limit:.3g} times the limit; raise the limit"
            )
        model = TaskModel.fit(evidence)
        return _selection(model, names, best_within(model, prices, limit))


def _selection(model: TaskModel, names: list[str], rows: Positions) -> Selection:
    weights = best_weights(model, rows)
    return Selection(tuple(names[row] for row in rows), tuple(weights.tolist()), model.notes)
