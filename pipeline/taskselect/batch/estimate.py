"""About how long a study's missing runs will take."""

from collections import Counter, defaultdict
from collections.abc import Hashable

from taskselect.automl.system import Budget
from taskselect.batch.ledger import Ledger
from taskselect.batch.outcome import Entry
from taskselect.batch.plan import Slot

_OVERHEAD_SECONDS = 0.1
_GUESSED_SECONDS_A_TRIAL = 0.5


class Estimate:
    """From the runs so far: of the same task and setup, else of the task, the setup, or all."""

    def __init__(self, ledger: Ledger) -> None:
        self._budgets = {name: setup.budget for name, setup in ledger.plan.setups.items()}
        self._missing = Counter((slot.task, slot.setup) for slot in ledger.missing)
        self._seconds: defaultdict[Hashable, float] = defaultdict(float)
        self._nominal: defaultdict[Hashable, float] = defaultdict(float)
        for slot, entry in ledger.settled.items():
            self._learn(slot, entry)

    @property
    def runs_left(self) -> int:
        return (+self._missing).total()  # a run of a dropped setup may still end

    def record(self, slot: Slot, entry: Entry) -> None:
        self.skip(slot)
        self._learn(slot, entry)

    def skip(self, slot: Slot) -> None:
        self._missing[slot.task, slot.setup] -= 1

    def drop(self, setup: str) -> None:
        self._missing = Counter({pair: n for pair, n in self._missing.items() if pair[1] != setup})

    def seconds_left(self, workers: int) -> float:
        each = {pair: self._one(*pair) for pair, count in self._missing.items() if count > 0}
        total = sum(seconds * self._missing[pair] for pair, seconds in each.items())
        return max([total / max(workers, 1), *each.values()])

    def _one(self, task: str, setup: str) -> float:
        nominal = _nominal_seconds(self._budgets[setup])
        for kin in _kin(task, setup):
            if kin in self._nominal:
                return nominal * self._seconds[kin] / self._nominal[kin]
        return nominal

    def _learn(self, slot: Slot, entry: Entry) -> None:
        if entry.work_seconds is None:
            return
        kin = _kin(slot.task, slot.setup)
        for group in kin[:1] if entry.error else kin:  # a failure says little about other runs
            self._seconds[group] += entry.work_seconds
            self._nominal[group] += _nominal_seconds(self._budgets[slot.setup])


def _kin(task: str, setup: str) -> list[Hashable]:
    return [(task, setup), (task, None), (None, setup), None]


def _nominal_seconds(budget: Budget) -> float:
    search = budget.seconds or _GUESSED_SECONDS_A_TRIAL * (budget.trials or 0)
    return search + _OVERHEAD_SECONDS
