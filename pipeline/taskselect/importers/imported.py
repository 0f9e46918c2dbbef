"""What an import gives, and the steps that all importers share."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import pandas as pd

from taskselect.errors import InputError, counted, list_names
from taskselect.logs.log import Log, LogInfo
from taskselect.logs.schema import SLOT_COLUMNS, endings


@dataclass(frozen=True)
class Imported:
    """A log made from another tool's results, with a record of how."""

    log: Log
    read: Mapping[str, str]  # file: what was in it
    left_out: Mapping[str, str]  # files, studies or rows: why
    notes: tuple[str, ...]


@dataclass
class ImportRecord:
    """The record of an import that is under way."""

    read: dict[str, str] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def require_runs(self, count: int) -> None:
        if count:
            return
        for what, why in self.left_out.items():
            raise InputError(f"nothing to import ({what}: {why}); check the source and the options")
        raise InputError(f"nothing to import: no results in {', '.join(self.read)}; check it")

    def finish(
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


def ranked_attempts(runs: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """Unfinished runs, failures, successes; each in the order of the columns `by` that exist."""
    rank = runs["quality"].notna().astype(int)
    if "status" in runs:
        rank = rank.mask(endings(runs["status"]) == "unfinished", -1)
    keys = runs.filter(by).assign(rank=rank)
    order = ["rank", *keys.columns[:-1]]
    return runs.loc[keys.sort_values(order, na_position="first").index]


def without_attempts(
    runs: pd.DataFrame, superseded: pd.Series, why: str, record: ImportRecord
) -> pd.DataFrame:
    if superseded.any():
        retried = counted(len(runs[superseded].drop_duplicates(SLOT_COLUMNS)), "retried run")
        record.left_out[f"{counted(int(superseded.sum()), 'row')} of {retried}"] = why
    return runs[~superseded]
