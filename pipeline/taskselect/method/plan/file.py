"""A plan as a JSON file, which every later release must still read."""

from pathlib import Path
from typing import Any

import msgspec

from taskselect.errors import InputError
from taskselect.json_files import read_json, write_json
from taskselect.method.plan.plan import Plan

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
