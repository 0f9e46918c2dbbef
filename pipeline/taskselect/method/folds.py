"""Whether setups share their folds, as their runs show it."""

import numpy as np
import pandas as pd

_MOST_RUNS = 50_000
_LEAST_CORRELATION = 0.2
_LEAST_Z = 4.0


def repeats_are_shared(runs: pd.DataFrame) -> bool:
    """Whether a repeat that is hard for one setup is hard for the others, as a shared fold is.

    Within each task and setup, the qualities are ranked over the repeats. Folds count as shared
    if the ranks of different setups correlate, by far more than chance would give.

    Args:
        runs: A log's runs, sorted by task.

    Example:
        >>> runs = pd.MultiIndex.from_product(
        ...     [list("abcd"), ["old", "new"], range(10)], names=["task", "setup", "repeat"]
        ... ).to_frame(index=False)
        >>> repeats_are_shared(runs.assign(quality=runs["repeat"] + (runs["setup"] == "new")))
        True
    """
    runs = runs.head(_MOST_RUNS).dropna(subset="quality")
    own = runs.groupby(["task", "setup"])["quality"]
    ranks = (own.rank() - 0.5) / own.transform("size") - 0.5
    powers = pd.DataFrame({"first": ranks, "second": ranks**2, "fourth": ranks**4})
    sums = powers.groupby([runs["task"], runs["repeat"]]).sum()
    counts = ranks.groupby([runs["task"], runs["repeat"]]).size()
    # Sums over the ordered pairs of setups within each repeat of a task.
    products = (sums["first"] ** 2 - sums["second"]).sum()
    squares = ((counts - 1) * sums["second"]).sum()
    spread = np.sqrt(2 * abs((sums["second"] ** 2 - sums["fourth"]).sum()))
    return bool(products > _LEAST_CORRELATION * squares and products > _LEAST_Z * spread > 0)
