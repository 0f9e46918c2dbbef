"""What an AutoML system is given, and what it gives back."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import pandas as pd
from numpy.typing import ArrayLike

from taskselect.automl.budget import Budget
from taskselect.data.task import Part

Value = str | int | float | bool
Params = dict[str, Value]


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


class System(ABC):
    """An AutoML system. Its constructor takes the setup's options, and it must pickle."""

    # Raised when results change, so that stored runs go stale. With None, the source decides.
    revision: ClassVar[int | None] = None

    def prepare(self, problem: Problem) -> None:  # noqa: B027
        """Fill `problem.cache` outside the budget. Called before every run: skip what is there."""

    def files(self) -> Sequence[Path]:
        """Files beside the source whose content decides results, such as a program it runs."""
        return ()

    @abstractmethod
    def search(self, problem: Problem, budget: Budget, seed: int) -> Result:
        """Find the best model within the budget, on one thread."""
