"""The linear and DNN families from scikit-learn. Steps are its warm starts."""

import copy
import warnings
from collections.abc import Iterator
from functools import partial

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

from taskselect.automl.arrays import Matrix, Vector
from taskselect.automl.learners.base import Checkpoint, Job, log_odds
from taskselect.automl.learners.dnn import DNN, batch_size
from taskselect.automl.learners.linear import Linear, linear_scores

_ITERATIONS_PER_STEP = 10
_UPDATES_PER_CALL = 16


class SklearnLinear(Linear):
    def fit(self, job: Job) -> Iterator[Checkpoint]:
        model = LogisticRegression(
            C=1 / job.settings["l2"], max_iter=_ITERATIONS_PER_STEP, warm_start=True
        )
        for _ in range(self.steps):
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                model.fit(job.data.train, job.data.labels)
            predict = partial(linear_scores, np.append(model.coef_, model.intercept_))
            yield Checkpoint(predict(job.data.validation), predict)


class SklearnDNN(DNN):
    def fit(self, job: Job) -> Iterator[Checkpoint]:
        settings, data = job.settings, job.data
        size = batch_size(len(data.labels))
        model = MLPClassifier(
            [settings["width"]] * settings["layers"],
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
                model.partial_fit(data.train[rows], data.labels[rows], classes=[0, 1])
            predict = partial(_network_scores, _frozen(model))
            yield Checkpoint(predict(data.validation), predict)


def _frozen(model: MLPClassifier) -> MLPClassifier:
    frozen = copy.copy(model)
    frozen.coefs_, frozen.intercepts_ = copy.deepcopy((model.coefs_, model.intercepts_))
    return frozen


def _network_scores(model: MLPClassifier, matrix: Matrix) -> Vector:
    return log_odds(model.predict_proba(matrix)[:, 1].astype(float))
