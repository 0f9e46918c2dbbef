"""A sweep's folder: its tables, and the record of what made them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import msgspec
import pandas as pd

from taskselect.errors import InputError
from taskselect.evaluation.sweep.design import SweepDesign
from taskselect.evaluation.sweep.run import Sweep
from taskselect.files import write_json
from taskselect.results import stamps
from taskselect.results.tables import has_result, read_result, write_result

_SWEEP_TABLES = ("improvements", "losses", "contrasts")
_TABLES = (*_SWEEP_TABLES, "claims", "surrogates")
_RECORD = "sweep.json"
_DECIMALS = 5  # of the losses, far below their errors; more would double the folder


@dataclass(frozen=True)
class SweepRecord:
    """With the Parquet tables, all that a report needs. Written last."""

    format_version: Literal[1]
    key: str  # of all that decided the tables, the source included
    log: str  # the log's digest
    filters: dict[str, dict[str, Any]]
    design: SweepDesign
    left_out: dict[str, str]
    fewer_partitions: dict[str, int]


def read_record(folder: Path) -> SweepRecord | None:
    """None unless the folder holds a whole sweep that this version can read."""
    try:
        record = msgspec.json.decode((folder / _RECORD).read_bytes(), type=SweepRecord)
    except (OSError, msgspec.DecodeError):
        return None
    return record if all(has_result(folder, name) for name in _TABLES) else None


def read_sweep(folder: Path) -> Sweep:
    record = read_record(folder)
    if record is None:
        raise InputError(f"the sweep in {folder} is damaged; delete the folder and sweep again")
    improvements, losses, contrasts = (read_result(folder, name) for name in _SWEEP_TABLES)
    return Sweep(
        record.design, improvements, losses, contrasts, record.left_out, record.fewer_partitions
    )


def clear_sweep(folder: Path) -> None:
    stamps.clear_results(folder)
    (folder / _RECORD).unlink(missing_ok=True)  # a published folder may have no stamp


def write_sweep(
    record: SweepRecord, result: Sweep, claims: pd.DataFrame, surrogates: pd.DataFrame, folder: Path
) -> list[str]:
    """Write the files, and give their names."""
    losses = result.losses.round(_DECIMALS)
    tables = [result.improvements, losses, result.contrasts, claims, surrogates]
    files = [_RECORD]
    for name, table in zip(_TABLES, tables, strict=True):
        files += write_result(table, folder, name)
    write_json(folder / _RECORD, record)
    return files
