"""Which partitions a log's tasks can supply, and drawing them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral

import numpy as np
import pandas as pd

from taskselect.errors import InputError, unknown_name
from taskselect.method.arrays import Floats, Positions
from taskselect.method.evidence import Partitions

KINDS = ("random", "shift")
TRAIN_SIZE = 12
_LARGEST_HOLDOUT = 18
_TRAIN_SHARE = 0.6  # of a log too small for the paper's sizes


@dataclass(frozen=True)
class Sizes:
    """The partitions asked for. None is the paper's size, shrunk to what the tasks can supply.

    Attributes:
        kinds: Of "random" and "shift".
        train_group: The group that train tasks come from under shift.
        train_size: The number of train tasks in a partition.
        holdout_sizes: The numbers of holdout tasks.
        lengths: The numbers of tasks that a filter chooses.
    """

    kinds: Sequence[str] = KINDS
    train_group: str = "openml"
    train_size: int | None = None
    holdout_sizes: Sequence[int] | None = None
    lengths: Sequence[int] | None = None

    def __post_init__(self) -> None:
        for kind in self.kinds:
            if kind not in KINDS:
                raise unknown_name("partition", kind, KINDS)
        given = {
            "partition.train_size": None if self.train_size is None else [self.train_size],
            "holdout_sizes": self.holdout_sizes,
            "lengths": self.lengths,
        }
        for name, values in given.items():
            if values is None:
                continue
            if not all(isinstance(one, Integral) for one in values) or min(values, default=0) < 1:
                raise InputError(f"{name} is {list(values)}; give whole numbers of 1 or more")


@dataclass(frozen=True)
class Layout:
    """One kind of partition, in the sizes that the tasks can supply.

    Attributes:
        kind: "random" or "shift".
        pools: The tasks' positions: one pool for both sides, or a train and a holdout pool.
        train_size: The number of train tasks in a partition.
        holdout_sizes: The numbers of holdout tasks, ascending.
        lengths: The numbers of tasks that a filter chooses, ascending.
        weights: How many times each task counts when it is held out; by default once.
    """

    kind: str
    pools: tuple[Positions, ...]
    train_size: int
    holdout_sizes: list[int]
    lengths: list[int]
    weights: Floats | None = None

    def draw(self, count: int, sizes: tuple[int, int], rng: np.random.Generator) -> Partitions:
        """Draw partitions, each without replacement.

        Args:
            count: How many.
            sizes: The numbers of train and holdout tasks.
            rng: The source of randomness.

        Returns:
            The partitions.
        """
        return _from_both_ends([np.tile(pool, (count, 1)) for pool in self.pools], sizes, rng)

    def draw_resampled(
        self, resamples: int, count: int, sizes: tuple[int, int], rng: np.random.Generator
    ) -> Partitions:
        """Draw partitions of bootstrap samples of the tasks.

        Args:
            resamples: How many samples.
            count: How many partitions of each.
            sizes: The numbers of train and holdout tasks.
            rng: The source of randomness.

        Returns:
            Each sample's partitions in a row. No task is on both sides of one.
        """
        sides = [
            np.repeat(rng.choice(pool, (resamples, len(pool))), count, axis=0)
            for pool in self.pools
        ]
        if len(sides) == 1:
            # A task's copies stay together: one on each side would be any filter's perfect pick.
            (samples,) = sides
            keys = np.take_along_axis(rng.random((len(samples), samples.max() + 1)), samples, 1)
            in_order = np.take_along_axis(samples, keys.argsort(axis=1), axis=1)
            sides = np.split(in_order, [samples.shape[1] * sizes[0] // sum(sizes)], axis=1)
        return _from_both_ends(sides, sizes, rng)

    def permutations(self, count: int, rng: np.random.Generator) -> Positions:
        """Reorder the tasks, keeping each in its pool.

        Args:
            count: How many times.
            rng: The source of randomness.

        Returns:
            Positions shaped (count, tasks).
        """
        orders = np.tile(np.arange(sum(map(len, self.pools))), (count, 1))
        for pool in self.pools:
            orders[:, pool] = rng.permuted(orders[:, pool], axis=1)
        return orders


def _from_both_ends(
    sides: list[Positions], sizes: tuple[int, int], rng: np.random.Generator
) -> Partitions:
    shuffled = [rng.permuted(side, axis=1) for side in sides]
    return Partitions(np.sort(shuffled[0][:, : sizes[0]]), np.sort(shuffled[-1][:, -sizes[1] :]))


def short_length(train_size: int) -> int:
    """Give the paper's "about 20% of the tasks".

    Args:
        train_size: The number of train tasks.

    Returns:
        A fifth of them, rounded up: 3 of 12.
    """
    return math.ceil(train_size / 5)


def lay_out(tasks: pd.DataFrame, sizes: Sizes) -> tuple[list[Layout], dict[str, str]]:
    """Fit the sizes that were asked for to some tasks.

    Args:
        tasks: A tasks table.
        sizes: What was asked for.

    Returns:
        A layout for each kind of partition that can be had, and why any kind or holdout size is
        left out.

    Raises:
        InputError: If no kind of partition can supply a size that the user gave.
    """
    layouts, left_out = [], {}
    for kind in dict.fromkeys(sizes.kinds):
        try:
            layout = _layout(kind, _pools(kind, tasks, sizes), sizes)
        except InputError as error:
            left_out[f"{kind} partitions"] = str(error)
            continue
        layouts.append(layout)
        if too_large := sorted({*(sizes.holdout_sizes or ())} - {*layout.holdout_sizes}):
            left_out[f"{kind} partitions with holdout sizes {too_large}"] = (
                f"the tasks cannot supply so many beside {layout.train_size} train tasks;"
                " give smaller holdout_sizes"
            )
    supplied = {size for layout in layouts for size in layout.holdout_sizes}
    chosen_by_user = sizes.train_size or sizes.lengths or len(sizes.kinds) == 1
    if {*(sizes.holdout_sizes or ())} - supplied or (chosen_by_user and not layouts):
        what, why = next(iter(left_out.items()), ("partitions", "no kind is given; give one"))
        raise InputError(f"cannot draw {what}: {why}")
    return layouts, left_out


def _pools(kind: str, tasks: pd.DataFrame, sizes: Sizes) -> tuple[Positions, ...]:
    if kind == "random":
        return (np.arange(len(tasks)),)
    in_group = np.asarray(tasks.get("group") == sizes.train_group)
    if in_group.all() or not in_group.any():
        raise InputError(
            f"they need tasks both in and outside the group {sizes.train_group!r};"
            " give the tasks a group, or name another with partition.train_group="
        )
    return np.flatnonzero(in_group), np.flatnonzero(~in_group)


def _layout(kind: str, pools: tuple[Positions, ...], sizes: Sizes) -> Layout:
    train_pool, holdout_pool, one_pool = len(pools[0]), len(pools[-1]), len(pools) == 1
    longest = max(sizes.lengths or [1])
    usual = TRAIN_SIZE
    if one_pool:
        room = train_pool - max(sizes.holdout_sizes or [1])
        usual = min(usual, math.ceil(_TRAIN_SHARE * train_pool), room)
    train_size = sizes.train_size or max(longest, min(usual, train_pool))
    if longest > train_size:
        raise InputError(
            f"a length of {longest} is more than the train tasks; give shorter lengths"
        )
    if train_size > train_pool - one_pool:
        raise InputError(
            f"{train_size} train tasks and a holdout task cannot come from {train_pool} tasks;"
            " add tasks, or give shorter lengths or a smaller partition.train_size"
        )
    most = holdout_pool - train_size if one_pool else holdout_pool
    wanted = sorted({*(sizes.holdout_sizes or range(1, _LARGEST_HOLDOUT + 1))})
    if wanted[0] > most:
        raise InputError(
            f"a holdout size of {wanted[0]} is more than the {most} tasks that can be held out;"
            " give smaller holdout_sizes"
        )
    lengths = sorted({*(sizes.lengths or range(1, train_size + 1))})
    return Layout(kind, pools, train_size, [size for size in wanted if size <= most], lengths)
