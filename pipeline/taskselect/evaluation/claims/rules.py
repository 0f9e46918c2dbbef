"""The claims, their parts, and what decides each. Fixed before any real log was tested."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

from taskselect.evaluation.claims import measures
from taskselect.evaluation.claims.case import Case
from taskselect.evaluation.claims.effects import Effect

SUPPORTED, CONTRADICTED = "supported", "contradicted"
UNDECIDED, UNTESTABLE = "undecided", "untestable"

_NEAR = 0.02  # the excess loss of taking 0.5 for 0.6
_SLIGHT = 0.005  # and for 0.55
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Rule:
    """The claim is that the effect lies above the threshold, or with `below`, under it."""

    threshold: float = 0.0
    below: bool = False
    # "They differ" is never refuted by an interval that holds 0, only by one that stays near it.
    negligible: float = 0.0

    def outcome(self, effect: Effect) -> str:
        if effect.low > self.threshold + _ROUNDING:
            return CONTRADICTED if self.below else SUPPORTED
        if effect.high < self.threshold + self.negligible - _ROUNDING:
            return SUPPORTED if self.below else CONTRADICTED
        return UNDECIDED

    def __str__(self) -> str:
        return f"{'below' if self.below else 'above'} {self.threshold:g}"


@dataclass(frozen=True)
class Part:
    claim: int
    effect: str
    measure: Callable[[Case], Effect]
    rule: Rule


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
    "1": Part(1, "largest gap in a family's share", measures.family_gap, Rule(negligible=0.1)),
    "2a": Part(2, "share of pairings that the larger budget wins", measures.budget_wins, Rule(0.9)),
    "2b": Part(
        2,
        "the worst short filter's excess loss on that change",
        measures.worst_budget_loss,
        Rule(_NEAR, below=True),
    ),
    "3a": Part(3, "similarity filters' mean gain over random", measures.similarity_gain, Rule()),
    "3b": Part(3, "lead of performance over the next filter", measures.performance_lead, Rule()),
    "4": Part(4, "lead of all tasks over the best filter", measures.all_tasks_lead, Rule()),
    "5a": Part(
        5, "the best short filter's gain over all tasks", measures.short_gain_under_shift, Rule()
    ),
    "5b": Part(
        5, "lead of a short n_rows over other filters and lengths", measures.row_count_lead, Rule()
    ),
    "5c": Part(
        5,
        "lead of performance over the remaining filters",
        measures.performance_lead_under_shift,
        Rule(),
    ),
    "6": Part(
        6,
        "the best short filter's loss above that of all tasks",
        measures.price_of_few_tasks,
        Rule(_NEAR, below=True),
    ),
    "7": Part(
        7,
        "what the best single filter loses on its worst change",
        measures.price_of_one_filter,
        Rule(negligible=_SLIGHT),
    ),
}


def verdict(outcomes: Collection[str]) -> str:
    """A claim's verdict from its parts' outcomes: it says all of them."""
    distinct = set(outcomes)
    if CONTRADICTED in distinct:
        return CONTRADICTED
    return distinct.pop() if len(distinct) == 1 else UNDECIDED
