"""The store: every run and trial that was ever done in a study's folder."""

import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from taskselect.automl.system import Trial
from taskselect.batch import store_file
from taskselect.batch.outcome import Entry, Outcome, Status
from taskselect.batch.plan import Plan, Slot

_PAUSES = (1.0, 4.0)
_PLAIN_FIELDS = (
    "quality",
    "test_quality",
    "family",
    "seconds",
    "prepare_seconds",
    "wall_seconds",
    "error",
    "details",
)
_TRIAL_COLUMNS = "run_id, number, quality, state, fidelity, seconds, elapsed, params"
_RUN_ID = "(SELECT id FROM runs WHERE run_key = ?)"
_ENTRIES = "SELECT run_key, status, best_params, wall_seconds - prepare_seconds, error FROM runs"


@dataclass(frozen=True)
class StoredStudy:
    """What the latest batch that wrote a log asked for."""

    plan: Plan
    workers: int
    overrides: list[str]  # the names of the options that its command gave to define it


class Store:
    def __init__(self, path: Path, connection: sqlite3.Connection) -> None:
        self._path = path
        self._connection = connection

    def entries(self) -> dict[str, Entry]:
        return {row[0]: _entry(*row) for row in self._connection.execute(_ENTRIES)}

    def add(self, key: str, slot: Slot, outcome: Outcome) -> Entry:
        """Store one run with its trials, all or nothing."""
        for pause in _PAUSES:  # a disk may be full for a moment only
            with suppress(sqlite3.OperationalError):
                self.add_all([(key, slot, outcome)])
                break
            time.sleep(pause)
        else:
            self.add_all([(key, slot, outcome)])
        wall = outcome.wall_seconds and outcome.wall_seconds - outcome.prepare_seconds
        return Entry(key, outcome.status, _best_params(outcome), wall, outcome.error)

    def add_all(
        self,
        runs: Iterable[tuple[str, Slot, Outcome]],
        more_trials: Iterable[tuple[str, int, Trial]] = (),
    ) -> None:
        """In one transaction. A result is never replaced by one that is worth less.

        `more_trials` are these runs' trials, by key and number, if they do not come with them.
        """
        with self._connection:
            for key, slot, outcome in runs:
                old = self.run(key, ["status"])
                if old is None or outcome.status.worth >= Status(old[0]).worth:
                    self._connection.execute("DELETE FROM runs WHERE run_key = ?", [key])
                    self._insert(key, slot, outcome)
            self._insert_trials(more_trials)

    def run(self, key: str, columns: Iterable[str]) -> Any:
        """Some columns of one run, or None."""
        query = f"SELECT {', '.join(columns)} FROM runs WHERE run_key = ?"
        return self._connection.execute(query, [key]).fetchone()

    def trials(self, key: str, columns: Iterable[str]) -> list[Any]:
        """Some columns of one run's trials, in the order tried."""
        query = f"SELECT {', '.join(columns)} FROM trials WHERE run_id = {_RUN_ID} ORDER BY number"
        return self._connection.execute(query, [key]).fetchall()

    def studies(self) -> dict[str, StoredStudy]:
        """By the log's folder, relative to the store's."""
        rows = self._connection.execute("SELECT log, study FROM studies ORDER BY log")
        try:
            return {log: msgspec.json.decode(study, type=StoredStudy) for log, study in rows}
        except msgspec.DecodeError as error:
            raise store_file.damaged(self._path, f"a study's plan: {error}") from error

    def set_study(self, log: str, study: StoredStudy) -> None:
        row = [log, msgspec.json.encode(study).decode()]
        with self._connection:
            self._connection.execute("INSERT OR REPLACE INTO studies VALUES (?, ?)", row)

    def _insert(self, key: str, slot: Slot, outcome: Outcome) -> None:
        row = {name: getattr(outcome, name) for name in _PLAIN_FIELDS} | slot._asdict()
        row |= {
            "run_key": key,
            "status": outcome.status.value,
            "best_params": _best_params(outcome),
            "libraries": _json(outcome.libraries),
        }
        places = ", ".join(f":{name}" for name in row)
        self._connection.execute(f"INSERT INTO runs ({', '.join(row)}) VALUES ({places})", row)
        self._insert_trials((key, number, trial) for number, trial in enumerate(outcome.trials))

    def _insert_trials(self, trials: Iterable[tuple[str, int, Trial]]) -> None:
        self._connection.executemany(
            f"INSERT OR REPLACE INTO trials ({_TRIAL_COLUMNS}) VALUES ({_RUN_ID}{', ?' * 7})",
            ((key, number, *_trial_row(trial)) for key, number, trial in trials),
        )


@contextmanager
def open_store(path: Path, *, write: bool = False) -> Iterator[Store]:
    """Open the store. To write, hold the folder's lock; the store is then made if need be."""
    with store_file.explained(path):
        if write and not path.exists():
            store_file.create(path)
        with closing(store_file.connect(path, write)) as connection:
            yield Store(path, connection)


def _best_params(outcome: Outcome) -> str | None:
    return None if outcome.best_params is None else _json(outcome.best_params)


def _trial_row(trial: Trial) -> tuple[Any, ...]:
    times = (trial.seconds, trial.elapsed)
    return (trial.quality, trial.state, trial.fidelity, *times, _json(trial.params))


def _entry(key: str, status: str, *rest: Any) -> Entry:
    return Entry(key, Status(status), *rest)


def _json(value: Any) -> str:
    return msgspec.json.encode(value, order="sorted").decode()
