"""How near each setup's search has come to a task's best quality, as its time goes by."""

import numpy as np
import pandas as pd

from taskselect.method.arrays import Floats

_TIMES = 25
_RUN = ["setup", "task", "repeat"]


def shortfall_over_time(trials: pd.DataFrame) -> pd.DataFrame:
    """Per `setup` and time (`elapsed`): the mean `shortfall` over the tasks that all setups have.

    Its `error` is that of the difference from the setups' mean, since tasks differ far more than
    setups do. A run with no trial yet counts as the worst first trial of its task.
    """
    trials = trials.loc[np.isfinite(trials["quality"]) & (trials["elapsed"] > 0)]
    everywhere = trials.groupby("task")["setup"].transform("nunique") == trials["setup"].nunique()
    trials = trials.loc[everywhere, [*_RUN, "elapsed", "quality"]].sort_values("elapsed")
    if trials.empty:
        return pd.DataFrame()
    runs = trials.groupby(_RUN)
    start, end = runs["elapsed"].first().quantile(0.9), runs["elapsed"].last().quantile(0.9)
    times = np.geomspace(start, end, _TIMES)
    best = trials.groupby("task")["quality"].max()
    worst_start = runs["quality"].first().groupby("task").min()

    def shortfall(task: str, run: pd.DataFrame) -> Floats:
        so_far = np.append(worst_start[task], run["quality"].cummax())
        return best[task] - so_far[np.searchsorted(run["elapsed"], times, side="right")]

    by_run = pd.DataFrame({key: shortfall(key[1], run) for key, run in runs}, times).T
    by_task = by_run.rename_axis(index=_RUN, columns="elapsed").groupby(["setup", "task"]).mean()
    apart = by_task - by_task.groupby("task").transform("mean")
    columns = {"shortfall": by_task.groupby("setup").mean(), "error": apart.groupby("setup").sem()}
    table = pd.DataFrame({name: wide.stack() for name, wide in columns.items()})
    return table.reset_index().assign(tasks=len(best))
