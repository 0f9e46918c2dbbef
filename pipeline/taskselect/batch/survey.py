"""Looking at a study's folder without changing it, even while a batch runs there."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from taskselect.batch.ledger import Ledger
from taskselect.batch.logged import logged_runs, logs_to_restore, only_in_log
from taskselect.batch.outcome import Entry
from taskselect.batch.overwriting import Dropped, check_tasks_are_there, keys_of, ledger_and_dropped
from taskselect.batch.request import Batch
from taskselect.batch.store import StoredStudy, open_store


class Preview(NamedTuple):
    ledger: Ledger
    dropped: Dropped


def preview(batch: Batch, retry_failed: bool = False) -> Preview:
    """What the batch would find were it to start now, and what its log would lose."""
    check_tasks_are_there(batch)
    entries, logged = stored_entries(batch.store), logged_runs(batch.log)
    for _, runs in logs_to_restore(batch, logged, store_is_new=not stored_studies(batch.store)):
        entries |= only_in_log(runs, entries)
    return Preview(*ledger_and_dropped(batch.plan, entries, keys_of(logged), retry_failed))


def stored_entries(path: Path) -> dict[str, Entry]:
    if not path.exists():
        return {}
    with open_store(path) as store:
        return store.entries()


def stored_studies(path: Path) -> dict[str, StoredStudy]:
    """What the batches on this store last asked for, by their log's folder."""
    if not path.exists():
        return {}
    with open_store(path) as store:
        return store.studies()


def ledgers_of(path: Path, studies: dict[str, StoredStudy]) -> Iterator[Ledger]:
    entries = stored_entries(path)
    for log, study in studies.items():
        yield Ledger(study.plan, entries | only_in_log(logged_runs(path.parent / log), entries))


def printed_by(path: Path, keys: Sequence[str]) -> dict[str, str]:
    """The end of what these failed runs printed, where the store has it."""
    if not path.exists():
        return {}
    with open_store(path) as store:
        rows = {key: store.run(key, ["details"]) for key in keys}
    return {key: row[0] for key, row in rows.items() if row and row[0]}
