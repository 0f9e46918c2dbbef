"""The `Log` type."""

from dataclasses import dataclass, field

import pandas as pd

from taskselect.errors import InputError, list_names, unknown_name
from taskselect.logs.columns import normal_columns, normal_name
from taskselect.logs.rows import normal_rows, note_lookalikes, note_scored_failures
from taskselect.logs.schema import RUN_COLUMNS, RUNS, TASKS, TRIALS, Schema
from taskselect.tables.cells import as_text

FORMAT_VERSION = 1


@dataclass(frozen=True)
class TaskInfo:
    """What is known of a task besides its descriptors."""

    metric: str | None = None
    outside_id: str | None = None
    origin: str | None = None
    source_rows: int | None = None
    credit: str | None = None


@dataclass(frozen=True)
class LogInfo:
    """The content of `log.json`."""

    format_version: int = FORMAT_VERSION
    shared_folds: bool = False
    tasks: dict[str, TaskInfo] = field(default_factory=dict)
    unavailable: dict[str, str] = field(default_factory=dict)  # data set: why it has no task
    libraries: dict[str, list[str]] = field(default_factory=dict)  # name: versions that ran


class Log:
    """Tasks, their runs and their trials, checked, and sorted by name in code point order.

    The given frames are left as they are. What cannot be read one way only raises `InputError`;
    what was tolerated but is worth knowing is in `notes`, one line each. With `tasks=None`, the
    tasks are those of the runs, with no descriptors.
    """

    def __init__(
        self,
        tasks: pd.DataFrame | None,
        runs: pd.DataFrame | None = None,
        trials: pd.DataFrame | None = None,
        info: LogInfo | None = None,
    ) -> None:
        if not isinstance(info, LogInfo | None):
            raise InputError(f"info is a {type(info).__name__}; give a LogInfo")
        notes: list[str] = []
        self.runs = _normal(runs, RUNS, notes)
        self.trials = _normal(trials, TRIALS, notes)
        self.tasks = _normal(tasks, TASKS, notes)
        self.info = info or LogInfo()
        used = {*self.runs["task"].unique(), *self.trials["task"].unique()}
        if unlisted := sorted(used.difference(self.task_names)):
            listed = pd.concat([self.tasks, pd.DataFrame({"task": unlisted})])
            self.tasks = _normal(listed, TASKS, [])
            if tasks is not None:
                notes.append(
                    f"not in the tasks table, so without descriptors: {list_names(unlisted)}"
                )
        note_lookalikes("task", self.task_names, notes)
        note_lookalikes("setup", self.setups, notes)
        note_scored_failures(self.runs, notes)
        self.notes = tuple(notes)

    @property
    def task_names(self) -> list[str]:
        return self.tasks["task"].tolist()

    @property
    def setups(self) -> list[str]:
        """The setups that have runs."""
        return sorted(self.runs["setup"].unique())

    @property
    def descriptors(self) -> pd.DataFrame:
        """One float column per descriptor, indexed by task; NaN where unknown."""
        tasks = self.tasks.set_index("task").drop(columns="weight", errors="ignore")
        return tasks.select_dtypes("number").astype(float)

    @property
    def weights(self) -> pd.Series:
        """How many times each task counts, indexed by task; 1 without a `weight` column."""
        tasks = self.tasks.set_index("task")
        return pd.Series(tasks.get("weight", 1.0), tasks.index, float, "weight")

    def check_setup(self, name: str, *, or_trials: bool = False) -> str:
        """The name as the log spells it, or an error that suggests the nearest setup.

        With `or_trials`, a setup that has trials but no runs will do.
        """
        known = {*self.setups, *(self.trials["setup"].unique() if or_trials else ())}
        if not known:
            raise InputError(f"the log has no runs, so no setup {name!r}; give a log of results")
        name = as_text(pd.Series([name])).fillna("").iloc[0]  # a frame's setups may be numbers
        if normal_name(name) not in known:
            raise unknown_name("setup", name, known)
        return normal_name(name)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Log)
            and self.info == other.info
            and self.tasks.equals(other.tasks)
            and self.runs.equals(other.runs)
            and self.trials.equals(other.trials)
        )

    def __repr__(self) -> str:
        return (
            f"<Log: {len(self.tasks)} tasks, {len(self.setups)} setups, "
            f"{len(self.runs)} runs, {len(self.trials)} trials>"
        )


def _normal(table: pd.DataFrame | None, schema: Schema, notes: list[str]) -> pd.DataFrame:
    if table is not None and not isinstance(table, pd.DataFrame):
        raise InputError(f"{schema.name} is a {type(table).__name__}; give a pandas DataFrame")
    if table is None or table.shape == (0, 0):
        return _EMPTY[schema.name].copy()
    if len(table) > schema.max_rows:
        raise InputError(f"a log holds at most {schema.max_rows:,} {schema.name}; split it")
    return normal_rows(normal_columns(table, schema, notes), schema, notes)


_NO_RUNS = pd.DataFrame(
    {
        name: pd.Series(dtype=dtype)
        for name, dtype in zip(RUN_COLUMNS, ["str", "str", "int64", "float64"], strict=True)
    }
)
_EMPTY = {"tasks": _NO_RUNS[["task"]], "runs": _NO_RUNS, "trials": _NO_RUNS}
