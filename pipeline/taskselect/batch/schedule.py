"""Which run goes next, which is tried again, and which setup is given up."""

import heapq
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from taskselect.batch.ledger import Ledger, Run
from taskselect.batch.outcome import Entry, Outcome, Status
from taskselect.batch.plan import Slot

TRIES = 3
_TRIED_AGAIN = (Status.CRASHED, Status.OUTSIDE)
_PAUSE_SECONDS = 1.0
_FAILURES_TO_GIVE_UP = 5
_SECONDS_TO_GIVE_UP = 300.0


@dataclass
class _Failures:
    """Of a setup that has never finished a run, in this batch."""

    count: int = 0
    seconds: float = 0.0
    tasks: set[str] = field(default_factory=set)


class Schedule:
    def __init__(self, ledger: Ledger) -> None:
        self.given_up: list[str] = []
        self.reused: list[Slot] = []  # settled from the store midway, without being run
        self._ledger = ledger
        self._position = {slot: index for index, slot in enumerate(ledger.missing)}
        self._ready = [(index, slot) for slot, index in self._position.items()]  # a heap
        self._waiting: defaultdict[Slot, list[Slot]] = defaultdict(list)  # by donor
        self._tries: defaultdict[Slot, Counter[Status]] = defaultdict(Counter)
        self._lasting_faults: set[tuple[str, str]] = set()
        proven = {slot.setup for slot, entry in ledger.settled.items() if entry.status == Status.OK}
        self._unproven = {name: _Failures() for name in ledger.plan.setups if name not in proven}

    @property
    def has_next(self) -> bool:
        return bool(self._ready)

    def take(self) -> Run | None:
        """The earliest missing run whose donors have ended."""
        while self._ready:
            _, slot = heapq.heappop(self._ready)
            if slot.setup in self.given_up:
                continue
            run = self._ledger.resolve(slot)
            if isinstance(run, Slot):
                self._waiting[run].append(slot)
            elif entry := self._ledger.reusable(run):  # its donors were redone, to the same end
                self.record(slot, entry)
                self.reused.append(slot)
            else:
                return run
        return None

    def pause_before(self, slot: Slot) -> float:
        """Time for an outside fault to pass, unless this task and setup have shown it to last."""
        if slot not in self._tries or (slot.task, slot.setup) in self._lasting_faults:
            return 0.0
        return _PAUSE_SECONDS * self._tries[slot][Status.OUTSIDE]

    def tries_again(self, slot: Slot, outcome: Outcome) -> bool:
        """Queue the run once more if this outcome may be no fault of its setup."""
        if outcome.status in _TRIED_AGAIN:
            self._tries[slot][outcome.status] += 1
            if self._tries[slot][outcome.status] < TRIES:
                self._queue(slot)
                return True
        self._tries.pop(slot, None)
        return False

    def record(self, slot: Slot, entry: Entry) -> None:
        self._ledger.record(slot, entry)
        if entry.status == Status.OUTSIDE:
            self._lasting_faults.add((slot.task, slot.setup))
        else:
            for dependant in self._waiting.pop(slot, ()):
                self._queue(dependant)
        if entry.status == Status.OK:
            self._unproven.pop(slot.setup, None)
        elif slot.setup in self._unproven and self._is_hopeless(slot, entry):
            del self._unproven[slot.setup]
            self.given_up.append(slot.setup)

    def _is_hopeless(self, slot: Slot, entry: Entry) -> bool:
        """While failing is cheap, a setup gets a try on every task: it may suit only some."""
        failures = self._unproven[slot.setup]
        failures.count += 1
        failures.tasks.add(slot.task)
        tries = TRIES if entry.status in _TRIED_AGAIN else 1
        failures.seconds += tries * (entry.work_seconds or 0.0)
        everywhere = len(failures.tasks) == len(self._ledger.plan.tasks_of[slot.setup])
        costly = failures.seconds >= _SECONDS_TO_GIVE_UP
        return failures.count >= _FAILURES_TO_GIVE_UP and (everywhere or costly)

    def _queue(self, slot: Slot) -> None:
        heapq.heappush(self._ready, (self._position[slot], slot))
