"""Scores of validation predictions. They run at every step, so they skip all input checks."""

import math

import numpy as np

from taskselect.automl.arrays import Labels, Vector

_LOSS_WEIGHT = 0.25


def auc(labels: Labels, scores: Vector) -> float:
    negatives, positives = np.sort(scores[labels == 0]), np.sort(scores[labels == 1])
    beaten = negatives.searchsorted(positives, "left") + negatives.searchsorted(positives, "right")
    return float(beaten.sum() / (2 * len(positives) * len(negatives)))


def auc_noise(labels: Labels, value: float) -> float:
    """A bound on the standard error of an AUC of this value."""
    positives = int(labels.sum())
    return math.sqrt(value * (1 - value) / min(positives, len(labels) - positives))


def criterion(labels: Labels, logits: Vector) -> float:
    """AUC less some log loss. On few rows AUC moves in jumps, and the loss steadies it."""
    log_loss = np.logaddexp(0, np.where(labels == 1, -logits, logits)).mean()
    return auc(labels, logits) - _LOSS_WEIGHT * float(log_loss)
