"""A table as text, ready for the `show` macro of a page."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

# A column of a frame: its heading, and its format. Text has the empty format.
Columns = Mapping[str, tuple[str, str]]


@dataclass(frozen=True)
class Table:
    headings: list[str]
    numeric: list[bool]
    rows: list[list[str]]

    @classmethod
    def of(cls, frame: pd.DataFrame, columns: Columns) -> "Table":
        """Columns that the frame lacks, or has nothing in, are dropped."""
        names = [name for name in columns if name in frame and frame[name].notna().any()]
        formats = [columns[name][1] for name in names]
        rows = [_cells(row, formats) for row in frame[names].itertuples(index=False)]
        return cls([columns[name][0] for name in names], [bool(one) for one in formats], rows)


def _cells(row: Iterable[Any], formats: list[str]) -> list[str]:
    cells = zip(row, formats, strict=True)
    return ["" if pd.isna(value) else format(value, spec) for value, spec in cells]
