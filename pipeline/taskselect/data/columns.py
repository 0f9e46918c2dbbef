"""Giving each column one of four types: numeric (float), categorical, text (`str`) or image."""

import unicodedata
from collections.abc import Collection
from pathlib import Path

import numpy as np
import pandas as pd
from pandas.api import types

from taskselect.data.images import IMAGE_DTYPE, as_images, holds_images
from taskselect.errors import InputError
from taskselect.tables.cells import as_numbers, looks_like_number

# What people write for a missing number. Among words these are words: NA may be Namibia.
MISSING_MARKS = frozenset({"?", "-", "na", "n/a", "#n/a", "nan", "null", "none", "<na>", "\\n"})
_MISSING_DATES = frozenset({"nat", "0000-00-00", "0000-00-00 00:00:00"})  # by pandas and MySQL

_ISO_DATE = r"\d{4}[-/]\d\d[-/]\d\d([T ]\d\d:\d\d.*)?"
_PROSE_WORDS = 3  # text has at least this many words a cell, on average,
_PROSE_CHARACTERS = 40  # or this many characters,
_PROSE_DISTINCT = 0.3  # and at least this share of its cells differ
# Scripts with no blanks between words, and the characters of a typical word.
_UNSPACED = {
    "[\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\uff66-\uff9f]": 2,  # Chinese and Japanese
    "[\u0e00-\u109f\u1780-\u17ff]": 4,  # Thai, Lao, Tibetan, Burmese and Khmer
}
_FEW_LEVELS = 20
_NEARLY_ALL = 0.95
_AROUND_NUMBERS = "()%$€£¥-+ "
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE = (
    r"(?:\d{4}[-/.]\d\d?[-/.]\d\d?"
    r"|\d\d?[-/.]\d\d?[-/.](?:\d{4}|\d\d)"
    rf"|\d\d?[-. ]+{_MONTH}[-., ]+\d{{2,4}}"
    rf"|{_MONTH}[. ]+\d\d?[, ]+\d{{4}})"
    r"(?:[t, ]+\d\d?:\d\d.*)?"
)


def type_columns(
    table: pd.DataFrame,
    *,
    categorical: Collection[str] = (),
    text: Collection[str] = (),
    images: Collection[str] = (),
    folder: Path | None = None,
) -> pd.DataFrame:
    """Type the named columns as told, and the others by their cells.

    Args:
        table: Features as a file or a download gave them.
        categorical: The columns to take as categories.
        text: Those to take as text.
        images: Those to take as images.
        folder: Where the paths of images start. With None, paths are refused.

    Returns:
        The same rows, indexed from 0, with one of the four dtypes for each column.

    Example:
        >>> column_types(type_columns(pd.DataFrame({"age": ["41", "?"], "city": ["Bern", "Chur"]})))
        ['numeric', 'categorical']
    """
    typed = {}
    for name, column in table.items():
        if name in text:
            typed[name] = _as_text(as_levels(column))
        elif name in categorical:
            typed[name] = as_levels(column)
        elif name in images or holds_images(column):
            typed[name] = as_images(column, folder)
        else:
            typed[name] = _infer(column)
    return pd.DataFrame(typed, index=pd.RangeIndex(len(table)))


def column_type(dtype: object) -> str:
    """Name the type of a task's column.

    Args:
        dtype: The column's dtype.

    Returns:
        `numeric`, `categorical`, `text` or `image`.

    Example:
        >>> column_type(pd.Series([1.5]).dtype)
        'numeric'
    """
    if isinstance(dtype, pd.CategoricalDtype):
        return "categorical"
    if isinstance(dtype, pd.ArrowDtype) and dtype == IMAGE_DTYPE:
        return "image"
    return "numeric" if types.is_numeric_dtype(dtype) else "text"


def column_types(table: pd.DataFrame) -> list[str]:
    """Name the types of a task's columns.

    Args:
        table: The features of a `Part`.

    Returns:
        The `column_type` of each.

    Example:
        >>> column_types(pd.DataFrame({"age": [41.0], "note": ["came back twice"]}))
        ['numeric', 'text']
    """
    return [column_type(dtype) for dtype in table.dtypes]


def as_levels(column: pd.Series) -> pd.Categorical:
    """Take cells as names.

    Args:
        column: Cells of any type but lists and records, which raise `InputError`.

    Returns:
        The cells as sorted levels of trimmed text, the same whichever file format held them.
    """
    try:
        codes, values = pd.factorize(column)
        names = [_level_name(value) for value in values.tolist()]
    except TypeError as error:
        raise InputError(
            f"the column {column.name!r} holds lists or records; flatten it, or drop it"
        ) from error
    levels = sorted(set(names) - {""})
    position = {level: code for code, level in enumerate(levels)}
    recoded = np.array([*(position.get(name, -1) for name in names), -1])
    return pd.Categorical.from_codes(recoded[codes], pd.Index(levels, dtype="str"))


def misreadings(
    table: pd.DataFrame, features: pd.DataFrame, declared: Collection[str] = ()
) -> list[str]:
    """Find numbers and dates that would silently become thousands of categories.

    Args:
        table: What `type_columns` was given. Columns that it stores as categories are meant so.
        features: What `type_columns` returned.
        declared: The columns whose type the user gave.

    Returns:
        For each such column, the cell at fault and the remedy.
    """
    meant = {*declared, *table.select_dtypes("category").columns}
    complaints = (_misreading(column) for name, column in features.items() if name not in meant)
    return [complaint for complaint in complaints if complaint]


def _is_missing_mark(cells: pd.Series) -> pd.Series:
    return cells.str.lower().isin(MISSING_MARKS | _MISSING_DATES)


def _infer(column: pd.Series) -> np.ndarray | pd.api.extensions.ExtensionArray:
    if isinstance(column.dtype, pd.CategoricalDtype) or types.is_bool_dtype(column):
        return as_levels(column)
    if types.is_numeric_dtype(column):
        return _finite(column.to_numpy(dtype=float, na_value=np.nan))
    if types.is_timedelta64_dtype(column):
        return column.dt.total_seconds().to_numpy(dtype=float, na_value=np.nan)

    cells = as_levels(column)
    levels = pd.Series(cells.categories)
    levels = levels.mask(_is_missing_mark(levels))
    for convert in (as_numbers, _as_epoch_seconds):
        if (numbers := convert(levels)) is not None:
            return np.append(_finite(numbers.to_numpy()), np.nan)[cells.codes]
    return _as_text(cells) if _is_prose(cells) else cells


def _level_name(value: object) -> str:
    if isinstance(value, list | dict | np.ndarray):
        raise TypeError("a cell is not one value")
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    name = unicodedata.normalize("NFC", str(value)).strip().replace("\r\n", "\n")
    return name.lower() if name.lower() in ("true", "false") else name


def _as_epoch_seconds(cells: pd.Series) -> pd.Series | None:
    if not cells.dropna().str.fullmatch(_ISO_DATE).all():
        return None
    moments = pd.to_datetime(cells, format="ISO8601", errors="coerce", utc=True)
    if moments.count() < cells.count():
        return None
    return (moments - pd.Timestamp(0, unit="s", tz="UTC")).dt.total_seconds()


def _finite(numbers: np.ndarray) -> np.ndarray:
    return np.where(np.isfinite(numbers), numbers + 0.0, np.nan)  # adding 0 turns -0.0 into 0.0


def _is_prose(cells: pd.Categorical) -> bool:
    levels = cells.categories
    if len(levels) < _PROSE_DISTINCT * (cells.codes >= 0).sum():
        return False
    words = np.mean([len(level.split()) for level in levels])
    for script, word_length in _UNSPACED.items():
        words = max(words, np.mean(levels.str.count(script)) / word_length)
    return bool(words >= _PROSE_WORDS or np.mean(levels.str.len()) >= _PROSE_CHARACTERS)


def _as_text(cells: pd.Categorical) -> pd.api.extensions.ExtensionArray:
    return cells.categories.array.take(cells.codes, allow_fill=True)


def _misreading(column: pd.Series) -> str | None:
    if column_type(column.dtype) in ("numeric", "image"):
        return None
    counts = column.value_counts(sort=False)
    if len(counts) <= _FEW_LEVELS:
        return None
    cells = pd.Series(counts.index.astype("str"))
    is_mark = _is_missing_mark(cells)

    def nearly_all(matches: pd.Series) -> bool:
        return counts.to_numpy()[matches].sum() >= _NEARLY_ALL * counts.to_numpy()[~is_mark].sum()

    def complaint(kind: str, is_plain: pd.Series, example: str) -> str:
        # Failing any other cell, it is a mark such as "?" that hid the file's notation.
        odd = [*cells[~is_plain & ~is_mark], *cells[is_mark], *cells][0]
        return (
            f"the column {column.name!r} holds {kind}, but {odd[:60]!r} does not read as one; "
            f"write them like {example}"
        )

    if nearly_all(looks_like_number(cells.str.strip(_AROUND_NUMBERS))):
        return complaint("numbers", looks_like_number(cells), "-1234.5")
    if nearly_all(cells.str.fullmatch(_DATE, case=False)):
        is_iso = pd.to_datetime(cells, format="ISO8601", errors="coerce", utc=True).notna()
        return complaint("dates", is_iso, "2024-01-31")
    return None
