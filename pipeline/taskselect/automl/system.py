"""What an AutoML system is given, and what it gives back."""

import math
import os
import time
from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar

import pandas as pd
from numpy.typing import ArrayLike

from taskselect.automl.arrays import Matrix
from taskselect.data.task import Part
from taskselect.errors import InputError, unknown_name

_CLOCKS = ("cpu", "wall")
Value = str | int | float | bool
Params = dict[str, Value]


@dataclass(frozen=True)
class Budget:
    """Either seconds on a clock or a number of trials."""

    seconds: float | None = None
    trials: int | None = None
    clock: str = "cpu"

    def __post_init__(self) -> None:
        amounts = [amount for amount in (self.seconds, self.trials) if amount is not None]
        if len(amounts) != 1:
            raise InputError("give one of budget.seconds and budget.trials")
        if not 0 < amounts[0] < math.inf:
            raise InputError(f"the budget is {amounts[0]}; give a positive, finite one")
        if self.clock not in _CLOCKS:
            raise unknown_name("budget.clock", self.clock, _CLOCKS)

    def times(self, factor: float) -> "Budget":
        if self.trials is not None:
            return replace(self, trials=max(1, round(self.trials * factor)))
        assert self.seconds is not None
        return replace(self, seconds=float(self.seconds * factor))

    def now(self) -> float:
        """Read this budget's clock. CPU time counts child processes once they have ended."""
        if self.clock == "wall":
            return time.monotonic()
        times = os.times()
        return time.process_time() + times.children_user + times.children_system


@dataclass(frozen=True)
class Problem:
    """One task as a system sees it. The test labels are not here."""

    train: Part
    validation: Part
    test_features: pd.DataFrame
    cache: Path  # a folder for this task's encodings, shared by its runs
    warm_start: Sequence[Params] = ()  # configurations to try first, best first


@dataclass(frozen=True)
class Trial:
    """One configuration that a system tried."""

    params: Params  # active hyperparameters only
    quality: float | None  # validation AUC
    state: str = "complete"  # or "pruned", "stopped" (by the budget) or "failed"
    fidelity: float = 1.0  # the share of full training that it had
    seconds: float | None = None
    elapsed: float | None = None  # budget spent when it ended


@dataclass(frozen=True)
class Result:
    """The best model's scores, one a row, higher for the positive class."""

    validation: ArrayLike
    test: ArrayLike
    trials: Sequence[Trial] = ()
    family: str | None = None
    best_params: Params | None = None


class System(ABC):
    """An AutoML system. Its constructor takes the setup's options, and it must pickle."""

    # Raised when results change, so that stored runs go stale. With None, the source decides.
    revision: ClassVar[int | None] = None
    task_types: Collection[str] = ("binary",)

    def left_out(self, task_type: str) -> Sequence[str]:
        """Name the parts of this system that take no part in its runs on a type of task."""
        return ()

    def prepare(self, problem: Problem) -> None:  # noqa: B027
        """Fill `problem.cache` outside the budget. Called before every run: skip what is there."""

    def files(self) -> Sequence[Path]:
        """Files beside the source whose content decides results, such as a program it runs."""
        return ()

    @abstractmethod
    def search(self, problem: Problem, budget: Budget, seed: int) -> Result:
        """Find the best model within the budget, on one thread."""


def feature_tables(problem: Problem) -> dict[str, pd.DataFrame]:
    """By the part's name, in the order of the stack."""
    return {
        "train": problem.train.features,
        "validation": problem.validation.features,
        "test": problem.test_features,
    }


def cut_into_parts(stack: Matrix, problem: Problem) -> tuple[Matrix, Matrix, Matrix]:
    start = len(problem.train.labels)
    end = start + len(problem.validation.labels)
    return stack[:start], stack[start:end], stack[end:]


def check_count(name: str, value: int, least: int = 1) -> int:
    if isinstance(value, bool) or not isinstance(value, int) or value < least:
        raise InputError(f"{name} is {value!r}; give a whole number of at least {least}")
    return value


def check_share(name: str, value: float) -> float:
    if not isinstance(value, int | float) or not 0 < value < 1:
        raise InputError(f"{name} is {value!r}; give a share between 0 and 1")
    return value
