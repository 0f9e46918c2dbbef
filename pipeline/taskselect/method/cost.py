"""What it costs to run a task, judged by the baseline's recorded time."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from taskselect.errors import InputError
from taskselect.method.arrays import Floats, mean_of_known
from taskselect.method.evidence import Evidence

_BACKFITTING_ROUNDS = 5


def has_run_times(baseline_runs: pd.DataFrame) -> bool:
    """Whether any of the `baseline_runs` has a time above 0."""
    return "seconds" in baseline_runs and bool((baseline_runs["seconds"] > 0).any())


def task_costs(baseline_runs: pd.DataFrame, tasks: Sequence[str]) -> pd.Series:
    """Seconds for all the repeats of each task.

    A run with no recorded time costs its task's mean. A task with none costs as much as the
    dearest task of `baseline_runs`, since it most likely ran out of time or memory.

    Args:
        baseline_runs: The baseline's rows of the runs table.
        tasks: The tasks to price.

    Returns:
        Seconds, indexed by `tasks`.
    """
    if not has_run_times(baseline_runs):
        raise InputError(
            "the baseline's runs have no recorded seconds, so their cost is unknown; "
            "add a seconds column, or give a length"
        )
    seconds = baseline_runs.groupby("task")["seconds"]
    totals = seconds.mean() * seconds.size()
    return totals.reindex(tasks).fillna(totals.max()).astype(float)


def run_costs(evidence: Evidence) -> Floats | None:
    """Estimate how long one run of the baseline takes on each train task.

    Where the baseline has no time, the earlier setups' times stand in: log times are fitted as a
    task's effect plus a setup's. A task that nothing timed gets the median.

    Args:
        evidence: The train tasks and their history.

    Returns:
        Seconds, all above 0, or None if no run has a time.
    """
    tasks, own = evidence.train.descriptors.index, evidence.train.baseline_runs
    runs = pd.concat([own, evidence.history])
    if not has_run_times(runs):
        return None
    runs = runs[runs["seconds"] > 0]
    times = np.log(runs.groupby(["task", "setup"])["seconds"].mean()).unstack().reindex(tasks)
    logs, by_setup = times.to_numpy(), np.zeros(times.shape[1])
    for _ in range(_BACKFITTING_ROUNDS):
        by_task = mean_of_known(logs - by_setup, axis=1)
        by_setup = mean_of_known(logs - by_task[:, np.newaxis], axis=0)
    if (mine := times.columns.isin(own["setup"][:1])).any():
        measured = logs[:, mine][:, 0]
        by_task = np.where(np.isnan(measured), by_task + by_setup[mine], measured)
    return np.exp(np.nan_to_num(by_task, nan=np.nanmedian(by_task)))
