"""What a learner is given, and what it yields."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from taskselect.automl.arrays import Matrix, Vector
from taskselect.automl.features.views import View
from taskselect.automl.system import check_count
from taskselect.errors import InputError

MOST_STEPS = 27


@dataclass(frozen=True)
class Job:
    """One configuration to train."""

    data: View
    settings: Mapping[str, Any]  # a value for each of the learner's `defaults`
    rng: np.random.Generator
    out_of_time: Callable[[], bool]  # once true, cut the step short and yield

    def seed(self) -> int:
        return int(self.rng.integers(2**31 - 1))

    def repeat(self, times: int) -> Iterator[int]:
        """Like `range`, but ends early once time is up, though never before the first round."""
        for count in range(times):
            yield count
            if self.out_of_time():
                return


@dataclass(frozen=True)
class Checkpoint:
    """A model after some steps. Its scores are log odds."""

    validation: Vector
    predict: Callable[[Matrix], Vector]  # must not change as training goes on


class Learner(ABC):
    """A way to train one family of models."""

    # Every setting, feature choices included, at a cheap and good value of the right type.
    defaults: ClassVar[Mapping[str, Any]]
    limits: ClassVar[Mapping[str, tuple[float, float]]] = {}  # of its numeric settings
    task_types: ClassVar[Collection[str]] = ("binary",)
    steps: int = MOST_STEPS  # of full training
    patience: ClassVar[int] = 3  # steps without progress that end training
    overfits: ClassVar[bool] = True  # if not, the last checkpoint is kept and not the best
    takes_gaps: ClassVar[bool] = False  # whether NaN may reach it, as under `numbers: raw`

    def __init__(self, steps: int | None = None) -> None:
        if steps is not None:
            self.steps = check_count("a learner's steps", steps)

    def check(self, name: str, setting: str, value: Any) -> None:
        """Refuse a value of a setting, called `name` in the space, that cannot be trained with."""
        if setting == "numbers" and value == "raw" and not self.takes_gaps:
            raise InputError(f"{name} is raw, which leaves gaps for trees; use standard")
        if (
            setting in self.limits
            and not self.limits[setting][0] <= value <= self.limits[setting][1]
        ):
            low, high = self.limits[setting]
            raise InputError(f"{name} reaches {value}; keep it between {low:g} and {high:g}")

    @abstractmethod
    def fit(self, job: Job) -> Iterator[Checkpoint]:
        """Train, and yield after each step. The caller stops asking when it has seen enough."""
