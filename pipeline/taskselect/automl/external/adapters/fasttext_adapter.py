"""fastText's own autotune, on a task's text columns.

Autotune steers by accuracy, shows no trial's predictions and knows only wall time. So it runs in a
child process for half of the budget, and the other half trains its configurations again, for the
task's metric to choose among them.
"""

from __future__ import annotations

import ctypes
import multiprocessing
import os
import platform
import re
import resource
from pathlib import Path
from typing import Any

import fasttext
import numpy as np
import psutil
from taskselect_adapter import Problem, Result, Trial, serve

_LABEL = "LABEL"  # the texts are in lower case, so none of their words is taken for a label
_FIRST = {"epoch": 5, "lr": 0.1, "dim": 100, "wordNgrams": 1, "minn": 0, "maxn": 0, "bucket": 0}
_ENDLESS = 10**9
_POLL_SECONDS = 0.05
_M_PERTURB = -6


def search(problem: Problem, memory_mb: int = 3072) -> Result:
    """Tune, and predict with the configuration that is best on the task's metric.

    Args:
        problem: The task and its budget.
        memory_mb: Autotune passes over configurations that need more. Its largest takes 40 GB.

    Returns:
        The predictions, and a trial for each configuration.
    """
    _zero_new_memory()
    train, validation, test = problem.texts()
    rng = np.random.default_rng(problem.seed)
    file = _write(problem.folder / "train.txt", train, problem.train_labels, rng)
    held_out = _write(problem.folder / "validation.txt", validation, problem.validation_labels, rng)
    fixed = {"input": file, "label": _LABEL, "seed": problem.seed, "thread": 1}
    trials: list[Trial] = []
    best: tuple[float, Any, Any] | None = None

    def score(params: dict[str, Any]) -> None:
        nonlocal best
        began = problem.elapsed()
        model = fasttext.train_supervised(**fixed, **params, verbose=0)
        predictions = _predict(model, validation, problem)
        quality = problem.quality(predictions)
        if best is None or quality > best[0]:
            best = quality, predictions, _predict(model, test, problem)
        now = problem.elapsed()
        trials.append(Trial(params, quality, seconds=now - began, elapsed=now))

    score(_FIRST)  # autotune's first, so that the shortest budget has a model too
    tuning = {**fixed, "autotuneValidationFile": held_out, "autotuneDuration": _ENDLESS}
    for params, has_model in _autotune(problem, tuning, memory_mb)[1:]:
        if has_model:
            try:
                score(params)
                continue
            except (RuntimeError, ValueError):  # it diverged, now that its rate is rounded
                pass
        trials.append(Trial(params, None, "failed", elapsed=problem.elapsed()))
    assert best is not None
    return Result(best[1], best[2], trials, family="fasttext")


def _zero_new_memory() -> None:
    """On one thread fastText sets a tenth of its input matrix, and trains on whatever is left."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_PERTURB, 0xFF)  # fills with the complement of this byte


def _write(file: Path, texts: list[str], labels: np.ndarray, rng: np.random.Generator) -> str:
    """Shuffled, since fastText learns in the file's order."""
    lines = [f"{_LABEL}{labels[row]} {texts[row]}\n" for row in rng.permutation(len(texts))]
    file.write_text("".join(lines), encoding="utf-8")
    return str(file)


def _predict(model: Any, texts: list[str], problem: Problem) -> np.ndarray:
    probabilities = np.zeros((len(texts), problem.n_classes))
    for row, (labels, values) in enumerate(zip(*model.predict(texts, k=-1))):
        probabilities[row, [int(label.removeprefix(_LABEL)) for label in labels]] = values
    probabilities /= probabilities.sum(axis=1, keepdims=True)  # it adds 1e-5 to each
    return probabilities[:, 1] if problem.type == "binary" else probabilities


def _autotune(
    problem: Problem, options: dict[str, Any], memory_mb: int
) -> list[tuple[dict[str, Any], bool]]:
    """The configurations that it finished, each with whether it gave a model."""
    log = problem.folder / "autotune.log"
    log.touch()
    halfway = problem.seconds and (problem.elapsed() + problem.seconds) / 2
    child = multiprocessing.get_context("fork").Process(
        target=_tune, args=(options, log, memory_mb)
    )
    child.start()
    while child.is_alive():
        if halfway:
            running = sum(psutil.Process(child.pid).cpu_times()[:2])
            if problem.elapsed() + (running if problem.clock == "cpu" else 0) >= halfway:
                break
        elif len(_finished(log)) >= (problem.trials or 0):
            break
        child.join(_POLL_SECONDS)
    else:
        raise RuntimeError(f"fastText's autotune ended early, with status {child.exitcode}")
    child.kill()
    child.join()
    return _finished(log)[: problem.trials]


def _tune(options: dict[str, Any], log: Path, memory_mb: int) -> None:
    limit = psutil.Process().memory_info().vms + memory_mb * 2**20
    if platform.system() == "Linux":  # macOS refuses the limit
        resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
    os.dup2(os.open(log, os.O_WRONLY), 1)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # a line of progress, twice a second
    fasttext.train_supervised(**options, verbose=3)


def _finished(log: Path) -> list[tuple[dict[str, Any], bool]]:
    trials = []
    for lines in log.read_text(encoding="utf-8").split("Trial = ")[1:]:
        said = dict(re.findall(r"(\w+) = (\S+)\n", lines))
        if "currentScore" in said:
            params = {name: type(first)(said[name]) for name, first in _FIRST.items()}
            trials.append((params, said["currentScore"] != "NaN"))
    return trials


if __name__ == "__main__":
    serve(search)
