"""Scenarios: which tasks play production, and which past changes are judged."""

from dataclasses import dataclass
from itertools import cycle, islice

import numpy as np
import pandas as pd

from taskselect.errors import InputError
from taskselect.logs.log import Log
from taskselect.method.improvement import Change

NO_SHIFT = "none"
MAX_SCENARIOS = 10_000
_FEWEST_TASKS = 4
_CHANGES_EACH = 6
_UNSHIFTED_SHARE = 0.4
_LEAN = 1.5  # the log odds of playing production, per standard deviation of a descriptor's rank


@dataclass(frozen=True)
class Scenario:
    production: tuple[str, ...]  # the log's other tasks are the development tasks
    changes: tuple[Change, ...]
    shift: str = NO_SHIFT
    history: tuple[str, ...] | None = None  # None is every setup; never a change's modified one


def draw_scenarios(log: Log, count: int, rng: np.random.Generator) -> list[Scenario]:
    """A quarter of the tasks play production: at random, or leaning on a descriptor or group."""
    if not 1 <= count <= MAX_SCENARIOS:
        raise InputError(f"n_scenarios is {count}; give 1 to {MAX_SCENARIOS:,}")
    changes, names = _well_covered_changes(log), np.array(log.task_names)
    leans = _leans(log)
    unshifted = round(_UNSHIFTED_SHARE * count) if leans else count
    shifted = count - unshifted
    # Where not every lean gets a turn, the first columns and groups must not take them all.
    turns = rng.permutation(list(leans)).tolist() if len(leans) > shifted else leans
    shifts = [NO_SHIFT] * unshifted + list(islice(cycle(turns), shifted))
    scenarios = []
    for shift in shifts:
        keys = leans.get(shift, 0.0) + rng.gumbel(size=len(names))
        production = names[np.sort(keys.argsort()[-(len(names) // 4) :])]
        judged = rng.permuted(rng.permutation(changes)[:_CHANGES_EACH], axis=1)
        drawn = tuple(Change(*pair) for pair in judged.tolist())
        scenarios.append(Scenario(tuple(production.tolist()), drawn, shift))
    return scenarios


def _well_covered_changes(log: Log) -> np.ndarray:
    """(changes, 2): the pairs of setups that share at least half as many tasks as any pair does."""
    ran = (pd.crosstab(log.runs["setup"], log.runs["task"]) > 0).astype(float)
    shared = np.triu(ran.to_numpy() @ ran.to_numpy().T, 1)
    if shared.max(initial=0) < _FEWEST_TASKS:
        raise InputError(
            f"a backtest needs two setups that ran the same {_FEWEST_TASKS} or more tasks; "
            "add earlier setups' runs to the log"
        )
    return ran.index.to_numpy(str)[np.argwhere(shared >= max(shared.max() / 2, _FEWEST_TASKS))]


def _leans(log: Log) -> dict[str, np.ndarray]:
    """By the name of a shift, each task's log odds of playing production."""
    traits = {}
    if "group" in log.tasks:
        for group in sorted(log.tasks["group"].dropna().unique()):
            traits[f"group {group}"] = log.tasks["group"] == group
    for name, values in log.descriptors.items():
        traits |= {f"high {name}": values, f"low {name}": -values}
    ranks = {name: values.rank() for name, values in traits.items() if values.nunique() > 1}
    return {
        name: (_LEAN * (rank - rank.mean()) / rank.std()).fillna(0.0).to_numpy()
        for name, rank in ranks.items()
    }
