"""What an import gives, and the last step that all importers share."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import pandas as pd

from taskselect.errors import InputError, list_names
from taskselect.logs.log import Log, LogInfo


@dataclass(frozen=True)
class Imported:
    """A log made from another tool's results, with an account of how."""

    log: Log
    read: Mapping[str, str]  # file: what was in it
    left_out: Mapping[str, str]  # files, studies or rows: why
    notes: tuple[str, ...]


@dataclass
class Account:
    """The account of an import that is under way."""

    read: dict[str, str] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def require_runs(self, count: int) -> None:
        if count:
            return
        for what, why in self.left_out.items():
            raise InputError(f"nothing to import ({what}: {why}); check the source and the options")
        raise InputError(f"nothing to import: no results in {', '.join(self.read)}; check it")

    def close(
        self,
        runs: pd.DataFrame,
        info: LogInfo,
        descriptors: pd.DataFrame | None,
        trials: pd.DataFrame | None = None,
    ) -> Imported:
        if descriptors is not None:
            descriptors = self._of_tasks_with_runs(descriptors, set(runs["task"]))
        log = Log(descriptors, runs, trials, info)
        log.weights  # noqa: B018  (refuses bad weights)
        return Imported(log, self.read, self.left_out, (*dict.fromkeys(self.notes), *log.notes))

    def _of_tasks_with_runs(self, descriptors: pd.DataFrame, tasks: set[str]) -> pd.DataFrame:
        has_runs = descriptors["task"].isin(tasks)
        if not has_runs.any():
            raise InputError(
                f"the descriptors are of other tasks ({list_names(descriptors['task'][:3])}) than "
                f"the results ({list_names(sorted(tasks)[:3])}); name the tasks alike in both"
            )
        if not has_runs.all():
            unused = list_names(sorted(set(descriptors["task"][~has_runs])))
            self.left_out[f"the descriptors of {unused}"] = "no runs in this import"
        return descriptors[has_runs]
