"""What a new log would drop of the one that is there, and keeping that one."""

import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from taskselect.batch.ledger import Ledger
from taskselect.batch.logged import logged_runs
from taskselect.batch.outcome import Entry
from taskselect.batch.plan import Plan, Slot
from taskselect.batch.request import Batch
from taskselect.batch.revision import digest
from taskselect.errors import InputError, counted, list_names
from taskselect.logs import normal_name
from taskselect.logs.storage import log_files

EARLIER_LOGS = "earlier_logs"

Keys = Mapping[Slot, str]  # of a log's runs


@dataclass(frozen=True)
class Dropped:
    """Counts of a log's runs that the next log lacks."""

    unasked: int
    stale: int

    @classmethod
    def between(cls, logged: Keys, ledger: Ledger) -> "Dropped":
        keys = {entry.key for entry in ledger.settled.values()}
        slots = [slot for slot, key in logged.items() if key not in keys]
        stale = sum(slot in ledger.settled or slot in ledger.missing for slot in slots)
        return cls(len(slots) - stale, stale)

    @property
    def total(self) -> int:
        return self.unasked + self.stale

    def describe(self) -> str:
        reasons = {
            "that this command does not ask for": self.unasked,
            "whose data, setup, budget, seed or warm start has changed": self.stale,
        }
        return " and ".join(f"{counted(n, 'run')} {why}" for why, n in reasons.items() if n)

    def warning(self) -> str:
        return (
            f"The new log will leave out {self.describe()}; "
            f"a copy of the present one goes to {EARLIER_LOGS}/."
        )


def keys_of(runs: Mapping[Slot, Entry]) -> Keys:
    return {slot: entry.key for slot, entry in runs.items()}


def ledger_and_dropped(
    plan: Plan, entries: dict[str, Entry], logged: Keys, retry_failed: bool
) -> tuple[Ledger, Dropped]:
    """A failure that is to be retried is missing from the ledger, yet does not leave the log."""
    ledger = Ledger(plan, entries)
    dropped = Dropped.between(logged, ledger)
    return Ledger(plan, entries, retry_failed=True) if retry_failed else ledger, dropped


def check_tasks_are_there(batch: Batch) -> None:
    """A study that merely lacks its data must not shrink its log, and then its results."""
    reasons = {normal_name(name): why for name, why in batch.fetched.unavailable.items()}
    logged = logged_runs(batch.log) if reasons else {}
    if tasks := [slot.task for slot in logged if slot.task in reasons]:
        raise InputError(
            f"the log {batch.log} has {counted(len(tasks), 'run')} on "
            f"{list_names(sorted(set(tasks)))}, which cannot be had now ({reasons[tasks[0]]}); "
            f"give mirror=DIR, or analyse it as it is with log={batch.log}, or name the tasks to "
            "go on with in only=[...]"
        )


def keep_earlier(log: Path, n_runs: int) -> Path:
    """Copy the log to a folder that its runs name, so that the same log is kept once."""
    runs = log_files(log).get("runs")
    content = runs.read_bytes() if runs else b""  # not their keys, which a retried run keeps
    folder = log.with_name(EARLIER_LOGS) / f"{n_runs}-runs-{digest(content)[:8]}"
    if folder.exists():
        return folder
    scratch = folder.with_name(".incoming")
    shutil.rmtree(scratch, ignore_errors=True)
    try:
        scratch.mkdir(parents=True)
        for file in log_files(log).values():
            shutil.copyfile(file, scratch / file.name)
        return scratch.rename(folder)
    except OSError as error:
        shutil.rmtree(scratch, ignore_errors=True)
        raise InputError(
            f"cannot keep a copy of {log} in {folder.parent} ({error.strerror}), so it is left as "
            "it was; free some space, and the same command goes on from here"
        ) from error
