"""The linear and DNN families from scikit-learn. Steps are its warm starts."""

import copy
import warnings
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neural_network import MLPClassifier, MLPRegressor

from taskselect.automl.arrays import Matrix, Vector
from taskselect.automl.learners.base import Checkpoint, Job
from taskselect.automl.learners.dnn import DNN, batch_size
from taskselect.automl.learners.linear import Linear, linear_scores
from taskselect.automl.losses import Loss

_ITERATIONS_PER_STEP = 10
_UPDATES_PER_CALL = 16


class SklearnLinear(Linear):
    """`LogisticRegression`, ten iterations a step, or `Ridge` in one step."""

    def fit(self, job: Job) -> Iterator[Checkpoint]:
        data, l2 = job.data, job.settings["l2"]
        model, steps = Ridge(l2), 1
        if data.loss.n_classes:
            model = LogisticRegression(C=1 / l2, max_iter=_ITERATIONS_PER_STEP, warm_start=True)
            steps = self.steps
        for _ in range(steps):
            with warnings.catch_warnings(action="ignore"):  # of the convergence that a step lacks
                model.fit(data.train, data.labels)
            weights = np.column_stack([np.atleast_2d(model.coef_), model.intercept_]).T
            predict = partial(linear_scores, weights if data.loss.n_outputs > 1 else weights[:, 0])
            yield Checkpoint(predict(data.validation), predict)


class SklearnDNN(DNN):
    """`MLPClassifier` or `MLPRegressor`, which have no dropout."""

    def fit(self, job: Job) -> Iterator[Checkpoint]:
        settings, data = job.settings, job.data
        size = batch_size(len(data.labels))
        classes = {"classes": range(data.loss.n_classes)} if data.loss.n_classes else {}
        model = (MLPClassifier if classes else MLPRegressor)(
            hidden_layer_sizes=[settings["width"]] * settings["layers"],
            learning_rate_init=settings["learning_rate"],
            alpha=settings["weight_decay"],
            batch_size=size,
            shuffle=False,
            random_state=job.seed(),
        )
        queue = np.empty(0, int)
        for step in range(self.steps):
            for _ in job.repeat(self.updates_in_step(step) // _UPDATES_PER_CALL):
                while len(queue) < size * _UPDATES_PER_CALL:
                    queue = np.append(queue, job.rng.permutation(len(data.labels)))
                rows, queue = np.split(queue, [size * _UPDATES_PER_CALL])
                model.partial_fit(data.train[rows], data.labels[rows], **classes)
            predict = partial(_network_scores, data.loss, _frozen(model))
            yield Checkpoint(predict(data.validation), predict)


def _frozen(model: Any) -> Any:
    frozen = copy.copy(model)
    frozen.coefs_, frozen.intercepts_ = copy.deepcopy((model.coefs_, model.intercepts_))
    return frozen


def _network_scores(loss: Loss, model: Any, matrix: Matrix) -> Vector:
    if not loss.n_classes:
        return model.predict(matrix)
    probabilities = model.predict_proba(matrix).astype(float)
    return loss.link(probabilities if loss.n_outputs > 1 else probabilities[:, 1])
