"""Which partitions a set of tasks can supply, and in what sizes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral

import numpy as np

from taskselect.errors import InputError, unknown_name
from taskselect.logs.log import Log
from taskselect.method.partitions import Pools

KINDS = ("random", "shift")
TRAIN_SIZE = 12
_LARGEST_HOLDOUT = 18
_TRAIN_SHARE = 0.6  # of a log too small for the paper's sizes


@dataclass(frozen=True)
class Sizes:
    """What the user asks for. None is the paper's size, shrunk to what the tasks can supply."""

    kinds: Sequence[str] = KINDS
    train_group: str = "openml"
    train_size: int | None = None
    holdout_sizes: Sequence[int] | None = None
    lengths: Sequence[int] | None = None

    def __post_init__(self) -> None:
        for kind in self.kinds:
            if kind not in KINDS:
                raise unknown_name("partition", kind, KINDS)
        train_sizes = None if self.train_size is None else [self.train_size]
        given = {
            "partition.train_size": train_sizes,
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
    kind: str
    pools: Pools
    train_size: int
    holdout_sizes: list[int]
    lengths: list[int]

    @property
    def tested_sizes(self) -> set[int]:
        """The holdout sizes that get the slow work."""
        return {self.holdout_sizes[0], self.holdout_sizes[-1]}


def short_length(train_size: int) -> int:
    """The paper's "about 20% of the tasks": 3 of 12."""
    return math.ceil(train_size / 5)


def lay_out(groups: Sequence[str | None], sizes: Sizes) -> tuple[list[Layout], dict[str, str]]:
    """The layouts for tasks in these groups, and why any kind or holdout size is left out.

    A size that the user gave and that no kind of partition can supply is bad input.
    """
    layouts, left_out = [], {}
    for kind in dict.fromkeys(sizes.kinds):
        try:
            layout = _layout(kind, _pools(kind, groups, sizes.train_group), sizes)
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


def _pools(kind: str, groups: Sequence[str | None], train_group: str) -> Pools:
    if kind == "random":
        return Pools((np.arange(len(groups)),))
    in_group = np.array([group == train_group for group in groups], dtype=bool)
    if in_group.all() or not in_group.any():
        raise InputError(
            f"they need tasks both in and outside the group {train_group!r};"
            " give the tasks a group, or name another with partition.train_group="
        )
    return Pools((np.flatnonzero(in_group), np.flatnonzero(~in_group)))


def _layout(kind: str, pools: Pools, sizes: Sizes) -> Layout:
    train_pool, holdout_pool = len(pools.groups[0]), len(pools.groups[-1])
    one_pool = len(pools.groups) == 1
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


def task_groups(log: Log) -> list[str | None]:
    groups = log.tasks.get("group", [None] * len(log.tasks))
    return [group if isinstance(group, str) else None for group in groups]
