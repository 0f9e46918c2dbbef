"""Finding numbers and dates that would silently become thousands of categories."""

import pandas as pd

from taskselect.data.columns import column_type, is_missing_mark
from taskselect.tables.cells import looks_like_number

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


def misreading(column: pd.Series) -> str | None:
    """Why a column from `type_columns` is not numeric though it looks so, and the remedy."""
    if column_type(column.dtype) in ("numeric", "image"):
        return None
    counts = column.value_counts(sort=False)
    if len(counts) <= _FEW_LEVELS:
        return None
    cells = pd.Series(counts.index.astype("str"))
    is_mark = is_missing_mark(cells)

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
