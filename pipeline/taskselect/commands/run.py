"""Do a study's missing runs, keep them in its store, and write its log."""

import re
from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict, fields
from importlib.util import find_spec
from pathlib import Path

from filelock import FileLock
from hydra.core.hydra_config import HydraConfig
from joblib import cpu_count

from taskselect.batch.driver import Finished, check_limits, run_batch
from taskselect.batch.durations import format_duration, parse_duration
from taskselect.batch.executors.base import Executor
from taskselect.batch.executors.local import LocalExecutor
from taskselect.batch.limits import Limits
from taskselect.batch.overwriting import EARLIER_LOGS
from taskselect.batch.plan import donors_first
from taskselect.batch.request import Batch, Conduct
from taskselect.batch.summary import forecast, summarise
from taskselect.batch.survey import preview
from taskselect.commands.batch_options import BatchOptions
from taskselect.commands.folders import Folders
from taskselect.commands.stage import StageOutcome
from taskselect.commands.study import Study
from taskselect.commands.study_options import AnalysisOptions, StudyOptions
from taskselect.data.fetch import Fetched
from taskselect.errors import InputError, counted, unknown_name

Options = StudyOptions
_MOST_WORKERS = 1024
_NOT_OF_RUNS = {"out", "name", "json", "hydra"} | {
    field.name for options in (AnalysisOptions, BatchOptions) for field in fields(options)
}


def main(options: Options) -> int:
    return stage(Study(options)).show(options)


def stage(study: Study) -> StageOutcome:
    conduct = conduct_of(study.options)
    donors_first(study.setups)  # a slip in the setups shows before any download
    batch = batch_of(study, study.fetched)
    if study.options.dry_run:
        return _dry_run(batch, conduct)
    with _turn_at_the_cores(study.options):
        finished = run_batch(batch, conduct, begin=study.save_config)
    summary = finished.summary
    payload = asdict(summary) | {
        "ran": finished.ran,
        "seconds": finished.seconds,
        "prepare_seconds": finished.prepare_seconds,
        "out_of_time": finished.out_of_time,
        "log": batch.log,
        "earlier_logs": list(finished.earlier_logs),
    }
    text = "\n".join([*_about_the_batch(finished), *summary.lines(), f"The log is in {batch.log}"])
    return StageOutcome(text, payload, status=1 if summary.failures else 0)


def batch_of(study: Study, fetched: Fetched) -> Batch:
    options, folders = study.options, study.folders
    return Batch(
        fetched,
        study.setups,
        study.budget,
        options.repeats,
        options.seed,
        folders.store,
        folders.cache / "encodings",
        folders.log,
        study_overrides(options),
        _other_logs(folders),
    )


def conduct_of(options: StudyOptions) -> Conduct:
    deadline = None
    if options.stop_after is not None:
        deadline = options.job.started + parse_duration(options.stop_after, "stop_after")
    limits = Limits(**asdict(options.limits))
    return Conduct(_executor(options), limits, deadline, options.retry_failed)


def study_overrides(options: StudyOptions) -> set[str]:
    """The options on the command line that may change which runs a study has."""
    given = {re.split(r"[./@]", name)[0] for name in options.job.given}
    return given - _NOT_OF_RUNS


def worker_count(options: BatchOptions) -> int:
    if options.workers is None:
        return cpu_count()
    if not 1 <= options.workers <= _MOST_WORKERS:
        raise InputError(f"workers is {options.workers}; give 1 to {_MOST_WORKERS}")
    return options.workers


def _other_logs(folders: Folders) -> list[Path]:
    homes = [folders.out, *sorted(folders.out.glob("jobs/*"))]
    logs = [log for home in homes for log in (home / "log", *home.glob(f"{EARLIER_LOGS}/[!.]*"))]
    return [log for log in logs if log.is_dir() and log != folders.log]


def _turn_at_the_cores(options: StudyOptions) -> AbstractContextManager[object]:
    """A batch uses every core, so jobs launched side by side take turns, whatever their folders."""
    if not options.job.swept:
        return nullcontext()
    return FileLock(Path(HydraConfig.get().sweep.dir, "cores.lock"))


def _executor(options: BatchOptions) -> Executor:
    workers = worker_count(options)
    name, address = options.executor.name, options.executor.address
    if name == "local":
        if address is not None:
            raise InputError("executor.address names a Dask scheduler; add executor=dask")
        return LocalExecutor(workers)
    if name != "dask":
        raise unknown_name("executor", name, ["local", "dask"])
    if find_spec("distributed") is None:
        raise InputError("executor=dask needs Dask; in taskselect's clone, pip install '.[dask]'")
    from taskselect.batch.executors.dask import DaskExecutor

    return DaskExecutor(workers, address)


def _dry_run(batch: Batch, conduct: Conduct) -> StageOutcome:
    check_limits(batch, conduct)
    (ledger, dropped), workers = preview(batch, conduct.retry_failed), conduct.executor.workers
    text = f"{forecast(ledger, workers)} Nothing was run, because dry_run=true."
    if dropped.total:
        text = f"{dropped.warning()}\n{text}"
    return StageOutcome(text, asdict(summarise(ledger, workers)) | {"ran": 0}, stop=True)


def _about_the_batch(finished: Finished) -> list[str]:
    lines = []
    if finished.ran:
        work = f"{counted(finished.ran, 'run')} in {format_duration(finished.seconds)}"
        encoding = f"{finished.prepare_seconds:.1f} s"
        lines.append(f"Did {work}; encoding features took {encoding} outside the budget.")
    if finished.out_of_time:
        lines.append("Stopped at stop_after; the same command goes on from here.")
    elif untried := finished.summary.untried:
        lines.append(
            f"Left out {counted(untried, 'run')}: their setup was given up, or they start from "
            "runs that are missing."
        )
    for copy, dropped in finished.earlier_logs.items():
        lines.append(f"The new log leaves out {dropped.describe()}. The earlier one is in {copy}")
    if mixed := {name: found for name, found in finished.libraries.items() if len(found) > 1}:
        versions = "; ".join(f"{name} {', '.join(found)}" for name, found in mixed.items())
        lines.append(f"These runs mix libraries or processors: {versions}.")
    return lines
