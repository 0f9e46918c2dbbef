"""What a batch is asked to do, and how."""

import pickle
import sys
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from taskselect.automl.system import Budget
from taskselect.batch.executors.base import Executor
from taskselect.batch.job import Job
from taskselect.batch.ledger import Run
from taskselect.batch.limits import Limits
from taskselect.batch.plan import Plan, make_plan
from taskselect.batch.setup import Setup
from taskselect.data.fetch import Fetched
from taskselect.data.task import Task


@dataclass(frozen=True)
class Conduct:
    """How a batch goes about its runs."""

    executor: Executor
    limits: Limits = field(default_factory=Limits)
    deadline: float | None = None  # by time.time()
    retry_failed: bool = False


@dataclass(frozen=True)
class Batch:
    """A study's runs, and where they are kept."""

    fetched: Fetched
    setups: Sequence[Setup]
    budget: Budget
    repeats: int
    seed: int
    store: Path
    encodings: Path  # holds a folder for each task
    log: Path
    overrides: Collection[str] = ()  # names of the options given to define it, for `status`
    other_logs: Sequence[Path] = ()  # of the same folder, such as other jobs'

    @cached_property
    def plan(self) -> Plan:
        return make_plan(self.fetched.tasks, self.setups, self.budget, self.repeats, self.seed)

    def job(self, run: Run, limits: Limits, pause: float) -> Job:
        task, setup = self._tasks[run.slot.task], self.plan.setups[run.slot.setup]
        return Job(
            key=run.key,
            system=self._systems[run.slot.setup],
            revision=setup.revision,
            import_paths=tuple(str(Path(path).absolute()) for path in sys.path),
            fingerprint=task.fingerprint,
            task_file=task.file.absolute(),
            cache=(self.encodings / task.fingerprint).absolute(),
            budget=setup.budget,
            seed=self.plan.search_seed(run.slot),
            warm_start=run.warm_start,
            limits=limits,
            pause=pause,
        )

    @cached_property
    def _tasks(self) -> dict[str, Task]:
        return {task.name: task for task in self.fetched.tasks}

    @cached_property
    def _systems(self) -> dict[str, bytes]:
        return {setup.name: pickle.dumps(setup.system) for setup in self.setups}
