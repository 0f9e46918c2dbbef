"""Algorithm 5: what every filter does."""

import math
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd

from taskselect.errors import InputError, list_names
from taskselect.method.arrays import Floats
from taskselect.method.evidence import Evidence, TaskView
from taskselect.method.partitions import Partitions

# (partitions, lengths, rng) -> the train tasks' weights, shaped (partitions, lengths, train size).
# They are NaN for a partition on which the filter is unavailable.
Selector = Callable[[Partitions, Sequence[int], np.random.Generator], Floats]


class FilterUnavailable(InputError):
    """The evidence lacks what this filter needs."""


@dataclass(frozen=True)
class Selection:
    """Chosen train tasks, best first. The estimate is the expit of their weighted logits."""

    tasks: tuple[str, ...]
    weights: tuple[float, ...]
    notes: tuple[str, ...] = ()  # what the user should know about how they were chosen

    def __post_init__(self) -> None:
        if not 0 < len(self.tasks) == len(self.weights):
            raise InputError("a selection needs at least one task, and one weight per task")
        if len(set(self.tasks)) < len(self.tasks):
            twice = [name for name, count in Counter(self.tasks).items() if count > 1]
            raise InputError(
                f"a selection lists each task once, and this repeats {list_names(twice)}"
            )
        if not all(map(math.isfinite, self.weights)) or not 0 < sum(self.weights) < math.inf:
            raise InputError("a selection's weights must be finite, and add up to more than 0")

    @classmethod
    def equal(cls, tasks: Sequence[str]) -> "Selection":
        return cls(tuple(tasks), tuple(1 / len(tasks) for _ in tasks))


class Filter(ABC):
    # A sweep calls a filter without array code once per partition; this bounds that work.
    max_partitions: ClassVar[int | None] = None

    @abstractmethod
    def select(self, evidence: Evidence, length: int, rng: np.random.Generator) -> Selection:
        """Choose `length` of the train tasks to stand for the holdout tasks."""

    def select_lengths(
        self, evidence: Evidence, lengths: Sequence[int], rng: np.random.Generator
    ) -> Iterable[Selection]:
        """One selection per length. Override it where the lengths can share work."""
        return (self.select(evidence, length, rng) for length in lengths)

    def select_within(
        self, evidence: Evidence, costs: pd.Series, limit: float, rng: np.random.Generator
    ) -> Selection:
        """Choose tasks whose `costs`, indexed by train task, add up to at most `limit`.

        Unless a filter knows better, it is lengthened until one more task would not fit.
        """
        length = 0
        for cost in self.costs_by_length(evidence, costs[evidence.train.names], deepcopy(rng)):
            if cost > limit:
                break
            length += 1
        # A subclass may select other tasks than the `costs_by_length` that it inherits.
        for tried in range(max(length, 1), 0, -1):
            selection = self.select(evidence, tried, deepcopy(rng))
            if (cost := _cost_of(selection, evidence, costs)) <= limit:
                return selection
        raise FilterUnavailable(
            f"the filter's shortest choice costs {cost / limit:.3g} times the limit; "
            "raise the limit, or use filter=calibrated, which prefers cheap tasks"
        )

    def costs_by_length(
        self, evidence: Evidence, costs: pd.Series, rng: np.random.Generator
    ) -> Iterable[float]:
        """Of `select` at length 1, 2 and so on. Override it where the lengths can share work."""
        for length in range(1, len(costs) + 1):
            selection = self.select(evidence, length, deepcopy(rng))
            yield _cost_of(selection, evidence, costs)
            if len(selection.tasks) == len(costs):
                return

    def selector(self, tasks: TaskView) -> Selector | None:
        """Array code that gives `select`'s weights on many partitions of `tasks` at once."""
        return None


def check_length(length: int, evidence: Evidence) -> None:
    available = len(evidence.train.descriptors)
    if not 1 <= length <= available:
        raise InputError(f"length is {length}; give 1 to {available}, the tasks to choose from")


def check_selection(selection: object, evidence: Evidence) -> None:
    """The filter may be the user's own."""
    if not isinstance(selection, Selection):
        raise InputError("a filter must return a Selection")
    if strangers := sorted(set(selection.tasks).difference(evidence.train.names)):
        raise InputError(
            f"a filter chose {list_names(strangers)}, but must choose among evidence.train.names"
        )


def weight_rows(selections: Iterable[Selection], evidence: Evidence) -> Floats:
    """Shaped (selections, train tasks), with 0 for a task that was not chosen."""
    chosen = []
    for selection in selections:
        check_selection(selection, evidence)
        chosen.append(dict(zip(selection.tasks, selection.weights, strict=True)))
    names = evidence.train.names
    return np.array([[weights.get(task, 0.0) for task in names] for weights in chosen])


def _cost_of(selection: Selection, evidence: Evidence, costs: pd.Series) -> float:
    check_selection(selection, evidence)
    return float(costs[list(selection.tasks)].sum())
