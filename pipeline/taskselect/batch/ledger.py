"""A plan held against the store: which of its runs are there, and which are missing."""

import json
from collections.abc import Mapping
from dataclasses import dataclass

from taskselect.automl.system import Params
from taskselect.batch.donors import Donors
from taskselect.batch.outcome import Entry, Status
from taskselect.batch.plan import Plan, Slot


@dataclass(frozen=True)
class Run:
    """A slot whose donors are known, and so its key."""

    slot: Slot
    key: str
    warm_start: list[Params]


class Ledger:
    def __init__(self, plan: Plan, stored: Mapping[str, Entry], retry_failed: bool = False) -> None:
        self.plan = plan
        self.settled: dict[Slot, Entry] = {}  # finished, or failed by the setup's fault
        self.missing: dict[Slot, Entry | None] = {}  # in order, each with any earlier failure
        self.donors = {
            name: Donors(plan, name) for name, setup in plan.setups.items() if setup.warm_start
        }
        self._stored = stored
        self._retry_failed = retry_failed
        for slot in plan.slots():
            run = self.resolve(slot)
            entry = self.reusable(run) if isinstance(run, Run) else None
            if entry is not None:
                self.settled[slot] = entry
            else:
                self.missing[slot] = stored.get(run.key) if isinstance(run, Run) else None

    def resolve(self, slot: Slot) -> Run | Slot:
        """The slot's run, or else the missing donor that it has to wait for."""
        warm_start: list[Params] = []
        if donors := self.donors.get(slot.setup):
            for donor in donors.of(slot):
                if donor not in self.settled:
                    return donor
                best = json.loads(self.settled[donor].best_params or "null")
                if best and best not in warm_start:
                    warm_start.append(best)
                if len(warm_start) == donors.warm_start.count:
                    break
        return Run(slot, self.plan.run_key(slot, warm_start), warm_start)

    def reusable(self, run: Run) -> Entry | None:
        """The stored result that makes doing this run needless, if there is one."""
        entry = self._stored.get(run.key)
        if entry is None or entry.status == Status.OUTSIDE:
            return None
        return None if self._retry_failed and entry.status.is_setup_failure else entry

    def record(self, slot: Slot, entry: Entry) -> None:
        if entry.status == Status.OUTSIDE:
            self.missing[slot] = entry
        else:
            del self.missing[slot]
            self.settled[slot] = entry
