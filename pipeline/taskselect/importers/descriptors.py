"""A table of descriptors to go with imported results: the user's own, or OpenML's metadata."""

from collections.abc import Mapping
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from taskselect.errors import InputError, counted
from taskselect.importers.imported import ImportRecord
from taskselect.logs.checks import normal_names
from taskselect.tables import Sheet, read_sheet
from taskselect.tables.cells import as_text, require_numbers
from taskselect.tables.names import require_columns

Descriptors: TypeAlias = str | Path | pd.DataFrame

# OpenML's names, and those in the AutoML Benchmark's reports of 2019.
_OPENML_COUNTS = {
    "NumberOfInstances": "rows",
    "NumberOfFeatures": "columns",
    "NumberOfClasses": "classes",
    "NumberOfSymbolicFeatures": "symbolic",
    "NumberOfMissingValues": "missing",
    "nrows": "rows",
    "nfeatures": "columns",
    "nclasses": "classes",
}
METADATA_COLUMNS = ("task", "tid", "name", *_OPENML_COUNTS)
_OPENML_TASK = r"^(?:https?://)?(?:www\.)?openml\.org/t/(\d+)$"


def read_descriptors(
    source: Descriptors | None,
    record: ImportRecord,
    *,
    task_column: str = "task",
    names_by_id: Mapping[str, str] | None = None,
) -> pd.DataFrame | None:
    """A table with a `task` column. Rows that give an OpenML task id are joined by that id."""
    if source is None:
        return None
    expected = [task_column, *METADATA_COLUMNS]
    if isinstance(source, pd.DataFrame):
        sheet = Sheet.of(source, expected, "the descriptors")
    else:
        sheet = read_sheet(Path(source).expanduser(), expected=expected)
    where = str(sheet.path)
    if sheet.cells.empty:
        raise InputError(f"{where} has no rows; give a row per task, or leave descriptors= out")
    record.read[where] = f"descriptors of {counted(len(sheet.cells), 'task')}"
    if is_openml_metadata(sheet.cells):
        return _from_openml(sheet, names_by_id or {})
    key = task_column if task_column in sheet.cells else "task"
    require_columns(sheet.cells.columns, [key], where)
    table = sheet.typed(name for name in sheet.cells if name.lower() not in (key.lower(), "group"))
    names = normal_names(table.pop(key), where)
    return table.assign(task=as_text(openml_ids(names).map(names_by_id or {})).fillna(names))


def is_openml_metadata(table: pd.DataFrame) -> bool:
    if "NumberOfInstances" in table and "NumberOfFeatures" in table:
        return True
    # A user's own `nrows` and `nfeatures` need not count the target.
    has_counts = all(name in table for name in ("task", "nrows", "nfeatures"))
    return has_counts and bool(as_text(table["task"]).str.match(_OPENML_TASK).any())


def openml_ids(cells: pd.Series) -> pd.Series:
    """Each address of an OpenML task as `openml.org/t/31`, and other text as it is."""
    return as_text(cells).str.replace(_OPENML_TASK, r"openml.org/t/\1", regex=True)


def _from_openml(sheet: Sheet, names_by_id: Mapping[str, str]) -> pd.DataFrame:
    where = str(sheet.path)
    table = sheet.typed(_OPENML_COUNTS)
    name_column = "name" if "name" in table else "task"
    require_columns(table.columns, ["tid" if "tid" in table else name_column], where)
    if "tid" in table:
        ids = "openml.org/t/" + normal_names(table["tid"], where).str.removesuffix(".0")
    else:
        ids = openml_ids(table["task" if "task" in table else "name"])
    names = normal_names(table[name_column], where) if name_column in table else ids
    if names_by_id and ids.str.match(_OPENML_TASK).any():
        # Data sets of one name can differ, so a name is no substitute for an id that is known.
        names = as_text(ids.map(names_by_id)).fillna(names + " (" + ids + ")")
    count = {
        meaning: require_numbers(table[name], where)
        for name, meaning in _OPENML_COUNTS.items()
        if name in table
    }
    features = count["columns"] - 1  # OpenML counts the target
    descriptors = {"task": names, "n_rows": count["rows"], "n_features": features}
    if "classes" in count:
        descriptors["n_classes"] = count["classes"]
        descriptors["is_regression"] = (count["classes"] == 0).mask(count["classes"].isna())
        if "symbolic" in count:
            symbolic = count["symbolic"] - (count["classes"] > 0)
            descriptors["categorical_fraction"] = symbolic.clip(lower=0) / features
    if "missing" in count:
        descriptors["missing_fraction"] = count["missing"] / (count["rows"] * features)
    return pd.DataFrame(descriptors)
