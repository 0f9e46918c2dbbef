"""The limits that end a run from outside."""

import math
from dataclasses import dataclass, fields

from taskselect.automl.system import Budget
from taskselect.errors import InputError


@dataclass(frozen=True)
class Limits:
    """Hard limits of one run. Times are on the wall clock, so that they end a run that sleeps."""

    seconds: float | None = None  # of the search
    prepare_seconds: float = 3600.0  # of loading the task, and again of preparing it
    memory_gb: float | None = None  # with child processes; by default half of the machine's

    def __post_init__(self) -> None:
        for limit in fields(self):
            value = getattr(self, limit.name)
            if value is not None and not 0 < value < math.inf:
                raise InputError(f"limits.{limit.name} is {value}; give a positive, finite number")

    def search_seconds(self, budget: Budget) -> float:
        """The default is loose enough that a busy machine is not taken for a hung setup."""
        if self.seconds is not None:
            return self.seconds
        if budget.trials is not None:
            return 600.0 + 60.0 * budget.trials
        assert budget.seconds is not None
        return 120.0 + 5.0 * budget.seconds
