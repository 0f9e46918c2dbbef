"""Algorithm 4 on tasks drawn at random: how far it strays, by the tasks and runs that it gets."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import expit

from taskselect.evaluation.sweep.layout import Layout, lay_out, task_groups
from taskselect.evaluation.sweep.run import Sweep
from taskselect.logs.log import Log
from taskselect.method.arrays import Floats, mean_of_known
from taskselect.method.improvement import Change, Scoring, task_improvements
from taskselect.method.intervals import TAIL


def task_logits(sweep: Sweep) -> pd.DataFrame:
    """(tasks, changes), in the sweep's order; NaN where a task has no pairing."""
    by_change = sweep.improvements.groupby(list(Change._fields), sort=False)
    columns = {change: rows.set_index("task")["logit"] for change, rows in by_change}
    return pd.DataFrame(columns).sort_index()


def swept_layouts(log: Log, sweep: Sweep) -> dict[str, Layout]:
    """The sweep's kinds of partition, as positions among the rows of `task_logits`."""
    groups = dict(zip(log.task_names, task_groups(log), strict=True))
    layouts, _ = lay_out([groups[task] for task in task_logits(sweep).index], sweep.design.sizes)
    return {layout.kind: layout for layout in layouts}


def random_filter_estimates(
    logits: Floats, layout: Layout, sizes: tuple[int, int], count: int, rng: np.random.Generator
) -> pd.DataFrame:
    """One change's probability on the `filtered` and `holdout` tasks of `count` partitions.

    `sizes` are the filter's length and the holdout's size.
    """
    drawn = layout.pools.draw(count, sizes, rng)
    sides = {"filtered": drawn.train, "holdout": drawn.holdout}
    return pd.DataFrame(
        {side: expit(mean_of_known(logits[tasks], axis=1)) for side, tasks in sides.items()}
    ).dropna()


def spread_by_tasks(
    logits: Floats, sizes: Sequence[int], count: int, rng: np.random.Generator
) -> pd.DataFrame:
    """Quantiles of one change's probability on so many tasks, drawn with replacement.

    `logits` is (versions, tasks), and each draw takes one version.
    """
    rows = []
    for size in sizes:
        version = rng.integers(len(logits), size=(count, 1))
        drawn = logits[version, rng.integers(logits.shape[1], size=(count, size))]
        rows.append([size, *np.quantile(expit(drawn.mean(axis=1)), [TAIL, 0.5, 1 - TAIL])])
    return pd.DataFrame(rows, columns=["tasks", "low", "median", "high"])


def single_run_logits(
    runs: pd.DataFrame, change: Change, scoring: Scoring, versions: int, rng: np.random.Generator
) -> Floats:
    """(versions, tasks with a pairing): the logits if each task had one run of each setup."""
    runs = runs[runs["setup"].isin(change)]
    if scoring.pairing == "matched":  # one fold that both setups have
        runs = runs[runs.duplicated(["task", "repeat"], keep=False) | (len({*change}) == 1)]
    units = ["task", "repeat"] if scoring.pairing == "matched" else ["task", "setup", "repeat"]
    unit = runs.groupby(units).ngroup().to_numpy()
    logits = []
    for _ in range(versions):
        shuffled = runs.iloc[rng.permutation(unit.max() + 1)[unit].argsort()]
        single = shuffled.drop_duplicates(["task", "setup"])
        logits.append(task_improvements(single, change, scoring)["logit"].to_numpy())
    return np.array(logits)
