"""The one place where users' CSV, TSV and Parquet files are read, and CSV files are written."""

from taskselect.tables.reading import (
    Sheet,
    Source,
    find_files,
    is_table_file,
    read_sheet,
    read_table,
    table_stem,
)
from taskselect.tables.writing import write_csv

__all__ = [
    "Sheet",
    "Source",
    "find_files",
    "is_table_file",
    "read_sheet",
    "read_table",
    "table_stem",
    "write_csv",
]
