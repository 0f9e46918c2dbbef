"""Small logs for the tests of plans and verdicts."""

import numpy as np
import pandas as pd

from taskselect import Log

FAILED = np.nan


def runs_of(**setups):
    """runs_of(old={"a": [0.7, 0.8]}, ...): each setup's qualities by task, one per repeat."""
    rows = [
        (task, setup, repeat, quality)
        for setup, tasks in setups.items()
        for task, qualities in tasks.items()
        for repeat, quality in enumerate(qualities)
    ]
    return pd.DataFrame(rows, columns=["task", "setup", "repeat", "quality"])


def noisy_runs(effects, repeats=5, seed=0):
    """Tasks t00, t01, ..., on which `new` is better than `old` by so many times the noise."""
    rng = np.random.default_rng(seed)
    tasks = {f"t{number:02}": effect for number, effect in enumerate(effects)}
    return runs_of(
        old={task: rng.normal(0.8, 0.01, repeats) for task in tasks},
        new={task: rng.normal(0.8 + 0.01 * tasks[task], 0.01, repeats) for task in tasks},
    )


def development(effects=(2.0,) * 20):
    """Each task has 1.5 times the rows of the one before, and takes 6 minutes more in all."""
    number = np.arange(len(effects))
    tasks = pd.DataFrame(
        {
            "task": [f"t{n:02}" for n in number],
            "n_rows": np.round(100 * 1.5**number),
            "n_features": 10 + number % 3,
        }
    )
    runs = noisy_runs(effects)
    return Log(tasks, runs.assign(seconds=72.0 * (runs["task"].str[1:].astype(int) + 1)))


def production():
    """As large as t15, t17 and t19 of `development`."""
    rows = [43_000, 99_000, 220_000]
    return pd.DataFrame({"task": ["p0", "p1", "p2"], "n_rows": rows, "n_features": [10, 12, 11]})


def without(log, setup, tasks):
    dropped = (log.runs["setup"] == setup) & log.runs["task"].isin(tasks)
    return Log(log.tasks, log.runs[~dropped])
