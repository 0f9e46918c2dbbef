"""Users' names, made safe for a terminal, a figure or a table."""

import pandas as pd
from tabulate import tabulate


def printable(text: str) -> str:
    """With line breaks and control characters spelt out, so that a name cannot forge a line."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def shortened(name: str, length: int) -> str:
    """Cut in the middle, since long names tend to differ at either end."""
    half = (length - 3) // 2
    return name if len(name) <= length else f"{name[:half]}...{name[-half:]}"


def plain_table(cells: pd.DataFrame, text_columns: tuple[str, ...] = ("task",)) -> str:
    """A table of text; the other columns hold numbers and are set right."""
    rows = [[printable(cell) for cell in row] for row in cells.itertuples(index=False)]
    alignment = ["left" if name in text_columns else "right" for name in cells.columns]
    return tabulate(rows, list(cells.columns), disable_numparse=True, colalign=alignment)
