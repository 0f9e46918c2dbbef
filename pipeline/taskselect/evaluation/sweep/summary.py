"""Means over partitions, with errors that count the choice of tasks.

Partitions share tasks, so the spread over them shrinks to nothing as more are drawn, while the
doubt about other tasks does not. That doubt is the spread over bootstrap samples of the tasks.
"""

from dataclasses import dataclass

import numpy as np

from taskselect.method.arrays import Floats, mean_of_known


@dataclass(frozen=True)
class Summary:
    count: Floats
    mean: Floats
    partition_error: Floats  # the standard error if partitions were independent
    error: Floats  # that, and the choice of tasks where there are resamples
    degrees_of_freedom: Floats  # of `error`; NaN without resamples
    error_ceiling: Floats  # `error` with the resamples' own noise left in
    resamples: Floats


def summarise(values: Floats, count: int, resamples: int) -> Summary:
    """`values` is (partitions, ...): `count` of the real tasks, then the resamples' in a row."""
    resampled = values[count:].reshape(resamples, -1, *values.shape[1:]).swapaxes(0, 1)
    with np.errstate(divide="ignore", invalid="ignore"):
        known, mean, variance = _moments(values[:count])
        noise = variance / known
        known_within, means, variances = _moments(resampled)
        usable, _, spread = _moments(means)
        # Each resample has few partitions, whose noise is in `spread` too.
        between = np.maximum(spread - _moments(variances / known_within)[1], 0.0)
        total = noise + np.nan_to_num(between)
        freedom = (usable - 1) * np.clip((total / spread) ** 2, 0.0, 1.0)  # Satterthwaite's
    errors = np.sqrt(noise), np.sqrt(total)
    return Summary(known, mean, *errors, np.maximum(freedom, 1.0), np.sqrt(noise + spread), usable)


def with_mean(by_change: Floats) -> Floats:
    """The last axis, followed by its mean."""
    return np.concatenate([by_change, mean_of_known(by_change, -1)[..., np.newaxis]], axis=-1)


def _moments(values: Floats) -> tuple[Floats, Floats, Floats]:
    """The count, mean and sample variance of what is not NaN, along the first axis."""
    total = values.sum(axis=0)
    count = np.full(total.shape, float(len(values)))
    if np.isnan(total).any():
        unknown = np.isnan(values)
        values = np.where(unknown, 0.0, values)
        total, count = values.sum(axis=0), count - unknown.sum(axis=0)
    squares = np.einsum("i...,i...->...", values, values) - total**2 / count
    return count, total / count, np.where(count > 1, np.maximum(squares, 0.0) / (count - 1), np.nan)
