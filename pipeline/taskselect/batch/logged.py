"""The runs that a study's log holds, as the store would know them."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import msgspec
import pandas as pd

from taskselect.automl.system import Params
from taskselect.batch.notes import note
from taskselect.batch.outcome import Entry, Status, one_line
from taskselect.batch.plan import Slot
from taskselect.batch.request import Batch
from taskselect.errors import InputError
from taskselect.logs import normal_name
from taskselect.logs.folder import read_log
from taskselect.logs.log import Log
from taskselect.logs.storage import log_files

_UNRECORDED = "restored from a log, which keeps no error messages"
_SETUP_FAILURES = {status.value for status in Status if status.is_setup_failure}
ROWS_A_CHUNK = 10_000
Row = dict[str, Any]  # the cells that are not empty


def logged_runs(folder: Path) -> dict[Slot, Entry]:
    if "runs" not in log_files(folder):
        return {}
    runs = {}
    for row in rows_of(chunks_of(study_log(folder).runs)):
        status = _status(row)
        reason = None if status == Status.OK else _UNRECORDED
        entry = Entry(row["run_key"], status, row.get("best_params"), row.get("seconds"), reason)
        try:
            best_params_of(entry)
        except msgspec.DecodeError as error:
            raise damaged(folder, "best_params", error) from error
        runs[slot_of(row)] = entry
    return runs


def logs_to_restore(
    batch: Batch, logged: Mapping[Slot, Entry], store_is_new: bool
) -> Iterator[tuple[Path, Mapping[Slot, Entry]]]:
    """The batch's own log with its runs and, for a new store, the folder's other logs."""
    yield batch.log, logged
    for log in batch.other_logs if store_is_new else ():
        try:
            yield log, logged_runs(log)
        except InputError:  # this batch does not write it, so it comes to no harm
            note(f"Took no runs from {log}, which is damaged or no study's.")


def only_in_log(logged: Mapping[Slot, Entry], stored: Mapping[str, Entry]) -> dict[str, Entry]:
    """The log's runs that the store lacks, or has a lesser result of."""
    return {
        entry.key: entry
        for entry in logged.values()
        if entry.key not in stored or entry.status.worth > stored[entry.key].status.worth
    }


def study_log(folder: Path, trials: bool = False) -> Log:
    try:
        log = read_log(folder, trials=trials)
    except InputError as error:
        raise InputError(f"{error} (or move {folder} away, and the store refills it)") from error
    if len(log.runs) and ("run_key" not in log.runs or log.runs["run_key"].hasnans):
        raise InputError(
            f"the log {folder} has runs with no run_key, which a study would overwrite; "
            "choose another out=, or analyse that log with log="
        )
    return log


def chunks_of(table: pd.DataFrame) -> Iterator[pd.DataFrame]:
    for start in range(0, len(table), ROWS_A_CHUNK):
        yield table.iloc[start : start + ROWS_A_CHUNK]


def rows_of(chunks: Iterable[pd.DataFrame]) -> Iterator[Row]:
    for chunk in chunks:
        names = list(chunk.columns)
        for cells in zip(*(chunk[name].tolist() for name in names), strict=True):
            yield {name: cell for name, cell in zip(names, cells, strict=True) if cell == cell}


def slot_of(row: Row) -> Slot:
    return Slot(normal_name(row["task"]), normal_name(row["setup"]), row["repeat"])


def _status(row: Row) -> Status:
    if "quality" in row:
        return Status.OK
    return Status(row["status"]) if row.get("status") in _SETUP_FAILURES else Status.ERROR


def best_params_of(entry: Entry) -> Params | None:
    return msgspec.json.decode(entry.best_params or "null", type=Params | None)


def damaged(folder: Path, part: str, error: Exception) -> InputError:
    return InputError(
        f"cannot restore the {part} of the log {folder} ({one_line(error)}); put back a whole "
        "copy of it, or move it away to do its runs again"
    )
