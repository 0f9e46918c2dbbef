"""Setting a multirun's jobs side by side."""

from collections.abc import Sequence
from pathlib import Path

from taskselect.commands.shared.output import JobOutcome
from taskselect.commands.study.folders import Folders
from taskselect.commands.study.options import StudyOptions
from taskselect.report.html import PAGE
from taskselect.report.study.jobs import JobResults, write_comparison
from taskselect.results import stamps
from taskselect.results.tables import read_sweep


def compare_jobs(outcomes: Sequence[JobOutcome], with_reports: bool) -> Path | None:
    """Write the page in the first job's `out`, and give its path; None if there is no sweep.

    Without `with_reports` the jobs drew none, and one in their folders may be of an older sweep.
    """
    jobs, homes = [], []
    for outcome in outcomes:
        if not isinstance(outcome.options, StudyOptions) or outcome.error:
            jobs.append(JobResults(outcome.invocation.name, error=outcome.error))
            continue
        folders = Folders.of(outcome.options)
        if stamps.read_stamp(folders.sweep) and not outcome.options.dry_run:
            page = folders.report / PAGE if with_reports else None
            jobs.append(JobResults(outcome.invocation.name, read_sweep(folders.sweep), page))
            homes.append(folders.jobs)
    return write_comparison(jobs, homes[0]) if homes and len(outcomes) > 1 else None
