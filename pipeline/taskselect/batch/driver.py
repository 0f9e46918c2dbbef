"""A batch from start to end: take the folder's turn, do the missing runs, write the log."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from taskselect.batch.dispatch import Dispatch
from taskselect.batch.durations import format_duration
from taskselect.batch.exporter import Exporter
from taskselect.batch.ledger import Ledger
from taskselect.batch.lock import taking_turn
from taskselect.batch.logged import logged_runs, logs_to_restore, only_in_log
from taskselect.batch.notes import note
from taskselect.batch.overwriting import (
    Dropped,
    Keys,
    check_tasks_are_there,
    keys_of,
    ledger_and_dropped,
)
from taskselect.batch.request import Batch, Conduct
from taskselect.batch.restore import restore
from taskselect.batch.signals import deferred_signals
from taskselect.batch.store import Store, open_store
from taskselect.batch.summary import Summary, summarise
from taskselect.errors import InputError, counted, list_names
from taskselect.files import make_writable_folder, remove_leftovers


@dataclass(frozen=True)
class Finished:
    summary: Summary
    ran: int  # runs that this batch did
    seconds: float
    prepare_seconds: float  # summed over runs; mostly encoding features
    out_of_time: bool
    libraries: dict[str, list[str]]
    earlier_logs: dict[Path, Dropped]  # the copy of each log that lost runs


def run_batch(batch: Batch, conduct: Conduct, begin: Callable[[], None] = lambda: None) -> Finished:
    """`begin` is called once the batch has its turn, and nothing in the folder refuses it."""
    check_limits(batch, conduct)
    for folder in (batch.store.parent, batch.log):
        make_writable_folder(folder)
    with taking_turn(batch.store, conduct.deadline, note):
        check_tasks_are_there(batch)
        with open_store(batch.store, write=True) as store:
            return _run_in_turn(batch, conduct, store, begin)


def _run_in_turn(
    batch: Batch, conduct: Conduct, store: Store, begin: Callable[[], None]
) -> Finished:
    began = time.monotonic()
    remove_leftovers(batch.encodings)
    ledger, logged = _open_ledger(batch, conduct, store)
    dispatch = Dispatch(batch, conduct, store, ledger)
    exporter = Exporter(batch, store, logged)
    begin()

    def out_of_time() -> bool:
        return conduct.deadline is not None and time.time() >= conduct.deadline

    dispatch.announce()
    with deferred_signals() as signalled:
        try:
            if dispatch.has_work:
                dispatch.run(lambda: signalled() or out_of_time(), exporter.write_if_cheap)
        except InputError:  # such as a lost cluster: what was done still belongs in the log
            exporter.write()
            raise
        ledger, libraries = exporter.write()
    return Finished(
        summary=summarise(ledger, conduct.executor.workers),
        ran=dispatch.ran,
        seconds=time.monotonic() - began,
        prepare_seconds=dispatch.prepare_seconds,
        out_of_time=dispatch.has_work,
        libraries=libraries,
        earlier_logs=exporter.earlier_logs,
    )


def check_limits(batch: Batch, conduct: Conduct) -> None:
    limit = conduct.limits.seconds
    for name, setup in batch.plan.setups.items():
        if limit is not None and limit <= (setup.budget.seconds or 0):
            raise InputError(
                f"limits.seconds={limit:g} would end every run of {name!r} within its budget of "
                f"{format_duration(setup.budget.seconds or 0)}; raise the limit"
            )


def _open_ledger(batch: Batch, conduct: Conduct, store: Store) -> tuple[Ledger, Keys]:
    """The ledger, with what only logs had restored, and the runs of the log that is there."""
    entries, logged = store.entries(), logged_runs(batch.log)
    for log, runs in logs_to_restore(batch, logged, store_is_new=not store.studies()):
        if lacking := only_in_log(runs, entries):
            restore(store, log, lacking)
            note(f"Restored {counted(len(lacking), 'run')} from {log}.")
            entries = store.entries()
    keys = keys_of(logged)
    ledger, dropped = ledger_and_dropped(batch.plan, entries, keys, conduct.retry_failed)
    if dropped.total:
        note(dropped.warning())
    for setup, donors in ledger.donors.items():
        if cold := [task for task in batch.plan.tasks_of[setup] if donors.tasks in ([], [task])]:
            note(f"{setup} has no other task to start from, and starts cold on {list_names(cold)}.")
    return ledger, keys
