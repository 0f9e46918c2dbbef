"""Logistic regression by Newton's method, in float32."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any, ClassVar

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg
from scipy.special import expit

from taskselect.automl.arrays import Matrix, Vector
from taskselect.automl.learners.base import Checkpoint, Job, Learner, base_log_odds

_INNER_ITERATIONS = 8
_HALVINGS = 10


class Linear(Learner):
    defaults: ClassVar[Mapping[str, Any]] = {
        "numbers": "piecewise",
        "categories": "mixed",
        "ngrams": "words",
        "weighting": "bayes",
        "vocabulary": 100_000,
        "keep": 1.0,
        "l2": 1.0,
    }
    limits: ClassVar = {"l2": (1e-9, 1e9)}
    steps = 9
    patience = 2


class NewtonLinear(Linear):
    """A step is one Newton step, solved roughly by conjugate gradients."""

    def fit(self, job: Job) -> Iterator[Checkpoint]:
        train, labels = job.data.train, job.data.labels.astype(np.float32)
        weights = initial_weights(train, labels)
        penalty = np.full_like(weights, job.settings["l2"])
        penalty[-1] = 1e-3

        def loss(weights: Vector, logits: Vector) -> float:
            misfit = np.logaddexp(0, logits) - labels * logits
            return float(misfit.sum(dtype=float) + penalty @ weights**2 / 2)

        logits = linear_scores(weights, train)
        for _ in range(self.steps):
            direction = _newton_direction(train, labels, logits, penalty, weights)
            change, before = linear_scores(direction, train), loss(weights, logits)
            for size in (0.5**halvings for halvings in range(_HALVINGS)):
                if loss(weights + size * direction, logits + size * change) < before:
                    weights, logits = weights + size * direction, logits + size * change
                    break
            predict = partial(linear_scores, weights)
            yield Checkpoint(predict(job.data.validation), predict)


def initial_weights(train: Matrix, labels: Any) -> Vector:
    """One weight per column, then the intercept."""
    return np.append(np.zeros(train.shape[1]), base_log_odds(labels)).astype(np.float32)


def linear_scores(weights: Vector, matrix: Matrix) -> Vector:
    return matrix @ weights[:-1] + weights[-1]


def pull_back(residuals: Vector, matrix: Matrix) -> Vector:
    """The transpose of `linear_scores`."""
    return np.append(matrix.T @ residuals, residuals.sum())


def _newton_direction(
    train: Matrix, labels: Vector, logits: Vector, penalty: Vector, weights: Vector
) -> Vector:
    predicted = expit(logits)
    curvature = predicted * (1 - predicted)
    gradient = pull_back(predicted - labels, train) + penalty * weights

    def times_hessian(vector: Vector) -> Vector:
        return pull_back(curvature * linear_scores(vector, train), train) + penalty * vector

    hessian = LinearOperator((len(weights),) * 2, times_hessian, dtype=np.float32)
    return cg(hessian, -gradient, rtol=0.05, maxiter=_INNER_ITERATIONS)[0]
