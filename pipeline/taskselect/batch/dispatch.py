"""The loop that hands runs to an executor and stores what comes back."""

import os
from collections.abc import Callable
from contextlib import closing

from taskselect.batch.job import Job
from taskselect.batch.ledger import Ledger, Run
from taskselect.batch.outcome import Outcome
from taskselect.batch.progress import Progress
from taskselect.batch.request import Batch, Conduct
from taskselect.batch.schedule import Schedule
from taskselect.batch.store import Store, StoredStudy

_POLL_SECONDS = 0.2


class Dispatch:
    def __init__(self, batch: Batch, conduct: Conduct, store: Store, ledger: Ledger) -> None:
        self.ran = 0
        self.prepare_seconds = 0.0
        self._batch, self._conduct, self._store, self._ledger = batch, conduct, store, ledger
        self._schedule = Schedule(ledger)
        self._in_flight: dict[str, Run] = {}
        self._announced_workers: int | None = None

    @property
    def has_work(self) -> bool:
        return bool(self._in_flight) or self._schedule.has_next

    def run(self, must_stop: Callable[[], bool], after_repeat: Callable[[], None]) -> None:
        """Until no run can be done, or `must_stop()`. Runs in flight then are dropped."""
        executor, repeat = self._conduct.executor, None
        with executor.running(), closing(Progress(self._ledger, executor.workers)) as progress:
            while not must_stop():
                self._fill(progress)
                if not self.has_work:
                    return
                earliest = min(
                    (run.slot.repeat for run in self._in_flight.values()), default=repeat
                )
                if repeat is not None and earliest != repeat:
                    after_repeat()
                repeat = earliest
                if ended := executor.collect(_POLL_SECONDS):
                    self._settle(*ended, progress)
                progress.show(executor.workers)
                self.announce()
            while ended := executor.collect(0):
                self._settle(*ended, progress)

    def announce(self) -> None:
        """Tell `status` what this batch asks for, and how many workers it has now."""
        batch, workers = self._batch, self._conduct.executor.workers
        if workers != self._announced_workers:
            study = StoredStudy(batch.plan, workers, sorted(batch.overrides))
            self._store.set_study(os.path.relpath(batch.log, batch.store.parent), study)
            self._announced_workers = workers

    def _fill(self, progress: Progress) -> None:
        executor = self._conduct.executor
        while executor.has_room() and (run := self._schedule.take()):
            self._in_flight[run.key] = run
            pause = self._schedule.pause_before(run.slot)
            executor.submit(self._batch.job(run, self._conduct.limits, pause))
        while self._schedule.reused:
            progress.skip(self._schedule.reused.pop())

    def _settle(self, job: Job, outcome: Outcome, progress: Progress) -> None:
        slot = self._in_flight.pop(job.key).slot
        self.prepare_seconds += outcome.prepare_seconds
        if self._schedule.tries_again(slot, outcome):
            return
        entry = self._store.add(job.key, slot, outcome)
        self.ran += 1
        progress.record(slot, entry)
        was_given_up = slot.setup in self._schedule.given_up
        self._schedule.record(slot, entry)
        if slot.setup in self._schedule.given_up and not was_given_up:
            progress.give_up(slot.setup)
