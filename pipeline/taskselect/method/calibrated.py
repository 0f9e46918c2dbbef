"""The calibrated filter: tasks and weights that best predict a change's effect on production."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from taskselect.method.arrays import Floats, Positions
from taskselect.method.constants import MODEL
from taskselect.method.evidence import Evidence
from taskselect.method.filters.base import Filter, FilterUnavailable, Selection, check_length
from taskselect.method.task_model import Covariance, TaskModel

Mask = NDArray[np.bool_]


class ForwardSelection:
    """Adds tasks one at a time, each removing the most error variance for its price.

    Args:
        model: How the tasks relate to production.
        prices: What divides each task's gain.
        noise: The variance of one observation of each task. With some, a task can be added again.
    """

    def __init__(self, model: TaskModel, prices: Floats, noise: Floats | float = 0.0) -> None:
        self._loadings, self._own = model.blended.loadings.copy(), model.blended.own.copy()
        self._prices, self._noise = prices, np.broadcast_to(noise, prices.shape)
        # Conditional on the tasks so far: each one's covariance with production and its variance,
        # and the factors' covariance.
        self._link = model.link
        self._variance = (self._loadings**2).sum(axis=1) + self._own
        self._factors = np.eye(self._loadings.shape[1])

    def add_best(self, among: Mask) -> tuple[int, bool]:
        """Add the best of the tasks that `among` marks. Give it, and whether it helps at all."""
        link, sizes = self._link, np.maximum(self._variance, self._own) + self._noise
        # Signed, since a task that needs a negative weight is of no use. Near ties go by name.
        gain = np.full(len(link), -np.inf)
        gain[among] = (link * np.abs(link))[among] / (sizes * self._prices)[among]
        task = int(np.argmax(gain >= gain.max() - 1e-9 * abs(gain.max())))
        direction = self._factors @ self._loadings[task]
        shared = self._loadings @ direction
        shared[task] = self._variance[task]
        self._link = link - shared * link[task] / sizes[task]
        self._variance = self._variance - shared**2 / sizes[task]
        self._factors -= np.outer(direction, direction / sizes[task])
        # Conditioning on an observation shrinks both parts of its task by the share of noise.
        left = self._noise[task] / (self._own[task] + self._noise[task])
        self._loadings[task] *= left
        self._own[task] *= left
        return task, bool(gain[task] > 0)


def best_first(
    model: TaskModel,
    costs: Floats | None = None,
    limit: float = np.inf,
    cover: Sequence[Mask] = (),
) -> Iterator[tuple[int, bool]]:
    """Order the train tasks by forward selection.

    Args:
        model: How they relate to production.
        costs: Of each task; by default all alike.
        limit: On the total cost. A task that no longer fits is passed over.
        cover: Masks of tasks. The first choices are the best of each.

    Yields:
        Each task's position, and whether it helps at all.
    """
    costs = np.ones(len(model.link)) if costs is None else costs
    prices = np.maximum(costs, 1e-9 * costs.max()) ** MODEL.cost_exponent
    selection, free = ForwardSelection(model, prices), costs <= limit
    while free.any():
        cover = [members for members in cover if (members & free).any()]
        task, helps = selection.add_best(free & cover[0] if cover else free)
        yield task, helps or bool(cover)
        cover = [members for members in cover if not members[task]]
        limit -= costs[task]
        free &= costs <= limit
        free[task] = False


def _best_within(
    model: TaskModel, costs: Floats, limit: float, cover: Sequence[Mask] = ()
) -> Positions:
    """Tasks until the limit is spent or no other would help, and at least one."""
    rows: list[int] = []
    for task, helps in best_first(model, costs, limit, cover):
        if rows and not helps:
            break
        rows.append(task)
    return np.array(rows)


def best_weights(model: TaskModel, rows: Positions) -> Floats:
    """The `positive_weights` of the `model`'s train tasks at `rows`."""
    return positive_weights(model.blended.only(rows), model.link[rows])


def positive_weights(chosen: Covariance, link: Floats) -> Floats:
    """Least squares with a lower bound, so that a win on a task never counts against a change.

    Args:
        chosen: The covariance of what is observed.
        link: Its covariance with production's mean.

    Returns:
        A weight for each observation.
    """
    least, free = MODEL.least_weight / len(link), np.ones(len(link), dtype=bool)
    while free.any():
        weights = np.where(free, 0.0, least)
        weights[free] = chosen.only(free).solve((link - chosen.times(weights))[free])
        if (weights >= least).all():
            return weights
        free &= weights >= least
    return np.full(len(link), least)


class Calibrated(Filter):
    """Chooses and weights tasks so as to predict Algorithm 4's value on the holdout tasks.

    The weights are positive. They mostly add up to less than 1, which draws an estimate from few
    tasks toward 0.5. Nothing is drawn at random.

    Example:
        >>> import taskselect
        >>> taskselect.select("log", "production", filter=Calibrated(), length=2).task_names
        ['set-...', 'set-...']
    """

    max_partitions = 40

    def select(self, evidence: Evidence, length: int, rng: np.random.Generator) -> Selection:
        """The first `length` tasks of the `evidence` in forward selection; `rng` is not used."""
        return self.select_lengths(evidence, [length], rng)[0]

    def select_lengths(
        self, evidence: Evidence, lengths: Sequence[int], rng: np.random.Generator
    ) -> list[Selection]:
        """The same for each of the `lengths`, from one fit of the model."""
        for length in lengths:
            check_length(length, evidence)
        model, names = TaskModel.of(evidence), evidence.train.names
        segments = segment_masks(evidence)

        def first(length: int, cover: Sequence[Mask] = ()) -> Positions:
            return np.array([task for task, _ in islice(best_first(model, cover=cover), length)])

        order = first(max(lengths))
        chosen = [
            _covering(order[:n], segments, partial(first, n), int(MODEL.segment_tasks * n))
            for n in lengths
        ]
        return [_selection(model, names, rows) for rows in chosen]

    def select_within(
        self, evidence: Evidence, costs: pd.Series, limit: float, rng: np.random.Generator
    ) -> Selection:
        """The same within a `limit` on the tasks' `costs`. It prefers cheap tasks."""
        names = evidence.train.names
        prices = costs[names].to_numpy(float)
        if prices.min() > limit:
            raise FilterUnavailable(
                f"even the cheapest task, {names[prices.argmin()]!r}, costs "
                f"{prices.min() / limit:.3g} times the limit; raise the limit"
            )
        model = TaskModel.of(evidence)
        choose, segments = partial(_best_within, model, prices, limit), segment_masks(evidence)
        affordable = prices <= MODEL.segment_tasks * limit / max(len(segments), 1)
        segments = [members & affordable for members in segments]
        return _selection(model, names, _covering(choose(), segments, choose, len(segments)))


def segment_masks(evidence: Evidence) -> list[Mask]:
    """For each segment of the `evidence` that matters, heaviest first, its train tasks."""
    wanted = sorted((s for s in evidence.segments if s.matters), key=lambda s: -s.share)
    return [evidence.train.mask(segment.development) for segment in wanted]


def _covering(
    rows: Positions,
    segments: Sequence[Mask],
    choose: Callable[[Sequence[Mask]], Positions],
    most: int,
) -> Positions:
    """Choose again, starting with a segment that `rows` miss, for at most `most` segments."""
    cover: list[Mask] = []
    for _ in range(most):
        missed = [members for members in segments if members.any() and not members[rows].any()]
        if not missed:
            break
        cover.append(missed[0])
        rows = choose(cover)
    return rows


def _selection(model: TaskModel, names: list[str], rows: Positions) -> Selection:
    weights = best_weights(model, rows)
    return Selection(tuple(names[row] for row in rows), tuple(weights.tolist()), model.notes)
