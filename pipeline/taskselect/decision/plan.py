"""A plan: the tasks to run for a change, and its file, which every later release must read."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import msgspec

from taskselect.errors import InputError, list_names
from taskselect.files import read_json, write_json
from taskselect.method.error_model import ErrorModel
from taskselect.method.filters.base import Selection
from taskselect.method.improvement import Scoring
from taskselect.method.reduction_model import ReductionModel
from taskselect.method.segments import Segment

FORMAT_VERSION = 2
MAX_MEGABYTES = 200


@dataclass(frozen=True)
class PlannedTask:
    """A task to run.

    Attributes:
        task: Its name.
        weight: Of its logit in production's improvement probability.
        seconds: The baseline's run time on it, over all its repeats.
        cost_share: That time as a share of the baseline's on all development tasks.
        stands_for: The production tasks to which it is the nearest planned one.
    """

    task: str
    weight: float
    seconds: float | None = None
    cost_share: float | None = None
    stands_for: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Plan:
    """The tasks to run for a change, and what a verdict needs to speak for production.

    Attributes:
        tasks: The planned tasks, best first.
        filter: The name of the filter that chose them.
        baseline: The setup that it was made for, if any.
        scoring: How it expects runs to be compared.
        n_development: How many tasks there were to choose from.
        n_production: How many they stand for.
        unlike_any: The production tasks that resemble no development task.
        limits: Why the log cannot speak for production, if so. Each blocks a change.
        warnings: What else a reader of its verdicts should know.
        segments: Production's groups, task types and sizes.
        learned_from: The setups whose outcomes in production shaped it. It cannot judge them.
        error_model: Gives the interval of the improvement probability.
        reduction_model: Gives the error reductions and the time ratio; format 1 has none.

    Example:
        >>> import taskselect
        >>> log, production = taskselect.read_log("log"), taskselect.read_log("production")
        >>> plan = taskselect.select(log, production, baseline="main", length=6)
        >>> len(plan.task_names), plan.limits
        (6, ())
    """

    tasks: tuple[PlannedTask, ...]
    filter: str
    baseline: str | None
    scoring: Scoring
    n_development: int
    n_production: int
    unlike_any: tuple[str, ...] = ()
    limits: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    segments: tuple[Segment, ...] = ()
    learned_from: tuple[str, ...] = ()
    error_model: ErrorModel
    reduction_model: ReductionModel | None = None

    def __post_init__(self) -> None:
        selection = self.selection  # which checks the tasks and their weights
        modelled = set(self.error_model.tasks).intersection(self.reductions.tasks)
        if added := sorted(set(selection.tasks) - modelled):
            raise InputError(f"the plan's error model was not made for {list_names(added)}")
        if len(self.reductions.targets) != len(self.segments) + 1:
            raise InputError("the plan's reduction model was made for other segments")

    @property
    def reductions(self) -> ReductionModel:
        """The `reduction_model`, or one that borrows the covariance of the `error_model`."""
        return self.reduction_model or ReductionModel.from_error_model(self.error_model)

    @property
    def selection(self) -> Selection:
        """The tasks with their weights."""
        return Selection(tuple(self.task_names), tuple(planned.weight for planned in self.tasks))

    @property
    def task_names(self) -> list[str]:
        """The tasks to run, best first."""
        return [planned.task for planned in self.tasks]

    @property
    def cost_share(self) -> float | None:
        """Of the baseline's seconds on all development tasks; None without run times."""
        shares = [planned.cost_share for planned in self.tasks if planned.cost_share is not None]
        return math.fsum(shares) if shares else None


def far_production(unlike: float, out_of_range: float) -> Iterator[str]:
    """The limit of a plan, if production is largely beyond what the log has seen.

    Args:
        unlike: The share of production that resembles no task of the log.
        out_of_range: The share with a descriptor far outside the log's range.
    """
    if unlike >= 0.75 or out_of_range >= 0.5:
        yield (
            f"{unlike:.0%} of production resembles no task of the log; "
            "add tasks like it and choose again"
        )


def unused_descriptors(names: str) -> str:
    """The limit of a plan that could not use the descriptors that `names` lists."""
    return (
        f"the plan could not use production's descriptors {names}; add them to the log under the "
        "same names, or choose the tasks with ignore=[...] if they do not matter"
    )


class _Header(msgspec.Struct):
    format_version: int


def plan_content(plan: Plan) -> dict[str, Any]:
    """The content of the `plan`'s file, as plain values."""
    return {"format_version": FORMAT_VERSION, **msgspec.to_builtins(plan)}


def write_plan(plan: Plan, path: str | Path) -> None:
    """Write the whole plan or, if stopped, nothing.

    Args:
        plan: From `select`.
        path: The JSON file, which is replaced if it exists.

    Example:
        >>> import taskselect
        >>> plan = taskselect.select(taskselect.read_log("log"), taskselect.read_log("production"))
        >>> write_plan(plan, "plan.json")
        >>> read_plan("plan.json") == plan
        True
    """
    write_json(Path(path).expanduser(), plan_content(plan))


def read_plan(path: str | Path) -> Plan:
    """Read and check a plan of this or any earlier format. Nothing in it is executed.

    Args:
        path: The file that `select` or `write_plan` wrote.

    Returns:
        The plan.

    Example:
        >>> read_plan("absent.json")
        Traceback (most recent call last):
        taskselect.errors.InputError: there is no plan file at absent.json; ...
    """
    path = Path(path).expanduser()
    if not path.is_file():
        raise InputError(f"there is no plan file at {path}; check the path, or run `select`")
    if path.stat().st_size > MAX_MEGABYTES * 10**6:
        raise InputError(f"{path} is over {MAX_MEGABYTES} MB, the limit of a plan; check the path")
    try:
        content = read_json(path)
        version = msgspec.convert(content, _Header, strict=False).format_version
        plan = (
            msgspec.convert(content, Plan, strict=False) if 1 <= version <= FORMAT_VERSION else None
        )
    except ValueError as error:
        raise InputError(
            f"{path} is not a valid plan ({error}); undo any edit, or run `select` again"
        ) from error
    if plan is None:
        raise InputError(
            f"{path} has format version {version}, and this taskselect reads 1 to "
            f"{FORMAT_VERSION}; upgrade taskselect, or run `select` again"
        )
    return replace(plan, limits=tuple(_limits_of_format_1(plan))) if version == 1 else plan


def _limits_of_format_1(plan: Plan) -> Iterator[str]:
    """That format kept them as warnings."""
    unlike = len(plan.unlike_any) / max(plan.n_production, 1)
    yield from far_production(unlike, out_of_range=unlike)
    for warning in plan.warnings:
        if warning.startswith("descriptors of production not known on both sides: "):
            yield unused_descriptors(warning.partition(": ")[2])
        elif warning.startswith("the log and production have no descriptor in common"):
            yield unused_descriptors("at all")
