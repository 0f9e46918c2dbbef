"""From the store to a study's log."""

import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
import pandas as pd
import pyarrow as pa

from taskselect.batch.ledger import Ledger
from taskselect.batch.plan import Slot
from taskselect.batch.store import Store
from taskselect.data.fetch import Fetched
from taskselect.logs.folder import read_log, write_log_in_chunks
from taskselect.logs.log import Log, LogInfo, TaskInfo
from taskselect.logs.schema import PARAMETER_PREFIX, RUNS
from taskselect.logs.storage import log_files

RUN_FIELDS = ["quality", *RUNS.optional]
_SLOT_TYPES = {"task": pa.string(), "setup": pa.string(), "repeat": pa.int64()}
_TRIAL_TYPES = {
    "quality": pa.float64(),
    "number": pa.int64(),
    "state": pa.string(),
    "fidelity": pa.float64(),
    "seconds": pa.float64(),
    "elapsed": pa.float64(),
}
_TRIALS_A_CHUNK = 50_000


def export_log(store: Store, ledger: Ledger, fetched: Fetched, folder: Path) -> Log:
    """Write the ledger's settled runs and no others. The log comes back without its trials."""
    keys = {slot: ledger.settled[slot].key for slot in sorted(ledger.settled)}
    log = _without_trials(store, keys, fetched)
    if "trials" not in log_files(folder) or read_log(folder, trials=False) != log:
        write_log_in_chunks(log, folder, _trial_chunks(store, keys))
    return log


def _without_trials(store: Store, keys: dict[Slot, str], fetched: Fetched) -> Log:
    rows, libraries = [], set()
    for slot, key in keys.items():
        *fields, versions = store.run(key, [*RUN_FIELDS, "libraries"])
        rows.append((*slot, *fields))
        libraries.add(versions)
    runs = pd.DataFrame(rows, columns=[*Slot._fields, *RUN_FIELDS]) if rows else None
    tasks = [{"task": task.name, "group": task.group, **task.descriptors} for task in fetched.tasks]
    info = LogInfo(
        tasks={
            task.name: TaskInfo("auc", task.outside_id, task.origin, task.source_rows, task.credit)
            for task in fetched.tasks
        },
        unavailable=fetched.unavailable,
        libraries=_merged(libraries),
    )
    return Log(pd.DataFrame(tasks), runs, info=info)


def _merged(libraries: set[str]) -> dict[str, list[str]]:
    merged = defaultdict(set)
    for text in libraries:
        for name, versions in json.loads(text).items():
            merged[name].update(versions)
    return {name: sorted(merged[name]) for name in sorted(merged)}


def _trial_chunks(store: Store, keys: dict[Slot, str]) -> Iterator[pa.Table]:
    """A few at a time, since a large study's trials need not fit in memory."""
    parameters = _parameter_types(store, keys)
    columns = [*_TRIAL_TYPES, "params"]
    rows: list[tuple[Any, ...]] = []
    for slot, key in keys.items():
        rows += [slot + trial for trial in store.trials(key, columns)]
        if len(rows) >= _TRIALS_A_CHUNK:
            yield _table(rows, parameters)
            rows = []
    if rows:
        yield _table(rows, parameters)


def _parameter_types(store: Store, keys: dict[Slot, str]) -> dict[str, pa.DataType]:
    """A column is text if any of its values is not a number."""
    seen: set[tuple[str, type]] = set()
    for key in keys.values():
        for (text,) in store.trials(key, ["params"]):
            params = msgspec.json.decode(text)
            seen.update(zip(params, map(type, params.values()), strict=True))
    text_columns = {name for name, kind in seen if kind not in (int, float)}
    names = sorted({name for name, _ in seen})
    return {name: pa.string() if name in text_columns else pa.float64() for name in names}


def _table(rows: list[tuple[Any, ...]], parameters: dict[str, pa.DataType]) -> pa.Table:
    *fields, texts = zip(*rows, strict=True)
    types = _SLOT_TYPES | _TRIAL_TYPES
    columns = {
        name: pa.array(field, types[name]) for name, field in zip(types, fields, strict=True)
    }
    params = [msgspec.json.decode(text) for text in texts]
    for name, kind in parameters.items():
        convert = str if kind == pa.string() else float
        cells = [convert(trial[name]) if name in trial else None for trial in params]
        columns[PARAMETER_PREFIX + name] = pa.array(cells, kind)
    return pa.table(columns)
