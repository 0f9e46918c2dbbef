"""One page and one table that set a multirun's jobs side by side."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import pandas as pd

from taskselect.evaluation.overview import gains_over_random, improvement_by_change
from taskselect.evaluation.sweep import Sweep
from taskselect.files import write_text
from taskselect.report.html import PAGE, Table, render
from taskselect.report.study.rows import KIND_WORDS
from taskselect.tables import write_csv

_LABELS = {
    "baseline": "Baseline",
    "modified": "Modified",
    "partition": "Partitions",
    "holdout_size": "Holdout tasks",
    "filter": "Filter",
}


@dataclass(frozen=True)
class JobResults:
    name: str
    sweep: Sweep | None = None
    page: Path | None = None
    error: str | None = None


def write_comparison(jobs: Sequence[JobResults], folder: Path) -> Path:
    changes, gains = _stacked(jobs, improvement_by_change), _stacked(jobs, gains_over_random)
    write_csv(changes, folder / "changes.csv")
    write_csv(gains, folder / "gains.csv")
    links = {
        job.name: quote(Path(os.path.relpath(job.page, folder)).as_posix())
        for job in jobs
        if job.page
    }
    page = render(
        "comparison.html",
        jobs=jobs,
        links=links,
        changes=_by_job(changes, "p_improve", ".2f"),
        gains=_by_job(gains.replace({"partition": KIND_WORDS}), "gain", "+.4f"),
    )
    write_text(folder / PAGE, page)
    return folder / PAGE


def _stacked(jobs: Sequence[JobResults], table_of: Callable[[Sweep], pd.DataFrame]) -> pd.DataFrame:
    tables = {job.name: table_of(job.sweep) for job in jobs if job.sweep}
    return pd.concat(tables, names=["job"]).reset_index("job")


def _by_job(table: pd.DataFrame, measure: str, spec: str) -> Table:
    """A column per job."""
    if table.empty:
        return Table([], [], [])
    keys = [name for name in _LABELS if name in table]
    wide = table.pivot_table(measure, keys, "job", sort=False)
    columns = {key: (_LABELS[key], "") for key in keys} | {job: (job, spec) for job in wide}
    return Table.of(wide.reset_index(), columns)
