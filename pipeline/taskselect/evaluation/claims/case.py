"""One log under one measure of quality, as the claims' rules see it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from taskselect.evaluation.claims.contest import Contest
from taskselect.evaluation.claims.effects import Untestable
from taskselect.evaluation.claims.shares import winning_families
from taskselect.evaluation.sweep.binding import BoundFilter
from taskselect.evaluation.sweep.changes import JudgedChanges
from taskselect.evaluation.sweep.design import SweepDesign
from taskselect.evaluation.sweep.layout import Sizes, lay_out, task_groups
from taskselect.method.arrays import Floats
from taskselect.method.improvement import Change

SIMILARITIES = ("n_rows", "n_features", "descriptors", "performance")
FEWEST_TASKS = 5  # in a group, and on each side of a partition
FEWEST_PARTITIONS = 250
_BUDGET_SETUP = "budget_5x"


@dataclass
class Case:
    """Whatever the log cannot supply raises `Untestable`."""

    judged: JudgedChanges
    filters: Mapping[str, BoundFilter]
    design: SweepDesign
    _contests: dict[tuple[str, int], Contest] = field(default_factory=dict)

    def similarities(self, *needed: str, at_least: int = 1) -> list[str]:
        """The paper's feasible similarity filters that the sweep has."""
        self._require_a_change()
        if missing := [name for name in needed if name not in self.filters]:
            raise Untestable(f"the sweep has no {missing[0]} filter")
        names = [name for name in SIMILARITIES if name in self.filters]
        if len(names) < at_least:
            raise Untestable(f"it needs {at_least} of the filters {', '.join(SIMILARITIES)}")
        return names

    def contest(self, kind: str, *, many: bool) -> Contest:
        """At the paper's sizes, whatever the sweep's: one holdout task, or as many as may be."""
        self._require_a_change()
        design = self.design
        sizes = Sizes(train_group=design.sizes.train_group)
        layouts = {one.kind: one for one in lay_out(task_groups(self.judged.log), sizes)[0]}
        layout = layouts.get(kind)
        if layout is None or min(layout.train_size, layout.holdout_sizes[-1]) < FEWEST_TASKS:
            few = f"it needs {FEWEST_TASKS} train tasks and {FEWEST_TASKS} holdout tasks with runs"
            raise Untestable(few if kind == "random" else self._too_few_in_groups())
        if design.n_partitions < FEWEST_PARTITIONS:
            raise Untestable(f"it needs n_partitions={FEWEST_PARTITIONS} or more")
        size = layout.holdout_sizes[-1] if many else 1
        if (kind, size) not in self._contests:
            logits = self.judged.logits
            self._contests[kind, size] = Contest(self.filters, logits, layout, size, design)
        return self._contests[kind, size]

    def families(self) -> tuple[Floats, Floats]:
        """The winners of the first change's baseline, inside the train group and outside it."""
        self._require_a_change()
        log, baseline = self.judged.log, self.judged.changes[0].baseline
        shares = winning_families(log.runs[log.runs["setup"] == baseline])
        if shares.empty:
            raise Untestable("the log does not say which family won the baseline's runs")
        groups = dict(zip(log.task_names, task_groups(log), strict=True))
        inside = np.array([groups[task] == self.design.sizes.train_group for task in shares.index])
        if min(inside.sum(), (~inside).sum()) < FEWEST_TASKS:
            raise Untestable(self._too_few_in_groups())
        return shares.to_numpy()[inside], shares.to_numpy()[~inside]

    def budget_change(self) -> Change:
        """The first change that only raises the budget."""
        change = next(filter(self._raises_budget, self.judged.changes), None)
        if change is None:
            raise Untestable(f"no change is to {_BUDGET_SETUP}, or from NAME@SHORT to NAME@LONG")
        if len(self.judged.by_change[change]) < FEWEST_TASKS:
            raise Untestable(f"it needs {FEWEST_TASKS} tasks with runs of {change.modified}")
        return change

    def _raises_budget(self, change: Change) -> bool:
        if change.modified == _BUDGET_SETUP:
            return change.baseline == "baseline"
        runs = self.judged.log.runs
        old, new = (name.rpartition("@")[0] for name in change)  # as imports name their setups
        if not old or old != new or "seconds" not in runs:
            return False
        seconds = runs.groupby("setup")["seconds"].mean()
        return bool(seconds[change.modified] > seconds[change.baseline])

    def _require_a_change(self) -> None:
        if not self.judged.changes:
            raise Untestable("the log has no change to judge")

    def _too_few_in_groups(self) -> str:
        group = self.design.sizes.train_group
        return f"it needs {FEWEST_TASKS} tasks in the group {group!r} and as many outside it"
