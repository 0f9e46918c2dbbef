"""What a run's own process does: load the task, call the system, and score what it returns."""

import errno
import math
import random
import sys
import traceback
from collections.abc import Callable
from enum import StrEnum
from subprocess import CalledProcessError
from typing import Any

import msgspec
import numpy as np
from numpy.typing import ArrayLike, NDArray

from taskselect.automl.metrics import auc
from taskselect.automl.system import Problem, Result, System, Trial
from taskselect.batch.job import Job
from taskselect.batch.outcome import Outcome, Status, one_line
from taskselect.data.task import Split, read_split
from taskselect.errors import InputError
from taskselect.logs import normal_name

_DISK_FAULTS = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO, errno.EROFS, errno.ESTALE}
_SIGNALS_IN_A_SHELL = range(129, 160)  # exit statuses: 128 and the signal's number


class Phase(StrEnum):
    LOAD = "load"
    PREPARE = "prepare"
    SEARCH = "search"


def attempt(job: Job, system: System, enter: Callable[[Phase], None]) -> Outcome:
    phase, began = Phase.LOAD, None
    try:
        split = read_split(job.task_file)
        job.cache.mkdir(parents=True, exist_ok=True)
        problem = Problem(
            split.train, split.validation, split.test.features, job.cache, job.warm_start
        )
        enter(phase := Phase.PREPARE)
        system.prepare(problem)
        enter(phase := Phase.SEARCH)
        # A system that draws from the global generators is then repeatable too.
        random.seed(job.seed)
        np.random.seed(job.seed)  # noqa: NPY002
        began = job.budget.now()
        result = system.search(problem, job.budget, job.seed)
        return _scored(result, split, job.budget.now() - began)
    except BaseException as error:
        if not isinstance(error.__cause__, CalledProcessError):  # or it buries a program's own
            traceback.print_exc()
        seconds = None if began is None else job.budget.now() - began
        return Outcome(_status_of(error, phase), seconds=seconds, error=one_line(error))


def _status_of(error: BaseException, phase: Phase) -> Status:
    if phase == Phase.LOAD or _is_disk_fault(error):
        return Status.OUTSIDE
    if phase == Phase.PREPARE and isinstance(error, InputError | ImportError | OSError):
        return Status.OUTSIDE  # something that the system needs is not on this machine
    if _is_killed_program(error) or _is_killed_program(error.__cause__):
        return Status.CRASHED
    return Status.OUT_OF_MEMORY if isinstance(error, MemoryError) else Status.ERROR


def _is_killed_program(error: BaseException | None) -> bool:
    if not isinstance(error, CalledProcessError):
        return False
    return error.returncode < 0 or error.returncode in _SIGNALS_IN_A_SHELL


def _is_disk_fault(error: BaseException) -> bool:
    """Whether the error, or one that it wraps, is the disk's."""
    chain = [error]
    while (inner := chain[-1].__cause__ or chain[-1].__context__) and inner not in chain:
        chain.append(inner)
    return any(isinstance(link, OSError) and link.errno in _DISK_FAULTS for link in chain)


def _scored(result: Result, split: Split, seconds: float) -> Outcome:
    if not isinstance(result, Result):
        raise TypeError(f"search() returned {type(result).__name__}, not a Result")
    trials = [_plain_trial(trial) for trial in result.trials]
    scored = [trial for trial in trials if trial.quality is not None and trial.state != "failed"]
    best = max(scored, key=lambda trial: trial.quality or 0.0, default=None)
    return Outcome(
        Status.OK,
        quality=_auc(result.validation, split.validation.labels, "validation"),
        test_quality=_auc(result.test, split.test.labels, "test"),
        family=None if result.family is None else str(result.family),
        best_params=best.params if best else None,
        trials=trials,
        seconds=seconds,
    )


def _auc(scores: ArrayLike, labels: NDArray[np.int8], part: str) -> float:
    values = np.asarray(scores, dtype=float)
    if values.shape not in (labels.shape, (*labels.shape, 1)):
        raise ValueError(f"the {part} scores have shape {values.shape}, not {labels.shape}")
    if np.isnan(values).any():
        raise ValueError(f"some {part} scores are NaN")
    return auc(labels, values.ravel())


def _plain_trial(trial: Trial) -> Trial:
    """The trial in JSON's own types, as the store will give it back."""
    params = {
        normal_name(str(name)): _plain(value)
        for name, value in trial.params.items()
        if value is not None
    }
    costs = {name: _finite(getattr(trial, name)) for name in ("fidelity", "seconds", "elapsed")}
    if costs["fidelity"] is None:
        raise ValueError(f"a trial's fidelity is {trial.fidelity}; give a share of full training")
    for name, cost in costs.items():
        if cost is not None and cost < 0:
            raise ValueError(f"a trial's {name} is {cost}, below zero")
    fields = {"params": params, "quality": _finite(trial.quality), "state": trial.state}
    return msgspec.convert(fields | costs, Trial)


def _plain(value: Any) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if type(value) is int and abs(value) > sys.float_info.max:  # a log keeps numbers as floats
        return str(value)
    return value if type(value) in (str, int, bool) else str(value)


def _finite(number: float | None) -> Any:
    return float(number) if number is not None and math.isfinite(number) else None
