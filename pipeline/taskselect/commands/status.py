"""Count a study's runs that are done, failed and missing, and say why runs failed.

`out=DIR` is enough: it shows what the batches there last asked for, also while one runs. With
options that define a study, such as repeats=, it shows that study.
"""

from dataclasses import asdict
from typing import Any

from taskselect.batch.account import last_words
from taskselect.batch.lock import is_running
from taskselect.batch.logged import logged_runs
from taskselect.batch.store import StoredStudy
from taskselect.batch.summary import Summary, summarise, summarise_log, summarise_together
from taskselect.batch.survey import ledgers_of, preview, printed_by, stored_studies
from taskselect.commands.shared.output import finish, note
from taskselect.commands.study.batch import batch_of, study_overrides, worker_count
from taskselect.commands.study.folders import Folders
from taskselect.commands.study.options import StudyOptions
from taskselect.commands.study.study import Study
from taskselect.errors import InputError, list_names
from taskselect.logs.storage import log_files

Options = StudyOptions


def main(options: Options) -> int:
    folders = Folders.of(options)
    studies = stored_studies(folders.store)
    lines: list[str] = []
    payload: dict[str, Any] = {}
    if asked := _of_named_study(options, folders, studies):
        summary = asked
    elif studies:
        summary, parts = _of_stored(folders, studies, options.workers)
        if len(parts) > 1:
            lines = [f"  {log}: {part.describe()}" for log, part in parts.items()]
            payload = {"logs": {log: asdict(part) for log, part in parts.items()}}
    elif logged := logged_runs(folders.log):
        summary = summarise_log(logged)
        lines = ["Only the log is here; to count all that it lacks, give the study and its data."]
    elif options.out is None:
        summary = _of_options(options)
    else:
        raise InputError(f"no batch has run in {folders.out}; check out=, or name the study=")
    running = is_running(folders.store)
    state = f"{'A' if running else 'No'} batch is running in {folders.out}."
    printed = printed_by(folders.store, [failure.run_key for failure in summary.failures])
    text = "\n".join([state, *summary.lines(), *lines, *last_words(summary, printed)])
    finish(options, text, {**asdict(summary), "running": running, "printed": printed, **payload})
    return 0


def _of_named_study(
    options: Options, folders: Folders, studies: dict[str, StoredStudy]
) -> Summary | None:
    """None where the folder's own record is what is asked for, or is all there is to go by."""
    given = study_overrides(options)
    if given - {"study"}:
        return _of_options(options)
    # study= alone may only be naming the folder of a batch that had more options.
    if not given or any(set(study.overrides) - {"study"} for study in studies.values()):
        return None
    try:
        return _of_options(options)
    except InputError as error:
        if not studies and "runs" not in log_files(folders.log):
            raise
        note(f"Showing what the folder holds, as the study cannot be built here: {error}")
        return None


def _of_options(options: Options) -> Summary:
    study = Study(options)
    fetched = study.fetch(offline=True)
    ledger = preview(batch_of(study, fetched)).ledger
    if fetched.unavailable:
        note(f"Not counted, as they have not been fetched: {list_names(fetched.unavailable)}")
    return summarise(ledger, worker_count(options))


def _of_stored(
    folders: Folders, studies: dict[str, StoredStudy], workers: int | None
) -> tuple[Summary, dict[str, Summary]]:
    ledgers = list(ledgers_of(folders.store, studies))
    parts = {
        log: summarise(ledger, workers or study.workers)
        for (log, study), ledger in zip(studies.items(), ledgers, strict=True)
    }
    return summarise_together(ledgers, list(parts.values())), parts
