"""A gate's sequence of looks, worked out from the start each time from the results at hand.

The runs up to a look depend only on the results of earlier looks. So the sequence is the same
whatever the order in which results arrive, and however often it is interrupted.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import combinations, islice
from numbers import Integral, Real
from statistics import fmean
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from taskselect.decision.gate.design import GateDesign, Pairing
from taskselect.errors import InputError
from taskselect.method.arrays import Floats
from taskselect.method.constants import GATE
from taskselect.method.improvement import Scoring
from taskselect.method.sequential import Bounds, Posterior, next_look

Slot = tuple[int, int]  # a task's position, and a repeat
Stop = Literal["decided", "futile", "limit", "exhausted"]


class Run(NamedTuple):
    """A run to do: one setup on one task, with one fold or seed."""

    task: str
    setup: str
    repeat: int


class Result(NamedTuple):
    """A run's quality, with higher better, and its time, which is NaN if unknown.

    The quality is minus infinity for a failure, and NaN if the judged column was not measured.
    """

    quality: float
    seconds: float


class Results(dict[tuple[str, str, int], Result]):
    """The runs that have ended, by task, setup and repeat."""

    @classmethod
    def of(cls, runs: pd.DataFrame, scoring: Scoring) -> "Results":
        """Read them from a log's `runs`, with the column and direction of `scoring`."""
        qualities = scoring.qualities(runs).mask(runs["quality"].isna(), -np.inf)
        seconds = runs.get("seconds", pd.Series(np.nan, runs.index))
        keys = zip(*(runs[column].tolist() for column in Run._fields), strict=True)
        return cls(zip(keys, map(Result, qualities.tolist(), seconds.tolist()), strict=True))


@dataclass(frozen=True)
class GateLimits:
    """The most `runs` and `hours` that a gate may spend, on all its setups together."""

    runs: int | None = None
    hours: float | None = None

    def __post_init__(self) -> None:
        if self.runs is not None and not (isinstance(self.runs, Integral) and self.runs > 0):
            raise InputError(f"max_runs is {self.runs!r}; give a whole number, 1 or more")
        if self.hours is not None and not (isinstance(self.hours, Real) and self.hours > 0):
            raise InputError(f"max_hours is {self.hours!r}; give a number above 0")


class Standing(NamedTuple):
    """A candidate's mean logit on production at a look, with its interval."""

    posterior: Posterior
    low: float
    high: float

    @property
    def decided(self) -> bool:
        """Whether the interval excludes 0."""
        return self.low > 0 or self.high < 0


class _Waiting(Exception):
    """The sequence needs results that have not arrived."""


class SequentialTest:
    """Follows a gate as far as the results go.

    Args:
        design: What is fixed before the first run.
        results: Any runs of the baseline and the candidates.
        baseline: The setup before the change.
        candidates: The modified setups.
        limits: On the runs and the time.
        blocked: Whether the guards forbid a candidate, given these runs. The best of the others is
            then sought.

    Attributes:
        pending: The runs up to the next look that have no result; empty once the gate is done.
        asked: Every run asked for so far, but the baseline's settled ones.
        slots: Those of each candidate's runs, up to the last complete look.
        standings: Each candidate's at its last look.
        leader: The best candidate so far.
        stop: Why the gate is done, or None.
    """

    def __init__(
        self,
        design: GateDesign,
        results: Mapping[tuple[str, str, int], Result],
        baseline: str,
        candidates: Iterable[str],
        limits: GateLimits,
        blocked: Callable[[str, "SequentialTest"], bool] | None = None,
    ) -> None:
        self._design, self._results, self._limits = design, results, limits
        self._baseline, self._model = baseline, design.model
        self.pending: list[Run] = []
        self.asked: dict[Run, int] = {}  # with its task's position
        self.slots: dict[str, list[Slot]] = {name: [] for name in sorted(candidates)}
        self.standings: dict[str, Standing] = {}
        self.leader = next(iter(self.slots))
        self._step: list[Slot] = []
        self._horizon = 0
        self._too_dear = design.dearer_than((limits.hours or math.inf) * 3600 / GATE.looks[0])
        self.stop: Stop | None = None
        with suppress(_Waiting):
            self.stop = self._best_unblocked(blocked)

    def use_unasked_runs(self) -> None:
        """Count the leader's runs that the log held anyway, and stop if they already decide."""
        name, asked = self.leader, self.slots[self.leader]
        # Those of the open step must not count, or the gate would stop between two looks.
        slots = [slot for slot in self.slots_run(name) if slot not in self._step]
        if len(slots) <= len(asked) or (self.pending and len(self.slots) > 1):
            return
        self.slots[name], standing = slots, self.standing(name, slots)
        sound = self._model.covers([row for row, _ in slots]) and not self._unsure(name)
        if standing.high < 0 or (standing.low > 0 and sound):
            self.stop, self.pending = "decided", []
        if self.pending:
            self.slots[name] = asked
        else:
            self.standings[name] = standing

    def slots_run(self, name: str) -> list[Slot]:
        """The slots in which the candidate `name` and the baseline have ended, asked for or not."""
        rows = {task: row for row, task in enumerate(self._design.tasks)}
        slots = [(rows[task], repeat) for task, setup, repeat in self._results if setup == name]
        unmatched = self._design.scoring.pairing == "all"
        return sorted(
            slot
            for slot in slots
            if self._has(self._baseline, slot) or (unmatched and self._design.settled[slot[0]])
        )

    def standing(self, name: str, slots: list[Slot]) -> Standing:
        """The candidate `name`'s standing on these `slots`, as if they made a look."""
        return self._standing(name, slots, len(slots))

    def readings(self, old: str, new: str, slots: list[Slot]) -> tuple[list[int], Floats]:
        """The tasks and the readings of the setup `new` against `old`, in the `slots` that pair."""
        runs, repeats = [], _by_task(slots)
        for row, repeat in slots:
            before = self._paired(old, (row, repeat), repeats[row])
            if before and not math.isnan(after := self._quality(new, (row, repeat))):
                runs.append(Pairing(row, before, after))
        readings = self._design.read(runs, old == self._baseline) if runs else np.zeros(0)
        return [run.task for run in runs], readings

    def chance_to_decide(self) -> float:
        """The chance that the leader's interval excludes 0 at the next look."""
        slots = list(dict.fromkeys([*self.slots[self.leader], *self._step]))
        now = self._posterior(self._baseline, self.leader, self.slots[self.leader])
        bounds = Bounds.at(len(slots), self._horizon, candidates=len(self.slots))
        return self._model.chance_to_decide(now, [row for row, _ in slots], bounds)

    def expected_seconds(self) -> list[float]:
        """The time of each pending run, from its setup's earlier ones; NaN if unknown."""
        price = self._prices()
        return [price(run.setup, self.asked[run]) for run in self.pending]

    def suspects(self, name: str) -> list[Slot]:
        """A further slot for each task on which the candidate `name` looks severely harmed."""
        found, design = [], self._design
        for row, repeats in _by_task(self.slots[name]).items():
            pairs = self._finished(name, row, repeats)
            harmed = sum(design.looks_harmed(row, *pair) for pair in pairs)
            unsure = 0 < harmed < GATE.harm_confirmed and len(repeats) < GATE.harm_repeats
            if unsure and design.looks_harmed(row, *np.mean(pairs, axis=0)):
                used = {design.never_completed, *repeats}
                found += [(row, repeat) for repeat in design.repeats[row] if repeat not in used][:1]
        return found

    def doubtful(self, name: str) -> list[Slot]:
        """A slot on a further task of each segment that `name` seems to hurt, from few tasks."""
        ran = _by_task(self.slots[name])
        found: list[Slot] = []
        for members in self._model.segments:
            rows = [row for row in ran if members[row]]
            if len(rows) >= min(GATE.segment_tasks, members.sum()):
                continue
            reductions = [
                self._design.allowed_reduction(row, *np.mean(pairs, axis=0))
                for row in rows
                if (pairs := self._finished(name, row, ran[row]))
            ]
            if reductions and fmean(reductions) <= GATE.doubtful_reduction:
                new = (slot for slot in self._in_order([]) if slot[0] not in ran)
                found += islice((slot for slot in new if members[slot[0]]), 1)
        return list(dict.fromkeys(found))

    def _unsure(self, name: str) -> list[Slot]:
        return [*self.suspects(name), *self.doubtful(name)]

    def _finished(self, name: str, row: int, repeats: list[int]) -> list[tuple[float, float]]:
        """The baseline's and the candidate's quality in each repeat in which both finished."""
        pairs = []
        for slot in ((row, repeat) for repeat in repeats):
            old = [q for q in self._paired(self._baseline, slot, repeats) if math.isfinite(q)]
            if old and math.isfinite(new := self._quality(name, slot)):
                pairs.append((fmean(old), new))
        return pairs

    def _best_unblocked(self, blocked: Callable[[str, "SequentialTest"], bool] | None) -> Stop:
        """A winner that a guard forbids must not keep a sound runner-up from shipping."""
        names = list(self.slots)
        stop, first = self._follow(names), self.leader
        horizon = self._horizon
        while self.standings[self.leader].low > 0:
            if blocked is None or len(self.slots) == 1 or not blocked(self.leader, self):
                return "decided"
            names.remove(self.leader)
            if not names:
                break
            self.slots.update({name: [] for name in names})
            self._follow(names)
        self.leader, self._horizon = first, horizon
        return stop

    def _follow(self, names: list[str]) -> Stop:
        self.leader, taken = names[0], list[Slot]()
        self._pilot(names[0])
        while True:
            ahead, limited = self._ahead(names, taken)
            if step := ahead[: next_look(len(taken)) - len(taken)]:
                self._horizon = len(taken) + len(ahead)
                self._run(names, step)
                taken += step
                # The step's real times may leave room for more runs, or for fewer.
                ahead, limited = self._ahead(names, taken)
            self._horizon = len(taken) + len(ahead)
            names, settled = self._look(names, taken, ahead)
            if settled and self._confirmed(len(taken), last=not ahead):
                return "decided"
            if not ahead:
                return "limit" if limited else "exhausted"
            if len(taken) >= GATE.futility_from and not any(
                self._may_decide(self._baseline, name, ahead, GATE.futility) for name in names
            ):
                return "futile"

    def _look(
        self, names: list[str], taken: list[Slot], ahead: list[Slot]
    ) -> tuple[list[str], bool]:
        """The candidates that stay, best first, and whether the interval settles the matter."""
        for name in names:
            self.standings[name] = self._standing(name, self.slots[name], len(taken))
        lead = {name: self.standings[name].posterior.mean for name in names}
        for one, other in combinations(names, 2):
            gain = self._posterior(other, one, taken).mean
            lead[one], lead[other] = lead[one] + gain, lead[other] - gain
        names = sorted(names, key=lambda name: (self.standings[name].high < 0, -lead[name], name))
        self.leader, bounds = names[0], Bounds.at(len(taken), self._horizon)
        rivals = [
            name
            for name in names[1:]
            if self.standings[name].high >= 0
            and (gap := self._posterior(name, self.leader, taken)).mean <= gap.reach(bounds)
        ]
        names = [self.leader, *rivals]
        if (
            rivals
            and ahead
            and (
                len(taken) < GATE.futility_from
                or any(
                    self._may_decide(rival, self.leader, ahead, GATE.rival_futility)
                    for rival in rivals
                )
            )
        ):
            return names, False
        # Of candidates that cannot be told apart, one that is shown to help is the best.
        self.leader = next((name for name in names if self.standings[name].low > 0), self.leader)
        return names, self.standings[self.leader].decided

    def _standing(self, name: str, slots: list[Slot], look: int) -> Standing:
        """Repeats of suspected harm are among the `slots`, but do not move the `look`."""
        posterior = self._posterior(self._baseline, name, slots)
        below = posterior.reach(Bounds.at(look, self._horizon, candidates=len(self.slots)))
        above = posterior.reach(Bounds.at(look, self._horizon))
        return Standing(posterior, posterior.mean - below, posterior.mean + above)

    def _confirmed(self, runs: int, last: bool) -> bool:
        """Before it ships, the leader covers the segments and looks into signs of harm."""
        name = self.leader
        if self.standings[name].high < 0:
            return True
        if not (last or self._model.covers([row for row, _ in self.slots[name]])):
            return False
        while step := self._affordable([name], self._unsure(name))[0]:
            self._run([name], step)
            self.standings[name] = self._standing(name, self.slots[name], runs)
        return self.standings[name].decided

    def _may_decide(self, old: str, new: str, ahead: list[Slot], least: float) -> bool:
        slots = [
            slot for slot in self.slots[new] if old == self._baseline or slot in self.slots[old]
        ]
        rows = [row for row, _ in dict.fromkeys([*slots, *ahead])]
        now, bounds = self._posterior(old, new, slots), Bounds.at(self._horizon, self._horizon)
        return self._model.chance_to_decide(now, rows, bounds) >= least

    def _pilot(self, name: str) -> None:
        """Under a limit on time, a log without times goes slot by slot until it has a price."""
        if self._limits.hours is None or self._design.seconds is not None:
            return
        for slot in islice(self._in_order([]), GATE.looks[0]):
            self._run([name], self._affordable([name], [slot])[0])
            if not self.asked or not math.isnan(self._prices()(name, 0)):
                return
            if math.isfinite(self._quality(name, slot)):
                break
        raise InputError("max_hours needs run times; record each run's seconds, or give max_runs")

    def _ahead(self, names: list[str], taken: list[Slot]) -> tuple[list[Slot], bool]:
        """The slots up to the last possible look, and whether a limit cuts them short."""
        usual = max(GATE.looks[-1], GATE.free_choices + len(self._model.segments))
        most = usual if self._limits.runs is None else max(GATE.most_runs, usual)
        return self._affordable(names, self._in_order(taken), most - len(taken))

    def _in_order(self, taken: list[Slot]) -> Iterator[Slot]:
        design, counts, done = self._design, Counter[int](), set(taken)
        watched, lacking = design.never_completed, set[int]()
        if watched is not None:
            rows = range(len(design.tasks))
            lacking = {row for row in rows if not self._has(self._baseline, (row, watched))}
        for row in self._model.order():
            slot = row, design.repeats[row][counts[row]]
            counts[row] += 1
            if slot[1] == watched:
                if lacking == {row}:
                    continue
                lacking.discard(row)
            if slot not in done:
                yield slot

    def _affordable(
        self, names: list[str], slots: Iterable[Slot], most: int = GATE.most_runs
    ) -> tuple[list[Slot], bool]:
        """The first `most` slots that fit the limits, and whether the limits left any out."""
        runs, seconds = (self._limits.runs or math.inf) - len(self.asked), math.inf
        price: Callable[[str, int], float] = lambda setup, row: 0.0  # noqa: E731
        if self._limits.hours is not None:
            price = self._prices()
            seconds = self._limits.hours * 3600 - math.fsum(
                price(run.setup, row) if math.isnan(spent := self._results[run].seconds) else spent
                for run, row in self.asked.items()
            )
        chosen, skipped = list[Slot](), 0
        for slot in slots:
            if len(chosen) >= most or skipped >= GATE.most_runs:
                return chosen, True
            new = [run for run in self._runs(names, slot) if run not in self.asked]
            cost = sum(price(run.setup, slot[0]) for run in new)
            if len(new) > runs:
                return chosen, True
            if new and (cost > seconds or slot[0] in self._too_dear):
                skipped += 1
            else:
                chosen.append(slot)
                runs, seconds = runs - len(new), seconds - cost
        return chosen, skipped > 0

    def _prices(self) -> Callable[[str, int], float]:
        """A task's usual time, scaled by how long the setup's runs of earlier steps took."""
        design, open_step = self._design, set(self._step)
        usual = np.ones(len(design.tasks)) if design.seconds is None else design.seconds
        took, expected = Counter[str | None](), Counter[str | None]()
        for run, row in self.asked.items():
            if (row, run.repeat) not in open_step and (seconds := self._results[run].seconds) >= 0:
                for key in (run.setup, None):
                    took[key] += seconds  # type: ignore[assignment]
                    expected[key] += usual[row]
        ratios = {key: took[key] / expected[key] for key in took}
        otherwise = ratios.get(None, math.nan) if design.seconds is None else 1.0
        return lambda setup, row: ratios.get(setup, otherwise) * float(usual[row])

    def _runs(self, names: list[str], slot: Slot) -> list[Run]:
        row, repeat = slot
        setups = names if repeat in self._design.settled[row] else [self._baseline, *names]
        return [Run(self._design.tasks[row], setup, repeat) for setup in setups]

    def _run(self, names: list[str], step: list[Slot]) -> None:
        """Ask for the candidates' runs in these slots, and go on only if all have ended."""
        self._step, first = step, not self.asked
        runs = {run: slot[0] for slot in step for run in self._runs(names, slot)}
        self.asked.update(runs)
        self.pending = [run for run in runs if run not in self._results]
        if self.pending:
            if first and not any(self._design.settled):
                # The lowest repeat number comes first, since the others are counted from it.
                lowest = min(repeat for _, repeat in step)
                self.pending = [run for run in self.pending if run.repeat == lowest] or self.pending
            raise _Waiting
        self._step = []
        for name in names:
            self.slots[name] = list(dict.fromkeys([*self.slots[name], *step]))

    def _posterior(self, old: str, new: str, slots: list[Slot]) -> Posterior:
        return self._model.posterior(*self.readings(old, new, slots))

    def _paired(self, setup: str, slot: Slot, others: list[int]) -> tuple[float, ...]:
        """The qualities of `setup` that a run in `slot` meets, if its task ran `others` too."""
        row, repeats = slot[0], {slot[1]}
        if self._design.scoring.pairing == "all":
            repeats.update(others, self._design.settled[row] if setup == self._baseline else ())
        found = (self._quality(setup, (row, repeat)) for repeat in sorted(repeats))
        return tuple(quality for quality in found if not math.isnan(quality))

    def _has(self, setup: str, slot: Slot) -> bool:
        return (self._design.tasks[slot[0]], setup, slot[1]) in self._results

    def _quality(self, setup: str, slot: Slot) -> float:
        result = self._results.get((self._design.tasks[slot[0]], setup, slot[1]))
        return math.nan if result is None else result.quality


def _by_task(slots: list[Slot]) -> dict[int, list[int]]:
    repeats: dict[int, list[int]] = {}
    for row, repeat in slots:
        repeats.setdefault(row, []).append(repeat)
    return repeats
