"""What a batch is asked to do."""

import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain
from pathlib import Path

from taskselect.automl import Budget
from taskselect.batch.planning.grid import RunGrid, Setup, make_grid, naming
from taskselect.batch.planning.state import Donors
from taskselect.batch.runs import Slot, notify
from taskselect.data import Fetched
from taskselect.errors import InputError, list_names
from taskselect.logs import EnvironmentInfo, normal_name, read_info


@dataclass(frozen=True)
class Batch:
    """A study's runs, and where they are kept.

    Args:
        fetched: The tasks, and the data sets that could not be had.
        setups: What is run on each task.
        budget: Of a run whose setup has a budget factor of 1.
        repeats: Of each setup on each task.
        seed: The study's.
        store: The store's file.
        encodings: A folder in which each task gets one for its encoded features.
        log: The folder of the log to write.
        overrides: The names of the options that were given to define the study, for `status`.
        other_logs: Those of the same folder, such as other jobs'. A new store takes their runs.
        added: The runs to do in place of the whole grid, of any repeat. The log then only grows.
    """

    fetched: Fetched
    setups: Sequence[Setup]
    budget: Budget
    repeats: int
    seed: int
    store: Path
    encodings: Path
    log: Path
    overrides: Collection[str] = ()
    other_logs: Sequence[Path] = ()
    added: Sequence[Slot] | None = None

    @cached_property
    def grid(self) -> RunGrid:
        """The runs that it asks for. Environments keep the versions that the folder's logs have."""
        if environments := [each for setup in self.setups for each in setup.environments]:
            logged = self._logged_versions()
            for environment in environments:
                environment.versions = logged.get(tuple(environment.requirements))
        return make_grid(self.fetched.tasks, self.setups, self.budget, self.repeats, self.seed)

    @property
    def log_name(self) -> str:
        """The log's folder relative to the store's, by which the store knows this study."""
        return os.path.relpath(self.log, self.store.parent)

    @property
    def environments(self) -> dict[str, list[EnvironmentInfo]]:
        """What the log is to say of the setups that have environments."""
        return {
            normal_name(setup.name): [
                EnvironmentInfo(each.requirements, each.resolve()) for each in setup.environments
            ]
            for setup in self.setups
            if setup.name in self.grid.setups and setup.environments
        }

    def build_environments(self, names: Collection[str]) -> None:
        """Build the environments that some setups need, and say so.

        Args:
            names: Those of the setups that have runs to do.
        """
        for setup in self.setups:
            for environment in setup.environments if setup.name in names else ():
                with naming(setup):
                    environment.build(partial(notify, f"Building an environment for {setup.name}."))

    def _logged_versions(self) -> dict[tuple[str, ...], list[str]]:
        """By requirements. The batch's own log comes last, and so decides."""
        found = {}
        for folder in [*self.other_logs, self.log]:
            with suppress(InputError):  # restoring the log reports that
                for each in chain(*read_info(folder).environments.values()):
                    found[tuple(each.requirements)] = each.versions
        return found

    def notes(self) -> Iterator[str]:
        """Yield a line for each setup that leaves out tasks, or does without a part on some."""
        grid = self.grid
        for setup in self.setups:
            name, declared = setup.name, grid.setups[setup.name].task_types
            for kind in sorted({task.type for task in grid.tasks.values()}):
                if kind not in declared:
                    names = list_names(t for t in grid.tasks if grid.tasks[t].type == kind)
                    yield f"{name} is left out on {names}: its system declares no {kind} tasks."
                elif parts := setup.system.left_out(kind):
                    yield f"On {kind} tasks, {name} runs without {', '.join(parts)}."
            if setup.warm_start:
                donors = Donors(grid, setup.warm_start)
                if cold := [t for t in grid.tasks_of[name] if donors.candidates(t) in ([], [t])]:
                    yield f"{name} has no donor, and starts cold on {list_names(cold)}."
