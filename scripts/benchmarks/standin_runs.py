"""Timed runs of a setup, each in its own process, kept as one JSON file per run."""

import json
import multiprocessing
import resource
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from hydra import initialize_config_dir
from omegaconf import OmegaConf

from taskselect.automl import Budget, Params, Problem, System
from taskselect.automl.learners.base import Checkpoint, Job
from taskselect.automl.standin.system import StandIn
from taskselect.commands.shared.catalog import build, definitions
from taskselect.data import DatasetSpec, FetchOptions, Task, fetch_tasks, read_split
from taskselect.files import CONF, write_text


def load_tasks(mirror: Path, cache: Path, split_seed: int) -> list[Task]:
    """The reference study's tasks that the mirror has, subsampled as in `table2`."""
    specs: dict[Any, Any] = {
        name: OmegaConf.to_object(OmegaConf.merge(OmegaConf.structured(DatasetSpec), spec))
        for file in ("table2", "extra")
        for name, spec in OmegaConf.load(CONF / "tasks" / f"{file}.yaml").items()
    }
    options = FetchOptions(cache, mirror, subsample=True, split_seed=split_seed, offline=True)
    return list(fetch_tasks(specs, options).tasks)


def load_more_tasks(folder: Path, cache: Path, split_seed: int) -> list[Task]:
    """The data sets of manifest-more.csv, by name, and subsampled in the same way."""
    rows = sorted(
        pd.read_csv(folder / "manifest-more.csv").itertuples(), key=lambda r: r.name.lower()
    )
    specs = {
        row.name: DatasetSpec(row.target, path=f"{folder / row.name}.parquet", type=row.kind)
        for row in rows
    }
    fetched = fetch_tasks(specs, FetchOptions(cache, subsample=True, split_seed=split_seed))
    if fetched.unavailable:
        sys.exit(f"data sets are unavailable: {fetched.unavailable}")
    return list(fetched.tasks)


def load_system(setup: str) -> System:
    with initialize_config_dir(str(CONF), version_base=None):
        defaults = {"optimizer": "tpe", "space": "full"}
        context = {group: definitions(group, [name])[name] for group, name in defaults.items()}
        return build(definitions("setup", [setup], context)[setup]["system"], (System,), setup)


def run_once(
    system: System,
    task: Task,
    budget: Budget,
    seed: int,
    file: Path,
    warm_start: Sequence[Params] = (),
) -> dict[str, Any]:
    """The run's record, from `file` if it is there."""
    if not file.exists():
        with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as process:
            record = process.submit(_measure, system, task, budget, seed, warm_start).result()
        write_text(file, json.dumps(record))
    return json.loads(file.read_text(encoding="utf-8"))


def _measure(
    system: System, task: Task, budget: Budget, seed: int, warm_start: Sequence[Params]
) -> dict[str, Any]:
    split = read_split(task.file)
    cache, objective = task.file.with_suffix(""), split.objective
    problem = Problem(
        split.train, split.validation, split.test.features, cache, warm_start, objective
    )
    learning = _Stopwatch()
    if isinstance(system, StandIn):
        for family in system.space.families.values():
            family.learner.fit = partial(learning.fit, family.learner.fit)
    start = budget.now()
    system.prepare(problem)
    prepared = budget.now()
    result = system.search(problem, budget, seed)
    seconds = budget.now() - prepared
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return {
        "task": task.name,
        "seed": seed,
        "text": any(dtype == "str" for dtype in split.train.features.dtypes),
        "prepare_seconds": prepared - start,
        "seconds": seconds,
        "learning_seconds": learning.seconds,
        "peak_gb": peak / (1e9 if sys.platform == "darwin" else 1e9 / 1024),
        "validation": objective.quality(split.validation.labels, result.validation),
        "test": objective.quality(split.test.labels, result.test),
        "accuracy": _accuracy(split.test.labels, result.test),
        "family": result.family,
        "best_params": result.best_params,
        "trials": [asdict(trial) for trial in result.trials],
    }


def _accuracy(labels: Any, predictions: Any) -> float | None:
    return float((predictions.argmax(axis=1) == labels).mean()) if predictions.ndim == 2 else None


class _Stopwatch:
    """CPU time inside learners: not the optimizer, joining features or scoring predictions."""

    def __init__(self) -> None:
        self.seconds = 0.0

    def fit(self, fit: Callable[[Job], Iterator[Checkpoint]], job: Job) -> Iterator[Checkpoint]:
        steps = fit(job)
        while checkpoint := self._call(next, steps, None):
            yield replace(checkpoint, predict=partial(self._call, checkpoint.predict))

    def _call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        start = time.process_time()
        try:
            return function(*arguments)
        finally:
            self.seconds += time.process_time() - start
