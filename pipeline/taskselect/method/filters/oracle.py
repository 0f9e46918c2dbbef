"""Algorithm 8: a reference that sees what production never shows."""

from taskselect.errors import InputError
from taskselect.logs.log import Log
from taskselect.method.evidence import TaskView
from taskselect.method.filters.base import Filter, FilterUnavailable, Selector
from taskselect.method.filters.similarity import matrix_selector


class Oracle:
    """Tasks are alike if their mean qualities correlate over the setups that both have.

    It reads the holdout tasks' modified runs, so it is not a `Filter`, which cannot.
    """

    def selector_from_log(self, log: Log, quality: str) -> Selector:
        finished = log.runs.dropna(subset="quality")
        means = finished.groupby(["setup", "task"])[quality].mean().unstack()
        correlations = means.reindex(columns=log.task_names).corr().round(12)
        if correlations.isna().all(axis=None):
            raise FilterUnavailable("the oracle needs tasks on which two setups differ in quality")
        return matrix_selector(correlations.to_numpy())


def refuse_oracle(candidate: Filter | Oracle) -> Filter:
    if isinstance(candidate, Oracle):
        raise InputError(
            "the oracle needs the change's runs on production, so it cannot choose tasks for it;"
            " choose another filter"
        )
    return candidate


def array_selector(
    candidate: Filter | Oracle, log: Log, tasks: TaskView, quality: str
) -> Selector | None:
    """The oracle is shown the whole log, and a filter only `tasks`."""
    if isinstance(candidate, Oracle):
        return candidate.selector_from_log(log, quality)
    return candidate.selector(tasks)
