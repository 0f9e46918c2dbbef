"""Turn other tools' results into a log, and say what was read and what was left out.

  import format=amlb source=results/ out=log
  import format=optuna source=studies.db pattern={task}-{setup}-{repeat} out=log
  import format=table source=runs.csv direction=maximize columns.task=dataset \\
      columns.setup=version columns.repeat=seed columns.quality=auc out=log

source is a file, a folder, a pattern such as 'results/*.csv', or a list: [a.csv,b.csv].
descriptors=FILE adds the tasks' descriptors. append=true adds to a log; where the two disagree,
conflicts= is refuse, keep or replace. where=[COLUMN=TEXT] keeps some of a table's rows.
"""

import csv
import inspect
import os
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, cast

from omegaconf import MISSING

from taskselect.commands.shared.options import CommonOptions, as_mapping
from taskselect.commands.shared.output import finish, show_notes
from taskselect.errors import InputError, counted, list_names, unknown_name
from taskselect.importers import Imported, import_amlb, import_optuna, import_table
from taskselect.logs.append import Appended, append_log
from taskselect.logs.folder import spreadsheet_notes, table_format, write_log
from taskselect.logs.log import Log
from taskselect.logs.merge import Conflicts
from taskselect.logs.storage import log_files
from taskselect.report.names import printable

_IMPORTERS: dict[str, Callable[..., Imported]] = {
    "amlb": import_amlb,
    "optuna": import_optuna,
    "table": import_table,
}
_CONFLICTS_SHOWN = 20


@dataclass
class Options(CommonOptions):
    format: str = MISSING
    source: str = MISSING
    out: str = MISSING
    descriptors: str | None = None
    append: bool = False
    conflicts: str = "refuse"
    tables: str = "parquet"
    direction: str | None = None
    # amlb
    constraint: str | None = None
    by_version: bool = False
    # optuna
    pattern: str | None = None
    attributes: dict[str, str] = field(default_factory=dict)
    # table
    columns: dict[str, str] = field(default_factory=dict)
    wide: list[str] = field(default_factory=list)
    where: list[str] = field(default_factory=list)  # COLUMN=TEXT
    # optuna and table
    task: str | None = None
    setup: str | None = None
    repeat: int | None = None
    shared_folds: bool = False


def main(options: Options) -> int:
    if options.format not in _IMPORTERS:
        raise unknown_name("format", options.format, _IMPORTERS)
    tables = table_format(options.tables)
    out = Path(options.out) if options.append else options.invocation.own_path("out", options.out)
    if not options.append and options.conflicts != "refuse":
        raise InputError("conflicts= is for adding to a log; add append=true, or remove it")
    if not options.append and log_files(out):
        raise InputError(f"{out} already holds a log; add to it with append=true, or change out=")
    imported = _IMPORTERS[options.format](_sources(options.source), **_arguments(options))
    log = imported.log
    if options.append:
        result = append_log(log, out, conflicts=cast(Conflicts, options.conflicts), tables=tables)
    else:
        write_log(log, out, tables=tables, replace=False)
        result = Appended(log, len(log.tasks), len(log.runs), len(log.trials), (), ())
    notes = [*imported.notes, *result.notes, *spreadsheet_notes(result.log, out)]
    show_notes(notes)
    payload = {
        "out": out,
        **_size(result.log),
        "added": {
            "tasks": result.added_tasks,
            "runs": result.added_runs,
            "trials": result.added_trials,
        },
        "read": imported.read,
        "left_out": imported.left_out,
        "conflicts": result.conflicts,
        "notes": notes,
    }
    finish(options, _text(options, imported, result, out), payload)
    return 0


def _sources(source: str) -> str | list[str]:
    """`[a,b]` is a list, unless a file has that very name."""
    if source.startswith("[") and source.endswith("]") and not os.path.lexists(source):
        quote = "'" if "['" in source or ",'" in source.replace(" ", "") else '"'
        return next(csv.reader([source[1:-1]], quotechar=quote, skipinitialspace=True))
    return source


def _arguments(options: Options) -> dict[str, Any]:
    """The options that this format's importer takes. Another format's option is a mistake."""
    takes = {
        name: list(inspect.signature(importer).parameters)[1:]
        for name, importer in _IMPORTERS.items()
    }
    own, defaults = takes[options.format], Options()
    for other, names in takes.items():
        for name in names:
            if name not in own and getattr(options, name) != getattr(defaults, name):
                raise InputError(f"{name}= is for format={other}, not {options.format}; remove it")
    values = vars(options) | {"where": as_mapping("where", options.where)}
    return {name: values[name] for name in own}


def _size(log: Log) -> dict[str, Any]:
    return {
        "tasks": len(log.tasks),
        "setups": log.setups,
        "runs": len(log.runs),
        "failed": int(log.runs["quality"].isna().sum()),
        "trials": len(log.trials),
        "descriptors": log.descriptors.columns.tolist(),
    }


def _text(options: Options, imported: Imported, result: Appended, out: Path) -> str:
    size = _size(result.log)
    lines = [f"Read {name}: {content}" for name, content in imported.read.items()]
    lines += [f"Left out {what}: {why}" for what, why in imported.left_out.items()]
    outcome = "kept the log's" if options.conflicts == "keep" else "replaced the log's"
    lines += [f"Conflict at {line}; {outcome}" for line in result.conflicts[:_CONFLICTS_SHOWN]]
    if hidden := len(result.conflicts[_CONFLICTS_SHOWN:]):
        lines.append(f"... and {counted(hidden, 'more conflict')}; json=true lists all")
    if options.append:
        lines.append(f"Added {counted(result.added_runs, 'run')}.")
    return "\n".join(
        [
            *lines,
            f"{out} now has {counted(size['tasks'], 'task')}, {counted(size['runs'], 'run')} "
            f"({size['failed']:,} failed) and {counted(size['trials'], 'trial')}.",
            f"Setups: {printable(', '.join(size['setups']))}",
            f"Descriptors: {list_names(size['descriptors']) or 'none; descriptors=FILE adds them'}",
        ]
    )
