"""The runs that a study asks for, as plain data that the store can keep."""

import json
import pickle
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from typing import Any, NamedTuple

from taskselect.automl.system import Budget, Params
from taskselect.batch.revision import code_revision, digest, files_revision
from taskselect.batch.setup import Setup, WarmStart
from taskselect.data.task import Task
from taskselect.errors import InputError, list_names

MOST_RUNS = 2_000_000


class Slot(NamedTuple):
    """A place for one run in a study."""

    task: str
    setup: str
    repeat: int


@dataclass(frozen=True)
class PlannedTask:
    group: str
    fingerprint: str
    descriptors: dict[str, float]

    @property
    def has_text(self) -> bool:
        return self.descriptors.get("text_fraction", 0.0) > 0


@dataclass(frozen=True)
class PlannedSetup:
    definition: str  # a digest, as is the next
    revision: str
    budget: Budget
    warm_start: WarmStart | None = None
    text_only: bool = False


@dataclass(frozen=True)
class Plan:
    tasks: dict[str, PlannedTask]
    setups: dict[str, PlannedSetup]  # a setup comes after the one that it starts from
    repeats: int
    seed: int

    def __post_init__(self) -> None:
        if (size := len(self.tasks) * len(self.setups) * self.repeats) > MOST_RUNS:
            raise InputError(
                f"the study has {size:,} runs and the limit is {MOST_RUNS:,}; lower repeats="
            )

    @cached_property
    def tasks_of(self) -> dict[str, list[str]]:
        """The tasks on which each setup has runs."""
        with_text = [name for name, task in self.tasks.items() if task.has_text]
        return {
            name: with_text if setup.text_only else list(self.tasks)
            for name, setup in self.setups.items()
        }

    def slots(self) -> Iterator[Slot]:
        """Repeat by repeat, so that any start of the sequence is close to a smaller study."""
        for repeat in range(self.repeats):
            for setup, tasks in self.tasks_of.items():
                for task in tasks:
                    yield Slot(task, setup, repeat)

    def search_seed(self, slot: Slot) -> int:
        """Independent between slots, and below 2**31, which every library accepts."""
        return int(_digest_of([self.seed, *slot])[:8], 16) >> 1

    def run_key(self, slot: Slot, warm_start: Sequence[Params]) -> str:
        """A hash of all that decides the run's result. Changing it makes every store stale."""
        setup, fingerprint = self.setups[slot.setup], self.tasks[slot.task].fingerprint
        seconds = None if setup.budget.seconds is None else float(setup.budget.seconds)
        budget = [setup.budget.trials, seconds, setup.budget.clock]
        system = [setup.definition, setup.revision]
        return _digest_of([self.seed, *slot, fingerprint, *system, *budget, warm_start])


def make_plan(
    tasks: Sequence[Task], setups: Sequence[Setup], budget: Budget, repeats: int, seed: int
) -> Plan:
    planned_tasks = {
        task.name: PlannedTask(task.group, task.fingerprint, _known(task.descriptors))
        for task in sorted(tasks, key=lambda task: task.name)
    }
    planned_setups = {setup.name: _planned(setup, budget) for setup in donors_first(setups)}
    return Plan(planned_tasks, planned_setups, repeats, seed)


def donors_first(setups: Sequence[Setup]) -> list[Setup]:
    """Order the setups so that each follows the one it starts from, or say why that cannot be."""
    by_name = {setup.name: setup for setup in setups}
    order = TopologicalSorter[str](dict.fromkeys(by_name, ()))
    for setup in setups:
        if (start := setup.warm_start) is None:
            continue
        if start.setup not in by_name:
            raise InputError(
                f"the setup {setup.name!r} starts from the runs of {start.setup!r}; "
                "add that one to setups=[...]"
            )
        if start.count < 1:
            raise InputError(f"warm_start.count of {setup.name!r} is {start.count}; give 1 or more")
        order.add(setup.name, start.setup)
    try:
        return [by_name[name] for name in order.static_order()]
    except CycleError as error:
        names = list_names(error.args[1][1:])
        raise InputError(
            f"the warm starts of {names} go in a circle; start from a setup that has none"
        ) from error


def _planned(setup: Setup, budget: Budget) -> PlannedSetup:
    try:
        revision = code_revision(setup.system) + files_revision(setup.system)
    except (pickle.PicklingError, TypeError, AttributeError) as error:
        raise InputError(
            f"the system of the setup {setup.name!r} does not pickle ({error}); "
            "keep only its options in it, and build the rest in search()"
        ) from error
    except OSError as error:
        raise InputError(
            f"the setup {setup.name!r} needs the file {error.filename} ({error.strerror}); "
            "check its path"
        ) from error
    start = setup.warm_start and asdict(setup.warm_start)
    definition = _digest_of([setup.definition, start])
    own_budget = budget.times(setup.budget_factor)
    return PlannedSetup(definition, revision, own_budget, setup.warm_start, setup.text_only)


def _known(descriptors: dict[str, float]) -> dict[str, float]:
    return {name: float(value) for name, value in descriptors.items() if value == value}


def _digest_of(value: Any) -> str:
    return digest(json.dumps(value, sort_keys=True, default=str).encode())
