"""A plan: the tasks to run for a change, and its file, which every later release must read."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from taskselect.errors import InputError, list_names
from taskselect.files import read_json, write_json
from taskselect.method.error_model import ErrorModel
from taskselect.method.filters.base import Selection
from taskselect.method.improvement import Scoring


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


FORMAT_VERSION = 1
MAX_MEGABYTES = 200


class _Header(msgspec.Struct):
    format_version: int


def plan_content(plan: Plan) -> dict[str, Any]:
    """The file's content, as plain values."""
    return {"format_version": FORMAT_VERSION, **msgspec.to_builtins(plan)}


def write_plan(plan: Plan, path: str | Path) -> None:
    """Write the whole plan or, if stopped, nothing."""
    write_json(Path(path).expanduser(), plan_content(plan))


def read_plan(path: str | Path) -> Plan:
    """Read and check a plan. Nothing in it is executed."""
    path = Path(path).expanduser()
    if not path.is_file():
        raise InputError(f"there is no plan file at {path}; check the path, or run `select`")
    if path.stat().st_size > MAX_MEGABYTES * 10**6:
        raise InputError(f"{path} is over {MAX_MEGABYTES} MB, the limit of a plan; check the path")
    try:
        content = read_json(path)
        version = msgspec.convert(content, _Header, strict=False).format_version
        plan = msgspec.convert(content, Plan, strict=False) if version == FORMAT_VERSION else None
    except ValueError as error:
        raise InputError(
            f"{path} is not a valid plan ({error}); undo any edit, or run `select` again"
        ) from error
    if plan is None:
        raise InputError(
            f"{path} has format version {version}, and this taskselect reads "
            f"{FORMAT_VERSION}; upgrade taskselect, or run `select` again"
        )
    return plan
