"""A change's logit as a Gaussian process over tasks' features, scaled by past changes."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve_triangular

from taskselect.method.arrays import Floats, Positions
from taskselect.method.task_model.covariance import Covariance
from taskselect.method.task_model.history import PastChanges

_USUAL_VARIANCE = 1.5  # of a change's logits over tasks, where no history says otherwise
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


def fit_kernel(train: Floats, holdout: Floats, past: PastChanges) -> Kernel:
    """From the scores of each side, shaped (tasks, features).

    A feature is relevant if it explained past changes, or if production differs in it: history
    says little of a range in which the train tasks are few.
    """
    variance, explained = _USUAL_VARIANCE, np.ones(train.shape[1])
    if len(past.logits):
        variance = float(past.weights @ np.nanvar(past.logits, axis=1)) + _LEAST_VARIANCE
        explained = _explained(train, past) / variance
    shift = holdout.mean(axis=0) - train.mean(axis=0)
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
