"""How a change's effects on the train tasks relate to its effect on production."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import solve_triangular

from taskselect.errors import list_names
from taskselect.method.arrays import Floats, Positions, evenly_spaced
from taskselect.method.evidence import Evidence
from taskselect.method.features import MAX_FEATURES, Features, task_features
from taskselect.method.history import PastChanges, past_changes
from taskselect.method.segments import Segment


@dataclass(frozen=True)
class Covariance:
    """`loadings @ loadings.T + diag(own)`."""

    loadings: Floats  # (tasks, factors)
    own: Floats  # (tasks,), above 0

    def only(self, rows: Positions | NDArray[np.bool_]) -> "Covariance":
        return Covariance(self.loadings[rows], self.own[rows])

    def times(self, vector: Floats) -> Floats:
        return self.loadings @ (vector @ self.loadings) + self.own * vector

    def solve(self, vector: Floats) -> Floats:
        """The inverse of `times`, by way of the tasks or the factors, whichever are fewer."""
        tasks, factors = self.loadings.shape
        if tasks <= factors:
            full = self.loadings @ self.loadings.T + np.diag(self.own)
            return np.linalg.solve(full, vector).astype(float)
        scaled = self.loadings / self.own[:, np.newaxis]
        inner = np.eye(factors) + self.loadings.T @ scaled
        return vector / self.own - scaled @ np.linalg.solve(inner, vector @ scaled)


USUAL_VARIANCE = 1.5  # of a change's logits over tasks, where no history says otherwise
_LEAST_VARIANCE = 0.05  # a history of nothing but ties does not prove that tasks agree
# Of that variance, for the smooth part and for a task's own. Above a half each, since part of a
# smooth function passes for the level.
_SHARE = 0.6
# The variance of a change's level on all tasks. Past changes' is mostly larger, but the loss and
# the decision turn on close calls, so the weights are made for those.
_LEVEL_VARIANCE = 0.5
# A feature's relevance is counted in what a useless feature explains by chance.
_LEAST_RELEVANCE = 2.0
_SHIFT_RELEVANCE = 2.0  # per squared standard deviation between the two sides' means
_MOST_TASKS_COUNTED = 100  # more tasks do not make the next change any more like the past ones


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
        cross = _LEVEL_VARIANCE + smooth * np.exp(-squares / 2)
        root = np.linalg.cholesky(cross[landmarks] + 1e-6 * np.eye(len(landmarks)))
        loadings = solve_triangular(root, cross.T, lower=True, check_finite=False).T
        total = _LEVEL_VARIANCE + 2 * self.variance
        return Covariance(loadings, total - (loadings**2).sum(axis=1))


def fit_kernel(
    train: Floats, holdout: Floats, past: PastChanges, weights: Floats | None = None
) -> Kernel:
    """From the scores of each side, shaped (tasks, features), and the holdout tasks' weights.

    A feature is relevant if it explained past changes, or if production differs in it: history
    says little of a range in which the train tasks are few.
    """
    variance, explained = USUAL_VARIANCE, np.ones(train.shape[1])
    if len(past.logits):
        variance = float(past.weights @ np.nanvar(past.logits, axis=1)) + _LEAST_VARIANCE
        explained = _explained(train, past) / variance
    shift = np.average(holdout, axis=0, weights=weights) - train.mean(axis=0)
    relevance = _LEAST_RELEVANCE + explained + _SHIFT_RELEVANCE * shift**2
    return Kernel(_SHARE * variance, relevance / relevance.sum())


def _explained(scores: Floats, past: PastChanges) -> Floats:
    """Per feature, the sum of squares of past logits that a straight line in it explains."""
    known = np.isfinite(past.logits)
    centred = np.where(known, past.logits - np.nanmean(past.logits, axis=1, keepdims=True), 0.0)
    counts = known.sum(axis=1, keepdims=True)
    spread = known @ scores**2 - (known @ scores) ** 2 / counts
    squares = (centred @ scores) ** 2 / np.maximum(spread, 1e-9)
    return past.weights @ (squares * np.minimum(_MOST_TASKS_COUNTED / counts, 1.0))


_KERNEL_WORTH = 6.0  # in past changes: with so many, history and the kernel count the same
_SEGMENT_VARIANCE = 0.3  # of a segment's own level, as a share of the smooth part's
_TRAIN_LANDMARKS, _HOLDOUT_LANDMARKS = 200, 100


@dataclass(frozen=True)
class TaskModel:
    """Production's value is `ideal_weights` times all the train logits, plus what none can tell."""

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
        """
        features, past = task_features(evidence), past or past_changes(evidence)
        weights = evidence.holdout.weights.to_numpy(float)
        train, holdout = len(evidence.train.descriptors), len(evidence.holdout.descriptors)
        kernel = fit_kernel(features.scores[:train], features.scores[train:], past, weights)
        landmarks = np.append(
            evenly_spaced(train, _TRAIN_LANDMARKS),
            train + evenly_spaced(holdout, _HOLDOUT_LANDMARKS),
        )
        both = kernel.covariance(features.scores, landmarks)
        names = evidence.train.descriptors.index, evidence.holdout.descriptors.index
        levels = [
            np.sqrt(_SEGMENT_VARIANCE * kernel.variance)
            * np.append(names[0].isin(one.development), names[1].isin(one.production))
            for one in segments
        ]
        both = Covariance(np.column_stack([both.loadings, *levels]), both.own)
        sides = both.only(np.arange(train)), both.only(train + np.arange(holdout))
        return cls(*sides, weights / weights.sum(), past, _notes(features, past))

    def for_weights(self, weights: Floats) -> "TaskModel":
        """The same model for other `weights` of the holdout tasks, such as one segment's."""
        return replace(self, shares=weights / weights.sum())

    @cached_property
    def production_loadings(self) -> Floats:
        """Of production's mean effect, on the factors of `smooth`."""
        return self.shares @ self.holdout.loadings

    @cached_property
    def production_own(self) -> float:
        """The variance of production's mean effect that no factor explains."""
        return float(self.shares**2 @ self.holdout.own)

    @cached_property
    def ideal_weights(self) -> Floats:
        """The best weights if every train task were run."""
        return self.smooth.solve(self.smooth.loadings @ self.production_loadings)

    @cached_property
    def least_variance(self) -> float:
        """Of the error that even the ideal weights leave."""
        miss = self.ideal_weights @ self.smooth.loadings - self.production_loadings
        return float(miss @ miss + self.ideal_weights**2 @ self.smooth.own + self.production_own)

    @cached_property
    def blended(self) -> Covariance:
        """What past changes showed of the train tasks, shrunk toward the kernel."""
        if not len(self.past.logits):
            return self.smooth
        trust = self.past.independent / (self.past.independent + _KERNEL_WORTH)
        logits, lost = self.past.filled()
        seen = logits.T * np.sqrt(trust * self.past.weights)
        return Covariance(
            np.hstack([np.sqrt(1 - trust) * self.smooth.loadings, seen]),
            (1 - trust) * self.smooth.own + trust * lost,
        )

    def error_variance(self, rows: Positions, weights: Floats) -> float:
        """Of an estimate with these weights on the train tasks at `rows`.

        Tasks are chosen to look good on past changes, so what those promise counts only half.
        """
        gap = self.ideal_weights.copy()
        gap[rows] -= weights
        both = gap @ self.smooth.times(gap) + gap @ self.blended.times(gap)
        return self.least_variance + float(both) / 2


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
            f"only {MAX_FEATURES} descriptors are used, which leaves out "
            f"{list_names(features.dropped)}"
        )
    return tuple(notes)
