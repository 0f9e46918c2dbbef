"""A task: a data set with labels, a metric and one fixed split."""

from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from taskselect.data.metrics import Labels, Objective


@dataclass(frozen=True)
class Part:
    """Rows with their labels: 0 or 1, a class counted from 0, or a number.

    A column's dtype is its type: float is numeric, `category` is categorical, `str` is text, and
    Arrow's binary is an image's file. Any cell may be missing.
    """

    features: pd.DataFrame
    labels: Labels


@dataclass(frozen=True)
class Split:
    train: Part
    validation: Part
    test: Part
    objective: Objective = field(default_factory=Objective)


@dataclass(frozen=True)
class Task:
    """A light handle on a built task. Its rows stay in one file until `read_split`."""

    name: str
    group: str
    fingerprint: str  # of the rows, types, labels, split and metric; the same on every machine
    file: Path
    descriptors: dict[str, float]
    origin: str  # in words, with no local path: "OpenML data set 1590", "mirror copy of imdb"
    source_rows: int
    outside_id: str | None = None
    credit: str | None = None
    objective: Objective = field(default_factory=Objective)
