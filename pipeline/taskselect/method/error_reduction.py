"""The share of a task's error that a change removes, on one scale for every metric."""

import re

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from taskselect.logs.log import Log
from taskselect.method.arrays import Floats
from taskselect.method.improvement import QUALITY_COLUMNS, Scoring, rounding_error

# Of a score's best value. Without it, a nearly perfect task would swing between -1 and 1.
ERROR_FLOOR = 0.02
_AUC = re.compile(r"(roc_?)?auc|auroc")
_ACCURACY = re.compile(r"(bal(anced)?_?)?acc")
_ZERO_BY_CHANCE = re.compile(r"r2|r²|d2|explained_var|mcc|matthews|(cohen_)?kappa")
_OTHER_SCORE = re.compile(r"f(1|2|05)|pr_auc|(average_)?precision|recall|jaccard|ndcg|top_k")
_LOG_LOSS = re.compile(r"(neg_)?(log_?loss|cross_?entropy)")


def error_size(quality: ArrayLike, best: ArrayLike) -> Floats:
    """Each `quality`'s distance from its `best` value, or from 0 if that is NaN, above a floor."""
    origin = np.nan_to_num(np.asarray(best))
    return np.maximum(np.abs(origin - np.asarray(quality)), ERROR_FLOOR * origin)


def error_reduction(baseline: ArrayLike, modified: ArrayLike, best: ArrayLike) -> Floats:
    """The fall in error over the larger of the two errors, which lies between -1 and 1.

    Args:
        baseline: The baseline's mean quality on each task.
        modified: The modified setup's.
        best: Each task's best possible quality, from `task_metrics`. Where it is NaN, the change
            is taken relative to the size of the qualities.

    Returns:
        An array of the same shape, NaN where a quality is.

    Example:
        An AUC's error halves, and a loss doubles.

        >>> error_reduction([0.8, -1.0], [0.9, -2.0], best=[1, 0]).round(2).tolist()
        [0.5, -0.5]
    """
    old, new = np.asarray(baseline), np.asarray(modified)
    gain = np.where(np.abs(new - old) <= rounding_error(old), 0.0, new - old)
    scale = np.maximum(error_size(old, best), error_size(new, best))
    return np.clip(gain / np.where(scale > 0, scale, 1.0), -1, 1)


def task_metrics(log: Log, scoring: Scoring) -> pd.DataFrame:
    """What each task's qualities measure. Where the log names no metric, the qualities decide.

    Args:
        log: The tasks and their runs.
        scoring: Which column is compared, and in which direction.

    Returns:
        Indexed by task: the `metric`'s name, its `best` value, and its value by `chance`. Either
        is NaN where there is none, or it is unknown.
    """
    tasks = log.descriptors.reindex(columns=["n_classes", "is_regression"])
    is_quality = scoring.quality in QUALITY_COLUMNS and scoring.direction == "maximize"
    named = {task: info.metric for task, info in log.info.tasks.items()}
    names = pd.Series(named if is_quality else scoring.quality, tasks.index, "str").fillna("")
    kinds = names.str.lower().str.replace(r"^(test|val|valid)_", "", regex=True)
    auc, accuracy, zero_by_chance, other, log_loss = (
        kinds.str.match(pattern.pattern) & (scoring.direction == "maximize")
        for pattern in (_AUC, _ACCURACY, _ZERO_BY_CHANCE, _OTHER_SCORE, _LOG_LOSS)
    )
    highest = scoring.qualities(log.runs).groupby(log.runs["task"]).max().reindex(tasks.index)
    highest_of_metric = highest.groupby(names).transform("max") / (1 + 1e-6)
    known_score = auc | accuracy | zero_by_chance | other
    loss = ~known_score & ~(highest > 0)
    score = ~loss & ~(highest_of_metric > 1)
    percentage = known_score & ~score & (highest_of_metric <= 100)
    best = pd.Series(np.select([loss, score, percentage], [0.0, 1.0, 100.0], np.nan), tasks.index)

    unnamed, regression = names == "", tasks["is_regression"] == 1
    classes = tasks["n_classes"].where((tasks["n_classes"] >= 2) & ~regression)
    chance = np.select(
        [
            loss & (log_loss | unnamed),
            zero_by_chance | (unnamed & score & regression),
            auc,
            accuracy | (unnamed & score),
        ],
        [-np.log(classes), 0.0, best / 2, best / classes.fillna(2)],
        np.nan,
    )
    inferred = pd.Series(np.where(loss, "negated loss", "score"), tasks.index)
    return pd.DataFrame({"metric": names.mask(unnamed, inferred), "best": best, "chance": chance})
