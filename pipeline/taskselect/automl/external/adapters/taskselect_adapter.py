"""What an adapter imports to talk to taskselect. It needs Python 3.9, NumPy and pandas, no more."""

from __future__ import annotations

import itertools
import json
import math
import os
import random
import socket
import string
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
import pandas as pd

_PARTS = ("train", "validation", "test")
_TICK = 1e-3
_PUNCTUATION_APART = str.maketrans({mark: f" {mark} " for mark in string.punctuation})


@dataclass
class Trial:
    """One configuration that was tried; see `taskselect.automl.Trial`."""

    params: dict[str, Any]
    quality: float | None
    state: str = "complete"
    fidelity: float = 1.0
    seconds: float | None = None
    elapsed: float | None = None


@dataclass
class Result:
    """The best model's predictions, and how it was found; see `taskselect.automl.Result`."""

    validation: Any
    test: Any
    trials: Sequence[Trial] = ()
    family: str | None = None
    best_params: dict[str, Any] | None = None


class Problem:
    """One task and its budget. The test labels are not here.

    Attributes:
        train: The features to fit on. A number is `float64`, a category is `category` with the
            same codes in every part, and a text or the path of an image is `object`. A missing
            cell is NaN.
        validation: The features to choose among models on.
        test: The features to predict.
        train_labels: Classes from 0, or numbers.
        validation_labels: Likewise.
        columns: By name, `numeric`, `categorical`, `text` or `image`.
        type: `binary`, `multiclass` or `regression`.
        n_classes: 0 for regression.
        metric: Its name in a log, such as `auc` or `neg_rmse`.
        warm_start: Configurations to try first.
        folder: For any files. It goes when the run ends.
        seed: The source of all randomness. This and the next three are set once the search begins.
        seconds: The budget, unless it is in trials.
        trials: The budget, unless it is in seconds.
        clock: `cpu` or `wall`.
    """

    seed: int
    seconds: float | None
    trials: int | None
    clock: str

    def __init__(self, folder: Path, ask: Callable[[str], dict[str, Any]]) -> None:
        described = json.loads((folder / "problem.json").read_text(encoding="utf-8"))
        self.folder, self._ask, self._options = folder, ask, described["options"]
        self.type, self.n_classes = described["type"], described["n_classes"]
        self.metric, self.columns = described["metric"], described["columns"]
        self.warm_start = described["warm_start"]
        self.train, self.validation, self.test = _read_tables(folder, self.columns)
        self.train_labels, self.validation_labels = (
            np.loadtxt(folder / f"{part}_labels.txt", int if self.n_classes else float, ndmin=1)
            for part in _PARTS[:2]
        )

    def texts(self) -> list[list[str]]:
        """Join each row's text columns, in lower case and with one blank between words and marks.

        Returns:
            The texts of the training, the validation and the test rows.
        """
        names = [name for name, kind in self.columns.items() if kind == "text"]
        tables = self.train, self.validation, self.test
        parts = (table[names].fillna("").to_numpy() for table in tables)
        return [
            [" ".join(" ".join(row).lower().translate(_PUNCTUATION_APART).split()) for row in part]
            for part in parts
        ]

    def elapsed(self) -> float:
        """Return the seconds of the budget's clock since the search began."""
        return self._clock() - self._began

    def quality(self, predictions: Any, labels: Any = None) -> float:
        """Have taskselect score predictions. Those that it cannot score raise `ValueError`.

        Args:
            predictions: As in a `Result`.
            labels: By default those of the validation rows.

        Returns:
            The task's metric, where higher is better.
        """
        arrays: dict[str, Any] = {"predictions": np.asarray(predictions, dtype=float)}
        if labels is not None:
            arrays["labels"] = np.asarray(labels, dtype=self.train_labels.dtype)
        np.savez(self.folder / "asked.npz", **arrays)
        answer = self._ask("quality")
        if self._clock is _cpu_seconds:
            self._began -= answer["seconds"]
        if "error" in answer:
            raise ValueError(answer["error"])
        return answer["quality"]

    def use_budget_clock(self) -> None:
        """Make `time.time()` in this process the budget's clock, for a library that reads it.

        On a busy machine the library would otherwise get less work done than the stand-in. A budget
        in trials must repeat exactly, so there time passes by one tick for each look at it.
        """
        real, start, ticks = time.time, time.time(), itertools.count(1)

        def now() -> float:
            return start + (self.elapsed() if self.trials is None else next(ticks) * _TICK)

        for module in list(sys.modules.values()):  # `time` itself, and `from time import time`
            if getattr(module, "__dict__", {}).get("time") is real:
                vars(module)["time"] = now

    def _begin(self) -> None:
        given = self._ask("")
        self.seed, self.seconds, self.trials = given["seed"], given["seconds"], given["trials"]
        self.clock = given["clock"]
        random.seed(self.seed)
        np.random.seed(self.seed)  # noqa: NPY002
        self._clock = _cpu_seconds if given["clock"] == "cpu" else time.monotonic
        self._began = self._clock()


def serve(
    search: Callable[..., Result], prepare: Callable[[Problem], object] | None = None
) -> NoReturn:
    """Do one run, and end the process. All that came before this call is outside the budget.

    Args:
        search: Called with the `Problem`, and with the setup's `options` as keywords.
        prepare: Called with the `Problem` before that, outside the budget.
    """
    folder, connection = Path(sys.argv[-1]), socket.socket(fileno=int(sys.argv[-2]))
    answers = connection.makefile("rb")

    def ask(word: str) -> dict[str, Any]:
        if word:
            connection.sendall(f"{word}\n".encode())
        return json.loads(answers.readline() or os._exit(1))  # taskselect has gone

    ask("imported")
    problem = Problem(folder, ask)
    if prepare is not None:
        try:
            prepare(problem)
        except (ImportError, OSError):
            ask("lacking")  # something is not on this machine, which is no loss of the setup's
            raise
    ask("ready")
    problem._begin()
    _write(search(problem, **problem._options), folder)
    os._exit(0)  # finalising a large library takes a second, which would count as the search's


def _cpu_seconds() -> float:
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def _read_tables(folder: Path, columns: dict[str, str]) -> list[pd.DataFrame]:
    types = {name: float if kind == "numeric" else object for name, kind in columns.items()}
    options = {"keep_default_na": False, "na_values": [""], "skip_blank_lines": False}
    options |= {"names": list(columns), "header": 0, "float_precision": "round_trip"}
    parts = [pd.read_csv(folder / f"{part}.csv", dtype=types, **options) for part in _PARTS]
    table = pd.concat(parts, keys=_PARTS)
    for name, kind in columns.items():
        if kind == "categorical":
            table[name] = table[name].astype("category")
        elif kind == "image":
            paths = table[name].map(lambda path: str(folder / path), na_action="ignore")
            table[name] = paths.astype(object)
    return [table.loc[part].copy() for part in _PARTS]


def _write(result: Result, folder: Path) -> None:
    for part in _PARTS[1:]:
        np.savetxt(folder / f"{part}_scores.txt", np.asarray(getattr(result, part), dtype=float))
    trials = [asdict(trial) for trial in result.trials]
    for trial in trials:
        if trial["quality"] is not None and not math.isfinite(trial["quality"]):
            trial["quality"] = None
        trial["params"] = _plain(trial["params"])
    best = result.best_params and _plain(result.best_params)
    details = {"trials": trials, "family": result.family, "best_params": best}
    (folder / "result.json").write_text(json.dumps(details, default=float), encoding="utf-8")


def _plain(params: dict[str, Any]) -> dict[str, Any]:
    """Finite numbers, truth values and text, which are all that a log holds."""
    plain = {}
    for name, value in params.items():
        value = value.item() if isinstance(value, np.generic) else value
        is_number = isinstance(value, int) or (isinstance(value, float) and math.isfinite(value))
        if value is not None:
            plain[str(name)] = value if is_number else str(value)
    return plain
