"""The changes that a log can judge, and how each fared on each task."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from taskselect.errors import list_names
from taskselect.evaluation.sweep.design import SweepDesign
from taskselect.logs.log import Log
from taskselect.method.arrays import Floats
from taskselect.method.cost import has_run_times, task_costs
from taskselect.method.evidence import shows_modified_trials
from taskselect.method.improvement import Change, task_improvements


@dataclass(frozen=True)
class JudgedChanges:
    # Without the tasks that have no pairing in any change: a filter that chose such a task would
    # choose nothing, and be shorter than it says.
    log: Log
    by_change: dict[Change, pd.DataFrame]  # Algorithm 4's table
    left_out: dict[str, str]

    @classmethod
    def of(cls, log: Log, design: SweepDesign) -> "JudgedChanges":
        tables = {one: task_improvements(log.runs, one, design.scoring) for one in design.changes}
        with_any = len(_paired_tasks(tables))
        by_change, left_out = {}, {}
        for change, table in tables.items():
            words = f"the change from {change.baseline} to {change.modified}"
            if shows_modified_trials(change, design.trials_setup):
                left_out[words] = (
                    "its modified trials would show the filters what production hides;"
                    " give another trials_setup"
                )
            elif table.empty or 2 * len(table) < with_any:
                left_out[words] = f"only {len(table)} of {len(log.tasks)} tasks have runs of both"
            else:
                by_change[change] = table
                if unpaired := sorted({*log.task_names} - {*table.index}):
                    left_out[f"{list_names(unpaired)} in {words}"] = "no pairing of runs"
        if by_change and (paired := _paired_tasks(by_change)) != {*log.task_names}:
            log = _only(log, paired)
        return cls(log, by_change, left_out)

    @property
    def changes(self) -> list[Change]:
        return list(self.by_change)

    @property
    def logits(self) -> Floats:
        """(tasks, changes); NaN where a task has no pairing."""
        columns = dict(enumerate(table["logit"] for table in self.by_change.values()))
        return pd.DataFrame(columns, self.log.task_names).to_numpy()

    @property
    def costs(self) -> Floats:
        """(tasks, changes): the baseline's seconds; NaN for a baseline that recorded none."""
        costs = np.full((len(self.log.tasks), len(self.changes)), np.nan)
        for place, change in enumerate(self.changes):
            runs = self.log.runs[self.log.runs["setup"] == change.baseline]
            if has_run_times(runs):
                costs[:, place] = task_costs(runs, self.log.task_names)
        return costs


def _paired_tasks(by_change: Mapping[Change, pd.DataFrame]) -> set[str]:
    return {task for table in by_change.values() for task in table.index}


def _only(log: Log, tasks: set[str]) -> Log:
    def kept(table: pd.DataFrame) -> pd.DataFrame:
        return table[table["task"].isin(tasks)]

    return Log(kept(log.tasks), kept(log.runs), kept(log.trials), log.info)
