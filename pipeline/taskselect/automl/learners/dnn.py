"""Feed-forward networks."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any, ClassVar

import numpy as np

from taskselect.automl.arrays import Matrix, Vector
from taskselect.automl.learners.base import Checkpoint, Job, Learner, base_log_odds
from taskselect.automl.learners.network import (
    NETWORK_FEATURES,
    NETWORK_LIMITS,
    UPDATES_PER_STEP,
    Layers,
    Network,
    batches,
    forward,
)


class DNN(Learner):
    defaults: ClassVar[Mapping[str, Any]] = NETWORK_FEATURES | {
        "layers": 2,
        "width": 64,
        "learning_rate": 0.012,
        "weight_decay": 0.2,
    }
    limits = NETWORK_LIMITS

    @staticmethod
    def updates_in_step(step: int) -> int:
        """Late steps are longer: most networks are done early, and a few need far more."""
        return UPDATES_PER_STEP + 4 * step


class NumPyDNN(DNN):
    defaults: ClassVar[Mapping[str, Any]] = {**DNN.defaults, "dropout": 0.1}

    def fit(self, job: Job) -> Iterator[Checkpoint]:
        network = Network(job, job.settings["layers"])
        base = base_log_odds(job.data.labels)
        offsets, source = np.full(len(job.data.labels), base, np.float32), batches(job)
        for step in range(self.steps):
            network.train(source, offsets, self.updates_in_step(step))
            predict = partial(_predict, base, network.averaged())
            yield Checkpoint(predict(job.data.validation), predict)


def _predict(base: float, layers: Layers, matrix: Matrix) -> Vector:
    return base + forward(layers, matrix)
