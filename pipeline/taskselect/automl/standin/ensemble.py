"""Greedy ensemble selection (Caruana et al., 2004), as auto-sklearn ends its search."""

import numpy as np
from scipy.special import expit

from taskselect.automl.arrays import Labels, Matrix, Vector
from taskselect.automl.learners.base import log_odds
from taskselect.automl.metrics import merit


def select_ensemble(logits: Matrix, labels: Labels, size: int) -> Vector:
    """A weight for each row of `logits` (models by validation rows).

    Each round adds the model that helps most, even one already in; the best round is kept.
    """
    probabilities = expit(logits)
    counts, total = np.zeros(len(logits)), np.zeros(len(labels))
    best, weights = -np.inf, counts
    for members in range(1, size + 1):
        merits = [merit(labels, blend) for blend in log_odds((total + probabilities) / members)]
        chosen = int(np.argmax(merits))
        counts[chosen] += 1
        total += probabilities[chosen]
        if merits[chosen] > best:
            best, weights = merits[chosen], counts / members
    return weights
