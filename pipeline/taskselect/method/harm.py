"""Severe harm: a task on which a change collapses, beyond run noise."""

import numpy as np
from numpy.typing import NDArray

from taskselect.method.arrays import Floats
from taskselect.method.error_reduction import error_reduction

_DOUBLED = -0.5  # as an error reduction
_QUARTER_LOST = -0.25  # the same, of a score with no best value
_MULTIPLIED = 4.0  # times the error, on a task so nearly perfect that the floor hides it
_LEAD_LEFT = 0.1  # of the baseline's lead over chance
_LEAST_LEAD = 0.02  # of the way from chance to the best value


def severe_harm(
    baseline: Floats,
    modified: Floats,
    best: Floats,
    chance: Floats,
    noise: Floats | float = np.nan,
    baseline_noise: Floats | float = np.nan,
) -> NDArray[np.str_]:
    """Name the severe harm on each task. All the arrays have one shape.

    Args:
        baseline: The baseline's mean quality.
        modified: The modified setup's.
        best: The best possible quality, from `task_metrics`.
        chance: The quality of guessing, from the same.
        noise: The loss of quality that run noise could explain. NaN explains none.
        baseline_noise: How far run noise could have raised the baseline's mean.

    Returns:
        A few words for each task, or "" where there is no severe harm.

    Example:
        >>> old, new = np.array([0.9, 0.9, 0.6]), np.array([0.89, 0.7, 0.5])
        >>> severe_harm(old, new, best=np.ones(3), chance=np.full(3, 0.5)).tolist()
        ['', 'error at least doubled', 'fell to chance']
    """
    reduction, loss = error_reduction(baseline, modified, best), baseline - modified
    worse = (reduction < 0) & ~(loss <= noise)
    lead, error = baseline - chance, best - baseline
    beat_chance = lead > np.fmax(baseline_noise, _LEAST_LEAD * (best - chance))
    kinds = {
        "fell to chance": (reduction < 0) & beat_chance & (lead - loss <= _LEAD_LEFT * lead),
        "lost a quarter or more": worse & np.isnan(best) & (reduction <= _QUARTER_LOST),
        "error at least doubled": worse & (reduction <= _DOUBLED + 1e-9),
        "lost half or more": worse & (chance > 0) & (loss >= baseline / 2),
        "error many times higher": worse & (error > 0) & (error + loss >= _MULTIPLIED * error),
    }
    return np.select(list(kinds.values()), list(kinds), "")
