"""Adding results to a log's folder."""

import shutil
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import get_args

import pandas as pd

from taskselect.errors import InputError, unknown_name
from taskselect.logs.folder import (
    TableFormat,
    encode_info,
    encode_table,
    is_escaped,
    read_log,
    table_format,
)
from taskselect.logs.log import Log
from taskselect.logs.merge import Conflicts, merge_logs
from taskselect.logs.schema import SCHEMAS, TASKS, UNFINISHED
from taskselect.logs.storage import INFO_FILE, committing, locked, log_files
from taskselect.tables.reading import is_parquet
from taskselect.tables.writing import has_formulas


@dataclass(frozen=True)
class Appended:
    """The log after an append, and what changed.

    Attributes:
        log: The whole log.
        added_tasks: How many tasks are new.
        added_runs: How many runs are.
        added_trials: How many trials are.
        conflicts: Where the two logs disagreed, one line each.
        notes: What else is worth knowing.
    """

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
    """Add a log to the one in a folder, or start one there. Doing it again adds nothing.

    A file that someone else wrote is kept as a `.bak` file if it changes.

    Args:
        log: What to add.
        folder: The log's folder.
        conflicts: Where the two disagree on a run or a descriptor: `refuse` the whole append,
            `keep` the folder's value, or `replace` it.
        tables: The file format of a new log. A table that exists keeps its own.

    Returns:
        The log as it now is, and what changed.

    Example:
        >>> night = read_log("production")
        >>> [append_log(night, "copy").added_tasks for _ in range(2)]
        [15, 0]
    """
    return _append(log, Path(folder).expanduser(), conflicts, table_format(tables), whole=True)


def add_runs(
    folder: str | Path,
    runs: pd.DataFrame,
    trials: pd.DataFrame | None = None,
    *,
    tasks: pd.DataFrame | None = None,
    conflicts: Conflicts = "keep",
) -> Appended:
    """Put a few runs into the log in `folder` at once, or start a log there.

    The write is all or nothing, writers take turns, and all else in the log stays. The log's
    trials are not even read unless they may change.

    Args:
        folder: The log's folder.
        runs: `task`, `setup`, `repeat`, `quality` (empty for a failure) and any other columns.
        trials: Those runs' trials.
        tasks: Descriptors of their tasks.
        conflicts: What to do with a run that the log has with another result. By default the
            first result stands, so that two jobs that both ran the baseline do not collide.

    Returns:
        The log as it now is, perhaps without its trials, and what changed.

    Example:
        >>> run = {"task": "adult", "setup": "v2", "repeat": 0, "quality": 0.93, "seconds": 41.0}
        >>> add_runs(getfixture("tmp_path"), pd.DataFrame([run])).added_runs
        1
    """
    log = Log(tasks, runs, trials)
    return _append(log, Path(folder).expanduser(), conflicts, "parquet", whole=False)


def _append(
    log: Log, folder: Path, conflicts: Conflicts, tables: TableFormat, *, whole: bool
) -> Appended:
    if conflicts not in get_args(Conflicts):
        raise unknown_name("choice for conflicts", conflicts, get_args(Conflicts))
    if folder.is_file():
        raise InputError(f"{folder} is a file; runs are added to a log's folder")
    with locked(folder):
        files = log_files(folder)
        # A first formula changes how every CSV file is written.
        with_trials = (
            whole
            or conflicts == "replace"
            or not log.trials.empty
            or any(map(has_formulas, log.tables.values()))
        )
        old = read_log(folder, trials=with_trials) if files else Log(None)
        if not whole:  # bare runs say nothing about folds
            log.info = replace(log.info, shared_folds=old.info.shared_folds)
        merged = merge_logs(old, log, conflicts)
        new, notes = merged.log, list(merged.notes)
        with committing(folder) as scratch:
            for name, (before, after) in _changes(old, new, log, files, tables).items():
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
    old: Log, new: Log, added: Log, files: dict[str, Path], default: TableFormat
) -> dict[str, tuple[bytes, bytes]]:
    """By file name, the bytes that stand for its old and its new content."""
    formats: dict[str, TableFormat] = {
        part: "parquet" if is_parquet(path) else "csv"
        for part, path in files.items()
        if part != INFO_FILE
    }
    default = formats.get("runs") or formats.get("tasks") or default
    kinds = {schema.name: formats.get(schema.name, default) for schema in SCHEMAS}
    was_escaped = is_escaped(files)
    escaped = was_escaped or any(
        kinds[name] == "csv" and has_formulas(table) for name, table in added.tables.items()
    )
    changes = {}
    for name, kind in kinds.items():
        before, after = getattr(old, name), getattr(new, name)
        if (
            not (after.equals(before) or (after.empty and before.empty))
            or (name == TASKS.name and not files)
            or (len(after) and kind == "csv" and escaped != was_escaped)
            # Unfinished runs may have stood among the runs, which are written without them.
            or (len(after) and name == UNFINISHED.name and not new.runs.equals(old.runs))
        ):
            changes[f"{name}.{kind}"] = (
                encode_table(before, kind, was_escaped),
                encode_table(after, kind, escaped),
            )
    if new.info != old.info or escaped != was_escaped or not files:
        changes[INFO_FILE] = encode_info(old.info, was_escaped), encode_info(new.info, escaped)
    return changes


def _backup_name(path: Path) -> str:
    names = (f"{path.name}.{number}.bak" for number in count(1))
    return next(name for name in names if not path.with_name(name).exists())
