"""FLAML with its default learners and search, on our split, metric and budget."""

import itertools
import json
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import OneHotEncoder
from threadpoolctl import threadpool_limits

from taskselect.automl.features.views import encode_text
from taskselect.automl.system import (
    Budget,
    Params,
    Problem,
    Result,
    System,
    Trial,
    cut_into_parts,
    feature_tables,
)
from taskselect.data.columns import column_type
from taskselect.errors import InputError

_FAMILIES = {
    **dict.fromkeys(("lgbm", "xgboost", "xgb_limitdepth", "catboost"), "boosted_trees"),
    **dict.fromkeys(("rf", "extra_tree"), "random_forest"),
    **dict.fromkeys(("sgd", "lrl1"), "linear"),
}
Inputs = tuple[Any, Any, Any]  # train, validation and test: arrays, frames or sparse matrices
_TICK = 1e-3


class FlamlSystem(System):
    revision = 1

    def __init__(self) -> None:
        # Holding the class makes a worker import FLAML as it unpickles us, outside any budget.
        try:
            with warnings.catch_warnings(action="ignore"):
                import xgboost  # noqa: F401
                from flaml import AutoML
        except ImportError as error:
            raise InputError(
                f"FLAML is not installed ({error}); in taskselect's clone, pip install '.[flaml]'"
            ) from error
        self._automl = AutoML
        self._prepared: tuple[Problem, Inputs] | None = None

    def prepare(self, problem: Problem) -> None:
        self._inputs(problem)

    def _inputs(self, problem: Problem) -> Inputs:
        if self._prepared is None or self._prepared[0] is not problem:
            self._prepared = problem, flaml_inputs(problem)
        return self._prepared[1]

    def search(self, problem: Problem, budget: Budget, seed: int) -> Result:
        start = budget.now()
        train, validation, test = self._inputs(problem)
        automl = self._automl()
        with (
            tempfile.TemporaryDirectory(prefix="taskselect-") as folder,
            on_budget_clock(budget),
            threadpool_limits(1),
            warnings.catch_warnings(action="ignore"),
        ):
            log = Path(folder) / "trials.jsonl"
            log.touch()
            spent = budget.now() - start
            automl.fit(
                train,
                problem.train.labels,
                X_val=validation,
                y_val=problem.validation.labels,
                task="classification",
                metric="roc_auc",
                time_budget=-1 if budget.seconds is None else max(budget.seconds - spent, 1e-3),
                max_iter=budget.trials,
                skip_transform=True,
                n_jobs=1,
                seed=seed % 2**31,
                log_file_name="" if budget.trials == 1 else str(log),
                log_type="all",
                mlflow_logging=False,
                verbose=0,
            )
            records = [json.loads(line) for line in log.read_text(encoding="utf-8").splitlines()]
        if automl.model is None:
            if budget.trials is not None:
                raise RuntimeError("FLAML trained no model")
            return self.search(problem, Budget(trials=1), seed)  # late is better than no model
        scores = [automl.predict_proba(part)[:, 1] for part in (validation, test)]
        n_train = len(problem.train.labels)
        offset = None if budget.seconds is None else spent
        trials = [_trial(record, n_train, offset) for record in records if "learner" in record]
        if not trials:  # given one trial, FLAML fits its first configuration and logs nothing
            quality = float(roc_auc_score(problem.validation.labels, scores[0]))
            trials = [Trial(_params(automl.best_estimator, automl.best_config), quality)]
        return Result(scores[0], scores[1], trials, _FAMILIES.get(automl.best_estimator))


def _trial(record: dict[str, Any], n_train: int, offset: float | None) -> Trial:
    """`offset` is the budget spent before FLAML began, or None if its clock was not real."""
    return Trial(
        _params(record["learner"], record["config"]),
        quality=1 - record["validation_loss"],
        fidelity=min(1.0, record["sample_size"] / n_train),  # it repeats the rows of a rare class
        seconds=None if offset is None else record["trial_time"],
        elapsed=None if offset is None else offset + record["wall_clock_time"],
    )


def _params(learner: str, config: dict[str, Any]) -> Params:
    active = {
        f"{learner}_{name}": value
        for name, value in config.items()
        if value is not None and name != "FLAML_sample_size"
    }
    return {"learner": learner, **active}


def flaml_inputs(problem: Problem) -> Inputs:
    parts = list(feature_tables(problem).values())
    n_train = len(parts[0])
    numbers, codes = _numbers_and_codes(parts)
    table: Any
    if (text := encode_text(problem)) is not None:
        blocks = [sparse.vstack(text), sparse.csr_matrix(numbers)]
        if codes:
            encoder = OneHotEncoder(handle_unknown="ignore", dtype=np.float32)
            levels = np.column_stack(codes)
            blocks.append(encoder.fit(levels[:n_train]).transform(levels))
        table = sparse.csr_matrix(sparse.hstack(blocks, dtype=np.float32))
    elif codes:
        # Plain names, since LightGBM refuses some characters.
        categories = pd.DataFrame({f"c{i}": pd.Categorical(code) for i, code in enumerate(codes)})
        table = pd.concat([categories, pd.DataFrame(numbers).add_prefix("n")], axis=1)
    else:
        table = numbers if numbers.size else np.zeros((len(numbers), 1))  # learners need a column
    return cut_into_parts(table, problem)


def _numbers_and_codes(parts: list[pd.DataFrame]) -> tuple[np.ndarray, list[np.ndarray]]:
    n_train = len(parts[0])
    kinds = parts[0].dtypes.map(column_type)
    numeric = kinds.index[kinds == "numeric"]
    columns = [np.vstack([part[numeric].to_numpy(dtype=float) for part in parts])]
    codes = []
    for name in kinds.index[kinds == "categorical"]:
        code = np.concatenate([part[name].array.codes for part in parts]).astype(int)
        # Two levels are as well a number, which spares FLAML recoding the column in every trial.
        if np.ptp(code) <= 1:
            columns.append(code[:, None])
        else:
            codes.append(code + 1)
    numbers = np.hstack(columns)
    train = numbers[:n_train]
    numbers = numbers[:, np.fmin.reduce(train) < np.fmax.reduce(train)]
    for column in numbers.T:
        if (missing := np.isnan(column)).any():
            column[missing] = np.nanmedian(column[:n_train])
    return numbers, codes


@contextmanager
def on_budget_clock(budget: Budget) -> Iterator[None]:
    """Within the block, `time.time()` in FLAML's modules, and only there, is the budget's clock."""
    fake_time = SimpleNamespace(**vars(time) | {"time": _clock(budget)})
    modules = [
        module
        for name, module in list(sys.modules.items())
        if name.startswith("flaml.") and vars(module).get("time") is time
    ]
    for module in modules:
        vars(module)["time"] = fake_time
    try:
        yield
    finally:
        for module in modules:
            vars(module)["time"] = time


def _clock(budget: Budget) -> Callable[[], float]:
    if budget.trials is None:
        return budget.now
    # A budget in trials must repeat exactly, so time passes by one tick for each look at it.
    ticks = itertools.count(1)
    return lambda: next(ticks) * _TICK
