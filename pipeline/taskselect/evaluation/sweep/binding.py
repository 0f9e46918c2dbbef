"""Any filter's weights on many partitions of one log."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd

from taskselect.evaluation.sweep.estimates import Choices
from taskselect.logs.log import Log
from taskselect.method.arrays import Floats
from taskselect.method.evidence import Evidence, TaskView
from taskselect.method.filters.base import Filter, FilterUnavailable, Selector, weight_rows
from taskselect.method.filters.oracle import Oracle, array_selector
from taskselect.method.filters.similarity import SimilarityFilter
from taskselect.method.improvement import Change, Scoring
from taskselect.method.partitions import Partitions


@dataclass(frozen=True)
class OneByOne:
    """The `Selector` of a filter without array code: it builds the wall for each partition."""

    filter: Filter
    tasks: TaskView
    history: pd.DataFrame  # every task's runs of the setups that count as earlier ones
    scoring: Scoring

    def __call__(
        self, partitions: Partitions, lengths: Sequence[int], rng: np.random.Generator
    ) -> Floats:
        names = self.tasks.names
        weights = np.full((len(partitions), len(lengths), partitions.train.shape[1]), np.nan)
        for row in range(len(partitions.first(self.filter.max_partitions))):
            train = [names[place] for place in partitions.train[row]]
            holdout = [names[place] for place in partitions.holdout[row]]
            evidence = Evidence.split(self.tasks, self.history, train, holdout, self.scoring)
            with suppress(FilterUnavailable):
                selections = self.filter.select_lengths(evidence, lengths, rng)
                in_order = pd.Index(evidence.train.names).get_indexer(train)
                weights[row] = weight_rows(selections, evidence)[:, in_order]
        return weights


@dataclass(frozen=True)
class BoundFilter:
    """A filter on one log. Changes that show it the same evidence share a selector."""

    selectors: list[tuple[Selector, list[int]]]  # each with the positions of its changes
    by_similarity: bool

    @property
    def in_arrays(self) -> bool:
        return not isinstance(self.selectors[0][0], OneByOne)

    def choose(self, partitions: Partitions, lengths: Sequence[int], seed: int) -> Choices:
        # A generator each, so that adding a change or a filter moves no other result.
        weights = [
            (selector(partitions, lengths, np.random.default_rng(seed)), changes)
            for selector, changes in self.selectors
        ]
        return Choices(partitions.train, weights)


def bind_filters(
    filters: Mapping[str, Filter | Oracle],
    log: Log,
    changes: Sequence[Change],
    scoring: Scoring,
    trials_setup: str | None,
) -> tuple[dict[str, BoundFilter], dict[str, str]]:
    """The filters that the log supports, and why each of the others is left out."""
    by_baseline: dict[str, list[int]] = {}
    for place, change in enumerate(changes):
        by_baseline.setdefault(change.baseline, []).append(place)
    views = {baseline: TaskView.of(log, baseline, trials_setup) for baseline in by_baseline}

    def selectors(candidate: Filter | Oracle, baseline: str) -> list[tuple[Selector, list[int]]]:
        places, view = by_baseline[baseline], views[baseline]
        if selector := array_selector(candidate, log, view, scoring.quality):
            return [(selector, places)]
        assert isinstance(candidate, Filter)  # the oracle always has a selector
        histories = (log.runs[log.runs["setup"] != changes[place].modified] for place in places)
        return [
            (OneByOne(candidate, view, history, scoring), [place])
            for place, history in zip(places, histories, strict=True)
        ]

    bound: dict[str, BoundFilter] = {}
    left_out: dict[str, str] = {}
    for name, candidate in filters.items():
        usable, reasons = [], {}
        for baseline in by_baseline:
            try:
                usable += selectors(candidate, baseline)
            except FilterUnavailable as error:
                reasons[f"the filter {name} for changes from {baseline}"] = str(error)
        if usable:
            bound[name] = BoundFilter(usable, isinstance(candidate, SimilarityFilter | Oracle))
            left_out |= reasons
        elif reasons:
            left_out[f"the filter {name}"] = next(iter(reasons.values()))
    return bound, left_out
