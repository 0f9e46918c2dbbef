"""The gate on a log's past changes, beside fixed plans, the whole benchmark and a plain race."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, stdtrit

from taskselect.decision import Planner, Policy
from taskselect.decision import gate as gates
from taskselect.errors import InputError
from taskselect.evaluation.backtest import BacktestDesign, cases_of, checked_lengths
from taskselect.evaluation.engine import Engine, mean_over
from taskselect.evaluation.replay import Case
from taskselect.evaluation.scenarios import NO_SHIFT, Scenario
from taskselect.evaluation.sweep import Progress
from taskselect.logs import Log
from taskselect.method.arrays import Floats, Positions
from taskselect.method.calibrated import Calibrated
from taskselect.method.constants import GATE
from taskselect.method.error_model import ErrorModel, error_model
from taskselect.method.filters import Selection
from taskselect.method.improvement import Change
from taskselect.method.intervals import population_interval

GATE_NAME, PLAN, WHOLE, RACE = "gate", "plan", "whole benchmark", "race"
RACE_LEVELS = (0.1, 0.05, 0.02, 0.01, 0.005, 0.002, 0.001, 1e-4, 1e-5, 1e-6, 1e-8)
_RACE_DRAWS = 20


class Measures(NamedTuple):
    """Of one design on one change. For a race, these are means over its random orders."""

    runs: float
    seconds: float
    decided: float
    wrong: float
    coverage: float


class SetupResults:
    """The runs of an `engine`'s log as a gate takes them, and their `counts` by setup and task."""

    def __init__(self, engine: Engine) -> None:
        self._results, self.counts = {}, {}
        for setup, runs in engine.log.runs.groupby("setup"):
            self._results[setup] = gates.Results.of(runs, engine.scoring)
            counts = runs["task"].value_counts().reindex(engine.names, fill_value=0)
            self.counts[setup] = counts.to_numpy(float)

    def of(self, change: Change) -> gates.Results:
        """Those of a `change`'s two setups."""
        return gates.Results(self._results[change.baseline] | self._results[change.modified])


class GateCase:
    """The changes of a `case`, as each design would have judged them.

    Args:
        case: Changes from one baseline, in one scenario.

    Attributes:
        tasks: The development tasks' positions in the log.
        design: The gate's.
    """

    def __init__(self, case: Case) -> None:
        self._case, engine, evidence = case, case.engine, case.evidence
        self._baseline, (self.tasks,) = case.changes[0].baseline, case.partition.train
        own = evidence.train.baseline_runs.reindex(columns=["task", "seconds"])
        times = own.groupby("task")["seconds"].mean()
        self._seconds = times.reindex(evidence.train.names).fillna(times.max()).to_numpy()
        slots = gates.Slots.of(evidence.history, evidence.train.names, self._baseline, [])
        if len(slots.settled) < len(own):
            train = replace(evidence.train, baseline_runs=slots.settled)
            known = slots.known(evidence.history, [self._baseline])
            evidence = replace(evidence, train=train, history=known)
        metrics = engine.metrics.iloc[self.tasks]
        planner = Planner(evidence, metrics["best"].to_numpy(), self._baseline)
        self.design = gates.GateDesign(planner, slots, metrics, Policy())

    def sequence(self, modified: str, results: gates.Results) -> gates.SequentialTest:
        """Follow the gate of `modified` to its end. A run that `results` lack tells nothing."""
        limits, nothing = gates.GateLimits(), gates.Result(np.nan, np.nan)
        while (
            found := gates.SequentialTest(self.design, results, self._baseline, [modified], limits)
        ).pending:
            results = gates.Results(results | dict.fromkeys(found.pending, nothing))
        return found

    def truth(self, change: Change) -> float:
        """Production's mean logit for a `change`."""
        engine = self._case.engine
        return mean_over(
            engine.logits([change]), self._case.partition.holdout, engine.weights
        ).item()

    def gate(self, change: Change, sequence: gates.SequentialTest) -> Measures:
        """The gate on a `change`, from its finished `sequence`."""
        standing, slots = sequence.standings[change.modified], sequence.slots[change.modified]
        seconds = self._seconds[[row for row, _ in slots]].sum()
        return _measures(len(slots), seconds, standing.low, standing.high, self.truth(change))

    def plans(self, lengths: Sequence[int]) -> list[tuple[Selection, ErrorModel, Positions]]:
        """The calibrated filter's plan at each of the `lengths`, with its tasks' positions."""
        evidence = self._case.evidence
        names = evidence.train.descriptors.index
        return [
            (selection, error_model(evidence, selection), names.get_indexer(selection.tasks))
            for selection in Calibrated().select_lengths(
                evidence, lengths, np.random.default_rng(0)
            )
        ]

    def fixed(
        self, change: Change, counts: Floats, plan: tuple[Selection, ErrorModel, Positions] | None
    ) -> Measures:
        """A `plan` or, if None, every task, with all the `counts` of a `change`'s runs on each."""
        engine, counts = self._case.engine, counts[self.tasks]
        logits = engine.logits([change])[self.tasks, 0]
        pairings = engine.pairings([change])[self.tasks, 0]
        rows = np.flatnonzero(pairings) if plan is None else plan[2]
        if plan is None:
            repeats = np.minimum(counts, pairings)[rows]
            ends = population_interval(logits[rows], pairings[rows], repeats)
        elif pairings[rows].any():
            pairing = engine.scoring.pairing
            ends = plan[1].estimate(plan[0], logits[rows], pairings[rows], pairing).interval
        else:
            ends = 0.0, 1.0
        low, high = np.subtract(ends, 0.5)
        cost = counts[rows].sum(), counts[rows] @ self._seconds[rows]
        return _measures(*cost, low, high, expit(self.truth(change)) - 0.5)

    def race(
        self, change: Change, sequence: gates.SequentialTest, rng: np.random.Generator
    ) -> Floats:
        """Random tasks, one run each, and a one-sided t-test at each of the gate's looks.

        It reads each run as the gate does, so that the two differ in their design alone.

        Args:
            change: One of the case's.
            sequence: The gate's on it, which reads the runs.
            rng: Draws the orders.

        Returns:
            The fields of `Measures` for each of `RACE_LEVELS`.
        """
        slots = [(row, repeats[0]) for row, repeats in enumerate(self.design.repeats)]
        rows, readings = sequence.readings(*change, slots)
        looks = np.unique(np.minimum(GATE.looks, len(rows)))
        if len(rows) < 2:
            return np.tile(
                [len(rows), self._seconds[rows].sum(), 0, 0, np.nan], (len(RACE_LEVELS), 1)
            )
        orders = rng.random((_RACE_DRAWS, len(rows))).argsort(axis=1)
        mean, square, seconds = (
            values[orders].cumsum(axis=1)[:, looks - 1] / looks
            for values in (readings, readings**2, self._seconds[rows])
        )
        error = np.sqrt(np.maximum(square - mean**2, 0) / (looks - 1))
        quantiles = -stdtrit(looks - 1, np.array(RACE_LEVELS)[:, np.newaxis, np.newaxis])
        significant = np.abs(mean) > quantiles * error
        decided, draws = significant.any(axis=2), np.arange(_RACE_DRAWS)
        last = np.where(decided, significant.argmax(axis=2), len(looks) - 1)
        wrong = decided & (mean[draws, last] * self.truth(change) < 0)
        fields = looks[last], (seconds * looks)[draws, last], decided, wrong, last * np.nan
        return np.mean(fields, axis=2).T


def _measures(runs: float, seconds: float, low: float, high: float, truth: float) -> Measures:
    """The interval and the truth are on a scale on which 0 is no change."""
    wrong = (low > 0 > truth) or (high < 0 < truth)
    return Measures(runs, seconds, low > 0 or high < 0, wrong, low <= truth <= high)


def replay_designs(
    log: Log, scenarios: Sequence[Scenario], design: BacktestDesign, progress: Progress = iter
) -> pd.DataFrame:
    """Judge each past change by each design, from its interval alone.

    Args:
        log: The tasks and their runs.
        scenarios: Which tasks play production, and which changes are judged.
        design: The plans' lengths, the scoring, and the seed of the race.
        progress: Wraps the list of scenarios, as `tqdm` does.

    Returns:
        A row for each `design`, its `length` or `level` if it has one, and `shifted`. It has the
        means of the modified setup's `runs`, of the baseline's `seconds` for them, and of
        `decided`, `wrong` and `coverage`. Then come the number of `verdicts`, and the seconds'
        `cost_share` of the whole benchmark's.

    Example:
        >>> from taskselect import read_log
        >>> from taskselect.method.improvement import Scoring
        >>> scenario = Scenario(("set-01", "set-02"), (Change("v4", "v5"),))
        >>> table = replay_designs(read_log("log"), [scenario], BacktestDesign(Scoring(), [8]))
        >>> table["design"].unique().tolist()
        ['gate', 'plan', 'whole benchmark', 'race']
    """
    if design.cost_share is not None:
        raise InputError("the gate is set beside plans of given lengths; leave cost_share out")
    lengths, engine = (
        checked_lengths(log, scenarios, design),
        Engine(log, design.scoring, segments=True),
    )
    results = SetupResults(engine)
    rows = [
        (*labels, scenario.shift != NO_SHIFT, *measures)
        for number, scenario in enumerate(progress(list(scenarios)))
        for *labels, measures in _replay(engine, results, scenario, lengths, [design.seed, number])
    ]
    if not rows:
        raise InputError("no change has pairings on both sides of a scenario; check pairing=")
    labels = ["design", "length", "level", "shifted"]
    table = pd.DataFrame(rows, columns=[*labels, *Measures._fields])
    table = table.astype(dict.fromkeys(Measures._fields, float))
    groups = table.groupby(labels, sort=False, dropna=False)
    table = groups.mean().assign(verdicts=groups.size()).reset_index()
    whole = table[table["design"] == WHOLE].set_index("shifted")["seconds"]
    table["cost_share"] = table["seconds"] / table["shifted"].map(whole)
    return table.astype({"length": "Int64"}).sort_values(
        "shifted", kind="stable", ignore_index=True
    )


def _replay(
    engine: Engine, results: SetupResults, scenario: Scenario, lengths: list[int], seed: list[int]
) -> Iterator[tuple[str, int | None, float | None, Sequence[float]]]:
    rng = np.random.default_rng(seed)
    for case in cases_of(engine, scenario):
        replay = GateCase(case)
        plans = replay.plans(lengths)
        for change in case.changes:
            runs = results.counts[change.modified]
            sequence = replay.sequence(change.modified, results.of(change))
            yield GATE_NAME, None, None, replay.gate(change, sequence)
            for length, plan in zip(lengths, plans, strict=True):
                yield PLAN, length, None, replay.fixed(change, runs, plan)
            yield WHOLE, None, None, replay.fixed(change, runs, None)
            for level, measures in zip(
                RACE_LEVELS, replay.race(change, sequence, rng), strict=True
            ):
                yield RACE, None, level, measures


def matched_race(designs: pd.DataFrame) -> pd.Series:
    """Find the race that is wrong as often as the gate.

    Args:
        designs: The rows of `replay_designs` with one value of `shifted`.

    Returns:
        The row of the strictest race that is wrong more often, or else of the loosest.
    """
    races = designs[designs["design"] == RACE].sort_values("level")
    looser = races[races["wrong"] > designs["wrong"][designs["design"] == GATE_NAME].item()]
    return looser.iloc[0] if len(looser) else races.iloc[-1]
