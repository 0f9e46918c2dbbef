"""Past changes: their effects on the train tasks, for pairs of earlier setups."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from taskselect.method.arrays import Floats, evenly_spaced
from taskselect.method.evidence import Evidence
from taskselect.method.improvement import RankedRuns, Scoring, clipped_logit, tally

MAX_SETUPS = 100
_MAX_PAIRS = 100  # among the earlier setups; each of them is also paired with the baseline
_FEWEST_TASKS = 2  # a change seen on one task says nothing of how tasks differ


@dataclass(frozen=True)
class PastChanges:
    logits: Floats  # (changes, train tasks), or another effect; NaN where a task has no pairing
    weights: Floats  # (changes,), adding up to 1
    independent: float  # how many changes' worth of evidence they hold: pairs share setups

    def filled(self) -> tuple[Floats, Floats]:
        """The logits with a change's mean in its gaps, and the variance that each task lost."""
        gaps = np.isnan(self.logits)
        logits = np.where(gaps, np.nanmean(self.logits, axis=1, keepdims=True), self.logits)
        return logits, (self.weights * np.nanvar(self.logits, axis=1)) @ gaps


def past_changes(
    evidence: Evidence, effect: Callable[[RankedRuns, RankedRuns], Floats] | None = None
) -> PastChanges:
    """Changes from the baseline get half of the weight, since the next one starts there too.

    Args:
        evidence: The train tasks and their history.
        effect: A change's effect on each train task, from its two setups' runs. By default it is
            Algorithm 4's logit.
    """
    baseline, earlier = _runs_by_setup(evidence)
    tasks = len(evidence.train.descriptors)
    effect = effect or partial(_logits, scoring=evidence.scoring, tasks=tasks)
    groups = [
        [(baseline, runs) for runs in earlier],
        [(earlier[old], earlier[new]) for old, new in _pairs(len(earlier))],
    ]
    logits, weights, seen = [np.empty((0, tasks))], [np.empty(0)], [0.0]
    for pairs in groups:
        found = np.reshape([effect(*pair) for pair in pairs], (-1, tasks))
        paired = np.isfinite(found).sum(axis=1)
        if (usable := paired >= _FEWEST_TASKS).any():
            logits.append(found[usable])
            weights.append(paired[usable] / len(pairs))
            seen.append(paired[usable].sum() / (len(pairs) * tasks))
    changes = len(earlier) if len(baseline.task) else max(len(earlier) - 1, 0)
    together = np.concatenate(weights)
    return PastChanges(np.vstack(logits), together / together.sum(), changes * max(seen))


def _pairs(setups: int) -> Iterator[tuple[int, int]]:
    """Every pair or, of many setups, each with its next few."""
    reach = setups if setups * (setups - 1) <= 2 * _MAX_PAIRS else max(_MAX_PAIRS // setups, 1)
    for old in range(setups):
        for new in range(old + 1, min(old + 1 + reach, setups)):
            yield old, new


def _runs_by_setup(evidence: Evidence) -> tuple[RankedRuns, list[RankedRuns]]:
    """The baseline's runs, and those of each other setup, by name."""
    own, history = map(evidence.scoring.measured, (evidence.train.baseline_runs, evidence.history))
    runs = pd.concat([own, history])
    ranked = evidence.scoring.rank(runs, evidence.train.descriptors.index.get_indexer(runs["task"]))
    setup, names = pd.factorize(history["setup"], sort=True)
    others = np.flatnonzero(names != own["setup"].iloc[0]) if len(own) else np.arange(len(names))
    return ranked.at(np.arange(len(own))), [
        ranked.at(len(own) + np.flatnonzero(setup == place))
        for place in others[evenly_spaced(len(others), MAX_SETUPS)]
    ]


def _logits(old: RankedRuns, new: RankedRuns, scoring: Scoring, tasks: int) -> Floats:
    counts = tally(old, new, tasks)
    return clipped_logit(scoring.fractions(counts), counts.pairings)
