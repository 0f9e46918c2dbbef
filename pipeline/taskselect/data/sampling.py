"""Which rows a task keeps, and which part each goes to."""

import math

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from taskselect.data.labels import Target
from taskselect.data.metrics import Labels, TaskType
from taskselect.errors import InputError

SUBSAMPLE_ABOVE = 5_000
MIN_CLASS_ROWS = 10  # of a binary task: a tenth of each class goes to validation, a tenth to test
MIN_ROWS = 20

Rows = NDArray[np.intp]


def subsampled_size(n_rows: int) -> int:
    """How many rows `subsample` keeps.

    Args:
        n_rows: How many there are.

    Returns:
        The geometric mean of a large count and 5,000, which keeps the order of sizes.
    """
    return min(n_rows, round(math.sqrt(n_rows * SUBSAMPLE_ABOVE)))


def sample_and_split(target: Target, size: int, bits: np.random.PCG64) -> tuple[Rows, Rows, Rows]:
    """Draw a stratified sample, and split it 80/10/10.

    Args:
        target: The labels.
        size: How many rows to keep.
        bits: The source of randomness. NumPy promises its raw stream across versions, which it
            does not for its shuffles.

    Returns:
        Positions in `target.labels` of the train, validation and test rows, in random order.
        Too few rows raise `InputError`.
    """
    _check_size(target.labels, target, "add rows, or choose another target or positive class")
    kept = _shuffled_sample(target.labels, target.type, size, bits)
    remedy = "that is after sampling, so turn subsample off or raise max_rows"
    _check_size(target.labels[kept], target, remedy)
    part = _parts(target.labels[kept], target.type)
    return kept[part == 0], kept[part == 1], kept[part == 2]


def _check_size(labels: Labels, target: Target, remedy: str) -> None:
    n_rows = len(labels)
    if target.type is TaskType.BINARY:
        negative, positive = np.bincount(labels, minlength=2)
        if min(negative, positive) < MIN_CLASS_ROWS:
            raise InputError(
                f"it has {positive} positive and {negative} negative rows, and an AUC on an "
                f"80/10/10 split needs {MIN_CLASS_ROWS} of each class; {remedy}"
            )
    elif n_rows < MIN_ROWS:
        raise InputError(f"it has {n_rows} rows, and a split needs {MIN_ROWS}; {remedy}")
    elif n_rows - target.n_classes < MIN_ROWS / 2:
        raise InputError(f"{n_rows} rows are too few for {target.n_classes} classes; {remedy}")


def _shuffled_sample(labels: Labels, type: TaskType, size: int, bits: np.random.PCG64) -> Rows:
    order = np.argsort(bits.random_raw(len(labels)), kind="stable")
    if type is TaskType.REGRESSION:
        return order[:size]
    if type is TaskType.MULTICLASS:
        by_class = pd.Series(labels[order]).groupby(labels[order])
        share_before = by_class.cumcount() / by_class.transform("size")
        return order[np.sort(np.argsort(share_before.to_numpy(), kind="stable")[:size])]
    # Classes are told apart by the first row, so that swapping their names changes nothing.
    like_first = labels[order] == labels[0]
    quota = round(size * int(like_first.sum()) / len(labels))
    keep = np.where(
        like_first, np.cumsum(like_first) <= quota, np.cumsum(~like_first) <= size - quota
    )
    return order[keep]


def _parts(labels: Labels, type: TaskType) -> NDArray[np.int8]:
    """For shuffled rows: 0 is train, 1 is validation and 2 is test."""
    part = np.zeros(len(labels), dtype=np.int8)
    if type is TaskType.BINARY:
        for label in (0, 1):
            rows = np.flatnonzero(labels == label)
            tenth = round(len(rows) / 10)
            # Evenly spaced, so that every stretch of every part has both classes in proportion.
            held_out = rows[np.arange(2 * tenth) * len(rows) // (2 * tenth)]
            part[held_out[0::2]] = 1
            part[held_out[1::2]] = 2
    elif type is TaskType.MULTICLASS:
        # Counting on from class to class gives small classes their share of held-out rows too.
        classes, _ = pd.factorize(labels)  # in order of appearance, whatever their names
        rows = np.argsort(classes, kind="stable")
        rows = rows[np.bincount(classes)[classes[rows]] > 1]  # a class's only row must train
        part[rows[2::10]] = 1
        part[rows[7::10]] = 2
    else:
        # Of every ten neighbouring values, a random two are held out, so each part has the tails.
        rows = np.argsort(labels, kind="stable")[len(labels) % 10 :]
        tens = np.sort(rows.reshape(-1, 10), axis=1)
        part[tens[:, 2]] = 1
        part[tens[:, 7]] = 2
    return part
