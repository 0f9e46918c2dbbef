"""The paper's seven claims, each tested on a log by a rule fixed before any real log was tested.

Losses are excess losses, as means over the changes. See docs/claims.md.
"""

import math
from collections.abc import Callable, Collection
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from taskselect.errors import InputError
from taskselect.evaluation.effects import Effect, Estimates, Untestable, largest_gap, mean_share
from taskselect.evaluation.engine import Engine
from taskselect.evaluation.partitions import Layout, lay_out, short_length
from taskselect.evaluation.significance import Comparison
from taskselect.evaluation.sweep import Filters, SweepDesign, prepare
from taskselect.logs.log import Log
from taskselect.method.arrays import Floats, mean_of_known
from taskselect.method.filters import AllTasks, RandomTasks
from taskselect.method.improvement import Change, Scoring

SUPPORTED, CONTRADICTED = "supported", "contradicted"
UNDECIDED, UNTESTABLE = "undecided", "untestable"

_NEAR = 0.02  # the excess loss of taking 0.5 for 0.6
_SLIGHT = 0.005  # and for 0.55
_ROUNDING = 1e-9
SIMILARITIES = ("n_rows", "n_features", "descriptors", "performance")
FEWEST_TASKS = 5  # in a group, and on each side of a partition
FEWEST_PARTITIONS = 250
_BUDGET_SETUP = "budget_5x"
_RESAMPLES = 100
_COLUMNS = ["quality", "claim", "part", "value", "low", "high", "outcome", "reason"]


def judge_claims(log: Log, filters: Filters, design: SweepDesign) -> pd.DataFrame:
    """Test every claim on `quality` and, where the log has it, on `test_quality`.

    Args:
        log: The tasks and their runs.
        filters: By name. Only the paper's similarity filters take part.
        design: The sweep's. Its sizes give way to the paper's.

    Returns:
        A row per quality and part. `outcome` is the part's, and `verdict` its claim's.

    Example:
        >>> from taskselect import read_log
        >>> judge_claims(read_log("log"), {}, SweepDesign([]))["reason"][0]
        'the log has no change to judge'
    """
    setups, rows = {setup for change in design.changes for setup in change}, []
    papers = {name: filters[name] for name in SIMILARITIES if name in filters}
    for quality in dict.fromkeys(["quality", Scoring.for_log(log, setups=setups).quality]):
        scored = replace(design, scoring=replace(design.scoring, quality=quality))
        engine, changes, *_ = prepare(log, scored)
        usable = {
            name: one
            for name, one in {"all": AllTasks(), "random": RandomTasks(), **papers}.items()
            if any(engine.array_code(one, change) for change in changes)
        }
        analysis = _Analysis(engine, changes, usable, scored)
        rows += [
            {"quality": quality, "claim": part.claim, "part": name, **_tested(part, analysis)}
            for name, part in PARTS.items()
        ]
    table = pd.DataFrame(rows, columns=_COLUMNS).astype({"reason": "str"})
    return table.assign(verdict=table.groupby(["quality", "claim"])["outcome"].transform(verdict))


def verdicts(claims: pd.DataFrame) -> pd.DataFrame:
    """Tabulate the claims' verdicts.

    Args:
        claims: The table of `judge_claims`.

    Returns:
        A row per claim and a column per quality.
    """
    return claims.groupby(["claim", "quality"])["verdict"].first().unstack()


def verdict(outcomes: Collection[str]) -> str:
    """Judge a claim, which says all of its parts.

    Args:
        outcomes: The parts' outcomes.

    Returns:
        The claim's verdict.
    """
    distinct = set(outcomes)
    if CONTRADICTED in distinct:
        return CONTRADICTED
    return distinct.pop() if len(distinct) == 1 else UNDECIDED


def winning_families(runs: pd.DataFrame) -> pd.DataFrame:
    """Count which model families won.

    Args:
        runs: A runs table.

    Returns:
        By task, the share of its runs that each family won, the commonest first. Empty without
        the column `family`.
    """
    if "family" not in runs or runs["family"].isna().all():
        return pd.DataFrame()
    shares = pd.crosstab(runs["task"], runs["family"], normalize="index")
    return shares[shares.mean().sort_values(ascending=False, kind="stable").index]


@dataclass(frozen=True)
class Rule:
    """The claim is that the effect lies above the threshold, or with `below`, under it."""

    threshold: float = 0.0
    below: bool = False
    # "They differ" is never refuted by an interval that holds 0, only by one that stays near it.
    negligible: float = 0.0

    def outcome(self, effect: Effect) -> str:
        """Apply the rule.

        Args:
            effect: The estimate, with its interval.

        Returns:
            "supported", "contradicted" or "undecided".
        """
        if effect.low > self.threshold + _ROUNDING:
            return CONTRADICTED if self.below else SUPPORTED
        if effect.high < self.threshold + self.negligible - _ROUNDING:
            return SUPPORTED if self.below else CONTRADICTED
        return UNDECIDED

    def __str__(self) -> str:
        return f"{'below' if self.below else 'above'} {self.threshold:g}"


@dataclass(frozen=True)
class Part:
    """One effect of a claim: its words, how it is measured, and the rule that decides it."""

    claim: int
    effect: str
    measure: Callable[["_Analysis"], Effect]
    rule: Rule


class _Losses:
    """Excess losses, shaped (partitions, ..., changes). Subtract first, and then `estimate`."""

    def __init__(self, analysis: "_Analysis", layout: Layout, holdout_size: int) -> None:
        self.short, self.half = short_length(layout.train_size), math.ceil(layout.train_size / 2)
        count = 4 * min(analysis.design.n_partitions, SweepDesign.n_partitions)
        rng, sizes = np.random.default_rng(analysis.design.seed), (layout.train_size, holdout_size)
        real = layout.draw(count, sizes, rng)
        resampled = layout.draw_resampled(_RESAMPLES, count // 20, sizes, rng)
        lengths, seed = range(1, self.half + 1), int(rng.integers(2**63))
        self._comparison = comparison = Comparison(
            analysis.engine, analysis.changes, real, resampled, _RESAMPLES, lengths, seed
        )
        unknown = np.full((1, self.half, 1), np.nan)
        self._losses = {}
        for name, one in analysis.filters.items():
            comparison.add(name, one)
            del comparison.choices[name]  # large, and of no more use
            self._losses[name] = comparison.losses.pop(name, unknown) - comparison.floor

    def at(self, name: str, length: int) -> Floats:
        return self._losses[name][:, length - 1]

    def over_lengths(self, name: str) -> Floats:
        """The mean over the lengths up to half the train tasks."""
        return mean_of_known(self._losses[name], axis=1)

    def estimate(self, values: Floats) -> Estimates:
        summary = self._comparison.summarise(values)
        freedom = np.nan_to_num(summary.degrees_of_freedom, nan=1.0)  # where nothing varies
        return Estimates(summary.mean, summary.mean, summary.error, freedom)

    def over_changes(self, differences: list[Floats]) -> Estimates:
        """One estimate for each of the (partitions, changes) arrays."""
        return self.estimate(mean_of_known(np.stack(differences, axis=1), axis=-1))


@dataclass
class _Analysis:
    """One log under one measure of quality. Whatever it cannot supply raises `Untestable`."""

    engine: Engine
    changes: list[Change]
    filters: Filters
    design: SweepDesign
    _losses: dict[tuple[str, int], _Losses] = field(default_factory=dict)

    def similarities(self, *needed: str, at_least: int = 1) -> list[str]:
        """The paper's feasible similarity filters that the sweep has."""
        self._require_a_change()
        if missing := [name for name in needed if name not in self.filters]:
            raise Untestable(f"the sweep has no {missing[0]} filter with array code")
        names = [name for name in SIMILARITIES if name in self.filters]
        if len(names) < at_least:
            raise Untestable(f"it needs {at_least} of the filters {', '.join(SIMILARITIES)}")
        return names

    def losses(self, kind: str, *, many: bool) -> _Losses:
        """At the paper's sizes, whatever the sweep's: one holdout task, or as many as may be."""
        self._require_a_change()
        design = self.design
        sizes = replace(
            design.sizes, kinds=[kind], train_size=None, holdout_sizes=None, lengths=None
        )
        try:
            (layout,), _ = lay_out(self.engine.log.tasks, sizes)
        except InputError:
            layout = None
        if layout is None or min(layout.train_size, layout.holdout_sizes[-1]) < FEWEST_TASKS:
            few = f"it needs {FEWEST_TASKS} train tasks and {FEWEST_TASKS} holdout tasks with runs"
            raise Untestable(
                few if kind == "random" or sizes.shift_by else self._too_few_in_groups()
            )
        if design.n_partitions < FEWEST_PARTITIONS:
            raise Untestable(f"it needs n_partitions={FEWEST_PARTITIONS} or more")
        size = layout.holdout_sizes[-1] if many else 1
        if (kind, size) not in self._losses:
            self._losses[kind, size] = _Losses(self, layout, size)
        return self._losses[kind, size]

    def families(self) -> tuple[Floats, Floats]:
        """The winners of the first change's baseline, inside the train group and outside it."""
        self._require_a_change()
        log, baseline = self.engine.log, self.changes[0].baseline
        shares = winning_families(log.runs[log.runs["setup"] == baseline])
        if shares.empty:
            raise Untestable("the log does not say which family won the baseline's runs")
        groups = log.tasks.set_index("task").reindex(shares.index, columns=["group"])["group"]
        inside = (groups == self.design.sizes.train_group).to_numpy()
        if min(inside.sum(), (~inside).sum()) < FEWEST_TASKS:
            raise Untestable(self._too_few_in_groups())
        return shares.to_numpy()[inside], shares.to_numpy()[~inside]

    def budget_change(self) -> Change:
        """The first change that only raises the budget."""
        change = next(filter(self._raises_budget, self.changes), None)
        if change is None:
            raise Untestable(f"no change is to {_BUDGET_SETUP}, or from NAME@SHORT to NAME@LONG")
        if len(self.engine.improvements(change)) < FEWEST_TASKS:
            raise Untestable(f"it needs {FEWEST_TASKS} tasks with runs of {change.modified}")
        return change

    def _raises_budget(self, change: Change) -> bool:
        if change.modified == _BUDGET_SETUP:
            return change.baseline == "baseline"
        runs = self.engine.log.runs
        old, new = (name.rpartition("@")[0] for name in change)  # as imports name their setups
        if not old or old != new or "seconds" not in runs:
            return False
        seconds = runs.groupby("setup")["seconds"].mean()
        return bool(seconds[change.modified] > seconds[change.baseline])

    def _require_a_change(self) -> None:
        if not self.changes:
            raise Untestable("the log has no change to judge")

    def _too_few_in_groups(self) -> str:
        group = self.design.sizes.train_group
        return f"it needs {FEWEST_TASKS} tasks in the group {group!r} and as many outside it"


def _tested(part: Part, analysis: _Analysis) -> dict[str, Any]:
    try:
        effect = part.measure(analysis)
    except Untestable as reason:
        return {"outcome": UNTESTABLE, "reason": str(reason)}
    return {**asdict(effect), "outcome": part.rule.outcome(effect)}


def _family_gap(analysis: _Analysis) -> Effect:
    return largest_gap(*analysis.families())


def _budget_wins(analysis: _Analysis) -> Effect:
    return mean_share(analysis.engine.improvements(analysis.budget_change())["fraction"].to_numpy())


def _worst_budget_loss(analysis: _Analysis) -> Effect:
    change = analysis.changes.index(analysis.budget_change())
    losses = analysis.losses("random", many=True)
    short = [losses.at(name, losses.short)[:, change] for name in analysis.filters]
    worst = losses.estimate(np.stack(short, axis=1)).largest()
    return Effect(worst.value, max(worst.low, 0.0), worst.high)


def _similarity_gain(analysis: _Analysis) -> Effect:
    names, losses = analysis.similarities(), analysis.losses("random", many=False)
    gains = [losses.over_lengths("random") - losses.over_lengths(name) for name in names]
    return losses.over_changes([mean_of_known(np.stack(gains), axis=0)]).smallest()


def _performance_lead(analysis: _Analysis) -> Effect:
    rivals = [
        one for one in analysis.similarities("performance", at_least=2) if one != "performance"
    ]
    losses = analysis.losses("random", many=False)
    own = losses.over_lengths("performance")
    return losses.over_changes([losses.over_lengths(one) - own for one in rivals]).smallest()


def _all_tasks_lead(analysis: _Analysis) -> Effect:
    rivals, losses = ["random", *analysis.similarities()], analysis.losses("random", many=True)
    lengths, own = range(1, losses.half + 1), losses.at("all", 1)
    leads = [losses.at(name, length) - own for name in rivals for length in lengths]
    return losses.over_changes(leads).smallest()


def _short_gain_under_shift(analysis: _Analysis) -> Effect:
    names, losses = analysis.similarities(), analysis.losses("shift", many=True)
    gains = [losses.at("all", 1) - losses.at(name, losses.short) for name in names]
    return losses.over_changes(gains).largest()


def _row_count_lead(analysis: _Analysis) -> Effect:
    names, losses = analysis.similarities("n_rows", at_least=2), analysis.losses("shift", many=True)
    rivals = [(name, losses.short) for name in names] + [("n_rows", 1), ("n_rows", losses.half)]
    own = ("n_rows", losses.short)
    leads = [losses.at(*rival) - losses.at(*own) for rival in rivals if rival != own]
    return losses.over_changes(leads).smallest()


def _performance_lead_under_shift(analysis: _Analysis) -> Effect:
    names = analysis.similarities("n_rows", "performance", at_least=3)
    losses = analysis.losses("shift", many=True)
    own = losses.at("performance", losses.short)
    rivals = [name for name in names if name not in ("n_rows", "performance")]
    return losses.over_changes([losses.at(one, losses.short) - own for one in rivals]).smallest()


def _price_of_few_tasks(analysis: _Analysis) -> Effect:
    names, losses = analysis.similarities(), analysis.losses("random", many=True)
    prices = [losses.at(name, losses.short) - losses.at("all", 1) for name in names]
    return losses.over_changes(prices).smallest()


def _price_of_one_filter(analysis: _Analysis) -> Effect:
    names, losses = analysis.similarities(at_least=2), analysis.losses("random", many=False)
    if len(analysis.changes) < 2:
        raise Untestable("it needs two changes")
    means = {name: losses.over_lengths(name) for name in names}
    behind = [
        np.hstack([means[name] - means[rival] for rival in names if rival != name])
        for name in names
    ]
    return losses.estimate(np.stack(behind, axis=1)).smallest_of_largest()


CLAIMS = {
    1: "The winning model families differ between the two groups of tasks.",
    2: "A larger budget nearly always helps, and then every filter's excess loss is near zero.",
    3: "With one holdout task, similarity filters beat random, and performance is the best.",
    4: "With no shift and many holdout tasks, using all tasks is best.",
    5: "Under shift, a short filter beats all tasks; the best is by row count, then performance.",
    6: "About 20% of the tasks do about as well as all of them.",
    7: "The best filter depends on the change.",
}

PARTS = {
    "1": Part(1, "largest gap in a family's share", _family_gap, Rule(negligible=0.1)),
    "2a": Part(2, "share of pairings that the larger budget wins", _budget_wins, Rule(0.9)),
    "2b": Part(
        2,
        "the worst short filter's excess loss on that change",
        _worst_budget_loss,
        Rule(_NEAR, below=True),
    ),
    "3a": Part(3, "similarity filters' mean gain over random", _similarity_gain, Rule()),
    "3b": Part(3, "lead of performance over the next filter", _performance_lead, Rule()),
    "4": Part(4, "lead of all tasks over the best filter", _all_tasks_lead, Rule()),
    "5a": Part(5, "the best short filter's gain over all tasks", _short_gain_under_shift, Rule()),
    "5b": Part(5, "lead of a short n_rows over other filters and lengths", _row_count_lead, Rule()),
    "5c": Part(
        5,
        "lead of performance over the remaining filters",
        _performance_lead_under_shift,
        Rule(),
    ),
    "6": Part(
        6,
        "the best short filter's loss above that of all tasks",
        _price_of_few_tasks,
        Rule(_NEAR, below=True),
    ),
    "7": Part(
        7,
        "what the best single filter loses on its worst change",
        _price_of_one_filter,
        Rule(negligible=_SLIGHT),
    ),
}
