"""Do a study's missing runs, keep them in its store, and write its log."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict
from pathlib import Path

from filelock import FileLock
from hydra.core.hydra_config import HydraConfig

from taskselect.batch.account import about_the_batch
from taskselect.batch.driver import check_limits, run_batch
from taskselect.batch.plan import donors_first
from taskselect.batch.request import Batch, Conduct
from taskselect.batch.summary import forecast, summarise
from taskselect.batch.survey import preview
from taskselect.commands.shared.output import StageOutcome, note, unavailable_lines
from taskselect.commands.study.batch import batch_of, conduct_of
from taskselect.commands.study.options import StudyOptions
from taskselect.commands.study.study import Study
from taskselect.errors import FAILED

Options = StudyOptions


def main(options: Options) -> int:
    return stage(Study(options), names_unavailable=True).show(options)


def stage(study: Study, names_unavailable: bool = False) -> StageOutcome:
    """`names_unavailable` is for when the fetch stage has not named those data sets."""
    conduct = conduct_of(study.options)
    donors_first(study.setups)  # a slip in the setups shows before any download
    batch = batch_of(study, study.fetched)
    if names_unavailable:
        for line in unavailable_lines(study.fetched.unavailable):
            note(line)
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
    text = "\n".join([*about_the_batch(finished), *summary.lines(), f"The log is in {batch.log}"])
    return StageOutcome(text, payload, status=FAILED if summary.failures else 0)


def _turn_at_the_cores(options: StudyOptions) -> AbstractContextManager[object]:
    """A batch uses every core, so jobs launched side by side take turns, whatever their folders."""
    if not options.invocation.swept:
        return nullcontext()
    return FileLock(Path(HydraConfig.get().sweep.dir, "cores.lock"))


def _dry_run(batch: Batch, conduct: Conduct) -> StageOutcome:
    check_limits(batch, conduct)
    (ledger, dropped), workers = preview(batch, conduct.retry_failed), conduct.executor.workers
    text = f"{forecast(ledger, workers)} Nothing was run, because dry_run=true."
    if dropped.total:
        text = f"{dropped.warning()}\n{text}"
    return StageOutcome(text, asdict(summarise(ledger, workers)) | {"ran": 0}, stop=True)
