"""Production's error reduction and time ratio, estimated from those of a few tasks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import stdtrit

from taskselect.errors import InputError
from taskselect.method.arrays import Floats, Positions, matvec
from taskselect.method.constants import MODEL
from taskselect.method.error_model import ErrorModel, check_numbers
from taskselect.method.error_reduction import error_reduction
from taskselect.method.evidence import Evidence
from taskselect.method.history import PastChanges, past_changes
from taskselect.method.improvement import mean_qualities
from taskselect.method.intervals import TAIL, Mean
from taskselect.method.task_model import Covariance, TaskModel

_MAX_FACTORS = 24
_DECIMALS = 6


@dataclass(frozen=True)
class Target:
    """The mean over production or a segment: a weighted sum of tasks, factors and a remainder.

    Attributes:
        weights: On the model's tasks.
        loadings: On its factors.
        variance: Of the independent remainder.
    """

    weights: tuple[float, ...]
    loadings: tuple[float, ...]
    variance: float


@dataclass(frozen=True)
class ReductionModel:
    """A multivariate Student t of some tasks' error reductions, with one scale for each change.

    Plans store it, so its fields and their meaning must stay.

    Attributes:
        tasks: The tasks that it was made for.
        loadings: Each one's loadings on shared standard normal factors.
        own_variance: Each one's independent variance.
        targets: Production, and then each of its segments.
        scale: What multiplies all the variances for a usual change.
    """

    tasks: tuple[str, ...]
    loadings: tuple[tuple[float, ...], ...]
    own_variance: tuple[float, ...]
    targets: tuple[Target, ...]
    scale: float

    def __post_init__(self) -> None:
        by_task = [self.tasks, self.loadings, self.own_variance, *(t.weights for t in self.targets)]
        by_factor = [*self.loadings, *(target.loadings for target in self.targets)]
        if not self.targets or any(len(set(map(len, rows))) != 1 for rows in (by_task, by_factor)):
            raise InputError("a reduction model's lists have the wrong lengths")
        check_numbers(
            np.append(by_factor, [target.weights for target in self.targets]),
            [*self.own_variance, *(target.variance for target in self.targets)],
        )
        if not 0 < self.scale <= 1:
            raise InputError("a reduction model's scale is above 0, and at most 1")

    @classmethod
    def from_error_model(cls, model: ErrorModel) -> "ReductionModel":
        """Borrow the covariance of logits from `model`, for a plan that has no other."""
        weights = (0.0,) * len(model.tasks)
        return cls(
            tuple(model.tasks),
            tuple(model.loadings.values()),
            tuple(model.own_variance[task] for task in model.tasks),
            (Target(weights, model.production_loadings, model.production_variance),),
            MODEL.usual_reduction_spread**2 / MODEL.usual_variance,
        )

    def error_reduction(self, reductions: Floats, target: int = 0) -> Mean:
        """Estimate a target's error reduction.

        Args:
            reductions: In the order of `tasks`; NaN where unknown.
            target: Its position in `targets`.

        Returns:
            The estimate and its interval, which are NaN if no reduction is known.
        """
        rows = np.flatnonzero(np.isfinite(reductions))
        if not rows.size:
            return Mean.unknown()
        known, (weights, variance) = reductions[rows], self._predictor(rows, target)
        reach = float(_reach(self._covariance.only(rows), known, weights, variance, self.scale))
        return Mean.around(weights @ known, reach).clipped(-1, 1)

    def ratio(self, ratios: Floats) -> Mean:
        """Estimate production's geometric mean of a ratio, such as that of run times.

        Args:
            ratios: In the order of `tasks`; NaN where unknown.

        Returns:
            The estimate and its interval, which rests on how much the ratios differ.
        """
        rows = np.flatnonzero(ratios > 0)
        if not rows.size:
            return Mean.unknown()
        known, (weights, variance) = np.log(ratios[rows]), self._predictor(rows, 0)
        covariance, freedom = self._covariance.only(rows), len(rows) - 1
        precisions = covariance.solve(np.ones(len(rows)))
        centred = known - precisions @ known / precisions.sum()
        fitted = abs(centred @ covariance.solve(centred)) / freedom if freedom else np.nan
        scale = np.maximum(fitted, _scale_of_spread(covariance, known, weights))
        reach = stdtrit(freedom, 1 - TAIL) * np.sqrt(variance * scale)
        return Mean.around(weights @ known, reach).exp()

    @cached_property
    def _covariance(self) -> Covariance:
        return Covariance(np.array(self.loadings), np.array(self.own_variance))

    def _predictor(self, rows: Positions, target: int) -> tuple[Floats, float]:
        """The least-squares weights that are positive and add up to 1, and their error variance."""
        if (key := (rows.tobytes(), target)) not in self._predictors:
            self._predictors[key] = self._solve(rows, self.targets[target])
        return self._predictors[key]

    @cached_property
    def _predictors(self) -> dict[tuple[bytes, int], tuple[Floats, float]]:
        return {}

    def _solve(self, rows: Positions, wanted: Target) -> tuple[Floats, float]:
        every = self._covariance
        link = every.times(np.array(wanted.weights)) + every.loadings @ wanted.loadings
        weights = _positive_weights(every.only(rows), link[rows])
        gap = np.array(wanted.weights)
        gap[rows] -= weights
        miss = gap @ every.loadings + wanted.loadings
        return weights, float(miss @ miss + gap**2 @ every.own + wanted.variance)


@dataclass(frozen=True)
class ReductionFit:
    """The task model of error reductions over all the train tasks, from which plans are cut.

    Attributes:
        tasks: The train tasks.
        models: One for production, and then one for each segment. They differ in the target only.
        scale: What multiplies their variances for a usual change.
    """

    tasks: Sequence[str]
    models: Sequence[TaskModel]
    scale: float

    @classmethod
    def of(cls, evidence: Evidence, best: Floats) -> "ReductionFit":
        """Fit it.

        Args:
            evidence: The two sides, their history, and production's segments.
            best: Each train task's best possible quality, from `task_metrics`.
        """
        past = past_changes(
            evidence,
            lambda old, new: error_reduction(*mean_qualities(old, new, len(best)), best),
            "error_reduction",
        )
        past, spread = _on_one_scale(past)
        model = TaskModel.fit(evidence, past, evidence.segments)
        weights = evidence.holdout.weights.to_numpy()
        parts = [weights * evidence.holdout.mask(one.production) for one in evidence.segments]
        models = [model, *map(model.for_weights, parts)]
        return cls(evidence.train.names, models, spread**2 / MODEL.usual_variance)

    @cached_property
    def _covariance(self) -> Covariance:
        smooth, blended = self.models[0].smooth, self.models[0].blended
        # As for logits, what past changes promise counts only half.
        loadings = np.hstack([smooth.loadings, blended.loadings]) / np.sqrt(2)
        return Covariance(loadings, (smooth.own + blended.own) / 2)

    def for_rows(self, rows: Positions) -> ReductionModel:
        """The part that concerns the train tasks at `rows`."""
        kept, axes = self._covariance.only(rows).leading(_MAX_FACTORS)
        targets = []
        for model in self.models:
            loadings, variance = self._remainder(model, rows, axes)
            weights = _stored(model.ideal_weights[rows])
            targets.append(Target(weights, _stored(loadings), max(float(variance), 1e-6)))
        return ReductionModel(
            tuple(self.tasks[row] for row in rows),
            tuple(map(_stored, kept.loadings)),
            _stored(kept.own),
            tuple(targets),
            self.scale,
        )

    def plans_estimates(self, rows: Positions, reductions: Floats) -> Floats:
        """Estimate production's error reduction from many plans, without cutting a model for each.

        Args:
            rows: Each plan's tasks, shaped (plans, length).
            reductions: The change's on every train task, which are known at `rows`.

        Returns:
            What `ReductionModel.error_reduction` gives for each, shaped (plans, 3).
        """
        chosen, axes, model = self._covariance.only(rows), None, self.models[0]
        if rows.shape[1] > _MAX_FACTORS:
            chosen, axes = chosen.leading(_MAX_FACTORS)
        (loadings, rest), ideal = self._remainder(model, rows, axes), model.ideal_weights[rows]
        weights = _positive_weights(chosen, chosen.times(ideal) + matvec(chosen.loadings, loadings))
        miss = matvec(chosen.loadings.mT, ideal - weights) + loadings
        variance = np.vecdot(miss, miss) + np.vecdot((ideal - weights) ** 2, chosen.own) + rest
        reach = _reach(chosen, reductions[rows], weights, variance, self.scale)
        return np.clip(np.vecdot(weights, reductions[rows]) + np.outer([0, -1, 1], reach), -1, 1).T

    def _remainder(
        self, model: TaskModel, rows: Positions, axes: Floats | None
    ) -> tuple[Floats, Floats]:
        """Of the target beyond the tasks at `rows`: its loadings on `axes`, and own variance."""
        others = np.tile(model.ideal_weights, (*rows.shape[:-1], 1))
        np.put_along_axis(others, rows, 0.0, axis=-1)
        shared = others @ self._covariance.loadings
        kept = shared if axes is None else matvec(axes, shared)
        rest = np.vecdot(shared, shared) - np.vecdot(kept, kept) + others**2 @ self._covariance.own
        return kept, model.least_variance + rest


def _positive_weights(chosen: Covariance, link: Floats) -> Floats:
    """Least squares weights that add up to 1. Any that would be below the least is fixed."""
    least, free = MODEL.least_weight / link.shape[-1], np.ones(link.shape, dtype=bool)
    while True:
        fixed, part = least * ~free, Covariance(chosen.loadings * free[..., np.newaxis], chosen.own)
        weights, precisions = part.solve(np.array([link - chosen.times(fixed), free]) * free)
        weights += fixed
        weights += precisions * ((1 - weights.sum(-1)) / precisions.sum(-1))[..., np.newaxis]
        if not (low := free & (weights < least)).any():
            return weights
        free &= ~low


def _reach(
    chosen: Covariance, known: Floats, weights: Floats, variance: Floats | float, usual: float
) -> Floats:
    """Half of the interval's width."""
    prior, seen = MODEL.reduction_freedom, 1 / np.vecdot(weights, weights) - 1
    fitted, _ = chosen.scale(known, prior, usual)
    spread = (prior * usual + seen * _scale_of_spread(chosen, known, weights)) / (prior + seen)
    return stdtrit(prior + seen, 1 - TAIL) * np.sqrt(variance * np.maximum(fitted, spread))


def _scale_of_spread(chosen: Covariance, known: Floats, weights: Floats) -> Floats:
    """The effects' weighted variance over what the model expects of it.

    A fitted scale discounts whatever past changes explain. They explain nothing on production's
    tasks, which have no history, so those vary as much as the run tasks plainly do.
    """
    deviations = known - np.vecdot(weights, known)[..., np.newaxis]
    variances = np.vecdot(chosen.loadings, chosen.loadings) + chosen.own
    expected = np.vecdot(weights, variances - chosen.times(weights))
    return np.vecdot(weights, deviations**2) / np.maximum(expected, 1e-12)  # 0 for a single task


def _on_one_scale(past: PastChanges) -> tuple[PastChanges, float]:
    """Small changes say as much as large ones about which tasks move together."""
    moved = np.nanstd(past.logits, axis=1) > 1e-6
    effects, weights = past.logits[moved], past.weights[moved] / past.weights[moved].sum()
    if not moved.any():
        return PastChanges(effects, weights, 0.0), MODEL.usual_reduction_spread
    spread = float(np.median(np.nanstd(effects, axis=1)))
    effects = effects / np.sqrt(np.nanmean(effects**2, axis=1, keepdims=True))
    effects *= np.sqrt(MODEL.usual_variance / (weights @ np.nanvar(effects, axis=1)))
    return replace(past, logits=effects, weights=weights), spread


def _stored(values: Floats) -> tuple[float, ...]:
    return tuple(values.round(_DECIMALS).tolist())
