"""Which metric the AutoML Benchmark's `result` is, and which way it points.

Since version 2 the benchmark negates its losses and names them `neg_logloss` and so on. Version 1
names the metric but leaves a loss positive. The files of 2019 do not name it at all.
"""

import pandas as pd

from taskselect.errors import InputError, list_names
from taskselect.importers.values import sign_of
from taskselect.tables.cells import as_text, require_numbers

_LOSSES = (
    *("logloss", "rmse", "mae", "mse", "msle", "rmsle", "mean_pce", "max_pce"),
    *("mape", "smape", "mase", "wape", "mql", "wql", "sql"),
)
_SCORES = ("auc", "acc", "balacc", "r2", "f1", "f05", "f2", "pr_auc", "auc_ovo", "auc_ovr")
# The benchmark's default metrics come first, and win where two columns match equally often.
METRIC_COLUMNS = tuple(dict.fromkeys(["auc", "logloss", "rmse", *_SCORES, *_LOSSES]))


def qualities_and_metrics(
    table: pd.DataFrame, tasks: pd.Series, direction: str | None, where: str
) -> tuple[pd.Series, pd.Series]:
    """One file's results with higher better, and their metrics, `neg_` first if negated."""
    results = require_numbers(table["result"], where)
    unnamed = pd.Series(index=table.index, dtype="str")
    metrics = as_text(table.get("metric", unnamed)).str.lower()
    if metrics[results.notna()].hasnans:
        metrics = metrics.fillna(
            as_text(tasks.map(_matching_columns(table, results, tasks, where)))
        )
    metrics = metrics.fillna("result").astype("str").where(results.notna())
    qualities = results.copy()
    for metric in metrics.dropna().unique():
        rows = metrics == metric
        if metric in _LOSSES:
            qualities[rows], metrics[rows] = -results[rows].abs(), f"neg_{metric}"
        elif metric not in _SCORES and not metric.startswith("neg_"):
            described = f"{metric!r} for {list_names(table['task'][rows].unique())} in {where}"
            if sign_of(direction, described) < 0:
                qualities[rows], metrics[rows] = -results[rows], f"neg_{metric}"
    return qualities, metrics


def metric_of_tasks(runs: pd.DataFrame) -> dict[str, str]:
    metrics = runs.dropna(subset="metric").groupby("task")["metric"].unique()
    for task, names in metrics.items():
        if len(names) > 1:
            raise InputError(
                f"the task {task!r} is scored by {list_names(sorted(names))}, which do not "
                "compare; import each metric's results into a log of its own"
            )
    return {task: names[0] for task, names in metrics.items()}


def _matching_columns(
    table: pd.DataFrame, results: pd.Series, tasks: pd.Series, where: str
) -> pd.Series:
    """Per task, the metric column that most often repeats `result`: one row can be astray."""
    equal = {
        name: require_numbers(table[name], where).abs() == results.abs()
        for name in METRIC_COLUMNS
        if name in table
    }
    if not equal:
        return pd.Series(dtype="str")
    votes = pd.DataFrame(equal).groupby(tasks).sum()
    return votes[votes.any(axis=1)].idxmax(axis=1)
