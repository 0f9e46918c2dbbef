"""A plan: the tasks to run for a change, and all that a verdict needs to judge it on them."""

import math
from dataclasses import dataclass

from taskselect.errors import InputError, list_names
from taskselect.method.filters.base import Selection
from taskselect.method.improvement import Scoring
from taskselect.method.plan.error_model import ErrorModel


@dataclass(frozen=True)
class PlannedTask:
    task: str
    weight: float
    seconds: float | None = None  # of the baseline, over all its repeats
    cost_share: float | None = None  # of the baseline's seconds on all development tasks
    stands_for: tuple[str, ...] = ()  # the production tasks to which it is the nearest planned one


@dataclass(frozen=True, kw_only=True)
class Plan:
    """The estimate for production is the expit of the weighted sum of these tasks' logits."""

    tasks: tuple[PlannedTask, ...]
    filter: str
    baseline: str | None
    scoring: Scoring
    n_development: int
    n_production: int
    unlike_any: tuple[str, ...] = ()  # production tasks that resemble no development task
    warnings: tuple[str, ...] = ()
    error_model: ErrorModel

    def __post_init__(self) -> None:
        selection = self.selection  # which checks the tasks and their weights
        if added := sorted(set(selection.tasks).difference(self.error_model.tasks)):
            raise InputError(f"the plan's error model was not made for {list_names(added)}")

    @property
    def selection(self) -> Selection:
        return Selection(tuple(self.task_names), tuple(planned.weight for planned in self.tasks))

    @property
    def task_names(self) -> list[str]:
        return [planned.task for planned in self.tasks]

    @property
    def cost_share(self) -> float | None:
        """Of the baseline's seconds on all development tasks; None without run times."""
        shares = [planned.cost_share for planned in self.tasks if planned.cost_share is not None]
        return math.fsum(shares) if shares else None
