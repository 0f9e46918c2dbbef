"""How far a study has come, and why runs failed."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product

from taskselect.batch.durations import format_duration
from taskselect.batch.estimate import Estimate
from taskselect.batch.ledger import Ledger, Run
from taskselect.batch.outcome import Entry, Status
from taskselect.batch.plan import Slot
from taskselect.errors import counted, list_names

_FAILURES_SHOWN = 12


@dataclass(frozen=True)
class Counts:
    done: int
    failed: int
    missing: int

    def describe(self) -> str:
        return f"{counted(self.done, 'run')} done, {self.failed:,} failed, {self.missing:,} missing"


@dataclass(frozen=True)
class Failure:
    """Runs of one setup that failed in the same way."""

    setup: str
    status: Status
    error: str
    runs: int
    tasks: list[str]
    run_key: str  # of one of them

    def describe(self) -> str:
        outside = self.status == Status.OUTSIDE
        kind = "not the setup's fault, so still missing" if outside else self.status
        where = f"{counted(self.runs, 'run')} of {self.setup} on {list_names(self.tasks)}"
        return f"{where} ({kind}): {self.error}"


@dataclass(frozen=True)
class Summary(Counts):
    seconds_left: float | None
    setups: dict[str, Counts]
    failures: list[Failure]

    @property
    def untried(self) -> int:
        """The missing runs that have not even failed."""
        return self.missing - sum(f.runs for f in self.failures if f.status == Status.OUTSIDE)

    def lines(self) -> list[str]:
        left = f"; about {format_duration(self.seconds_left)} to go" if self.seconds_left else ""
        lines = [f"{self.describe()}{left}."]
        lines += [f"  {failure.describe()}" for failure in self.failures[:_FAILURES_SHOWN]]
        if (hidden := len(self.failures) - _FAILURES_SHOWN) > 0:
            lines.append(f"  and {hidden} more kinds of failure, which json=true lists")
        broken = [name for name, counts in self.setups.items() if counts.failed and not counts.done]
        if broken:
            lines.append(f"Every run of {list_names(broken)} has failed.")
        if self.failed:
            lines.append("Failed runs count against their setup; retry_failed=true redoes them.")
        return lines


def forecast(ledger: Ledger, workers: int) -> str:
    """What a batch says before it starts."""
    missing, total = len(ledger.missing), len(ledger.missing) + len(ledger.settled)
    text = f"{missing:,} of {counted(total, 'run')} missing"
    if not missing:
        return f"{text}."
    time = format_duration(Estimate(ledger).seconds_left(workers))
    by_trials = any(setup.budget.trials for setup in ledger.plan.setups.values())
    guess = " (a guess, until some have run)" if by_trials and not ledger.settled else ""
    crew = f"{workers} workers" if workers > 1 else "one worker"
    return f"{text}: about {time} with {crew}{guess}."


def summarise(ledger: Ledger, workers: int) -> Summary:
    return _tally(_runs(ledger), Estimate(ledger).seconds_left(workers))


def summarise_together(ledgers: Sequence[Ledger], parts: Sequence[Summary]) -> Summary:
    """Studies on one store, such as a multirun's jobs. A run that they share counts once."""
    if len(parts) == 1:
        return parts[0]
    runs = {}
    for ledger in ledgers:
        for slot, entry, settled in _runs(ledger):
            run = ledger.resolve(slot)
            key = run.key if isinstance(run, Run) else ledger.plan.run_key(slot, ())
            runs[key] = (slot, entry, settled)
    missing = sum(not settled for *_, settled in runs.values())
    unshared = missing / max(sum(part.missing for part in parts), 1)
    return _tally(runs.values(), unshared * sum(part.seconds_left or 0.0 for part in parts))


def summarise_log(runs: Mapping[Slot, Entry]) -> Summary:
    """With no plan to go by, the missing runs are the repeats that some tasks and setups lack."""
    pairs, repeats = {slot[:2] for slot in runs}, {slot.repeat for slot in runs}
    slots = (Slot(task, setup, repeat) for (task, setup), repeat in product(sorted(pairs), repeats))
    return _tally(((slot, runs.get(slot), slot in runs) for slot in slots), None)


def _runs(ledger: Ledger) -> Iterator[tuple[Slot, Entry | None, bool]]:
    yield from ((slot, entry, True) for slot, entry in ledger.settled.items())
    yield from ((slot, entry, False) for slot, entry in ledger.missing.items())


def _tally(runs: Iterable[tuple[Slot, Entry | None, bool]], seconds_left: float | None) -> Summary:
    """Each run is its slot, its latest result and whether that settles it."""
    by_setup: defaultdict[str, Counter[str]] = defaultdict(Counter)
    alike: defaultdict[tuple[str, Status, str], list[tuple[str, str]]] = defaultdict(list)
    for slot, entry, settled in runs:
        failed = entry is not None and entry.status != Status.OK
        by_setup[slot.setup]["missing" if not settled else "failed" if failed else "done"] += 1
        if entry and failed:
            alike[slot.setup, entry.status, entry.error or ""].append((slot.task, entry.key))
    failures = [
        Failure(*kind, len(group), sorted(dict(group)), group[0][1])
        for kind, group in alike.items()
    ]
    total = sum(by_setup.values(), Counter[str]())
    return Summary(
        *_counts(total),
        seconds_left=seconds_left,
        setups={setup: Counts(*_counts(counts)) for setup, counts in by_setup.items()},
        failures=sorted(failures, key=lambda failure: -failure.runs),
    )


def _counts(counts: Counter[str]) -> tuple[int, int, int]:
    return counts["done"], counts["failed"], counts["missing"]
