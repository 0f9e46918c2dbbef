"""Checking a table's columns, and giving each its one normal name and type.

A normal column comes back the same from CSV, which is what makes the round trip exact.
"""

import unicodedata

import numpy as np
import pandas as pd

from taskselect.errors import InputError
from taskselect.logs.schema import (
    MAX_NAME_LENGTH,
    OUTCOMES,
    PARAMETER_PREFIX,
    TASKS,
    TRIALS,
    Schema,
    is_parameter,
)
from taskselect.tables.cells import (
    PLAIN,
    as_numbers,
    as_text,
    filled_cells,
    looks_like_number,
    parse_booleans,
    require_numbers,
)
from taskselect.tables.names import (
    ROW_LABELS,
    fold,
    refuse_repeated,
    require_columns,
    with_expected_names,
)

_LARGEST_WHOLE = 2**53
_RANGES = {"p_improve": (0, 1), "error_reduction": (-1, 1)}
_TEXT_KINDS = ("string", "categorical", "empty", "mixed", "mixed-integer")


def normal_columns(table: pd.DataFrame, schema: Schema, notes: list[str]) -> pd.DataFrame:
    """The format's columns in the format's order, then the others by name."""
    where = f"the {schema.name} table"
    table = with_expected_names(table, schema.columns, where)
    table.columns = [_normal_header(name, schema) for name in table.columns]
    refuse_repeated(table.columns, where)
    require_columns(table.columns, schema.required, where)
    columns = {
        name: _known_column(table[name], schema, notes) for name in schema.columns if name in table
    }
    if schema is OUTCOMES:
        if columns.keys().isdisjoint(_RANGES):
            raise InputError(f"{where} has neither 'p_improve' nor 'error_reduction'; add one")
        columns = dict(pd.DataFrame(columns).reindex(columns=schema.columns).items())
    for name in sorted(set(table.columns) - set(columns)):
        if name == ROW_LABELS:
            notes.append(f"the first column of {where} has no name, and is left out as row labels")
        elif schema is TASKS:
            columns[name] = _descriptor(table[name], notes)
        elif schema is TRIALS and name.startswith(PARAMETER_PREFIX):
            columns[name] = _parameter(table[name], notes)
        else:
            columns[name] = _extra(table[name])
    return pd.DataFrame(columns, copy=False)


def normal_names(column: pd.Series, where: str) -> pd.Series:
    """Names as trimmed text, with each accent in its composed form."""
    codes, distinct = column.factorize()
    names = as_text(pd.Series(distinct))
    if (codes < 0).any() or names.hasnans:
        row = np.flatnonzero(as_text(column).isna())[0] + 1
        raise InputError(
            f"row {row} under the header of {where} has no {column.name}; fill it in, "
            "or remove the row if it holds units, totals or a remark"
        )
    if (names.str.len() > MAX_NAME_LENGTH).any():
        raise InputError(
            f"a {column.name} in {where} is over {MAX_NAME_LENGTH:,} characters long, the limit; "
            "shorten it"
        )
    return names.str.normalize("NFC").take(codes).set_axis(column.index).rename(column.name)


def normal_name(name: str) -> str:
    return unicodedata.normalize("NFC", name.strip())


def whole_numbers(column: pd.Series, where: str) -> pd.Series:
    numbers = require_numbers(column, where)
    odd = numbers[~_is_whole(numbers)]
    if not odd.empty:
        cell = "an empty cell" if np.isnan(odd.iloc[0]) else odd.iloc[0]
        raise InputError(
            f"column {column.name!r} of {where} holds {cell}; give every row a whole number"
        )
    return numbers.astype("int64")


def _normal_header(name: str, schema: Schema) -> str:
    if schema is TASKS and name != ROW_LABELS:
        return fold(name)  # two logs' descriptors are matched by name
    # `params_C` keeps its case, but `PARAMS_LR` is from a header that was respelt as a whole.
    return fold(name) if is_parameter(name) and not name.startswith(PARAMETER_PREFIX) else name


def _known_column(column: pd.Series, schema: Schema, notes: list[str]) -> pd.Series:
    where = f"the {schema.name} table"
    if column.name in ("task", "setup", "baseline", "modified"):
        return normal_names(column, where)
    if column.name in schema.text:
        return as_text(column) if schema is TRIALS else as_text(column).str.normalize("NFC")
    if column.name == "repeat":
        return whole_numbers(column, where)
    numbers = require_numbers(column, where) + 0.0  # -0.0 becomes 0.0
    if column.name in ("quality", "test_quality"):
        return _quality(numbers, where, notes)
    least, most = _RANGES.get(str(column.name), (0, np.inf))
    odd = numbers[np.isinf(numbers) | (numbers < least) | (numbers > most)]
    if not odd.empty:
        allowed = f"of at least {least}" if np.isinf(most) else f"from {least} to {most}"
        raise InputError(
            f"column {column.name!r} of {where} holds {odd.iloc[0]:g}; "
            f"give a finite number {allowed}, or leave the cell empty"
        )
    is_count = schema is TASKS or column.name in ("number", "n_tasks")
    return _narrowed(numbers) if is_count else numbers


def _quality(numbers: pd.Series, where: str, notes: list[str]) -> pd.Series:
    if np.isposinf(numbers).any():
        raise InputError(
            f"column {numbers.name!r} of {where} holds inf, which would beat every result; "
            "higher is better, so negate a loss, and leave the cell empty for a failure"
        )
    if count := np.isneginf(numbers).sum():
        notes.append(f"a {numbers.name} of -inf counts as a failure ({count} in {where})")
    return numbers.mask(np.isinf(numbers))


def _descriptor(column: pd.Series, notes: list[str]) -> pd.Series:
    numbers = as_numbers(column)
    if numbers is None:
        text = as_text(column)
        if (booleans := parse_booleans(text)) is not None:
            numbers = booleans.astype(float)
        elif looks_like_number(filled_cells(text)).mean() >= 0.5:
            numbers = require_numbers(column, "the tasks table")
        else:
            notes.append(f"column {column.name!r} of the tasks table is text, so no descriptor")
            return text
    if np.isinf(numbers).any():
        raise InputError(
            f"the descriptor {column.name!r} is infinite for a task; leave that cell empty"
        )
    return _narrowed(numbers + 0.0)


def _parameter(column: pd.Series, notes: list[str]) -> pd.Series:
    """Floats, or else text, in which booleans are `True` and `False`."""
    if not pd.api.types.is_bool_dtype(column) and (numbers := as_numbers(column)) is not None:
        return numbers + 0.0
    text = as_text(column)
    values = text.dropna().drop_duplicates()
    is_number = values.str.match(PLAIN.pattern)
    slips = values[~is_number & values.str.contains(r"\d")]
    if is_number.any() and not slips.empty:
        notes.append(f"{slips.min()!r} is no number, so {column.name} counts as categorical")
    return text if parse_booleans(text) is None else text.str.capitalize()


def _extra(column: pd.Series) -> pd.Series:
    """A user's own column. Text turns into numbers only if no `007` or `1.10` is lost by it."""
    is_text = pd.api.types.infer_dtype(column) in _TEXT_KINDS
    if column.notna().any() and (not is_text or _is_nested(column)):
        return column
    text = as_text(column)
    for dtype in ("int64", "float64"):
        try:
            numbers = text.astype(dtype)
        except (ValueError, OverflowError):
            continue
        if numbers.astype("str").equals(text):
            return numbers
    booleans = parse_booleans(text)
    return booleans if booleans is not None and booleans.astype("str").equals(text) else text


def _is_nested(column: pd.Series) -> bool:
    return column.dtype == object and column.dropna().map(pd.api.types.is_list_like).all()


def _is_whole(numbers: pd.Series) -> pd.Series:
    return (numbers == numbers.round()) & (numbers.abs() < _LARGEST_WHOLE)


def _narrowed(numbers: pd.Series) -> pd.Series:
    return numbers.astype("int64") if _is_whole(numbers).all() else numbers
