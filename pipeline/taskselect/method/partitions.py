"""Partitions of tasks into train and holdout, many at a time."""

from dataclasses import dataclass

import numpy as np

from taskselect.method.arrays import Positions


@dataclass(frozen=True)
class Partitions:
    """Positions in a list of tasks sorted by name. Each train row ascends, so ties go by name."""

    train: Positions  # (partitions, train size)
    holdout: Positions  # (partitions, holdout size)

    def __len__(self) -> int:
        return len(self.train)

    def first(self, count: int | None) -> "Partitions":
        return Partitions(self.train[:count], self.holdout[:count])

    def followed_by(self, more: "Partitions") -> "Partitions":
        return Partitions(
            np.vstack([self.train, more.train]), np.vstack([self.holdout, more.holdout])
        )


@dataclass(frozen=True)
class Pools:
    """Where partitions are drawn from: one pool, or under shift a train and a holdout pool."""

    groups: tuple[Positions, ...]

    def draw(self, count: int, sizes: tuple[int, int], rng: np.random.Generator) -> Partitions:
        """`sizes` are the numbers of train and holdout tasks, drawn without replacement."""
        shuffled = [rng.permuted(np.tile(group, (count, 1)), axis=1) for group in self.groups]
        return _from_both_ends(shuffled, sizes)

    def draw_resampled(
        self, resamples: int, count: int, sizes: tuple[int, int], rng: np.random.Generator
    ) -> Partitions:
        """`count` partitions of each of `resamples` bootstrap samples of the tasks, in a row."""
        sides = [
            np.repeat(rng.choice(group, (resamples, len(group))), count, axis=0)
            for group in self.groups
        ]
        if len(sides) == 1:
            sides = _cut_in_two(sides[0], sizes, rng)
        return _from_both_ends([rng.permuted(side, axis=1) for side in sides], sizes)

    def permutations(self, count: int, tasks: int, rng: np.random.Generator) -> Positions:
        """(count, tasks): reorderings that keep each task in its pool."""
        orders = np.tile(np.arange(tasks), (count, 1))
        for group in self.groups:
            orders[:, group] = rng.permuted(orders[:, group], axis=1)
        return orders


def _from_both_ends(shuffled: list[Positions], sizes: tuple[int, int]) -> Partitions:
    train_size, holdout_size = sizes
    return Partitions(
        np.sort(shuffled[0][:, :train_size]), np.sort(shuffled[-1][:, -holdout_size:])
    )


def _cut_in_two(
    samples: Positions, sizes: tuple[int, int], rng: np.random.Generator
) -> list[Positions]:
    """A task's copies stay together: a twin across the wall would be any filter's perfect pick."""
    keys = np.take_along_axis(rng.random((len(samples), samples.max() + 1)), samples, axis=1)
    in_order = np.take_along_axis(samples, keys.argsort(axis=1), axis=1)
    return np.split(in_order, [samples.shape[1] * sizes[0] // sum(sizes)], axis=1)
