"""The calibrated filter: tasks and weights that best predict a change's effect on production."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from taskselect.method.arrays import Floats, Positions
from taskselect.method.evidence import Evidence
from taskselect.method.filters.base import Filter, FilterUnavailable, Selection, check_length
from taskselect.method.task_model import TaskModel

_LEAST_WEIGHT = 0.1  # as a share of an equal weight
# Within a limit, a task's gain is divided by its cost to this power. At 1 the time goes on many
# cheap tasks, which are alike and so all err the same way.
_THRIFT = 0.25
_MOST_FOR_SEGMENTS = 0.5  # of a plan's tasks or its time, chosen to cover segments

Mask = NDArray[np.bool_]


def best_first(
    model: TaskModel,
    costs: Floats | None = None,
    limit: float = np.inf,
    cover: Sequence[Mask] = (),
) -> Iterator[tuple[int, bool]]:
    """Of the tasks that fit the limit, each next one that removes the most error variance.

    With it comes whether it helps at all. The first tasks are the best of each mask in `cover`.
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
        cover = [members for members in cover if (members & free).any()]
        among = free & cover[0] if cover else free
        gain = np.where(among, link * np.abs(link) / np.maximum(variance, own) / price, -np.inf)
        task = int(np.argmax(gain >= gain.max() - 1e-9 * abs(gain.max())))
        yield task, bool(cover or gain[task] > 0)
        cover = [members for members in cover if not members[task]]
        direction = factors @ loadings[task]
        shared, size = loadings @ direction, variance[task]
        link = link - shared * link[task] / size
        variance = variance - shared**2 / size
        factors -= np.outer(direction, direction / size)
        limit -= costs[task]
        free &= costs <= limit
        free[task] = False


def best_within(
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
        model, names = TaskModel.of(evidence), evidence.train.names
        segments = segment_masks(evidence)

        def first(length: int, cover: Sequence[Mask] = ()) -> Positions:
            return np.array([task for task, _ in islice(best_first(model, cover=cover), length)])

        order = first(max(lengths))
        chosen = [
            _covering(order[:n], segments, partial(first, n), int(_MOST_FOR_SEGMENTS * n))
            for n in lengths
        ]
        return [_selection(model, names, rows) for rows in chosen]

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
        model = TaskModel.of(evidence)
        choose, segments = partial(best_within, model, prices, limit), segment_masks(evidence)
        affordable = prices <= _MOST_FOR_SEGMENTS * limit / max(len(segments), 1)
        segments = [members & affordable for members in segments]
        return _selection(model, names, _covering(choose(), segments, choose, len(segments)))


def segment_masks(evidence: Evidence) -> list[Mask]:
    """For each segment of the `evidence` that matters, heaviest first, its train tasks."""
    wanted = sorted((s for s in evidence.segments if s.matters), key=lambda s: -s.share)
    return [evidence.train.descriptors.index.isin(segment.development) for segment in wanted]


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
