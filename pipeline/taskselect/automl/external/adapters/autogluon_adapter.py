"""AutoGluon's tabular predictor, on our split, metric and budget. Each model is a trial."""

from __future__ import annotations

import importlib
from importlib.util import find_spec
from typing import Any

import numpy as np
import pandas as pd
from autogluon.core.callbacks import AbstractCallback
from autogluon.core.metrics import make_scorer
from autogluon.core.models import AbstractModel
from autogluon.tabular import TabularPredictor
from taskselect_adapter import Problem, Result, Trial, serve

_LABEL = "label"
_LEARNERS = ("lightgbm", "catboost", "xgboost", "torch._dynamo", "fastai.tabular.all")
_METRICS = {  # those that its learners compute themselves, which is much faster
    "auc": "roc_auc",
    "pr_auc": "average_precision",
    "acc": "accuracy",
    "balacc": "balanced_accuracy",
    "neg_logloss": "log_loss",
    "neg_rmse": "root_mean_squared_error",
    "neg_mse": "mean_squared_error",
    "neg_mae": "mean_absolute_error",
    "r2": "r2",
}
_FAMILIES = {
    **dict.fromkeys(("LightGBM", "CatBoost", "XGBoost"), "boosted_trees"),
    **dict.fromkeys(("RandomForest", "ExtraTrees"), "random_forest"),
    "NeuralNet": "dnn",
    "WeightedEnsemble": "ensemble",
}

_problem: Problem  # global, since AutoGluon pickles its metric and its callbacks


class _Recorder(AbstractCallback):
    """Notes each model as a trial, and skips those beyond a budget in trials."""

    def __init__(self, limit: int | None) -> None:
        super().__init__()
        self.limit = limit
        self.trials: list[Trial] = []

    def _before_model_fit(self, model: Any, stack_name: str, **_: Any) -> tuple[bool, bool]:
        self.name, self.began = model.name, _problem.elapsed()
        return False, stack_name == "core" and len(self.trials) == self.limit

    def _after_model_fit(
        self, trainer: Any, model_names: list[str], stack_name: str, **_: Any
    ) -> bool:
        now = _problem.elapsed()
        for name in model_names if stack_name == "core" else ():
            quality = trainer.get_model_attribute(name, "val_score")
            self.trials.append(
                Trial({"model": name}, quality, seconds=now - self.began, elapsed=now)
            )
        return False


def prepare(problem: Problem) -> None:
    """Import the learners, which AutoGluon would do inside the budget."""
    for name in _LEARNERS:
        if find_spec(name.partition(".")[0]):  # it does without those that a setup leaves out
            importlib.import_module(name)
    pd.reset_option("mode.chained_assignment")  # fastai makes it raise, which fails XGBoost


def search(problem: Problem, **options: Any) -> Result:
    """Fit models until the budget ends, and predict with their weighted ensemble."""
    global _problem
    _problem = problem
    problem.use_budget_clock()
    AbstractModel.default_random_seed = problem.seed  # fit() takes none
    parts = [_table(problem, part) for part in (problem.train, problem.validation, problem.test)]
    seconds = problem.seconds and max(problem.seconds - problem.elapsed(), 1e-3)
    try:
        predictor, trials = _fit(problem, parts, seconds, problem.trials, options)
    except AssertionError as error:  # its preprocessing took the whole budget
        if "Not enough time" not in str(error):
            raise
        trials = []
    if not trials:  # late is better than no model
        predictor, trials = _fit(problem, parts, None, 1, options)
    validation, test = (_predict(problem, predictor, part) for part in parts[1:])
    best = predictor.model_best
    family = next((_FAMILIES[start] for start in _FAMILIES if best.startswith(start)), None)
    return Result(validation, test, trials, family, {"model": best})


def _table(problem: Problem, features: pd.DataFrame) -> pd.DataFrame:
    """Without images, which only its multimodal predictor reads, and with plain names."""
    kept = [name for name, kind in problem.columns.items() if kind != "image"]
    return features[kept].set_axis([f"x{at}" for at in range(len(kept))], axis=1).assign(one=1.0)


def _fit(
    problem: Problem,
    parts: list[pd.DataFrame],
    seconds: float | None,
    trials: int | None,
    options: dict[str, Any],
) -> tuple[TabularPredictor, list[Trial]]:
    predictor = TabularPredictor(
        _LABEL,
        problem_type=problem.type,
        eval_metric=_METRICS.get(problem.metric) or _scorer(problem),
        path=str(problem.folder / f"models-{trials}"),
        verbosity=1,
        learner_kwargs={"label_count_threshold": 1, "random_state": problem.seed},
    )
    recorder = _Recorder(trials)
    predictor.fit(
        parts[0].assign(**{_LABEL: problem.train_labels}),
        parts[1].assign(**{_LABEL: problem.validation_labels}),
        time_limit=seconds,
        num_cpus=1,
        num_gpus=0,
        callbacks=[recorder],
        raise_on_no_models_fitted=seconds is None,
        **options,
    )
    return predictor, recorder.trials


def _scorer(problem: Problem) -> Any:
    optimum = 0 if problem.metric.startswith("neg_") else 1
    return make_scorer("quality", _quality, optimum=optimum, needs_proba=problem.n_classes > 0)


def _quality(labels: Any, predictions: Any) -> float:
    return _problem.quality(predictions, labels)


def _predict(problem: Problem, predictor: TabularPredictor, table: pd.DataFrame) -> np.ndarray:
    if problem.type == "regression":
        return predictor.predict(table).to_numpy()
    probabilities = predictor.predict_proba(table)[list(range(problem.n_classes))].to_numpy()
    return probabilities[:, 1] if problem.type == "binary" else probabilities


if __name__ == "__main__":
    serve(search, prepare)
