"""Which rows a task keeps, and which part each goes to."""

import math

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from taskselect.data.metrics import Labels, TaskType

SUBSAMPLE_ABOVE = 5_000
MIN_CLASS_ROWS = 10  # of a binary task: a tenth of each class goes to validation, a tenth to test
MIN_ROWS = 20

Rows = NDArray[np.intp]


def subsampled_size(n_rows: int) -> int:
    """The geometric mean of a large count and 5,000, which keeps the order of sizes."""
    return min(n_rows, round(math.sqrt(n_rows * SUBSAMPLE_ABOVE)))


def shuffled_sample(
    labels: Labels, size: int, bits: np.random.PCG64, type: TaskType = TaskType.BINARY
) -> Rows:
    """Draw `size` rows in random order, with the classes in proportion and none left out.

    NumPy promises the raw stream of a bit generator across versions, but not its shuffles.
    """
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


def split_rows(labels: Labels, type: TaskType = TaskType.BINARY) -> tuple[Rows, Rows, Rows]:
    """Split shuffled rows 80/10/10, stratified by label: train, validation and test."""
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
    return np.flatnonzero(part == 0), np.flatnonzero(part == 1), np.flatnonzero(part == 2)
