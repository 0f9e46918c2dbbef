"""Algorithm 6: whether one filter's loss differs from another's."""

from collections.abc import Sequence

import numpy as np
from scipy.special import stdtr

from taskselect.evaluation.sweep.binding import BoundFilter
from taskselect.evaluation.sweep.estimates import mean_logits
from taskselect.evaluation.sweep.summary import Summary
from taskselect.method.arrays import Floats, Positions, mean_of_known
from taskselect.method.improvement import weighted_logits
from taskselect.method.loss import log_loss
from taskselect.method.partitions import Partitions

_NO_DIFFERENCE = 1e-12  # rounding error, as when two filters take every task


def paired_p_value(difference: Summary) -> Floats:
    """The paper's test, two-sided. It finds anything significant, given enough partitions."""
    return _t_test(difference.mean, difference.partition_error, difference.count - 1)


def resampled_p_value(difference: Summary) -> Floats:
    """Two-sided, from bootstrap samples of the tasks on which the filters select again.

    Among hundreds of tasks the error is tiny but ill known, and its ceiling then says more.
    """
    return np.minimum(
        _t_test(difference.mean, difference.error, difference.degrees_of_freedom),
        _t_test(difference.mean, difference.error_ceiling, difference.resamples - 1),
    )


def permuted_losses(
    bound: BoundFilter,
    logits: Floats,
    partitions: Partitions,
    lengths: Sequence[int],
    orders: Positions,
    seed: int,
) -> Floats:
    """(partitions, 1 + orders, changes): the loss over lengths, as it is and under each order.

    Moving the logits among the tasks is the same as moving the similarities, and needs no new
    selection.
    """
    reordered = logits[np.vstack([np.arange(len(logits)), orders])]
    losses = np.full((len(partitions), *reordered.shape[::2]), np.nan)
    for weights, changes in bound.choose(partitions, lengths, seed).weights:
        for change in changes:
            columns = np.ascontiguousarray(reordered[..., change].T)
            filtered = weighted_logits(weights, columns[partitions.train])
            by_length = log_loss(filtered, mean_logits(columns, partitions.holdout))
            losses[..., change] = mean_of_known(by_length, axis=1)
    return losses


def permutation_p_value(gains: Floats) -> Floats:
    """One-sided. `gains` is (1 + permutations, ...), with the real gain over random first."""
    as_large = (gains >= gains[0] - _NO_DIFFERENCE).sum(axis=0)
    return np.where(np.isnan(gains[0]), np.nan, as_large / len(gains))


def _t_test(mean: Floats, error: Floats, degrees_of_freedom: Floats) -> Floats:
    with np.errstate(divide="ignore", invalid="ignore"):
        statistic = np.where(np.abs(mean) < _NO_DIFFERENCE, 0.0, np.abs(mean) / error)
    return 2 * stdtr(degrees_of_freedom, -statistic)
