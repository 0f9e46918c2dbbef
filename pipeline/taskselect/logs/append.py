"""Adding results to a log's folder."""

import shutil
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import get_args

from taskselect.errors import unknown_name
from taskselect.logs.folder import TableFormat, encode_info, encode_table, read_log, table_format
from taskselect.logs.log import Log
from taskselect.logs.merge import Conflicts, merge_logs
from taskselect.logs.schema import SCHEMAS, TASKS
from taskselect.logs.storage import INFO_FILE, committing, locked, log_files
from taskselect.tables.reading import is_parquet


@dataclass(frozen=True)
class Appended:
    """The log after an append, and what changed."""

    log: Log
    added_tasks: int
    added_runs: int
    added_trials: int
    conflicts: tuple[str, ...]
    notes: tuple[str, ...]


def append_log(
    log: Log,
    folder: str | Path,
    *,
    conflicts: Conflicts = "refuse",
    tables: TableFormat = "parquet",
) -> Appended:
    """Add `log` to the one in `folder`, or start one there. Doing it again adds nothing.

    If the two disagree on a run or a descriptor, `conflicts` says whether to refuse the whole
    append, keep the folder's value or replace it. A table keeps its file format; `tables` is the
    format of a new log. A file that someone else wrote is kept as a `.bak` file if it changes.
    """
    folder, tables = Path(folder).expanduser(), table_format(tables)
    if conflicts not in get_args(Conflicts):
        raise unknown_name("choice for conflicts", conflicts, get_args(Conflicts))
    with locked(folder):
        files = log_files(folder)
        old = read_log(folder) if files else Log(None)
        merged = merge_logs(old, log, conflicts)
        new, notes = merged.log, list(merged.notes)
        with committing(folder) as scratch:
            for name, (before, after) in _changes(old, new, files, tables).items():
                (scratch / name).write_bytes(after)
                current = files.get(name if name == INFO_FILE else Path(name).stem)
                if current is not None and current.read_bytes() != before:
                    backup = _backup_name(current)
                    shutil.copyfile(current, scratch / backup)
                    notes.append(f"{current} is rewritten; the file as it was is now {backup}")
    return Appended(
        new,
        len(new.tasks) - len(old.tasks),
        len(new.runs) - len(old.runs),
        len(new.trials) - len(old.trials),
        merged.conflicts,
        (*notes, *(note for note in new.notes if note not in log.notes)),
    )


def _changes(
    old: Log, new: Log, files: dict[str, Path], default: TableFormat
) -> dict[str, tuple[bytes, bytes]]:
    """By file name, the bytes that stand for its old and its new content."""
    formats: dict[str, TableFormat] = {
        part: "parquet" if is_parquet(path) else "csv"
        for part, path in files.items()
        if part != INFO_FILE
    }
    default = formats.get("runs") or formats.get("tasks") or default
    changes = {}
    for schema in SCHEMAS:
        before, after = getattr(old, schema.name), getattr(new, schema.name)
        is_new_log = schema is TASKS and not files
        if is_new_log or not (after.equals(before) or (after.empty and before.empty)):
            kind = formats.get(schema.name, default)
            changes[f"{schema.name}.{kind}"] = encode_table(before, kind), encode_table(after, kind)
    if new.info != old.info or not files:
        changes[INFO_FILE] = encode_info(old.info), encode_info(new.info)
    return changes


def _backup_name(path: Path) -> str:
    names = (f"{path.name}.{number}.bak" for number in count(1))
    return next(name for name in names if not path.with_name(name).exists())
