"""From the store to a study's log, keeping a copy of any log that loses runs."""

import json
import shutil
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import pandas as pd
import pyarrow as pa

from taskselect.batch.planning import Batch, StudyState
from taskselect.batch.planning.revision import digest
from taskselect.batch.runs import Slot
from taskselect.batch.store.database import Store
from taskselect.data import Fetched
from taskselect.errors import InputError, counted
from taskselect.logs import Log, LogInfo, TaskInfo, log_files, read_log
from taskselect.logs.folder import write_log_in_chunks
from taskselect.logs.schema import PARAMETER_PREFIX

EARLIER_LOGS = "earlier_logs"
_RUN_FIELDS = ["quality", "seconds", "test_quality", "status", "family", "run_key", "best_params"]
_SLOT_TYPES = {"task": pa.string(), "setup": pa.string(), "repeat": pa.int64()}
_TRIAL_TYPES = {"quality": pa.float64(), "number": pa.int64(), "state": pa.string()}
_TRIAL_TYPES |= dict.fromkeys(["fidelity", "seconds", "elapsed"], pa.float64())
_TRIALS_A_CHUNK = 50_000
_FIRST_EXPORT_SECONDS = 20
_WORK_PER_EXPORT = 20  # rewriting the log midway may take a twentieth of the driver's time


@dataclass(frozen=True)
class Dropped:
    """Counts of a log's runs that the next log lacks. It is false if there are none.

    Example:
        >>> Dropped(unasked=2, stale=0).describe()
        '2 runs that this command does not ask for'
    """

    unasked: int
    stale: int

    def __bool__(self) -> bool:
        return self.unasked + self.stale > 0

    def describe(self) -> str:
        """Return the counts with their reasons."""
        reasons = {
            "that this command does not ask for": self.unasked,
            "whose data, setup, budget, seed or warm start has changed": self.stale,
        }
        return " and ".join(f"{counted(n, 'run')} {why}" for why, n in reasons.items() if n)

    def warning(self) -> str:
        """Return what a batch says of them before it starts."""
        return (
            f"The new log will leave out {self.describe()}; "
            f"a copy of the present one goes to {EARLIER_LOGS}/."
        )


class LogWriter:
    """Writes a batch's log from its store.

    Args:
        batch: Says which runs belong in the log.
        store: The batch's store.
        logged: The key of each run in the log that is there, from `restore_batch`.

    Attributes:
        earlier_logs: The copy of each log that lost runs, and what it lost.
    """

    def __init__(self, batch: Batch, store: Store, logged: Mapping[Slot, str]) -> None:
        self.earlier_logs: dict[Path, Dropped] = {}
        self._batch, self._store, self._logged = batch, store, logged
        self._due = time.monotonic() + _FIRST_EXPORT_SECONDS

    def state(self) -> StudyState:
        """Return the runs as the log would have them now, with failures that await a retry."""
        return StudyState(self._batch.grid, self._store.runs())

    def dropped(self, state: StudyState) -> Dropped:
        """Count what the log would lose.

        Args:
            state: From `state`.

        Returns:
            The log's runs that are not among the state's.
        """
        keys = {run.key for run in state.settled.values()}
        slots = [slot for slot, key in self._logged.items() if key not in keys]
        stale = sum(slot in state.settled or slot in state.missing for slot in slots)
        return Dropped(len(slots) - stale, stale)

    def write(self, state: StudyState) -> Log:
        """Write the log, unless it is up to date.

        Args:
            state: From `state`.

        Returns:
            The log, without its trials.
        """
        folder = self._batch.log
        if dropped := self.dropped(state):
            self.earlier_logs[_keep_copy(folder, len(self._logged))] = dropped
        keys = {slot: state.settled[slot].key for slot in sorted(state.settled)}
        log = _without_trials(self._store, keys, self._batch.fetched)
        if "trials" not in log_files(folder) or read_log(folder, trials=False) != log:
            write_log_in_chunks(log, folder, _trial_chunks(self._store, keys))
        self._logged = keys
        return log

    def write_if_cheap(self) -> None:
        """Write the log midway, unless that would take too much of the driver's time."""
        if (began := time.monotonic()) >= self._due:
            with suppress(InputError):  # no reason to stop; the last write reports what lasts
                self.write(self.state())
            self._due = time.monotonic() + _WORK_PER_EXPORT * (time.monotonic() - began)


def _keep_copy(log: Path, n_runs: int) -> Path:
    """Copy the log to a folder that its runs name, so that the same log is kept once."""
    files = log_files(log)
    content = files["runs"].read_bytes() if "runs" in files else b""  # a retried run keeps its key
    folder = log.with_name(EARLIER_LOGS) / f"{n_runs}-runs-{digest(content)[:8]}"
    if folder.exists():
        return folder
    scratch = folder.with_name(".incoming")
    shutil.rmtree(scratch, ignore_errors=True)
    try:
        scratch.mkdir(parents=True)
        for file in files.values():
            shutil.copyfile(file, scratch / file.name)
        return scratch.rename(folder)
    except OSError as error:
        shutil.rmtree(scratch, ignore_errors=True)
        raise InputError(
            f"cannot keep a copy of {log} in {folder.parent} ({error.strerror}), so it is left as "
            "it was; free some space, and the same command goes on from here"
        ) from error


def _without_trials(store: Store, keys: dict[Slot, str], fetched: Fetched) -> Log:
    rows, environments, libraries = [], set(), defaultdict(set)
    for slot, key in keys.items():
        *fields, environment = store.run(key, [*_RUN_FIELDS, "libraries"])
        rows.append((*slot, *fields))
        environments.add(environment)
    for environment in environments:
        for name, versions in json.loads(environment).items():
            libraries[name].update(versions)
    runs = pd.DataFrame(rows, columns=[*Slot._fields, *_RUN_FIELDS]) if rows else None
    tasks = [{"task": task.name, "group": task.group, **task.descriptors} for task in fetched.tasks]
    info = LogInfo(
        tasks={
            t.name: TaskInfo(
                t.objective.metric.name, t.outside_id, t.origin, t.source_rows, t.credit
            )
            for t in fetched.tasks
        },
        unavailable=fetched.unavailable,
        libraries={name: sorted(libraries[name]) for name in sorted(libraries)},
    )
    return Log(pd.DataFrame(tasks), runs, info=info)


def _trial_chunks(store: Store, keys: dict[Slot, str]) -> Iterator[pa.Table]:
    """A few at a time, since a large study's trials need not fit in memory."""
    parameters = _parameter_types(store, keys)
    rows: list[tuple[Any, ...]] = []
    for slot, key in keys.items():
        rows += [slot + trial for trial in store.trials(key, [*_TRIAL_TYPES, "params"])]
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
