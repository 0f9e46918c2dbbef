"""A scenario as the distinct pieces of evidence that its changes show a filter."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd

from taskselect.evaluation.backtest.scenarios import Scenario
from taskselect.logs.log import Log
from taskselect.method.arrays import Floats
from taskselect.method.cost import has_run_times, task_costs
from taskselect.method.evidence import Evidence, TaskView, shows_modified_trials
from taskselect.method.improvement import Change, Scoring, task_improvements
from taskselect.method.partitions import Partitions


@dataclass(frozen=True)
class Case:
    """What a filter may know."""

    baseline: str
    tasks: TaskView  # of both sides, for filters with array code
    partition: Partitions
    evidence: Evidence
    cost_shares: Floats | None  # each train task's, of the baseline's time on all of them


@dataclass(frozen=True)
class Answers:
    """What it may not: how the case's changes really fared."""

    logits: Floats  # (changes, train tasks); NaN where a task has no pairing
    pairings: np.ndarray  # (changes, train tasks)
    truth: Floats  # (changes,): production's mean logit


class CaseMaker:
    def __init__(self, log: Log, scoring: Scoring, trials_setup: str | None) -> None:
        self.log, self.scoring, self._trials_setup = log, scoring, trials_setup
        self._view = cache(lambda baseline: TaskView.of(log, baseline, trials_setup))
        self._improvements = cache(self._table)

    def cases(self, scenario: Scenario) -> Iterator[tuple[Case, Answers]]:
        """A change is left out if a side has no pairing, or if its trials would pass the wall."""
        names = pd.Index(self.log.task_names)
        held_out = names.isin(scenario.production)
        partition = Partitions(np.flatnonzero(~held_out)[None], np.flatnonzero(held_out)[None])
        earlier = frozenset(self.log.setups if scenario.history is None else scenario.history)
        alike: dict[tuple[str, frozenset[str]], list[Floats]] = {}
        for change in scenario.changes:
            if shows_modified_trials(change, self._trials_setup):
                continue
            table = self._improvements(change)
            if table[1, held_out].any() and table[1, ~held_out].any():
                alike.setdefault((change.baseline, earlier - {change.modified}), []).append(table)
        for (baseline, setups), tables in alike.items():
            view, runs = self._view(baseline), self.log.runs
            evidence = Evidence.split(
                view,
                runs[runs["setup"].isin(setups)],
                names[~held_out],
                names[held_out],
                self.scoring,
            )
            logits, pairings = np.swapaxes(tables, 0, 1)
            truth = np.nanmean(logits[:, held_out], axis=1)
            yield (
                Case(baseline, view, partition, evidence, _cost_shares(view, evidence)),
                Answers(logits[:, ~held_out], pairings[:, ~held_out].astype(int), truth),
            )

    def _table(self, change: Change) -> Floats:
        """(2, tasks): the logits and the pairings."""
        table = task_improvements(self.log.runs, change, self.scoring).reindex(self.log.task_names)
        return np.array([table["logit"], table["pairings"].fillna(0)], dtype=float)


def _cost_shares(tasks: TaskView, evidence: Evidence) -> Floats | None:
    if not has_run_times(tasks.baseline_runs):
        return None
    seconds = task_costs(tasks.baseline_runs, evidence.train.names).to_numpy()
    return seconds / seconds.sum() if seconds.any() else None
