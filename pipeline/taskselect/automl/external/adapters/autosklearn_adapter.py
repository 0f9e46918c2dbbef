"""auto-sklearn with its meta-learning, search and ensemble, on our split, metric and budget.

With one job it starts no Dask cluster. It forks for each fit and each ensemble and waits for the
fork, so the budget counts that time.
"""

from __future__ import annotations

import logging
import math
from typing import Any

import autosklearn.automl
import numpy as np
import pandas as pd
import pynisher
from autosklearn import metrics
from autosklearn.estimators import AutoSklearnClassifier, AutoSklearnRegressor
from sklearn.model_selection import PredefinedSplit
from smac.tae import StatusType
from taskselect_adapter import Problem, Result, Trial, serve

_ENDLESS = 10**6  # seconds, for its limits on the wall clock
_SHARE_OF_A_FIT = 0.1  # its own default
_METRICS = {
    **metrics.CLASSIFICATION_METRICS,
    **metrics.REGRESSION_METRICS,
    "auc": metrics.roc_auc,
    "pr_auc": metrics.average_precision,
    "acc": metrics.accuracy,
    "balacc": metrics.balanced_accuracy,
    "logloss": metrics.log_loss,
    "rmse": metrics.root_mean_squared_error,
    "mse": metrics.mean_squared_error,
    "msle": metrics.mean_squared_log_error,
    "mae": metrics.mean_absolute_error,
}


class _Progress:
    """Records each trial, and keeps the search and each fit to the budget."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.trials: list[Trial] = []
        self._enforce_limits, self._last = pynisher.enforce_limits, 0.0

    @property
    def has_model(self) -> bool:
        return any(trial.state == "complete" for trial in self.trials)

    def enforce_limits(self, **limits: Any) -> Any:
        """In the place of pynisher's. Only a fit, and no ensemble, has its output captured."""
        seconds = self.problem.seconds
        if seconds and limits.get("capture_output") and self.has_model:
            left = min(_SHARE_OF_A_FIT * seconds, seconds - self.problem.elapsed())
            name = "cpu_time_in_s" if self.problem.clock == "cpu" else "wall_time_in_s"
            limits[name] = max(1, math.ceil(left))
        return self._enforce_limits(**limits)

    def after_trial(self, smbo: Any, run_info: Any, result: Any, time_left: float) -> bool:
        """Whether to go on."""
        problem, quality, state = self.problem, None, "failed"
        if result.status == StatusType.SUCCESS:
            state, best = "complete", 0.0 if problem.metric.startswith("neg_") else 1.0
            quality = best - result.cost if _own_metric(problem) else None
        elif result.status == StatusType.TIMEOUT or result.additional_info.get("exitcode") == -9:
            state = "stopped"  # the kernel kills a fit at its limit of CPU time
        now, params = problem.elapsed(), run_info.config.get_dictionary()
        self.trials.append(Trial(params, quality, state, seconds=now - self._last, elapsed=now))
        self._last = now
        if problem.seconds is None:
            return len(self.trials) != problem.trials
        return now < problem.seconds


def search(problem: Problem, memory_mb: int = 3072, **options: Any) -> Result:
    """Search, and predict with the ensemble.

    Args:
        problem: The task and its budget.
        memory_mb: The limit for one fit.
        **options: For `AutoSklearnClassifier` or `AutoSklearnRegressor`.

    Returns:
        The ensemble's predictions, and a trial for each pipeline.
    """
    if set(problem.columns.values()) == {"image"}:
        return _constant(problem)
    train, validation, test = _tables(problem)
    progress = _Progress(problem)
    pynisher.enforce_limits = progress.enforce_limits
    _log_nothing()
    usual = metrics.log_loss if problem.n_classes else metrics.root_mean_squared_error
    automl = (AutoSklearnClassifier if problem.n_classes else AutoSklearnRegressor)(
        time_left_for_this_task=_ENDLESS,
        metric=_own_metric(problem) or usual,
        resampling_strategy=PredefinedSplit([-1] * len(train) + [0] * len(validation)),
        get_trials_callback=progress.after_trial,
        tmp_folder=str(problem.folder / "autosklearn"),
        memory_limit=memory_mb,
        seed=problem.seed,
        n_jobs=1,
        **options,
    )
    labels = np.concatenate([problem.train_labels, problem.validation_labels])
    automl.fit(pd.concat([train, validation], ignore_index=True), labels, dataset_name="task")
    if not progress.has_model:
        raise RuntimeError("auto-sklearn trained no model")
    automl.automl_._can_predict = True  # it has kept the models of our one split, yet asks to refit
    predict = automl.predict_proba if problem.n_classes else automl.predict
    predictions = (_shaped(predict(part), problem) for part in (validation, test))
    return Result(*predictions, progress.trials, family="ensemble")


def _constant(problem: Problem) -> Result:
    """All that it can say of a task with no column that it reads."""
    labels = problem.train_labels
    mean = np.bincount(labels) / len(labels) if problem.type == "multiclass" else labels.mean()
    return Result([mean] * len(problem.validation), [mean] * len(problem.test))


def _own_metric(problem: Problem) -> Any:
    """A fork cannot ask us for a quality, and its meta-learning goes by the metric's name."""
    return _METRICS.get(problem.metric.removeprefix("neg_"))


def _log_nothing() -> None:
    """Its log server would unpickle whatever any user of the machine sent to its port."""

    def no_server(port: Any, **_: Any) -> None:
        port.value = 0

    logging.disable()
    autosklearn.automl.start_log_server = no_server


def _tables(problem: Problem) -> list[pd.DataFrame]:
    """Plain names, categories as their codes, and all text as one column. It takes no images."""
    tables = []
    for part, texts in zip((problem.train, problem.validation, problem.test), problem.texts()):
        columns: list[Any] = []
        for name, kind in problem.columns.items():
            if kind == "numeric":
                columns.append(part[name])
            elif kind == "categorical":
                levels = range(-1, len(part[name].cat.categories))
                columns.append(pd.Categorical(part[name].cat.codes, levels))
        if "text" in problem.columns.values():
            columns.append(pd.array(texts, "string"))
        tables.append(pd.DataFrame({f"x{at}": column for at, column in enumerate(columns)}))
    return tables


def _shaped(predictions: np.ndarray, problem: Problem) -> np.ndarray:
    if problem.type == "multiclass":
        return predictions
    return predictions.reshape(len(predictions), -1)[:, -1]


if __name__ == "__main__":
    serve(search)
