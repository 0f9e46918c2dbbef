"""The `Gate`: ask it for runs, tell it their results, and read its verdict."""

import math
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cached_property
from numbers import Integral, Real
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from scipy.special import expit

from taskselect.decision.gate.design import GateDesign
from taskselect.decision.gate.sequence import (
    GateLimits,
    Result,
    Results,
    Run,
    SequentialTest,
    Standing,
)
from taskselect.decision.planning import LogLike, as_log
from taskselect.decision.policy import Policy
from taskselect.decision.verdict import Verdict, judge
from taskselect.errors import InputError, counted, list_names, unknown_name
from taskselect.logs import Log, normal_name
from taskselect.method.error_model import Estimate
from taskselect.method.filters.base import Selection
from taskselect.method.improvement import Change, Scoring

MAX_CANDIDATES = 20


class LastLook(NamedTuple):
    """Where a gate stood at its last look: the leader's `runs`, `p_improve` and `interval`."""

    runs: int
    p_improve: float
    interval: tuple[float, float]


class Outlook(NamedTuple):
    """The `runs` up to the next look, the `hours` of each, and the `chance` that they decide."""

    runs: list[Run]
    hours: list[float]  # NaN if the log has no times
    chance: float


class Gate:
    """Chooses each run for what it will tell about production, and stops once the answer is known.

    It runs nothing and writes nothing. Its choices and its verdict depend on the log's runs and
    those it was told, and not on their order, so a new gate on the same runs goes on as this one.

    Args:
        log: The development tasks and any earlier runs, as a `Log` or a path.
        production: Production's tasks, as a `Log`, a path or a table of descriptors. With None,
            the verdict is for tasks like the log's.
        baseline: The setup before the change. It need have no runs yet.
        modified: The setup after it, or a list of candidates of which the best is sought.
        policy: A `Policy`, or the path of its YAML file.
        max_runs: The most runs, of all setups together. By default each candidate gets 48.
        max_hours: The most run time, of all setups together.
        max_repeats: The most runs of a setup on one task.
        ignore: Descriptors of production to leave out.
        **options: The options of `verdict`, such as `max_time_ratio`, which override the policy.

    Example:
        >>> from taskselect import read_log
        >>> log = read_log("log")
        >>> results = log.runs.set_index(["task", "setup", "repeat"])["quality"]
        >>> earlier = log.replace(runs=log.runs[log.runs["setup"] != "pr-128"])
        >>> gate = Gate(earlier, "production", "main", "pr-128")
        >>> while runs := gate.ask(4):
        ...     for run in runs:
        ...         gate.tell(run, results[run])
        >>> gate.done, gate.verdict().decision
        (True, 'ship')
    """

    def __init__(
        self,
        log: LogLike,
        production: LogLike | None,
        baseline: str,
        modified: str | Collection[str],
        *,
        policy: Policy | str | Path | None = None,
        max_runs: int | None = None,
        max_hours: float | None = None,
        max_repeats: int | None = None,
        ignore: Collection[str] = (),
        **options: Any,
    ) -> None:
        self._policy, self._limits = Policy.of(policy, **options), GateLimits(max_runs, max_hours)
        if max_repeats is not None and not (isinstance(max_repeats, Integral) and max_repeats > 0):
            raise InputError(f"max_repeats is {max_repeats!r}; give a whole number, 1 or more")
        log = as_log(log, "log", "tasks")
        if log.runs.empty and self._policy.quality is not None:
            log = log.replace(runs=log.runs.assign(**{self._policy.quality: math.nan}))
        self._log, self._knows_production = log, production is not None
        if production is None:
            # Under other names, or the verdict would warn that customers' tasks are in the log.
            production = Log(log.tasks.assign(task="like " + log.tasks["task"]))
        self.baseline, self.candidates = _setups(baseline, modified)
        self._design = GateDesign.from_logs(
            log,
            as_log(production, "production", "tasks"),
            self.baseline,
            self.candidates,
            self._policy,
            max_repeats or self._policy.repeats,
            ignore,
        )
        self._scoring, self._planner = self._design.scoring, self._design.planner
        if (limits := self._planner.limits) and not self._policy.allow_unlike_production:
            raise InputError(
                f"no change could ship: {limits[0]}, or give allow_unlike_production=true"
            )
        ours = log.runs["setup"].isin([self.baseline, *self.candidates])
        self._results = Results.of(log.runs[ours], self._scoring)
        self._told: list[dict[str, Any]] = []
        self._handed_out: set[Run] = set()
        self._blocked: dict[tuple[str, int], bool] = {}
        self._refuse_unmeasured()

    @property
    def done(self) -> bool:
        """Whether the verdict is final."""
        return not self._sequence.pending

    def ask(self, n: int | None = None) -> list[Run]:
        """Hand out runs to do. None is handed out twice.

        Args:
            n: The most that are wanted. By default, all those up to the next look.

        Returns:
            Up to `n` runs, and none past the next look, which needs all the results before it.
            The list is empty once the gate is `done`, and while it waits for results.
        """
        if n is not None and not (isinstance(n, Integral) and n >= 0):
            raise InputError(f"n is {n!r}; give a whole number of runs")
        runs = [run for run in self._sequence.pending if run not in self._handed_out][:n]
        self._handed_out.update(runs)
        return runs

    def tell(
        self, run: Run, quality: float | None, seconds: float | None = None, **columns: float | None
    ) -> None:
        """Give the result of a run. Telling the same result again changes nothing.

        Args:
            run: From `ask`.
            quality: Higher is better. None, or NaN, is a failure.
            seconds: How long it took.
            **columns: Other measures, under their names in the log, such as `test_quality`. If
                the log is judged by `test_quality` and none is given, `quality` stands for it.
        """
        run = self._checked(run)
        given = {"quality": quality, "seconds": seconds, **columns}
        row = {name: _number(name, value, run) for name, value in given.items()}
        if row["seconds"] < 0:
            raise InputError(f"seconds is {seconds} for {run}; give 0 or more")
        column, failed = self._scoring.quality, math.isnan(row["quality"])
        if column == "test_quality":
            row.setdefault(column, row["quality"])
        if not failed and math.isnan(row.get(column, math.nan)):
            raise InputError(f"{run} has no {column}, by which it is judged; give {column}=")
        sign = 1 if self._scoring.direction == "maximize" else -1
        result = Result(-math.inf if failed else sign * row[column], row["seconds"])
        if run in self._results:
            if self._results[run].quality != result.quality:
                raise InputError(f"{run} already has another result; a run counts once")
            return
        self._results[run] = result
        self._told.append({**run._asdict(), **row})
        self.__dict__.pop("_sequence", None)

    @property
    def progress(self) -> LastLook:
        """The estimate at the last look. It costs far less than `verdict`."""
        sequence = self._sequence
        slots = sequence.slots[sequence.leader]
        standing = self._standing(sequence.leader)
        return LastLook(len(slots), *_probability(standing))

    @property
    def outlook(self) -> Outlook:
        """What is left to do before the next look, whether handed out or not."""
        sequence = self._sequence
        hours = [seconds / 3600 for seconds in sequence.expected_seconds()]
        return Outlook(list(sequence.pending), hours, sequence.chance_to_decide() if hours else 0.0)

    def verdict(self) -> Verdict:
        """Judge the change, or the best of the candidates.

        Returns:
            The verdict. Until the gate is `done` it is inconclusive, and rests on the runs so far.
        """
        sequence, name = self._sequence, self._sequence.leader
        if self.done:
            standing = sequence.standings[name]
        else:
            standing = sequence.standing(name, sequence.slots_run(name))
        found = self._judge(name, standing, self._log_with_told())
        rules = dict(self._unmet_rules(standing))
        decision = found.decision
        if not self.done or (rules and decision == "ship"):
            decision = "inconclusive"
        return replace(
            found,
            decision=decision,
            with_plan=self._knows_production,
            failed_rules=tuple(dict.fromkeys([*found.failed_rules, *rules])),
            blockers=(*found.blockers, *rules.values()),
            needs=None if standing.decided or not self.done else found.needs,
            advice=self._advice(found, standing),
            warnings=(*self._rivals(), *self._lookalikes(), *found.warnings),
        )

    @cached_property
    def _sequence(self) -> SequentialTest:
        setups = self.baseline, self.candidates
        sequence = SequentialTest(
            self._design, self._results, *setups, self._limits, self._is_blocked
        )
        sequence.use_unasked_runs()
        return sequence

    def _standing(self, name: str) -> Standing:
        sequence = self._sequence
        return sequence.standings.get(name) or sequence.standing(name, sequence.slots[name])

    def _is_blocked(self, name: str, sequence: SequentialTest) -> bool:
        """On the runs asked for so far alone, so that later ones cannot change the answer."""
        key = name, len(sequence.asked)
        if key not in self._blocked:
            log, design = self._log_with_told(), self._design
            kept = {*sequence.asked} | {
                (task, self.baseline, repeat)
                for task, repeats in zip(design.tasks, design.settled, strict=True)
                for repeat in repeats
            }
            ours = log.runs["setup"].isin([self.baseline, *self.candidates])
            asked = pd.MultiIndex.from_frame(log.runs[list(Run._fields)]).isin(kept)
            log = log.replace(runs=log.runs[~ours | asked])
            self._blocked[key] = bool(self._judge(name, sequence.standings[name], log).blockers)
        return self._blocked[key]

    def _log_with_told(self) -> Log:
        """A run that never ended is asked for again, or was not needed: it is not missing."""
        told = [pd.DataFrame(self._told).dropna(axis=1, how="all")] if self._told else []
        runs = pd.concat([self._log.runs, *told], ignore_index=True)
        return self._log.replace(runs=runs, unfinished=None)

    def _judge(self, name: str, standing: Standing, log: Log) -> Verdict:
        change, scoring = Change(self.baseline, name), self._scoring
        policy = replace(self._policy, repeats=1, **vars(scoring))
        fit, model = standing.posterior.predictor, self._design.model
        if not len(fit.tasks):
            return _without_runs(change, scoring, self._policy, standing)
        weights = dict(
            zip((self._design.tasks[t] for t in fit.tasks), fit.weights.tolist(), strict=True)
        )
        selection = Selection(tuple(weights), tuple(weights.values()), model.model.notes)
        noise, unknown = fit.noise / fit.variance, model.least_variance / fit.variance
        estimate = Estimate(*_probability(standing), weights, noise, 1 - noise - unknown, unknown)
        found = judge(log, change, policy, self._planner.plan(selection, "gate"), estimate)
        return replace(found, policy=self._policy, notes=self._log.notes)

    def _unmet_rules(self, standing: Standing) -> Iterator[tuple[str, str]]:
        """What a limit kept the gate from checking before it ships."""
        sequence, policy = self._sequence, self._policy
        if not (self.done and standing.low > 0):
            return
        if not policy.allow_harm and (suspects := sequence.suspects(sequence.leader)):
            tasks = list_names([self._design.tasks[row] for row, _ in suspects])
            yield "severe_harm", (
                f"what looks like severe harm on {tasks} could not be repeated; "
                "raise the gate's limits, or give allow_harm=true"
            )  # fmt: skip
        if not policy.allow_harm and sequence.doubtful(sequence.leader):
            yield "hurt_segment", (
                "a segment looks hurt, and no more of its tasks could be run; "
                "raise the gate's limits, or give allow_harm=true"
            )  # fmt: skip
        ran = [self._design.tasks[row] for row in standing.posterior.predictor.tasks]
        segments = [s for s in self._planner.evidence.segments if s.matters and s.development]
        if not policy.allow_missing and (
            left := [s.name for s in segments if not s.is_covered(ran)]
        ):
            yield "missing_runs", (
                f"no run covers the segments {list_names(left)}; "
                "raise the gate's limits, or give allow_missing=true"
            )  # fmt: skip

    def _advice(self, found: Verdict, standing: Standing) -> str | None:
        sequence = self._sequence
        if not self.done:
            needed = counted(len(sequence.pending), "more run")
            return f"The gate is not done: its next look needs {needed}."
        if standing.decided:
            return None
        runs = counted(len(sequence.slots[sequence.leader]), "run")
        wanted = "add tasks like production" if self._knows_production else "add tasks"
        reason = {
            "futile": "more are unlikely to decide",
            "exhausted": f"the log has no other task or repeat to run; {wanted}",
        }.get(sequence.stop or "", "it reached its limit; raise max_runs or max_hours to go on")
        text = f"The gate stopped after {runs} of {found.modified}, since {reason}."
        low, high = found.error_reduction_interval
        if math.isnan(low + high) or low <= -1:
            return text
        added = max(-low / (1 + low), 0)  # a reduction is a share of the larger error
        bounds = [f"removes at most {high:.1%}"] if high > 0 else []
        if added or not bounds:
            bounds.append(f"adds at most {added:.1%}")
        where = "production" if self._knows_production else "such tasks"
        return (
            f"{text} On {where} the change wins {found.interval[0]:.0%} to "
            f"{found.interval[1]:.0%} of the time. It {' and '.join(bounds)} of the error."
        )

    def _rivals(self) -> Iterator[str]:
        sequence, others = self._sequence, []
        for name in self.candidates:
            if name != sequence.leader:
                p_improve, _ = _probability(self._standing(name))
                blocked = any(self._blocked[key] for key in self._blocked if key[0] == name)
                note = ", and a guard blocks it" if blocked else ""
                runs = counted(len(sequence.slots[name]), "run")
                others.append(f"{name} had {p_improve:.2f} after {runs}{note}")
        if others:
            yield (
                f"{sequence.leader} is the best of {len(self.candidates)} candidates, and its "
                f"interval allows for that choice; {'; '.join(others)}"
            )

    def _lookalikes(self) -> Iterator[str]:
        spelt = {name.casefold(): name for name in self._log.setups}
        if self.baseline not in self._log.setups and self.baseline.casefold() in spelt:
            yield (
                f"the baseline {self.baseline!r} is taken as a new setup, though the log has "
                f"{spelt[self.baseline.casefold()]!r}"
            )

    def _checked(self, run: Run) -> Run:
        try:
            task, setup, repeat = run
        except (TypeError, ValueError):
            raise InputError(f"run is {run!r}; give one of the runs from ask") from None
        if task not in self._design.tasks:
            raise unknown_name("task", str(task), self._design.tasks)
        if setup not in (setups := [self.baseline, *self.candidates]):
            raise unknown_name("setup of this gate", str(setup), setups)
        if not isinstance(repeat, Integral) or repeat < 0:
            raise InputError(f"repeat is {repeat!r}; give one of the runs from ask")
        run = Run(task, setup, int(repeat))
        known = run in self._results or run in self._handed_out
        if setup == self.baseline and not known and run not in self._sequence.pending:
            raise InputError(f"the gate did not ask for {run}; add it to the log, for a new gate")
        return run

    def _refuse_unmeasured(self) -> None:
        column = self._scoring.quality
        for name in (self.baseline, *self.candidates):
            ended = [r.quality for run, r in self._results.items() if run[1] == name]
            if any(map(math.isnan, ended)) and not any(map(math.isfinite, ended)):
                raise InputError(
                    f"no run of {name!r} has a {column}, by which the log is judged; "
                    "record it, or give quality=quality"
                )


def _setups(baseline: str, modified: str | Collection[str]) -> tuple[str, tuple[str, ...]]:
    given = (
        [modified]
        if isinstance(modified, str) or not isinstance(modified, Collection)
        else modified
    )
    for name in (baseline, *given):
        if not isinstance(name, str) or not normal_name(name):
            raise InputError(f"{name!r} is no setup's name; give the name as text")
    baseline, candidates = normal_name(baseline), tuple(sorted(set(map(normal_name, given))))
    if not 1 <= len(candidates) <= MAX_CANDIDATES:
        raise InputError(f"modified names {len(candidates)} setups; give 1 to {MAX_CANDIDATES}")
    if baseline in candidates:
        raise InputError(f"the baseline and the modified setup are both {baseline!r}; name two")
    return baseline, candidates


def _without_runs(change: Change, scoring: Scoring, policy: Policy, prior: Standing) -> Verdict:
    """A verdict on one tie has the tables' columns. Its rows and its figures are taken out."""
    tie = pd.DataFrame({"task": "any", "setup": list(change), "repeat": 0, "quality": 1.0})
    blank, unknown = judge(Log(None, tie), change, Policy()), (math.nan, math.nan)
    return replace(
        blank,
        interval=_probability(prior)[1],
        error_reduction=math.nan,
        error_reduction_interval=unknown,
        metrics=(),
        scoring=scoring,
        margin=policy.margin,
        policy=policy,
        needs=None,
        warnings=(),
        tasks=blank.tasks[:0],
    )


def _number(name: str, value: object, run: Run) -> float:
    if value is None or value is pd.NA:
        return math.nan
    if isinstance(value, bool) or not isinstance(value, Real) or math.isinf(value):
        raise InputError(f"{name} is {value!r} for {run}; give a finite number, or None")
    return float(value)


def _probability(standing: Standing) -> tuple[float, tuple[float, float]]:
    mean, low, high = expit([standing.posterior.mean, standing.low, standing.high]).tolist()
    return mean, (low, high)
