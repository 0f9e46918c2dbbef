"""One cell of a sweep: a kind of partition at one holdout size."""

from collections.abc import Iterator, Mapping
from itertools import combinations

import numpy as np

from taskselect.evaluation.sweep import significance
from taskselect.evaluation.sweep.binding import BoundFilter
from taskselect.evaluation.sweep.estimates import mean_logits
from taskselect.evaluation.sweep.layout import KINDS, Layout
from taskselect.evaluation.sweep.summary import Summary, summarise, with_mean
from taskselect.method.arrays import Floats, mean_of_known
from taskselect.method.loss import log_loss

Columns = dict[str, Floats]

REFERENCE = "random"
_RESAMPLES_FOR_BANDS = 30
_RESAMPLES_FOR_TESTS = 100
_PARTITIONS_PER_RESAMPLE = 40
_PERMUTATIONS = 199
_PARTITIONS_PER_PERMUTATION = 200


class Cell:
    """Every filter's loss on the same partitions.

    The last axis of each result is the changes, followed by their mean.
    """

    def __init__(
        self,
        filters: Mapping[str, BoundFilter],
        logits: Floats,
        layout: Layout,
        holdout_size: int,
        n_partitions: int,
        seed: int,
    ) -> None:
        self._filters, self._logits, self._layout = filters, logits, layout
        self._count = n_partitions
        tested = holdout_size in layout.tested_sizes
        self._resamples = _RESAMPLES_FOR_TESTS if tested else _RESAMPLES_FOR_BANDS
        # One seed for every holdout size: nested partitions make the sizes comparable.
        rng = np.random.default_rng([seed, KINDS.index(layout.kind)])
        real_rng, resample_rng, self._permutation_rng, filter_rng = rng.spawn(4)
        self._filter_seed = int(filter_rng.integers(2**63))

        sizes = (layout.train_size, holdout_size)
        self.partitions = layout.pools.draw(n_partitions, sizes, real_rng)
        resampled = layout.pools.draw_resampled(
            self._resamples, _PARTITIONS_PER_RESAMPLE, sizes, resample_rng
        )
        both = self.partitions.followed_by(resampled)
        holdout = mean_logits(logits, both.holdout)
        self._floor = log_loss(holdout, holdout)
        self._all_tasks = log_loss(mean_logits(logits, both.train), holdout)
        self._choices, self._losses = {}, {}
        for name, bound in filters.items():
            # Evidence cannot hold a task twice, so only array code can select on a resample.
            partitions = both if bound.in_arrays else self.partitions
            self._choices[name] = bound.choose(partitions, layout.lengths, self._filter_seed)
            filtered = self._choices[name].logits(logits)
            if unresampled := len(both) - len(partitions):
                filtered = np.vstack(
                    [filtered, np.full((unresampled, *filtered.shape[1:]), np.nan)]
                )
            self._losses[name] = log_loss(filtered, holdout)

    def losses(self, costs: Floats) -> Iterator[tuple[str, Columns]]:
        """Per filter, (lengths, changes + 1) arrays: Algorithm 3, its gains, and the cost."""
        for name, losses in self._losses.items():
            measures = {
                "loss": self._summary(losses),
                "excess_loss": self._summary(losses - self._floor),
                "gain": self._summary(self._losses[REFERENCE] - losses),
                "gain_over_all": self._summary(self._all_tasks - losses),
            }
            columns = {"partitions": measures["loss"].count}
            for measure, summary in measures.items():
                columns |= {measure: summary.mean, f"{measure}_error": summary.error}
            yield name, columns | {"cost_share": self._cost_share(name, costs)}

    def contrasts(self) -> Iterator[tuple[str, str, Columns]]:
        """Per pair of filters, (changes + 1) arrays: Algorithm 6 on the mean loss over lengths."""
        losses = self._losses
        against_random = self._permutation_p_values()
        for other, name in combinations(sorted(losses, key=lambda name: name != REFERENCE), 2):
            gain = self._summary(mean_of_known(losses[other] - losses[name], axis=1))
            untested = np.full(gain.mean.shape, np.nan)
            permuted = against_random.get(name, untested) if other == REFERENCE else untested
            columns = {
                "partitions": gain.count,
                "gain": gain.mean,
                "gain_error": gain.error,
                "p_paired": significance.paired_p_value(gain),
                "p_resampled": significance.resampled_p_value(gain),
                "p_permuted": permuted,
            }
            yield name, other, columns

    def _cost_share(self, name: str, costs: Floats) -> Floats:
        if np.isnan(costs).all():
            return np.array(np.nan)
        shares = self._choices[name].cost_shares(costs)[: self._count]
        return with_mean(mean_of_known(shares, axis=0))

    def _permutation_p_values(self) -> Columns:
        layout, logits = self._layout, self._logits
        partitions = self.partitions.first(_PARTITIONS_PER_PERMUTATION)
        orders = layout.pools.permutations(_PERMUTATIONS, len(logits), self._permutation_rng)
        losses = {
            name: significance.permuted_losses(
                bound, logits, partitions, layout.lengths, orders, self._filter_seed
            )
            for name, bound in self._filters.items()
            if bound.in_arrays and (bound.by_similarity or name == REFERENCE)
        }
        return {
            name: significance.permutation_p_value(
                with_mean(mean_of_known(losses[REFERENCE] - losses[name], axis=0))
            )
            for name in losses
        }

    def _summary(self, by_change: Floats) -> Summary:
        """Subtract before this: two filters need not have estimates for the same changes."""
        return summarise(with_mean(by_change), self._count, self._resamples)
