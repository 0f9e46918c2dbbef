"""The interval of a verdict with a plan, for the selection of any filter."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import betaincinv, expit, ndtri, stdtrit

from taskselect.errors import InputError, list_names
from taskselect.method.arrays import Floats, Positions
from taskselect.method.evidence import Evidence
from taskselect.method.filters.base import Selection
from taskselect.method.improvement import clipped_logit
from taskselect.method.intervals import TAIL
from taskselect.method.task_model import Covariance, TaskModel

_QUANTILES = (np.arange(200) + 0.5) / 200


def noise_variances(pairings: NDArray[np.integer], pairing: str) -> Floats:
    """Of each task's logit. Ties only lessen it."""
    counts = pairings.ravel().tolist()
    return np.reshape([_variance(count, pairing) for count in counts], pairings.shape)


def noise_reach(
    weights: Floats, pairings: NDArray[np.integer], pairing: str, tail: float
) -> Floats:
    """What the weighted sum of the logits exceeds with a probability of at most about `tail`."""
    spread = np.sqrt(np.vecdot(weights**2, noise_variances(pairings, pairing)))
    # Few pairings move the sum in large steps; half of one is the usual continuity correction.
    half_steps = np.abs(weights) * np.minimum(2 / pairings, np.log(3))
    return ndtri(1 - tail) * spread + half_steps.max(axis=-1)


@cache
def _variance(pairings: int, pairing: str) -> float:
    """The share of wins is taken as a beta variable with the binomial or Mann-Whitney variance."""
    coins = pairings if pairing == "matched" else 3 * pairings / (2 * np.sqrt(pairings) + 1)
    shape = max((coins - 1) / 2, 1e-3)
    return float(np.mean(clipped_logit(betaincinv(shape, shape, _QUANTILES), pairings) ** 2))


_MAX_FACTORS = 12
_DECIMALS = 6
_LARGEST = 1e6


def check_numbers(loadings: ArrayLike, variances: Sequence[float]) -> None:
    """Refuse a stored model whose `loadings` or `variances` were edited out of range."""
    in_range = all(1 / _LARGEST <= variance <= _LARGEST for variance in variances)
    if not (in_range and (np.abs(loadings) <= _LARGEST).all()):
        raise InputError("a model's numbers are finite, and its variances above 0")


@dataclass(frozen=True)
class Estimate:
    """Algorithm 4's value on production. The three shares of its error's variance add up to 1."""

    p_improve: float
    interval: tuple[float, float]
    weights: dict[str, float]  # of the planned tasks that were run
    repeats_share: float  # what more repeats of the same tasks could remove
    tasks_share: float  # what more of the log's tasks could remove
    production_share: float  # what no task of the log can tell


@dataclass(frozen=True)
class ErrorModel:
    """A multivariate Student t of the planned tasks' logits and production's mean logit.

    Plans store it, so its fields and their meaning must stay. Each of those logits is its
    loadings times shared standard normal factors, plus a normal part of its own; one unknown
    scale per change multiplies them all.
    """

    loadings: dict[str, tuple[float, ...]]
    own_variance: dict[str, float]
    production_loadings: tuple[float, ...]
    production_variance: float
    degrees_of_freedom: float
    calibration: float  # multiplies the error's variance: what history says beyond the above
    least_variance: float  # of the error, had every task of the log been planned

    def __post_init__(self) -> None:
        factors = len(self.production_loadings)
        if self.loadings.keys() != self.own_variance.keys() or not self.loadings:
            raise InputError("an error model's loadings and own_variance name the same tasks")
        if any(len(row) != factors for row in self.loadings.values()):
            raise InputError("an error model's loadings all have one length")
        sizes = [self.production_variance, self.degrees_of_freedom, self.calibration]
        check_numbers(
            [*self.loadings.values(), self.production_loadings],
            [*self.own_variance.values(), *sizes, self.least_variance],
        )

    @property
    def tasks(self) -> list[str]:
        return list(self.loadings)

    def estimate(
        self, selection: Selection, logits: Floats, pairings: NDArray[np.integer], pairing: str
    ) -> Estimate:
        """In the selection's order. A task with no pairing leaves its weight to the others."""
        planned, ran = np.array(selection.weights), pairings > 0
        rows = self._rows(selection.tasks)
        if not planned[ran].sum() > 0:
            missing = [task for task, done in zip(selection.tasks, ran, strict=True) if not done]
            raise InputError(
                f"no planned task with a weight has a pairing; run both setups on "
                f"{list_names(missing)}"
            )
        weights = planned[ran] * (planned.sum() / planned[ran].sum())
        logits, pairings = logits[ran], pairings[ran]
        unscaled = max(self._variance(rows[ran], weights), self._variance(rows, planned))

        # The logits at hand show whether this change varies more over tasks than past ones did.
        scale, freedom = self._covariance.only(rows[ran]).scale(logits, self.degrees_of_freedom)
        variance = scale * self.calibration * unscaled
        reach = _reach(variance, freedom, weights, pairings, pairing)
        # A task that the change always wins, or always loses, has little noise.
        noise = weights**2 @ (noise_variances(pairings, pairing) / np.cosh(logits / 2) ** 2)
        repeats = min(float(noise / variance), 1.0)
        production = min(float(scale * self.least_variance / variance), 1 - repeats)
        centre = weights @ logits
        names = [task for task, done in zip(selection.tasks, ran, strict=True) if done]
        return Estimate(
            p_improve=float(expit(centre)),
            interval=(float(expit(centre - reach)), float(expit(centre + reach))),
            weights=dict(zip(names, weights.tolist(), strict=True)),
            repeats_share=float(repeats),
            tasks_share=float(1 - repeats - production),
            production_share=float(production),
        )

    @cached_property
    def _covariance(self) -> Covariance:
        own = [self.own_variance[task] for task in self.loadings]
        return Covariance(np.array(list(self.loadings.values())), np.array(own))

    def _rows(self, tasks: Sequence[str]) -> Positions:
        places = {task: place for place, task in enumerate(self.loadings)}
        if unknown := [task for task in tasks if task not in places]:
            raise InputError(f"the plan was not made for {list_names(unknown)}; select again")
        return np.array([places[task] for task in tasks])

    def _variance(self, rows: Positions, weights: Floats) -> float:
        chosen = self._covariance.only(rows)
        miss = weights @ chosen.loadings - self.production_loadings
        return float(miss @ miss + weights**2 @ chosen.own + self.production_variance)


def error_model(evidence: Evidence, selection: Selection) -> ErrorModel:
    rows = evidence.train.descriptors.index.get_indexer(selection.tasks)
    return condense(TaskModel.of(evidence), rows, selection)


def condense(model: TaskModel, rows: Positions, selection: Selection) -> ErrorModel:
    """The part of `model` that concerns the selection, whose tasks are at `rows`."""
    kept, _ = _with_production(model, rows).leading(_MAX_FACTORS)
    loadings, own = kept.loadings.round(_DECIMALS), _stored(kept.own)
    weights = np.append(selection.weights, -1.0)
    stated = weights @ Covariance(loadings, own).times(weights)
    variance = model.error_variance(rows, weights[:-1])
    return ErrorModel(
        loadings=dict(zip(selection.tasks, map(tuple, loadings[:-1].tolist()), strict=True)),
        own_variance=dict(zip(selection.tasks, own[:-1].tolist(), strict=True)),
        production_loadings=tuple(loadings[-1].tolist()),
        production_variance=float(own[-1]),
        degrees_of_freedom=model.freedom,
        calibration=float(_stored(variance / stated)),
        least_variance=float(_stored(model.least_variance)),
    )


def plans_intervals(
    model: TaskModel,
    rows: Positions,
    weights: Floats,
    logits: Floats,
    pairings: NDArray[np.integer],
    pairing: str,
) -> Floats:
    """Give the intervals of many plans whose tasks were all run, without condensing each.

    Args:
        model: Of the logits.
        rows: Each plan's tasks, shaped (plans, length).
        weights: Their weights, of the same shape.
        logits: The change's, on every train task.
        pairings: Their number on each.
        pairing: How runs were paired.

    Returns:
        What `ErrorModel.estimate` gives as each `interval`, shaped (plans, 2).
    """
    chosen = model.smooth.only(rows)
    if rows.shape[1] >= _MAX_FACTORS:
        kept, _ = _with_production(model, rows).leading(_MAX_FACTORS)
        chosen = Covariance(kept.loadings[:, :-1], kept.own[:, :-1])
    scale, freedom = chosen.scale(logits[rows], model.freedom)
    spread = np.zeros((len(rows), len(logits)))
    np.put_along_axis(spread, rows, weights, axis=1)
    reach = _reach(scale * model.error_variances(spread), freedom, weights, pairings[rows], pairing)
    return expit(np.vecdot(weights, logits[rows]) + np.array([-reach, reach])).T


def _reach(
    variance: Floats, freedom: float, weights: Floats, pairings: NDArray[np.integer], pairing: str
) -> Floats:
    """Whatever history promised, the interval is as wide as run noise makes a no-op's."""
    noise = noise_reach(weights, pairings, pairing, TAIL)
    return np.maximum(stdtrit(freedom, 1 - TAIL) * np.sqrt(variance), noise)


def _with_production(model: TaskModel, rows: Positions) -> Covariance:
    """Of the tasks at `rows`, and then of production's mean."""
    every = Covariance(
        np.vstack([model.smooth.loadings, model.production_loadings]),
        np.append(model.smooth.own, model.production_own),
    )
    return every.only(np.concatenate([rows, np.full((*rows.shape[:-1], 1), -1)], axis=-1))


def _stored(variances: Floats | float) -> Floats:
    return np.clip(np.round(variances, _DECIMALS), 1 / _LARGEST, _LARGEST)
