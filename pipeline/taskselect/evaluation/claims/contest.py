"""Filters' excess losses on the same partitions, of the tasks and of resamples of them."""

import math
from collections.abc import Mapping

import numpy as np

from taskselect.evaluation.claims.effects import Estimates
from taskselect.evaluation.sweep.binding import BoundFilter
from taskselect.evaluation.sweep.design import SweepDesign
from taskselect.evaluation.sweep.estimates import mean_logits
from taskselect.evaluation.sweep.layout import Layout, short_length
from taskselect.evaluation.sweep.summary import summarise
from taskselect.method.arrays import Floats, mean_of_known
from taskselect.method.loss import excess_loss

_RESAMPLES = 100


class Contest:
    """Losses are (partitions, ..., changes). Subtract them first, and then `estimate`."""

    def __init__(
        self,
        filters: Mapping[str, BoundFilter],
        logits: Floats,
        layout: Layout,
        holdout_size: int,
        design: SweepDesign,
    ) -> None:
        self.short = short_length(layout.train_size)
        self.half = math.ceil(layout.train_size / 2)
        self._count = 4 * min(design.n_partitions, SweepDesign.n_partitions)
        rng, sizes = np.random.default_rng(design.seed), (layout.train_size, holdout_size)
        real = layout.pools.draw(self._count, sizes, rng)
        resampled = layout.pools.draw_resampled(_RESAMPLES, self._count // 20, sizes, rng)
        partitions = real.followed_by(resampled)
        holdout, lengths = mean_logits(logits, partitions.holdout), range(1, self.half + 1)
        seed = int(rng.integers(2**63))
        self._losses = {
            name: excess_loss(bound.choose(partitions, lengths, seed).logits(logits), holdout)
            for name, bound in filters.items()
        }

    def at(self, name: str, length: int) -> Floats:
        return self._losses[name][:, length - 1]

    def over_lengths(self, name: str) -> Floats:
        """The mean over the lengths up to half the train tasks."""
        return mean_of_known(self._losses[name], axis=1)

    def estimate(self, values: Floats) -> Estimates:
        summary = summarise(values, self._count, _RESAMPLES)
        freedom = np.nan_to_num(summary.degrees_of_freedom, nan=1.0)  # where nothing varies
        return Estimates(summary.mean, summary.mean, summary.error, freedom)

    def over_changes(self, differences: list[Floats]) -> Estimates:
        """One estimate for each of the (partitions, changes) arrays."""
        return self.estimate(mean_of_known(np.stack(differences, axis=1), axis=-1))
