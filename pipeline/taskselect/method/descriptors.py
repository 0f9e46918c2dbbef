"""Descriptors on one scale, and distances between tasks."""

import numpy as np
import pandas as pd

from taskselect.method.arrays import Floats


def with_log_counts(descriptors: pd.DataFrame) -> pd.DataFrame:
    """Counts as log(1 + n). A count is never negative, and is named `n_...` or always whole."""
    known = descriptors.fillna(0.0)
    whole = (known % 1 == 0).all() | descriptors.columns.str.startswith("n_")
    counts = descriptors.columns[whole & (known >= 0).all()]
    return descriptors.assign(**{name: np.log1p(descriptors[name]) for name in counts})


def shared_descriptors(train: pd.DataFrame, holdout: pd.DataFrame) -> list[str]:
    """The descriptors that some task of each side has."""
    return sorted(set(train.dropna(axis=1, how="all")) & set(holdout.dropna(axis=1, how="all")))


def standardised(train: pd.DataFrame, holdout: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The shared descriptors, counts as logs, standardised over both sides; unknown is 0."""
    names = shared_descriptors(train, holdout)
    if not names:
        return train[names], holdout[names]
    together = with_log_counts(pd.concat([train[names], holdout[names]], ignore_index=True))
    scores = standard_scores(together.to_numpy(), len(train))
    return (
        pd.DataFrame(scores[: len(train)], train.index, names),
        pd.DataFrame(scores[len(train) :], holdout.index, names),
    )


def standard_scores(values: Floats, train_size: int) -> Floats:
    """(tasks, descriptors, ...), train tasks first. What is unknown, constant or one-sided is 0."""
    known = ~np.isnan(values)
    on_both_sides = known[:train_size].any(axis=0) & known[train_size:].any(axis=0)
    count = np.maximum(known.sum(axis=0), 1)
    mean = np.where(known, values, 0.0).sum(axis=0) / count
    centred = np.where(known, values - mean, 0.0)
    spread = np.sqrt((centred**2).sum(axis=0) / count)
    # Rounding leaves a constant descriptor a tiny spread, which must not be blown up.
    return centred / np.where((spread > 1e-12 * np.abs(mean)) & on_both_sides, spread, np.inf)


def distances(train: Floats, holdout: Floats) -> Floats:
    """(train, descriptors, ...), (holdout, descriptors, ...) -> Euclidean (holdout, train, ...)."""
    squares = np.zeros((len(holdout), len(train), *train.shape[2:]))
    for descriptor in range(train.shape[1]):
        gaps = holdout[:, np.newaxis, descriptor] - train[:, descriptor]
        squares += np.square(gaps, out=gaps)
    return np.sqrt(squares, out=squares)
