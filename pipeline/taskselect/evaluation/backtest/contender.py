"""Any filter's weights on a case, at some lengths or within a share of the cost."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import pandas as pd

from taskselect.errors import InputError
from taskselect.evaluation.backtest.cases import Case
from taskselect.logs.log import Log
from taskselect.method.arrays import Floats
from taskselect.method.filters import AllTasks, Oracle, RandomTasks
from taskselect.method.filters.base import (
    Filter,
    FilterUnavailable,
    Selector,
    weight_rows,
)
from taskselect.method.filters.oracle import array_selector
from taskselect.method.partitions import Partitions

_RANDOM_DRAWS = 200
_LONGEST_WITHIN_COST = 100  # array code tries every length at once


class Contender:
    """Weights are shaped (draws, sizes, train tasks), and NaN where the filter has no answer."""

    def __init__(self, filter: Filter | Oracle, log: Log) -> None:
        self.filter, self._log = filter, log
        self._selectors: dict[str, Selector | FilterUnavailable | None] = {}

    def at_lengths(self, case: Case, lengths: Sequence[int], rng: np.random.Generator) -> Floats:
        if selector := self._selector(case):
            draws = _RANDOM_DRAWS if isinstance(self.filter, RandomTasks) else 1
            train, holdout = case.partition.train, case.partition.holdout
            weights = selector(
                Partitions(train.repeat(draws, 0), holdout.repeat(draws, 0)), lengths, rng
            )
            if np.isnan(weights).all():
                raise FilterUnavailable(
                    "one side of a scenario lacks what it compares tasks by; "
                    "fill the log's gaps, or choose another filter"
                )
            return weights
        assert isinstance(self.filter, Filter)  # the oracle always has a selector
        with _blaming_the_filter():
            selections = self.filter.select_lengths(case.evidence, lengths, rng)
            return weight_rows(selections, case.evidence)[np.newaxis]

    def within_cost(self, case: Case, share: float, rng: np.random.Generator) -> Floats:
        """`Filter.select_within`, by way of the filter's array code if it has any."""
        if case.cost_shares is None:
            raise FilterUnavailable(
                f"the runs of {case.baseline!r} have no recorded seconds; "
                "add them, or give a length"
            )
        limit = share * (1 + 1e-9)  # shares that add up to the limit may exceed it by rounding
        if isinstance(self.filter, AllTasks):
            return self.at_lengths(case, [1], rng)
        if isinstance(self.filter, Filter) and not self._selector(case):
            costs = pd.Series(case.cost_shares, case.evidence.train.names)
            with _blaming_the_filter():
                selection = self.filter.select_within(case.evidence, costs, limit, rng)
                return weight_rows([selection], case.evidence)[np.newaxis]
        longest = min((np.sort(case.cost_shares).cumsum() <= limit).sum(), _LONGEST_WITHIN_COST)
        weights = self.at_lengths(case, range(1, max(longest, 1) + 1), rng)
        fitting = np.cumprod((weights != 0) @ case.cost_shares <= limit, axis=1).sum(axis=1)
        if not fitting.any():
            raise FilterUnavailable("not even its first task is within the cost; raise cost_share")
        chosen = weights[np.arange(len(weights)), fitting - 1]
        return np.where(fitting[:, np.newaxis] > 0, chosen, np.nan)[:, np.newaxis]

    def _selector(self, case: Case) -> Selector | None:
        if case.baseline not in self._selectors:
            try:
                self._selectors[case.baseline] = array_selector(
                    self.filter, self._log, case.tasks, case.evidence.scoring.quality
                )
            except FilterUnavailable as error:
                self._selectors[case.baseline] = error
        found = self._selectors[case.baseline]
        if isinstance(found, FilterUnavailable):
            raise found.with_traceback(None)
        return found


@contextmanager
def _blaming_the_filter() -> Iterator[None]:
    """One faulty filter must not cost the others' results."""
    try:
        yield
    except InputError as error:
        raise FilterUnavailable(str(error)) from error
