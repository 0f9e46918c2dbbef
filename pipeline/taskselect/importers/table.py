"""Results in any table: a row per run, or a column per setup, task or repeat."""

from collections.abc import Mapping, Sequence

import pandas as pd

from taskselect.errors import InputError, counted, list_names
from taskselect.importers.descriptors import Descriptors, read_descriptors
from taskselect.importers.imported import Imported, ImportRecord, ranked_attempts, without_attempts
from taskselect.importers.table_layout import MEASURES, Layout
from taskselect.importers.values import (
    Direction,
    as_seconds,
    other_measures,
    repeat_numbers,
    sign_of,
)
from taskselect.logs.checks import normal_names
from taskselect.logs.log import LogInfo, TaskInfo
from taskselect.logs.schema import RUNS, SLOT_COLUMNS, endings, plain_statuses
from taskselect.tables import Sheet, Source, find_files, is_table_file, read_sheet
from taskselect.tables.cells import as_text, require_numbers
from taskselect.tables.names import fold


def import_table(
    source: Source | pd.DataFrame,
    *,
    direction: Direction,
    columns: Mapping[str, str] | None = None,
    wide: Sequence[str] = (),
    where: Mapping[str, str] | None = None,
    task: str | None = None,
    setup: str | None = None,
    repeat: int | None = None,
    shared_folds: bool = False,
    descriptors: Descriptors | None = None,
) -> Imported:
    """Make a log of a table, or of several with the same columns.

    `columns` says which column is the `task`, `setup`, `repeat`, `quality`, `test_quality`,
    `seconds`, `status` or `family`; one of that very name needs no entry. `task`, `setup` and
    `repeat` give all rows one value. `wide` lists columns of results (`*` is all the rest): they
    are the setups, or else the tasks, or else the repeats, whichever has no column. `where` keeps
    the rows that have the given text in the given columns.
    """
    sign = sign_of(direction, "the results")
    given = {"task": task, "setup": setup, "repeat": repeat}
    constants = {role: str(value) for role, value in given.items() if value is not None}
    layout = Layout(
        columns or {}, constants, [wide] if isinstance(wide, str) else wide, where or {}
    )
    record = ImportRecord()
    expected = layout.expected
    if isinstance(source, pd.DataFrame):
        sheets = [Sheet.of(source, expected, "the table")]
    else:
        files = find_files(source, is_table_file)
        sheets = [read_sheet(path, expected=expected, max_rows=RUNS.max_rows) for path in files]
    runs = pd.concat([_runs(sheet, layout, record) for sheet in sheets], ignore_index=True)
    record.require_runs(len(runs))
    for name in runs.columns.intersection(["quality", "test_quality"]):
        runs[name] *= sign
    if "repeat" in runs and runs["repeat"].hasnans:
        raise InputError("only some of the files have a repeat column; import them one by one")
    if "repeat" not in runs:
        runs["repeat"] = _numbered(runs, shared_folds, record)
    runs = _without_retried_failures(runs, record)

    metric = _metric(layout, sign)
    tasks = {name: TaskInfo(metric) for name in sorted(runs["task"].unique()) if metric}
    described = read_descriptors(
        descriptors, record, task_column=layout.columns.get("task", "task")
    )
    return record.finish(runs, LogInfo(shared_folds=shared_folds, tasks=tasks), described)


def _runs(sheet: Sheet, layout: Layout, record: ImportRecord) -> pd.DataFrame:
    where = str(sheet.path)
    record.read[where] = counted(len(sheet.cells), "row")
    roles = layout.roles(sheet)
    wide = layout.wide_columns(sheet, roles)
    kept = Sheet(sheet.path, _kept_rows(sheet, roles, layout, record), sheet.delimiter)
    numbers = [*wide, *(roles[role] for role in MEASURES if role in roles)]
    table = kept.typed(numbers)
    runs = pd.DataFrame(
        {role: _converted(role, table[name], where) for role, name in roles.items()}, table.index
    )
    for role, value in layout.constants.items():
        runs[role] = _converted(role, pd.Series(value, table.index, name=role), "the options")
    if wide:
        runs = _stacked(runs, table[wide], layout.header_role(roles), where, record)
    else:
        runs = runs.assign(**other_measures(kept, numbers, [*roles.values(), *layout.where]))
    return _as_statuses_say(runs, where, record) if "status" in runs else runs


def _as_statuses_say(runs: pd.DataFrame, where: str, record: ImportRecord) -> pd.DataFrame:
    """A failed run loses its results. Where a status settles nothing, the quality does."""
    ending, scored = endings(runs["status"]), runs["quality"].notna()
    failed = ending == "failed"
    if count := int((failed & scored).sum()):
        record.left_out[f"the results of {counted(count, 'run')} in {where}"] = (
            "their status says that they failed, so they count as failures"
        )
    if count := int(((ending == "finished") & ~scored).sum()):
        record.notes.append(
            f"a finished run with no result counts as failed ({count} in {where}); "
            "if it has another metric, leave it out with where="
        )
    if unknown := sorted(runs["status"][ending.isna() & scored].dropna().unique()):
        record.notes.append(
            f"runs with a result and the unknown status {list_names(unknown)} count as finished"
        )
    results = runs.columns.intersection(["quality", "test_quality"])
    return runs.assign(
        **{name: runs[name].mask(failed | (ending == "unfinished")) for name in results}
    )


def _without_retried_failures(runs: pd.DataFrame, record: ImportRecord) -> pd.DataFrame:
    """Two different successes both stay, for the log to refuse: nothing here tells the later."""
    ranked = ranked_attempts(runs, by=["seconds", "status"])
    superseded = ranked.duplicated(SLOT_COLUMNS, keep="last") & ranked["quality"].isna()
    why = "each run keeps its success, or else one failure"
    return without_attempts(ranked, superseded, why, record)


def _kept_rows(
    sheet: Sheet, roles: Mapping[str, str], layout: Layout, record: ImportRecord
) -> pd.DataFrame:
    cells = sheet.cells
    reasons = {
        f"{name} is not {value!r}": as_text(cells[name]) != str(value)
        for name, value in layout.where.items()
    }
    for role in ("task", "setup"):
        if role in roles:
            reasons[f"no {role}"] = as_text(cells[roles[role]]).isna()
    dropped = pd.Series(False, cells.index)
    for why, rows in reasons.items():
        if (newly := rows & ~dropped).any():
            what = f"{counted(int(newly.sum()), 'row')} of {sheet.path}"
            record.left_out[f"{what}, from row {newly.argmax() + 1}"] = why
        dropped |= rows
    return cells[~dropped]


def _converted(role: str, column: pd.Series, where: str) -> pd.Series:
    convert = {
        "task": normal_names,
        "setup": normal_names,
        "repeat": repeat_numbers,
        "quality": require_numbers,
        "test_quality": require_numbers,
        "seconds": as_seconds,
    }
    if role in convert:
        return convert[role](column, where)
    return plain_statuses(column) if role == "status" else as_text(column)


def _stacked(
    keys: pd.DataFrame, results: pd.DataFrame, role: str, where: str, record: ImportRecord
) -> pd.DataFrame:
    """A run per cell of a wide table, whose header gives the `role`."""
    labels = _converted(role, pd.Series(results.columns, name=role), where)
    parts = [
        keys.assign(**{role: label}, quality=require_numbers(results[name], where))
        for name, label in zip(results.columns, labels, strict=True)
    ]
    runs = pd.concat(parts, ignore_index=True)
    if empty := int(runs["quality"].isna().sum()):
        record.notes.append(f"an empty cell counts as a failed run ({empty} in {where})")
    return runs


def _numbered(runs: pd.DataFrame, shared_folds: bool, record: ImportRecord) -> pd.Series:
    repeats = runs.groupby(["task", "setup"]).cumcount()
    if repeats.any():
        if shared_folds:
            raise InputError("shared folds need their column; name it with columns.repeat=")
        record.notes.append(
            "with no columns.repeat=, the rows of one task and setup count as its repeats, in order"
        )
    return repeats


def _metric(layout: Layout, sign: int) -> str | None:
    name = fold(layout.columns.get("quality", "quality"))
    if sign < 0:
        return f"neg_{name}"
    return None if name == "quality" else name
