"""Choosing a few tasks, and weights, that imitate the ideal weights on all of them."""

from collections.abc import Iterator

import numpy as np

from taskselect.method.arrays import Floats, Positions
from taskselect.method.task_model.model import TaskModel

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
