"""How far run noise alone moves the logits of a change that does nothing."""

from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaincinv, ndtri

from taskselect.method.arrays import Floats
from taskselect.method.improvement import clipped_logit

_QUANTILES = (np.arange(200) + 0.5) / 200


def noise_variances(pairings: NDArray[np.integer], pairing: str) -> Floats:
    """Of each task's logit. Ties only lessen it."""
    return np.array([_variance(count, pairing) for count in pairings.tolist()])


def noise_reach(weights: Floats, pairings: NDArray[np.integer], pairing: str, tail: float) -> float:
    """What the weighted sum of the logits exceeds with a probability of at most about `tail`."""
    spread = np.sqrt(weights**2 @ noise_variances(pairings, pairing))
    # Few pairings move the sum in large steps; half of one is the usual continuity correction.
    half_steps = np.abs(weights) * np.minimum(2 / pairings, np.log(3))
    return float(ndtri(1 - tail) * spread + half_steps.max())


@cache
def _variance(pairings: int, pairing: str) -> float:
    """The share of wins is taken as a beta variable with the binomial or Mann-Whitney variance."""
    coins = pairings if pairing == "matched" else 3 * pairings / (2 * np.sqrt(pairings) + 1)
    shape = max((coins - 1) / 2, 1e-3)
    return float(np.mean(clipped_logit(betaincinv(shape, shape, _QUANTILES), pairings) ** 2))
