"""A plan's tasks in the form that the AutoML Benchmark takes."""

import re

import yaml

from taskselect.decision.plan import Plan
from taskselect.errors import InputError, list_names
from taskselect.logs.log import LogInfo

AMLB_HEADER = "# Written by taskselect select.\n"
_OPENML_TASK = re.compile(r"(?:.*openml(?:\.org)?/t/)?([0-9]+)")


def amlb_definition(plan: Plan, info: LogInfo) -> str:
    """A benchmark file for the AutoML Benchmark, which finds its tasks by their OpenML ids."""
    ids = {task: _openml_task_id(task, info) for task in plan.task_names}
    if unknown := [task for task, number in ids.items() if number is None]:
        raise InputError(
            f"the log has no OpenML task id for {list_names(unknown)}; import it with "
            "format=amlb, set each task's outside_id in log.json, or leave out amlb="
        )
    entries = [{"name": task, "openml_task_id": number} for task, number in ids.items()]
    return AMLB_HEADER + yaml.safe_dump(entries, explicit_start=True, allow_unicode=True)


def _openml_task_id(task: str, info: LogInfo) -> int | None:
    outside_id = info.tasks[task].outside_id if task in info.tasks else None
    match = _OPENML_TASK.fullmatch(outside_id or "")
    return int(match[1]) if match else None
