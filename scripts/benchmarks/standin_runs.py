"""Timed runs of a setup, each in its own process, kept as one JSON file per run."""

import json
import multiprocessing
import resource
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

from hydra import initialize_config_dir
from omegaconf import OmegaConf
from sklearn.metrics import roc_auc_score

from taskselect.automl import Budget, Problem, System
from taskselect.automl.learners.base import Checkpoint, Job
from taskselect.automl.standin.system import StandIn
from taskselect.commands.shared.catalog import CONF, build, definitions
from taskselect.data.fetch import FetchOptions, fetch_tasks
from taskselect.data.spec import DatasetSpec
from taskselect.data.task import Task, read_split
from taskselect.files import write_text


def load_tasks(mirror: Path, cache: Path, split_seed: int) -> list[Task]:
    """The reference study's tasks that the mirror has, subsampled as in `table2`."""
    specs: dict[Any, Any] = {
        name: OmegaConf.to_object(OmegaConf.merge(OmegaConf.structured(DatasetSpec), spec))
        for file in ("table2", "extra")
        for name, spec in OmegaConf.load(CONF / "tasks" / f"{file}.yaml").items()
    }
    options = FetchOptions(cache, mirror, subsample=True, split_seed=split_seed, offline=True)
    return list(fetch_tasks(specs, options).tasks)


def load_system(setup: str) -> System:
    with initialize_config_dir(str(CONF), version_base=None):
        defaults = {"optimizer": "tpe", "space": "full"}
        context = {group: definitions(group, [name])[name] for group, name in defaults.items()}
        return build(definitions("setup", [setup], context)[setup]["system"], (System,), setup)


def run_once(system: System, task: Task, budget: Budget, seed: int, file: Path) -> dict[str, Any]:
    """The run's record, from `file` if it is there."""
    if not file.exists():
        with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as process:
            record = process.submit(_measure, system, task, budget, seed).result()
        write_text(file, json.dumps(record))
    return json.loads(file.read_text(encoding="utf-8"))


def _measure(system: System, task: Task, budget: Budget, seed: int) -> dict[str, Any]:
    split = read_split(task.file)
    problem = Problem(split.train, split.validation, split.test.features, task.file.with_suffix(""))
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
        "validation": roc_auc_score(split.validation.labels, result.validation),
        "test": roc_auc_score(split.test.labels, result.test),
        "family": result.family,
        "trials": [asdict(trial) for trial in result.trials],
    }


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
