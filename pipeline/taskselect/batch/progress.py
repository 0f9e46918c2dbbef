"""How far a running batch is, on standard error."""

import time

from tqdm import tqdm

from taskselect.batch.durations import format_duration
from taskselect.batch.estimate import Estimate
from taskselect.batch.ledger import Ledger
from taskselect.batch.notes import note
from taskselect.batch.outcome import Entry, Status
from taskselect.batch.plan import Slot
from taskselect.batch.summary import forecast

_BAR_SECONDS = 1.0
_LINE_SECONDS = 60.0


class Progress:
    """A bar on a terminal, and in a file a line a minute."""

    def __init__(self, ledger: Ledger, workers: int) -> None:
        note(forecast(ledger, workers))
        if not workers:
            note("Waiting for a worker to join the cluster.")
        self._estimate = Estimate(ledger)
        self._ended, self._failed = 0, 0
        self._said: set[tuple[str, Status]] = set()
        self._shown = time.monotonic()
        layout = "{percentage:3.0f}%|{bar:25}| {desc}"
        self._bar = tqdm(total=len(ledger.missing), bar_format=layout, disable=None, leave=False)

    def record(self, slot: Slot, entry: Entry) -> None:
        self._estimate.record(slot, entry)
        self._ended += 1
        if entry.status == Status.OK:
            return
        self._failed += 1
        if (slot.setup, entry.status) not in self._said:  # the summary counts the rest
            self._said.add((slot.setup, entry.status))
            note(
                f"{slot.setup} on {slot.task}, repeat {slot.repeat}: {entry.status}: {entry.error}"
            )

    def skip(self, slot: Slot) -> None:
        self._estimate.skip(slot)

    def give_up(self, setup: str) -> None:
        self._estimate.drop(setup)
        note(f"Every run of {setup} has failed, so this batch leaves out the rest of them.")

    def show(self, workers: int) -> None:
        now = time.monotonic()
        if now - self._shown < (_LINE_SECONDS if self._bar.disable else _BAR_SECONDS):
            return
        self._shown = now
        left = format_duration(self._estimate.seconds_left(workers))
        failed = f", {self._failed} failed" if self._failed else ""
        when = f"about {left} left" if workers else "waiting for a worker to join"
        total = self._ended + self._estimate.runs_left
        text = f"{self._ended}/{total} runs{failed}, {when}"
        if self._bar.disable:
            note(text)
        else:
            self._bar.n, self._bar.total = self._ended, total
            self._bar.set_description_str(text)

    def close(self) -> None:
        self._bar.close()
