"""From a study's log back to the store, so that the log alone is enough to resume."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import msgspec
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from taskselect.automl.system import Trial
from taskselect.batch.logged import (
    ROWS_A_CHUNK,
    best_params_of,
    chunks_of,
    damaged,
    rows_of,
    slot_of,
    study_log,
)
from taskselect.batch.outcome import Entry, Outcome
from taskselect.batch.plan import Slot
from taskselect.batch.store import Store
from taskselect.logs.log import Log
from taskselect.logs.schema import PARAMETER_PREFIX
from taskselect.logs.storage import log_files

_TRIAL_FIELDS = ("state", "fidelity", "seconds", "elapsed")


def restore(store: Store, folder: Path, entries: Mapping[str, Entry]) -> None:
    """Copy these runs of the log into the store, with their trials."""
    log = study_log(folder)
    slots = map(Slot._make, zip(*(log.runs[name].tolist() for name in Slot._fields), strict=True))
    keys = {
        slot: key for slot, key in zip(slots, log.runs["run_key"], strict=True) if key in entries
    }
    try:
        store.add_all(_runs(log, entries), _trials(folder, keys))
    except (pa.ArrowException, OSError, KeyError, msgspec.ValidationError) as error:
        raise damaged(folder, "trials", error) from error


def _runs(log: Log, entries: Mapping[str, Entry]) -> Iterator[tuple[str, Slot, Outcome]]:
    for row in rows_of(chunks_of(log.runs)):
        if entry := entries.get(row["run_key"]):
            outcome = Outcome(
                entry.status,
                quality=row.get("quality"),
                test_quality=row.get("test_quality"),
                family=row.get("family"),
                best_params=best_params_of(entry),
                seconds=row.get("seconds"),
                wall_seconds=entry.work_seconds,
                error=entry.error,
                libraries=log.info.libraries,
            )
            yield entry.key, slot_of(row), outcome


def _trials(folder: Path, keys: Mapping[Slot, str]) -> Iterator[tuple[str, int, Trial]]:
    file = log_files(folder).get("trials")
    chunks: Iterable[pd.DataFrame]
    if file and file.suffix == ".parquet":  # as a batch writes it, and perhaps too large to hold
        batches = pq.ParquetFile(file, pre_buffer=False).iter_batches(ROWS_A_CHUNK)
        chunks = (batch.to_pandas(ignore_metadata=True) for batch in batches)
    else:
        chunks = chunks_of(study_log(folder, trials=True).trials)
    for row in rows_of(chunks):
        if key := keys.get(slot_of(row)):
            params = {
                name.removeprefix(PARAMETER_PREFIX): value
                for name, value in row.items()
                if name.startswith(PARAMETER_PREFIX)
            }
            fields = {name: row[name] for name in _TRIAL_FIELDS if name in row}
            fields |= {"params": params, "quality": row.get("quality")}
            yield key, row["number"], msgspec.convert(fields, Trial)
