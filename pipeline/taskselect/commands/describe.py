"""Write the part of a log that may leave production: no data, and no other setup.

  describe log=DIR out=DIR                   the tasks' descriptors alone
  describe log=DIR baseline=SETUP out=DIR    with that setup's runs and, unless trials=false, trials
  describe data=DIR target=COLUMN out=DIR    descriptors computed from a folder of data files

opaque=true gives the tasks random names. The key that maps them back is written beside out, or to
key=FILE; keep it, and the names stay the same next time.
"""

from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd
from omegaconf import MISSING

from taskselect.commands.shared.options import CommonOptions, as_mapping
from taskselect.commands.shared.output import finish, show_note, show_notes
from taskselect.data import describe_file
from taskselect.errors import InputError, counted, unknown_name
from taskselect.logs.describe import describe_log, opaque_names, write_key
from taskselect.logs.folder import read_log, table_format, write_log
from taskselect.logs.log import Log
from taskselect.logs.storage import log_files
from taskselect.tables import find_files, is_table_file, table_stem


@dataclass
class Options(CommonOptions):
    out: str = MISSING
    log: str | None = None
    baseline: str | None = None
    trials: bool = True
    data: str | None = None
    target: str | None = None
    targets: list[str] = field(default_factory=list)  # TASK=COLUMN
    types: list[str] = field(default_factory=list)  # TASK=TYPE
    descriptors: list[str] | None = None
    opaque: bool = False
    key: str | None = None
    tables: str = "parquet"


def main(options: Options) -> int:
    out, tables = options.invocation.own_path("out", options.out), table_format(options.tables)
    key = _key_file(options, out)
    if log_files(out):
        raise InputError(f"{out} already holds a log; remove it, or change out=")
    log = _source(options)
    show_notes(log.notes)
    names = None if key is None else opaque_names(log.task_names, key)
    shared = describe_log(
        log, options.baseline, trials=options.trials, descriptors=options.descriptors, names=names
    )
    if key is not None and names is not None:
        write_key(names, key)
    write_log(shared, out, tables=tables, replace=False)

    written = shared.tables
    columns = {name: list(table.columns) for name, table in written.items() if len(table)}
    lines = [f"Wrote {out}, which holds:"]
    for name, header in columns.items():
        lines.append(f"  {counted(len(written[name]), name[:-1])}: {', '.join(header)}")
    if key is not None:
        lines.append(f"{key} maps the names back. Keep it, and do not send it along.")
    sizes = {name: len(table) for name, table in written.items()}
    finish(options, "\n".join(lines), {"out": out, **sizes, "columns": columns, "key": key})
    return 0


def _key_file(options: Options, out: Path) -> Path | None:
    if not options.opaque:
        if options.key is not None:
            raise InputError("key= is for opaque names; add opaque=true")
        return None
    key = Path(options.key or f"{out if out.name.strip('.') else out.resolve()}.key.json")
    if key.resolve().is_relative_to(out.resolve()):
        raise InputError(f"the key would leave production with {out}; put key= outside it")
    return key


def _source(options: Options) -> Log:
    if options.log is not None and options.data is None:
        if options.target or options.targets or options.types:
            raise InputError("target=, targets= and types= are for data=, not log=; remove them")
        folder = Path(options.log)
        if folder.is_dir() and not log_files(folder) and any(map(is_table_file, folder.iterdir())):
            raise InputError(f"{folder} is no log; if its files are data sets, give it as data=")
        return read_log(options.log, trials=options.baseline is not None and options.trials)
    if options.data is None or options.log is not None:
        raise InputError("give either log=DIR, a log, or data=DIR, a folder of data files")
    if options.baseline is not None:
        raise InputError("data files have no runs; remove baseline=, or describe a log=")
    files: dict[str, Path] = {}
    for path in find_files(options.data, is_table_file):
        if (other := files.setdefault(table_stem(path), path)) != path:
            raise InputError(f"{other} and {path} would be one task; rename or remove one")
    targets, types = as_mapping("targets", options.targets), as_mapping("types", options.types)
    for name, tasks in (("targets", targets), ("types", types)):
        for task in tasks:
            if task not in files:
                raise unknown_name(f"task in {name}", task, files)
    rows = []
    for task, path in files.items():
        target = targets.get(task, options.target)
        rows.append({"task": task, **describe_file(path, target, show_note, type=types.get(task))})
    return Log(pd.DataFrame(rows))
