"""What a gate fixes before its first run. None of it changes as the gate's own runs arrive."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from taskselect.decision.planning import Planner
from taskselect.decision.policy import Policy
from taskselect.logs import Log
from taskselect.method.arrays import Floats
from taskselect.method.cost import run_costs
from taskselect.method.error_reduction import error_reduction, error_size, task_metrics
from taskselect.method.harm import severe_harm
from taskselect.method.improvement import Scoring
from taskselect.method.readings import differences, soft_signs
from taskselect.method.sequential import SequentialModel

_SUSPECT = -0.25  # an error reduction, on a task of which nothing else is known


class Pairing(NamedTuple):
    """A run's `task` as a position, the `old` qualities that it meets, and its `new` one."""

    task: int
    old: tuple[float, ...]
    new: float


@dataclass(frozen=True)
class Slots:
    """The repeats that a gate may ask for, and the baseline's runs that it cannot have made.

    A log does not say who made a run. So that a resumed gate chooses as before, it learns only
    from *settled* runs of the baseline, which it never adds to. It adds baseline runs under the
    log's first two repeat numbers alone, so a task with any other number is settled. If there is
    no such task, the first repeat is settled if the baseline ran it on every task, and the gate
    never completes it.

    Attributes:
        repeats: For each task, its repeat numbers in the order of use.
        settled: The baseline's settled runs.
        never_completed: The repeat number, if any, under which one task must stay without a run
            of the baseline.
    """

    repeats: list[list[int]]
    settled: pd.DataFrame
    never_completed: int | None = None

    @classmethod
    def of(
        cls,
        runs: pd.DataFrame,
        tasks: list[str],
        baseline: str,
        candidates: Collection[str],
        max_repeats: int | None = None,
    ) -> "Slots":
        """Read them from a log.

        Args:
            runs: The development tasks' runs.
            tasks: Those tasks.
            baseline: The setup before the change.
            candidates: The modified setups.
            max_repeats: The most runs of a setup on a task.

        Returns:
            The slots.
        """
        own = runs[runs["setup"] == baseline]
        first = _first_repeats(runs, len(tasks), baseline, candidates, max_repeats)
        settled = own[own["task"].isin(own["task"][~own["repeat"].isin(first)])]
        known = _repeats_by_task(settled)
        repeats = [sorted(known.get(task, first))[:max_repeats] for task in tasks]
        if known:
            return cls(repeats, settled)
        once = own[own["repeat"] == first[0]]
        return cls(repeats, once) if len(once) == len(tasks) else cls(repeats, settled, first[0])

    def known(self, runs: pd.DataFrame, setups: Collection[str]) -> pd.DataFrame:
        """The `runs` that a gate of these `setups` learns from: the settled ones and history."""
        return runs[~runs["setup"].isin(setups) | runs.index.isin(self.settled.index)]


def _repeats_by_task(runs: pd.DataFrame) -> dict[str, list[int]]:
    found: dict[str, list[int]] = {}
    for task, repeat in zip(runs["task"].tolist(), runs["repeat"].tolist(), strict=True):
        found.setdefault(task, []).append(repeat)
    return found


def _first_repeats(
    runs: pd.DataFrame, tasks: int, baseline: str, candidates: Collection[str], most: int | None
) -> list[int]:
    lowest = int(runs["repeat"].min()) if len(runs) else 0
    others = runs[~runs["setup"].isin(candidates)]
    # A whole benchmark that was run once may have no second split to offer.
    once = runs["repeat"].nunique() == 1 and (others["setup"].value_counts() == tasks).any()
    if once and most is None:
        return [lowest]
    later = others["repeat"][(others["setup"] != baseline) & (others["repeat"] > lowest)]
    return [lowest, int(later.min()) if len(later) else lowest + 1]


class GateDesign:
    """A gate's model, slots and prices, which all changes from one baseline share.

    It knows nothing of the candidates: neither their runs nor, so, their outcomes in production.

    Args:
        planner: Of the baseline's runs, its evidence holds the settled ones alone.
        slots: From `Slots.of`.
        metrics: From `task_metrics`, for the development tasks.
        policy: Its margin and its allowed error enter each reading.

    Attributes:
        tasks: The development tasks. Everything else names a task by its position here.
        repeats: For each task, its repeat numbers in the order of use.
        settled: For each task, the repeats of the baseline's settled runs.
        never_completed: As in `Slots`.
        scoring: How runs are compared.
        planner: Gives the models of the error reduction and the time ratio.
        seconds: The expected time of a run of each task; None if the log has no times.
        model: The statistics of the improvement probability.
    """

    def __init__(
        self, planner: Planner, slots: Slots, metrics: pd.DataFrame, policy: Policy
    ) -> None:
        evidence, settled = planner.evidence, _repeats_by_task(slots.settled)
        self.planner, self.scoring, self._policy = planner, evidence.scoring, policy
        self.tasks, self.repeats = evidence.train.names, slots.repeats
        self.settled = [settled.get(task, []) for task in self.tasks]
        self.never_completed, self.seconds = slots.never_completed, run_costs(evidence)
        costs = np.ones(len(self.tasks)) if self.seconds is None else self.seconds
        self.model = SequentialModel(evidence, np.array(list(map(len, self.repeats))), costs)
        self._best, self._chance = (metrics[name].to_numpy(float) for name in ("best", "chance"))
        finished = evidence.history["task"][evidence.history["quality"].notna()]
        self._seen = evidence.train.descriptors.index.isin(finished.unique())

    @classmethod
    def from_logs(
        cls,
        log: Log,
        production: Log,
        baseline: str,
        candidates: Collection[str],
        policy: Policy,
        max_repeats: int | None = None,
        ignore: Collection[str] = (),
    ) -> "GateDesign":
        """Make it from a user's two sides.

        Args:
            log: The development tasks and any runs.
            production: Production's tasks, and any outcomes of past changes.
            baseline: The setup before the change.
            candidates: The modified setups.
            policy: What is accepted, and how runs are compared.
            max_repeats: The most runs of a setup on a task.
            ignore: Descriptors of production to leave out.

        Returns:
            The design.
        """
        slots = Slots.of(log.runs, log.task_names, baseline, candidates, max_repeats)
        if len(known := slots.known(log.runs, [baseline, *candidates])) < len(log.runs):
            log = log.replace(runs=known)
        scoring = _scoring(log, policy)
        planner = Planner.from_logs(
            log, production, scoring, baseline, ignore=ignore, runs_baseline=True
        )
        return cls(planner, slots, task_metrics(log, scoring), policy)

    def read(self, runs: Sequence[Pairing], lenient: bool) -> Floats:
        """The `runs`' readings. They get the policy's allowance only if `lenient`."""
        readings, counts = self.model.readings, [len(run.old) for run in runs]
        rows, new = np.repeat([(run.task, run.new) for run in runs], counts, axis=0).T
        if lenient:
            new = new + np.repeat([self._allowance(run) for run in runs], counts)
        gains = differences(np.concatenate([run.old for run in runs]), new)
        signs = soft_signs(gains, readings.scales[rows.astype(int)], self.scoring.ties)
        return readings.slope * np.bincount(np.repeat(range(len(runs)), counts), signs) / counts

    def dearer_than(self, seconds: float) -> set[int]:
        """The tasks on which a run takes over `seconds`, and longer than on most."""
        if self.seconds is None or seconds > self.seconds.max():
            return set()
        return set(np.flatnonzero(self.seconds > max(seconds, np.median(self.seconds))).tolist())

    def looks_harmed(self, task: int, before: float, after: float) -> bool:
        """Whether a `task`'s fall from `before` to `after` would be severe, were it not noise."""
        if not after < before:
            return False
        best, chance = self._limits(task, before)
        if self._seen[task]:
            return bool(severe_harm(*np.array([[before], [after], [best], [chance]]))[0])
        return bool(error_reduction(before, after, best) <= _SUSPECT)

    def allowed_reduction(self, task: int, before: float, after: float) -> float:
        """A `task`'s error reduction from `before` to `after`, with the policy's allowance."""
        allowed = after + self._allowance(Pairing(task, (before,), after))
        return float(error_reduction(before, allowed, self._limits(task, before)[0]))

    def _allowance(self, run: Pairing) -> float:
        policy, finished = self._policy, [old for old in run.old if old > -np.inf]
        if not (policy.max_error_increase and finished):
            return policy.margin
        before = sum(finished) / len(finished)
        error = float(error_size(before, self._limits(run.task, before)[0]))
        return policy.margin + policy.max_error_increase * error

    def _limits(self, task: int, quality: float) -> tuple[float, float]:
        """The best quality and that of chance. On a task never run, the quality must show them."""
        if self._seen[task]:
            return self._best[task], self._chance[task]
        return 0.0 if quality <= 0 else 1.0 if quality <= 1 else np.nan, np.nan


def _scoring(log: Log, policy: Policy) -> Scoring:
    if policy.quality is not None and log.runs.empty:  # so no run can show the column yet
        run = {"task": log.task_names[:1], "setup": "any", "repeat": 0, "quality": 0.0}
        log = log.replace(runs=pd.DataFrame({**run, policy.quality: 0.0}))
    return Scoring.for_log(log, policy.pairing, policy.ties, policy.quality, None, policy.direction)
