"""Following one learner, step by step, until it is done or not worth more."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice

import numpy as np

from taskselect.automl.arrays import Labels
from taskselect.automl.learners.base import Checkpoint, Job, Learner
from taskselect.automl.metrics import auc, merit

_LEAST_PROGRESS = 0.002  # as a share of what is left to gain


@dataclass(frozen=True)
class Trained:
    checkpoint: Checkpoint  # the best one
    quality: float
    merit: float
    state: str
    steps: int


def train(
    learner: Learner, job: Job, labels: Labels, give_up: Callable[[list[float]], bool]
) -> Trained:
    """Train to the end, to a plateau, or until `give_up(the quality after each step)`."""
    best, best_merit, quality = None, -np.inf, 0.0
    curve: list[float] = []
    idle, state = 0, "complete"
    for checkpoint in islice(learner.fit(job), learner.steps):
        if not np.isfinite(checkpoint.validation).all():
            break  # it has diverged
        found = merit(labels, checkpoint.validation)
        idle = 0 if found - best_merit > _LEAST_PROGRESS * (1 - found) + 1e-5 else idle + 1
        if found > best_merit or not learner.overfits:
            best, best_merit, quality = checkpoint, found, auc(labels, checkpoint.validation)
        curve.append(quality)
        if job.out_of_time():
            state = "stopped"
            break
        if idle >= learner.patience or len(curve) == learner.steps:
            break
        if give_up(curve):
            state = "pruned"
            break
    if best is None:
        raise ArithmeticError("the learner gave no finite predictions")
    return Trained(best, quality, best_merit, state, len(curve))
