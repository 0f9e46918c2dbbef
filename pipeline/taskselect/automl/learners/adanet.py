"""AdaNet (Cortes et al., 2017): an ensemble of linear and DNN members, grown one at a time."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np
from scipy.special import expit

from taskselect.automl.arrays import Labels, Matrix, Vector
from taskselect.automl.learners.base import Checkpoint, Job, Learner, base_log_odds
from taskselect.automl.learners.dnn import (
    NETWORK_FEATURES,
    NETWORK_LIMITS,
    Layers,
    Network,
    batches,
    forward,
)

_NEWTON_STEPS = 3


@dataclass(frozen=True)
class Member:
    layers: Layers
    weight: float

    @property
    def depth(self) -> int:
        return len(self.layers) - 1


class AdaNet(Learner):
    """A step trains two candidates on what the ensemble still gets wrong, and adds the better.

    One is as deep as the last member, at first linear, and one is a layer deeper. The better has
    the lower training loss plus `complexity_penalty * sqrt(depth + 1) * |weight|`.
    """

    defaults: ClassVar[Mapping[str, Any]] = NETWORK_FEATURES | {
        "numbers": "standard",
        "width": 32,
        "updates": 32,
        "learning_rate": 0.015,
        "weight_decay": 0.05,
        "dropout": 0.0,
        "complexity_penalty": 0.002,
    }
    limits: ClassVar = NETWORK_LIMITS | {"updates": (1, 1e9), "complexity_penalty": (0, 1e9)}
    steps = 9
    patience = 2

    def fit(self, job: Job) -> Iterator[Checkpoint]:
        for members, validation in self.grow(job):
            yield Checkpoint(validation, partial(_predict, base_log_odds(job.data.labels), members))

    def grow(self, job: Job) -> Iterator[tuple[tuple[Member, ...], Vector]]:
        """The members after each step, with their log odds on the validation rows."""
        data, source = job.data, batches(job)
        base = base_log_odds(data.labels)
        logits = np.full(len(data.labels), base, np.float32)
        validation: Vector = np.full(data.validation.shape[0], base, np.float32)
        members: tuple[Member, ...] = ()
        for _ in range(self.steps):
            depth = members[-1].depth if members else 0
            candidates = [_candidate(job, source, logits, depth + more) for more in job.repeat(2)]
            _, member, logits = min(candidates, key=lambda candidate: candidate[0])
            members += (member,)
            validation = validation + member.weight * forward(member.layers, data.validation)
            yield members, validation


def _candidate(
    job: Job, source: Iterator[tuple[Matrix, Matrix]], logits: Vector, depth: int
) -> tuple[float, Member, Any]:
    """The objective with a new member of this depth, that member, and the new log odds."""
    network = Network(job, depth)
    network.train(source, logits, job.settings["updates"])
    layers = network.averaged()
    outputs = forward(layers, job.data.train)
    penalty = job.settings["complexity_penalty"] * math.sqrt(depth + 1)
    weight = _mixture_weight(logits, outputs, job.data.labels, penalty)
    logits = logits + weight * outputs
    loss = np.mean(np.logaddexp(0, logits) - job.data.labels * logits)
    return float(loss) + penalty * weight, Member(layers, weight), logits


def _mixture_weight(logits: Vector, outputs: Vector, labels: Labels, penalty: float) -> float:
    weight = 1.0
    for _ in range(_NEWTON_STEPS):
        predicted = expit(logits + weight * outputs)
        slope = np.mean((predicted - labels) * outputs) + penalty
        curvature = np.mean(predicted * (1 - predicted) * outputs**2) + 1e-9
        weight = float(np.clip(weight - slope / curvature, 0, 1.5))
    return weight


def _predict(base: float, members: tuple[Member, ...], matrix: Matrix) -> Vector:
    return base + np.sum([m.weight * forward(m.layers, matrix) for m in members], axis=0)
