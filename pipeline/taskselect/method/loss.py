"""Algorithm 3: how far the filtered tasks' improvement probability is from the holdout's."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from taskselect.method.arrays import Floats


def log_loss(filtered_logit: ArrayLike, holdout_logit: ArrayLike) -> Floats:
    """The cross-entropy of y = expit(filtered_logit) against t = expit(holdout_logit)."""
    filtered = np.asarray(filtered_logit)  # clipped, so exp cannot overflow
    return np.log1p(np.exp(filtered)) - expit(holdout_logit) * filtered


def excess_loss(filtered_logit: ArrayLike, holdout_logit: ArrayLike) -> Floats:
    """KL(t, y): the loss above its floor, which is the entropy of t."""
    return log_loss(filtered_logit, holdout_logit) - log_loss(holdout_logit, holdout_logit)
