"""The descriptors of a data file that is no study's task."""

from collections.abc import Callable
from pathlib import Path

from taskselect.data.columns import type_columns
from taskselect.data.descriptors import describe_table
from taskselect.data.labels import UnclearType, read_target
from taskselect.data.misreads import misreading
from taskselect.errors import InputError, unknown_name
from taskselect.tables import read_table

_USUAL_TARGETS = ("target", "label", "class", "y")


def describe_file(path: Path, target: str | None, note: Callable[[str], None]) -> dict[str, float]:
    table = read_table(path, text=[target] if target else [])
    if table.empty or len(table.columns) < 2:
        raise InputError(f"{path} is no data set: it needs rows, a target and a feature; move it")
    if target is None:
        usual = [name for name in table if name.lower() in _USUAL_TARGETS]
        target = (usual or table.columns)[-1]
        note(f"{path}: {target!r} is taken as its target; target= names another")
    try:
        if target not in table:
            raise unknown_name("target column", target, table.columns)
        try:
            found = read_target(table[target])
            table, labels, kind = table.take(found.rows), found.labels, found.type
        except UnclearType as error:
            labels = kind = None
            note(f"{path}: {error}")
        features = type_columns(
            table.drop(columns=target).reset_index(drop=True), folder=path.parent
        )
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    for _, column in features.items():
        if complaint := misreading(column):
            note(f"{path}: {complaint}, or it counts as not numeric")
    return describe_table(features, labels, kind)
