"""Checking a table's rows, and putting them in an order that their content alone decides."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from taskselect.errors import InputError, list_names
from taskselect.logs.schema import SLOT_COLUMNS, TRIALS, Schema


def normal_rows(table: pd.DataFrame, schema: Schema, notes: list[str]) -> pd.DataFrame:
    """Sorted rows. A row given twice counts once; rows that contradict each other are refused."""
    table = _sorted(table, schema)
    key = _key(table, schema)
    if not key:
        return table
    repeats_key = np.logical_and.reduce([table[name] == table[name].shift() for name in key])
    if not repeats_key.any():
        return table
    before, after = table.iloc[np.flatnonzero(repeats_key) - 1], table[repeats_key]
    before = before.set_axis(after.index)
    differs = differing_cells(before, after)
    if differs.any(axis=None):
        row = differs.any(axis=1).idxmax()
        column = differs.loc[row].idxmax()
        remedy = "keep one, or give each run its own repeat" if "repeat" in key else "keep one"
        one, other = (name_cell(rows.at[row, column]) for rows in (before, after))
        raise InputError(
            f"the {schema.name} table has two rows for {name_row(after.loc[row], key)} that differ "
            f"in {column} ({one} and {other}); {remedy}"
        )
    notes.append(f"duplicate rows count once ({len(after)} left out of the {schema.name} table)")
    return table[~repeats_key].reset_index(drop=True)


def differing_cells(left: pd.DataFrame, right: pd.DataFrame) -> pd.DataFrame:
    """Where two tables of the same labels differ. Two empty cells are equal."""
    nested = dict.fromkeys(left.columns[left.dtypes == np.dtype(object)], "str")
    equal = (left.astype(nested) == right.astype(nested)).fillna(False).astype(bool)
    return ~(equal | (left.isna() & right.isna()))


def name_row(row: Mapping[str, object], key: Iterable[str]) -> str:
    """`task 'adult', setup 'old', repeat 0`, for a message."""
    return ", ".join(
        f"{name} {row[name]!r}" if isinstance(row[name], str) else f"{name} {row[name]}"
        for name in key
    )


def name_cell(value: object) -> str:
    return "empty" if pd.isna(value) is True else str(value)


def among(table: pd.DataFrame, other: pd.DataFrame, key: list[str] = SLOT_COLUMNS) -> np.ndarray:
    """For each row of `table`, whether `other` has a row with the same `key`."""
    found = np.logical_and.reduce([table[name].isin(other[name].unique()) for name in key])
    if found.any():  # only these few rows need the slower test of whole keys
        ours, theirs = (pd.MultiIndex.from_frame(rows[key]) for rows in (table[found], other))
        found[found] = ours.isin(theirs)
    return found


def note_lookalikes(kind: str, names: Iterable[str], notes: list[str]) -> None:
    """Names that differ only in letter case or a final stop are likely one name, mistyped."""
    spellings = defaultdict(list)
    for name in sorted(names):
        plain = unicodedata.normalize("NFKC", name).casefold().rstrip(".,;").replace(".@", "@")
        spellings[plain].append(name)
    alike = [name for group in spellings.values() if len(group) > 1 for name in group]
    if alike:
        notes.append(
            f"the {kind}s {list_names(alike)} differ only in letter case or punctuation, "
            f"and count as different {kind}s"
        )


def _key(table: pd.DataFrame, schema: Schema) -> list[str]:
    """The columns that tell rows apart. Trials with no number may well be equal."""
    if schema is TRIALS:
        return [*SLOT_COLUMNS, "number"] if "number" in table else []
    return list(schema.order)


def _sorted(table: pd.DataFrame, schema: Schema) -> pd.DataFrame:
    if len(table) < 2:
        return table
    names = [name for name in schema.order if name in table]
    if schema is TRIALS:  # which alone may have rows of one key
        names += [name for name in table if name not in names and table[name].dtype != object]
    # Ranks compare faster than text. Arrow orders text by its UTF-8 bytes, so by code point.
    keys = {
        name: table[name].factorize(sort=True)[0] if name in ("task", "setup") else table[name]
        for name in names
    }
    order = pc.sort_indices(pa.table(keys), [(name, "ascending") for name in keys]).to_numpy()
    if np.array_equal(order, np.arange(len(table))):
        return table
    return table.take(order.astype(np.intp)).reset_index(drop=True)
