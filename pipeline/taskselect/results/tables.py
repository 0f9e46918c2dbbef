"""A stage's tables: Parquet for later stages, which need exact names, and CSV for people."""

from pathlib import Path

import pandas as pd

from taskselect.errors import InputError
from taskselect.files import replacing
from taskselect.tables import write_csv


def write_result(table: pd.DataFrame, folder: Path, name: str) -> list[str]:
    """Write the table, and give its files' names."""
    with replacing(folder / f"{name}.parquet") as scratch:
        table.to_parquet(scratch, index=False, compression="zstd")
    write_csv(table, folder / f"{name}.csv")
    return [f"{name}.parquet", f"{name}.csv"]


def has_result(folder: Path, name: str) -> bool:
    return (folder / f"{name}.parquet").is_file()


def read_result(folder: Path, name: str) -> pd.DataFrame:
    path = folder / f"{name}.parquet"
    try:
        return pd.read_parquet(path)
    except (OSError, ValueError) as error:
        raise InputError(f"{path} is damaged; delete it, and it will be made again") from error
