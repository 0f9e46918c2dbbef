"""Segments: the parts of production that get an estimate of their own."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy  # it loads `spatial` on first use, which spares a verdict that time

from taskselect.logs import Log
from taskselect.method.descriptors import standardised

MAX_GROUPS = 100
_LEAST_SHARE = 0.1  # of production's weight, for a type or size that a plan must cover
_NEIGHBOURS = 2  # development tasks that stand in for each task of a group
_SIZES = {
    "under 1,000 rows": 1e3,
    "1,000 to 10,000 rows": 1e4,
    "10,000 to 100,000 rows": 1e5,
    "100,000 to 1,000,000 rows": 1e6,
    "over 1,000,000 rows": np.inf,
}


@dataclass(frozen=True)
class Segment:
    """Some of production's tasks, and the development tasks that are like them.

    Attributes:
        kind: `group`, `type` or `size`.
        name: The group's name, or words such as `regression`.
        share: Its part of production's weight.
        production: Its tasks.
        development: The development tasks of that type or size, or those most like the group's.
    """

    kind: str
    name: str
    share: float
    production: tuple[str, ...]
    development: tuple[str, ...]

    @property
    def matters(self) -> bool:
        """Whether a plan should cover it: any group, and a tenth of production or more."""
        return self.kind == "group" or self.share >= _LEAST_SHARE

    def is_covered(self, tasks: Iterable[str]) -> bool:
        """Whether one of these development `tasks` stands in for it."""
        return not set(tasks).isdisjoint(self.development)


def segment_traits(log: Log) -> pd.DataFrame:
    """The descriptors of a `log`'s tasks, and their `group`, indexed by task."""
    groups = log.tasks.set_index("task").get("group")
    descriptors = log.descriptors
    return pd.concat([descriptors, pd.Series(groups, descriptors.index, "str", "group")], axis=1)


def segment_labels(tasks: pd.DataFrame) -> pd.DataFrame:
    """Name the segments of each task.

    Args:
        tasks: Indexed by task, with any of `group`, `is_regression`, `n_classes` and `n_rows`.

    Returns:
        The columns `group`, `type` and `size`, NaN where unknown.

    Example:
        >>> labels = segment_labels(pd.DataFrame({"n_classes": [3], "n_rows": [500]}))
        >>> labels["type"][0], labels["size"][0]
        ('multiclass', 'under 1,000 rows')
    """
    known = tasks.reindex(columns=["group", "is_regression", "n_classes", "n_rows"])
    regression, classes = known["is_regression"].to_numpy(), known["n_classes"].to_numpy()
    kinds = {
        "regression": (regression == 1) | (pd.isna(regression) & (classes == 0)),
        "binary": classes == 2,
        "multiclass": classes > 2,
        "classification": regression == 0,
    }
    types = np.select(list(kinds.values()), list(kinds), np.array(None))
    sizes = pd.cut(known["n_rows"].to_numpy(), [0, *_SIZES.values()], False, list(_SIZES))
    return pd.DataFrame({"group": known["group"], "type": types, "size": sizes})


def find_segments(
    development: pd.DataFrame, production: pd.DataFrame, weights: pd.Series
) -> tuple[Segment, ...]:
    """Divide production by group, by task type and by size.

    Args:
        development: The development tasks' `segment_traits`.
        production: The same of production.
        weights: How many times each production task counts.

    Returns:
        The heaviest `MAX_GROUPS` groups, and then the types and sizes. A type or size that is
        the whole of production is left out.
    """
    ours, theirs = segment_labels(development), segment_labels(production)
    neighbours = _neighbours(development, production) if theirs["group"].notna().any() else {}
    segments, counts = [], weights.reindex(production.index).to_numpy(float)
    our_tasks, their_tasks = development.index.to_numpy(), production.index.to_numpy()
    for kind, labels in theirs.items():
        codes, names = pd.factorize(labels, sort=True)
        shares = np.bincount(codes + 1, counts)[1:] / counts.sum()
        our_labels = ours[kind].to_numpy(object)
        for code in np.sort(np.argsort(-shares, kind="stable")[:MAX_GROUPS]):
            name, share = names[code], shares[code]
            members = their_tasks[(codes == code) & (counts > 0)]
            if not members.size or (kind != "group" and len(members) == (counts > 0).sum()):
                continue
            alike = set(our_tasks[our_labels == name])
            if kind == "group" and not alike:
                alike = {task for member in members for task in neighbours.get(member, ())}
            segments.append(
                Segment(kind, str(name), float(share), tuple(members), tuple(sorted(alike)))
            )
    return tuple(segments)


def _neighbours(development: pd.DataFrame, production: pd.DataFrame) -> dict[str, list[str]]:
    sides = (side.select_dtypes("number") for side in (development, production))
    train, holdout = standardised(*sides)
    train = train[development[train.columns].notna().any(axis=1)]
    holdout = holdout[production[holdout.columns].notna().any(axis=1)]
    if train.empty or holdout.empty:
        return {}
    _, rows = scipy.spatial.KDTree(train).query(
        holdout, k=range(1, min(_NEIGHBOURS, len(train)) + 1)
    )
    return dict(zip(holdout.index, train.index.to_numpy()[rows].tolist(), strict=True))
