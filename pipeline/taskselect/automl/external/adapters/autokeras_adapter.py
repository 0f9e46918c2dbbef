"""AutoKeras with its greedy search, on our split, metric and budget."""

from __future__ import annotations

import os

os.environ.update(KERAS_BACKEND="torch", KERAS_TORCH_DEVICE="cpu")  # read as Keras loads

import math
from typing import Any

import autokeras
import keras
import keras_tuner
import numpy as np
import pandas as pd
from PIL import Image, ImageOps
from taskselect_adapter import Problem, Result, Trial, serve

_OBJECTIVE = "val_quality"
_ENDLESS = 10**6
_IMAGE_SIDE = 32
_PREDICTION_BATCH = 256
_LONGEST_TEXT = 2000  # it reads 100 words, and its arrays give each text the room of the longest
_LARGEST = 1e15  # it squares numbers in float32


class _Done(keras_tuner.errors.FatalError):
    """Ends the search. The tuner would take any other error for one trial's failure."""


class _Progress(keras.callbacks.Callback):
    """Scores each epoch by the task's metric, keeps the best predictions, and ends the search."""

    def __init__(self, problem: Problem, automl: Any, inputs: list[Any]) -> None:
        super().__init__()
        self.problem, self.automl, self.inputs = problem, automl, inputs
        self.trials: list[Trial] = []
        self.best: tuple[float, Any, Any] = (-math.inf, None, None)
        self.centre, self.scale = 0.0, 1.0
        if problem.type == "regression":  # it does not scale targets, and learns large ones slowly
            self.centre, self.scale = problem.train_labels.mean(), problem.train_labels.std() or 1.0

    def __deepcopy__(self, _: Any) -> _Progress:
        return self  # the tuner copies its callbacks for each trial

    def targets(self, labels: np.ndarray) -> np.ndarray:
        if self.problem.type == "multiclass":  # or it would order the classes as text
            return np.eye(self.problem.n_classes)[labels]
        return labels if self.problem.n_classes else (labels - self.centre) / self.scale

    def on_train_begin(self, logs: Any = None) -> None:
        if not self.trials:  # its preprocessing has no hyperparameters
            train = self.inputs[0], self.targets(self.problem.train_labels)
            pipeline = self.automl.tuner.hyper_pipeline.build(None, train)
            self._validation, self._test = map(pipeline.transform_x, self.inputs[1:])
        self._quality, self._weights = -math.inf, None

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        if self._is_late():
            self.model.stop_training = True

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        try:
            quality = self.problem.quality(self._predict(self._validation))
        except ValueError:  # it diverged
            quality, self.model.stop_training = -math.inf, True
        logs[_OBJECTIVE] = quality
        if quality > self._quality:
            self._quality, self._weights = quality, self.model.get_weights()

    def on_train_end(self, logs: Any = None) -> None:
        if self._quality > self.best[0]:
            self.model.set_weights(self._weights)
            self.best = self._quality, self._predict(self._validation), self._predict(self._test)
        tuner, now = self.automl.tuner, self.problem.elapsed()
        params = tuner.oracle.ongoing_trials[tuner.tuner_id].hyperparameters.values
        state = "failed" if self._weights is None else "stopped" if self._is_late() else "complete"
        began = self.trials[-1].elapsed if self.trials else 0.0
        self.trials.append(Trial(dict(params), self._quality, state, 1.0, now - began, now))
        if self._is_late() or len(self.trials) == self.problem.trials:
            raise _Done

    def _is_late(self) -> bool:
        return self.problem.seconds is not None and self.problem.elapsed() >= self.problem.seconds

    def _predict(self, inputs: Any) -> np.ndarray:
        outputs = self.model.predict(inputs, _PREDICTION_BATCH, verbose=0).astype(float)
        outputs = outputs if self.problem.type == "multiclass" else outputs[:, 0]
        return outputs * self.scale + self.centre


def search(problem: Problem, batch_size: int = 32, epochs: int | None = None) -> Result:
    """Search, and predict with the best epoch of the best network.

    Args:
        problem: The task and its budget.
        batch_size: The rows in one step of training.
        epochs: The most for one network; by default 1,000. It stops early in either case.

    Returns:
        The predictions, and a trial for each network.
    """
    keras.utils.set_random_seed(problem.seed)
    tables = problem.train, problem.validation, problem.test
    parts = [_inputs(problem, table, texts) for table, texts in zip(tables, problem.texts())]
    automl = _automl(problem, parts[0])
    inputs = [next(iter(p.values())) if len(p) == 1 else tuple(p.values()) for p in parts]
    progress = _Progress(problem, automl, inputs)
    try:
        automl.fit(
            inputs[0],
            progress.targets(problem.train_labels),
            validation_data=(inputs[1], progress.targets(problem.validation_labels)),
            callbacks=[progress],
            batch_size=batch_size,
            epochs=epochs,
            validation_batch_size=_PREDICTION_BATCH,
            verbose=0,
        )
    except _Done:
        pass
    except RuntimeError:  # it gives up after three networks in a row that it cannot build
        if not progress.trials:
            raise
    if progress.best[1] is None:
        raise RuntimeError("AutoKeras trained no model")
    return Result(*progress.best[1:], progress.trials, family="dnn")


def _automl(problem: Problem, train: dict[str, np.ndarray]) -> Any:
    options = {
        "objective": keras_tuner.Objective(_OBJECTIVE, "max"),
        "max_trials": _ENDLESS,
        "directory": problem.folder,
        "seed": problem.seed,
    }
    names = [f"x{at}" for at in range(train["table"].shape[1])] if "table" in train else []
    columns = {"column_names": names, "column_types": dict.fromkeys(names, "numerical")}
    if list(train) == ["table"]:
        if problem.n_classes:
            return autokeras.StructuredDataClassifier(**columns, **options)
        return autokeras.StructuredDataRegressor(**columns, **options)
    inputs, branches = [], []
    for kind in train:
        if kind == "table":
            node, block = (
                autokeras.StructuredDataInput(**columns),
                autokeras.StructuredDataBlock(True),
            )
        elif kind == "text":
            node, block = autokeras.TextInput(), autokeras.TextBlock()
        else:  # its other blocks for images download weights
            node, block = autokeras.ImageInput(), autokeras.ImageBlock("vanilla", True, False)
        inputs.append(node)
        branches.append(block(node))
    merged = autokeras.Merge()(branches) if len(branches) > 1 else branches[0]
    head = autokeras.ClassificationHead() if problem.n_classes else autokeras.RegressionHead()
    return autokeras.AutoModel(inputs, head(merged), **options)


def _inputs(problem: Problem, part: pd.DataFrame, texts: list[str]) -> dict[str, np.ndarray]:
    """One part's arrays: `table`, `text`, and one for each column of images."""
    inputs, table = {}, []
    for name, kind in problem.columns.items():
        if kind == "numeric":
            table.append(part[name].clip(-_LARGEST, _LARGEST))
        elif kind == "categorical":  # as it would do itself, much more slowly
            table.append(part[name].cat.codes)
        elif kind == "image":
            inputs[f"image {name}"] = np.stack([_pixels(path) for path in part[name]])
    if table:
        inputs["table"] = np.column_stack(table).astype(np.float32)
    if "text" in problem.columns.values():
        inputs["text"] = np.array([text[:_LONGEST_TEXT] for text in texts])
    return inputs


def _pixels(path: Any) -> np.ndarray:
    size = _IMAGE_SIDE, _IMAGE_SIDE
    grey = Image.new("RGBA", size, "gray")  # for a missing image, and behind a transparent one
    image = grey if pd.isna(path) else ImageOps.exif_transpose(Image.open(path))
    if image.mode.startswith("I"):  # Pillow would clip 16 bits to 8
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    image = Image.alpha_composite(grey, image.convert("RGBA").resize(size))
    return np.asarray(image.convert("RGB"), dtype=np.float32)


def _warm_up(_: Problem) -> None:
    """The first network that is built and trained imports for seconds."""
    model = keras.Sequential([keras.Input((1,)), keras.layers.Dense(1)])
    model.compile("adam", "mse")
    model.fit(np.zeros((1, 1)), np.zeros(1), verbose=0)


if __name__ == "__main__":
    serve(search, prepare=_warm_up)
