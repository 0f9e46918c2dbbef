"""The wall: all that a filter may know, in types with no room for anything else."""

from collections.abc import Collection
from dataclasses import dataclass

import pandas as pd

from taskselect.logs.log import Log
from taskselect.method.improvement import Change, Scoring


@dataclass(frozen=True)
class TaskView:
    """Tasks as production would give them: descriptors, and the baseline's runs and trials."""

    descriptors: pd.DataFrame  # indexed by task, in code point order
    baseline_runs: pd.DataFrame
    baseline_trials: pd.DataFrame
    weights: pd.Series  # how many times each task counts, in the order of `descriptors`

    @classmethod
    def of(cls, log: Log, baseline: str | None, trials_setup: str | None = None) -> "TaskView":
        """`trials_setup` names a setup whose trials stand in for the baseline's own."""
        return cls(
            log.descriptors,
            log.runs[log.runs["setup"] == baseline],
            log.trials[log.trials["setup"] == (trials_setup or baseline)],
            log.weights,
        )

    @property
    def names(self) -> list[str]:
        return self.descriptors.index.tolist()

    def only(self, tasks: Collection[str]) -> "TaskView":
        return TaskView(
            self.descriptors[self.descriptors.index.isin(tasks)],
            self.baseline_runs[self.baseline_runs["task"].isin(tasks)],
            self.baseline_trials[self.baseline_trials["task"].isin(tasks)],
            self.weights[self.weights.index.isin(tasks)],
        )


@dataclass(frozen=True)
class Evidence:
    """What a filter chooses from: the train (development) and holdout (production) tasks."""

    train: TaskView
    holdout: TaskView
    history: pd.DataFrame  # the train tasks' runs of earlier setups
    scoring: Scoring
    outcomes: pd.DataFrame | None = None  # of earlier changes, on the holdout tasks as a whole

    @classmethod
    def split(
        cls,
        tasks: TaskView,
        history: pd.DataFrame,
        train: Collection[str],
        holdout: Collection[str],
        scoring: Scoring,
    ) -> "Evidence":
        """Part one log's tasks. The holdout tasks' history stays behind."""
        train_history = history[history["task"].isin(train)]
        return cls(tasks.only(train), tasks.only(holdout), train_history, scoring)


def shows_modified_trials(change: Change, trials_setup: str | None) -> bool:
    """Whether a `TaskView` would hold production's trials of the very setup that is judged."""
    return change.modified == trials_setup != change.baseline
