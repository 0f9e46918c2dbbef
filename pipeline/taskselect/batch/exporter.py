"""When a batch writes its log, and keeping the one that it replaces."""

import time
from contextlib import suppress
from pathlib import Path

from taskselect.batch.export import export_log
from taskselect.batch.ledger import Ledger
from taskselect.batch.overwriting import (
    Dropped,
    Keys,
    keep_earlier,
    keys_of,
)
from taskselect.batch.request import Batch
from taskselect.batch.store import Store
from taskselect.errors import InputError

_FIRST_EXPORT_SECONDS = 20
_WORK_PER_EXPORT = 20  # rewriting the log midway may take a twentieth of the driver's time


class Exporter:
    def __init__(self, batch: Batch, store: Store, logged: Keys) -> None:
        self.earlier_logs: dict[Path, Dropped] = {}
        self._batch, self._store, self._logged = batch, store, logged
        self._due = time.monotonic() + _FIRST_EXPORT_SECONDS

    def write(self) -> tuple[Ledger, dict[str, list[str]]]:
        # Not the batch's own ledger, which takes failures that are yet to be retried for missing.
        ledger = Ledger(self._batch.plan, self._store.entries())
        if (dropped := Dropped.between(self._logged, ledger)).total:
            self.earlier_logs[keep_earlier(self._batch.log, len(self._logged))] = dropped
        log = export_log(self._store, ledger, self._batch.fetched, self._batch.log)
        self._logged = keys_of(ledger.settled)
        return ledger, log.info.libraries

    def write_if_cheap(self) -> None:
        if (began := time.monotonic()) >= self._due:
            with suppress(InputError):  # no reason to stop; the last write reports what lasts
                self.write()
            self._due = time.monotonic() + _WORK_PER_EXPORT * (time.monotonic() - began)
