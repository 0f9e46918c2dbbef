"""The intervals that `verdict` would give, for many plans of one model at once.

A backtest judges ten thousand plans. The array code here skips their stored form, and so agrees
with it to its six decimals. A plan with a task that was not run goes the stored way.
"""

from collections.abc import Iterator

import numpy as np
from scipy.special import expit, stdtrit

from taskselect.method import error_model, reduction_model
from taskselect.method.arrays import Floats, Positions
from taskselect.method.filters import Selection
from taskselect.method.intervals import TAIL
from taskselect.method.reduction_model import ReductionFit
from taskselect.method.task_model import TaskModel


def probability_intervals(
    model: TaskModel, plans: Floats, logits: Floats, pairings: Positions, pairing: str
) -> Floats:
    """Do what `ErrorModel.estimate` does, for each plan.

    Args:
        model: Of the logits.
        plans: Weights shaped (plans, train tasks).
        logits: The change's, on each train task; NaN where it has no pairing.
        pairings: Their number on each.
        pairing: "all" or "matched".

    Returns:
        The ends of each improvement probability's interval, shaped (plans, 2).
    """
    ends, gapped = np.empty((len(plans), 2)), (plans != 0) @ np.isnan(logits)
    for plan in np.flatnonzero(gapped):
        rows = np.flatnonzero(plans[plan])
        selection = Selection(tuple(map(str, rows)), tuple(plans[plan, rows]))
        stored = error_model.condense(model, rows, selection)
        ends[plan] = stored.estimate(selection, logits[rows], pairings[rows], pairing).interval
    loadings = np.vstack([model.smooth.loadings, model.production_loadings])
    for group, rows in _by_length(plans, ~gapped):
        own = np.column_stack([rows, np.full(len(rows), -1)])
        gram = loadings[own] @ loadings[own].mT
        kept = (_projector(gram, error_model.MAX_FACTORS) @ gram)[:, :-1, :-1]
        covariance = _with_diagonal(kept, gram[:, :-1, :-1], model.smooth.own[rows])
        weights, freedom = plans[group[:, np.newaxis], rows], model.freedom + rows.shape[1]
        scale = (model.freedom + _squares(covariance, logits[rows])) / freedom
        variance = scale * model.error_variances(plans[group])
        noise = error_model.noise_reach(weights, pairings[rows], pairing, TAIL)
        reach = np.maximum(stdtrit(freedom, 1 - TAIL) * np.sqrt(variance), noise)
        ends[group] = expit(np.vecdot(weights, logits[rows]) + [[-1], [1]] * reach).T
    return ends


def reduction_estimates(fit: ReductionFit, plans: Floats, reductions: Floats) -> Floats:
    """Do what `ReductionModel.error_reduction` does, for each plan.

    Args:
        fit: The model of error reductions.
        plans: Weights shaped (plans, train tasks). Only which tasks have one matters.
        reductions: The change's, on each train task; NaN where unknown.

    Returns:
        Production's error reduction and the ends of its interval, shaped (plans, 3).
    """
    found, gapped = np.empty((len(plans), 3)), (plans != 0) @ np.isnan(reductions)
    for plan in np.flatnonzero(gapped):
        rows = np.flatnonzero(plans[plan])
        found[plan] = fit.for_rows(rows).error_reduction(reductions[rows])
    model, (loadings, own) = fit.models[0], fit.covariance
    for group, rows in _by_length(plans, ~gapped):
        others, chosen = model.ideal_weights * (plans[group] == 0), loadings[rows]
        shared, gram = others @ loadings, chosen @ chosen.mT
        projector = _projector(gram, reduction_model.MAX_FACTORS)
        covariance = _with_diagonal(projector @ gram, gram, own[rows])
        cross = _times(projector, _times(chosen, shared))
        weights = _positive_weights(
            covariance, _times(covariance, model.ideal_weights[rows]) + cross
        )
        gap = model.ideal_weights[rows] - weights
        variance = np.vecdot(gap, _times(covariance, gap) + 2 * cross) + np.vecdot(shared, shared)
        variance += others**2 @ own + model.least_variance
        prior, known = reduction_model.PRIOR_FREEDOM, reductions[rows]
        scale = (prior * fit.scale + _squares(covariance, known)) / (prior + rows.shape[1])
        reach = stdtrit(prior + rows.shape[1], 1 - TAIL) * np.sqrt(variance * scale)
        found[group] = np.clip(np.vecdot(weights, known) + [[0], [-1], [1]] * reach, -1, 1).T
    return found


def _by_length(plans: Floats, wanted: np.ndarray) -> Iterator[tuple[Positions, Positions]]:
    """The wanted plans of each length, with their tasks shaped (plans, length)."""
    lengths = np.count_nonzero(plans, axis=1)
    for length in set(lengths[wanted].tolist()):
        group = np.flatnonzero(wanted & (lengths == length))
        yield group, plans[group].nonzero()[1].reshape(-1, length)


def _projector(gram: Floats, factors: int) -> Floats:
    """Onto the leading factors, which are all that a plan stores."""
    if gram.shape[1] <= factors:
        return np.eye(gram.shape[1])
    leading = np.linalg.eigh(gram)[1][..., -factors:]
    return leading @ leading.mT


def _with_diagonal(kept: Floats, gram: Floats, own: Floats) -> Floats:
    """What the dropped factors explained of a task joins its own variance."""
    return np.where(np.eye(own.shape[1], dtype=bool), gram + own[:, np.newaxis], kept)


def _times(matrices: Floats, vectors: Floats) -> Floats:
    return (matrices @ vectors[..., np.newaxis])[..., 0]


def _squares(covariance: Floats, values: Floats) -> Floats:
    return np.vecdot(values, np.linalg.solve(covariance, values[..., np.newaxis])[..., 0])


def _positive_weights(covariance: Floats, link: Floats) -> Floats:
    """Least squares weights that add up to 1. Those that would fall below the least are fixed."""
    least, free = reduction_model.LEAST_WEIGHT / link.shape[1], np.ones(link.shape, dtype=bool)
    while True:
        system = np.where(free[..., np.newaxis], covariance, np.eye(link.shape[1]))
        sides = np.stack([np.where(free, link, least), free], axis=-1)
        weights, precisions = np.moveaxis(np.linalg.solve(system, sides), -1, 0)
        weights += precisions * ((1 - weights.sum(axis=1)) / precisions.sum(axis=1))[:, np.newaxis]
        if not (low := free & (weights < least)).any():
            return weights
        free &= ~low
