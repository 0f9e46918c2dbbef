"""How a change's effects on the train tasks relate to its effect on production."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import solve_triangular

from taskselect.errors import list_names
from taskselect.method.arrays import Floats, Positions, evenly_spaced, matvec
from taskselect.method.constants import MODEL
from taskselect.method.evidence import Evidence
from taskselect.method.features import Features, task_features
from taskselect.method.history import PastChanges, past_changes
from taskselect.method.segments import Segment


@dataclass(frozen=True)
class Covariance:
    """A low-rank matrix plus a diagonal one: `loadings @ loadings.T + diag(own)`.

    Leading axes hold many such matrices, as for all the plans that a backtest judges at once.
    """

    loadings: Floats  # (..., tasks, factors)
    own: Floats  # (..., tasks), above 0

    def only(self, rows: Positions | NDArray[np.bool_]) -> "Covariance":
        """The covariance of the tasks at `rows`, or one for each row of `rows`."""
        return Covariance(self.loadings[rows], self.own[rows])

    def times(self, vector: Floats) -> Floats:
        """The matrix times a `vector`."""
        return matvec(self.loadings, matvec(self.loadings.mT, vector)) + self.own * vector

    def solve(self, vector: Floats) -> Floats:
        """The inverse times a `vector`: by Woodbury's identity if the factors are the fewer."""
        tasks, factors = self.loadings.shape[-2:]
        if tasks <= factors:
            full = self.loadings @ self.loadings.mT + np.eye(tasks) * self.own[..., np.newaxis]
            return np.linalg.solve(full, vector[..., np.newaxis])[..., 0].astype(float)
        scaled = self.loadings / self.own[..., np.newaxis]
        inner = np.eye(factors) + self.loadings.mT @ scaled
        shared = np.linalg.solve(inner, scaled.mT @ vector[..., np.newaxis])
        return vector / self.own - (scaled @ shared)[..., 0]

    def leading(self, count: int) -> tuple["Covariance", Floats]:
        """Keep `count` factors, and add what the others explained to each task's own variance.

        Returns:
            That covariance, and the kept factors' axes among the old ones.
        """
        axes = np.linalg.svd(self.loadings, full_matrices=False)[2][..., :count, :]
        kept = self.loadings @ axes.mT
        dropped = (self.loadings**2).sum(axis=-1) - (kept**2).sum(axis=-1)
        return Covariance(kept, self.own + np.maximum(dropped, 0.0)), axes

    def scale(self, effects: Floats, freedom: float, usual: float = 1.0) -> tuple[Floats, float]:
        """Update a change's `usual` scale, which is worth `freedom` tasks, by its own `effects`.

        Returns:
            What multiplies the variances, and its degrees of freedom.
        """
        total = freedom + effects.shape[-1]
        return (freedom * usual + np.vecdot(effects, self.solve(effects))) / total, total


@dataclass(frozen=True)
class Kernel:
    """A logit is a level, plus a smooth function of the features, plus a task's own part."""

    variance: float  # of the smooth part, and of the own part, which includes run noise
    relevance: Floats  # (features,), adding up to 1

    def covariance(self, scores: Floats, landmarks: Positions) -> Covariance:
        """Over the tasks of `scores`: exact among the `landmarks`, and else Nyström's."""
        points = scores * np.sqrt(self.relevance)
        sizes = (points**2).sum(axis=1)
        squares = sizes[:, np.newaxis] + sizes[landmarks] - 2 * points @ points[landmarks].T
        # With no feature, nothing is smooth: all that varies is a task's own.
        smooth = self.variance if len(self.relevance) else 0.0
        cross = MODEL.level_variance + smooth * np.exp(-squares / 2)
        root = np.linalg.cholesky(cross[landmarks] + 1e-6 * np.eye(len(landmarks)))
        loadings = solve_triangular(root, cross.T, lower=True, check_finite=False).T
        total = MODEL.level_variance + 2 * self.variance
        return Covariance(loadings, total - (loadings**2).sum(axis=1))


def fit_kernel(
    train: Floats, holdout: Floats, past: PastChanges, weights: Floats | None = None
) -> Kernel:
    """Set the kernel's variance and each feature's relevance.

    A feature is relevant if it explained past changes, or if production differs in it: history
    says little of a range in which the train tasks are few.

    Args:
        train: The train tasks' scores, shaped (tasks, features).
        holdout: The holdout tasks'.
        past: The past changes.
        weights: Of the holdout tasks.

    Returns:
        The kernel.
    """
    variance, explained = MODEL.usual_variance, np.ones(train.shape[1])
    if len(past.logits):
        variance = float(past.weights @ np.nanvar(past.logits, axis=1)) + MODEL.least_variance
        explained = _explained(train, past) / variance
    shift = np.average(holdout, axis=0, weights=weights) - train.mean(axis=0)
    relevance = MODEL.least_relevance + explained + MODEL.shift_relevance * shift**2
    return Kernel(MODEL.part_share * variance, relevance / relevance.sum())


def _explained(scores: Floats, past: PastChanges) -> Floats:
    """Per feature, the sum of squares of past logits that a straight line in it explains."""
    known = np.isfinite(past.logits)
    centred = np.where(known, past.logits - np.nanmean(past.logits, axis=1, keepdims=True), 0.0)
    counts = known.sum(axis=1, keepdims=True)
    spread = known @ scores**2 - (known @ scores) ** 2 / counts
    squares = (centred @ scores) ** 2 / np.maximum(spread, 1e-9)
    return past.weights @ (squares * np.minimum(MODEL.relevance_tasks / counts, 1.0))


@dataclass(frozen=True)
class TaskModel:
    """A Gaussian process of a change's effects over tasks, whose target is production's mean.

    That mean is `ideal_weights` times all the train effects, plus an independent residual.
    """

    smooth: Covariance  # of the train tasks, by the kernel alone
    holdout: Covariance  # of the holdout tasks, on the same factors
    shares: Floats  # each holdout task's, of production's weight
    past: PastChanges
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, evidence: Evidence) -> "TaskModel":
        """The model of logits, which is fitted once for each `evidence`."""
        if cls not in evidence.fitted:
            evidence.fitted[cls] = cls.fit(evidence)
        return evidence.fitted[cls]

    @classmethod
    def fit(
        cls, evidence: Evidence, past: PastChanges | None = None, segments: Sequence[Segment] = ()
    ) -> "TaskModel":
        """Fit the model.

        Args:
            evidence: The two sides and their history.
            past: The past changes' effects, if they are other than logits.
            segments: Sets of tasks that each get a level of their own.

        Returns:
            The model.
        """
        if Features not in evidence.fitted:
            evidence.fitted[Features] = task_features(evidence)
        features, past = evidence.fitted[Features], past or past_changes(evidence)
        weights = evidence.holdout.weights.to_numpy(float)
        train, holdout = len(evidence.train.descriptors), len(evidence.holdout.descriptors)
        kernel = fit_kernel(features.scores[:train], features.scores[train:], past, weights)
        landmarks = np.append(
            evenly_spaced(train, MODEL.train_landmarks),
            train + evenly_spaced(holdout, MODEL.holdout_landmarks),
        )
        both = kernel.covariance(features.scores, landmarks)
        levels = [
            np.sqrt(MODEL.segment_share * kernel.variance)
            * np.append(evidence.train.mask(one.development), evidence.holdout.mask(one.production))
            for one in segments
        ]
        both = Covariance(np.column_stack([both.loadings, *levels]), both.own)
        sides = both.only(np.arange(train)), both.only(train + np.arange(holdout))
        return cls(*sides, weights / weights.sum(), past, _notes(features, past))

    def for_weights(self, weights: Floats) -> "TaskModel":
        """The same model for other `weights` of the holdout tasks, such as one segment's."""
        return replace(self, shares=weights / weights.sum(), past=replace(self.past, outcomes=None))

    @cached_property
    def production_loadings(self) -> Floats:
        """Of production's mean effect, on the factors of `smooth`."""
        return self.shares @ self.holdout.loadings

    @cached_property
    def production_own(self) -> float:
        """The variance of production's mean effect that no factor explains."""
        return float(self.shares**2 @ self.holdout.own)

    @property
    def freedom(self) -> float:
        """The prior degrees of freedom of a change's scale."""
        known = len(self.past.logits) > 0
        return MODEL.freedom_with_history if known else MODEL.freedom_without_history

    @cached_property
    def kernel_weights(self) -> Floats:
        """The kernel's regression of production's mean on all the train tasks."""
        return self.smooth.solve(self.smooth.loadings @ self.production_loadings)

    @cached_property
    def ideal_weights(self) -> Floats:
        """The best weights if every train task were run: the kernel's, mended by any outcomes."""
        weights, outcomes = self.kernel_weights, self.past.outcomes
        return weights if outcomes is None else weights + outcomes.correction(weights)

    @cached_property
    def least_variance(self) -> float:
        """The residual variance, which a run of every train task would leave."""
        miss = self.kernel_weights @ self.smooth.loadings - self.production_loadings
        return float(miss @ miss + self.kernel_weights**2 @ self.smooth.own + self.production_own)

    @cached_property
    def link(self) -> Floats:
        """Each train task's covariance with production's mean."""
        return self.blended.times(self.ideal_weights)

    @cached_property
    def blended(self) -> Covariance:
        """The past changes' second moments over the train tasks, shrunk toward the kernel."""
        if not len(self.past.logits):
            return self.smooth
        known = self.past.outcomes.independent if self.past.outcomes else 0
        prior = MODEL.kernel_worth + MODEL.outcome_worth * known
        trust = self.past.independent / (self.past.independent + prior)
        logits, lost = self.past.filled()
        seen = logits.T * np.sqrt(trust * self.past.weights)
        return Covariance(
            np.hstack([np.sqrt(1 - trust) * self.smooth.loadings, seen]),
            (1 - trust) * self.smooth.own + trust * lost,
        )

    def error_variance(self, rows: Positions, weights: Floats) -> float:
        """The error variance of an estimate with these `weights` on the train tasks at `rows`.

        The choice is fitted to `blended`, which so understates it. It is averaged with the kernel.
        """
        spread = np.zeros(len(self.ideal_weights))
        spread[rows] = weights
        return float(self.error_variances(spread))

    def error_variances(self, weights: Floats) -> Floats:
        """The same for `weights` on all the train tasks, shaped (..., tasks)."""
        gap = self.ideal_weights - weights
        parts = self.smooth, self.blended
        both = sum(((gap @ one.loadings) ** 2).sum(axis=-1) + gap**2 @ one.own for one in parts)
        return np.asarray(self.least_variance + both / 2)


def _notes(features: Features, past: PastChanges) -> tuple[str, ...]:
    notes = []
    has_features = features.scores.shape[1] > 0
    if not len(past.logits):
        basis = "descriptors alone" if has_features else "name, since no descriptor differs either"
        notes.append(
            f"the log has no history (two setups that ran the same tasks), so tasks are chosen by "
            f"{basis}; add earlier setups' runs for a better choice"
        )
    elif not has_features:
        notes.append(
            "no descriptor tells the tasks apart, so they are chosen by history alone, "
            "as if production were like the log"
        )
    if features.dropped:
        notes.append(
            f"only {MODEL.max_features} descriptors are used, which leaves out "
            f"{list_names(features.dropped)}"
        )
    return tuple(notes)
