"""Draw the paper's figures from a log and its sweep, and write one self-contained page."""

from taskselect import evaluation, method, report
from taskselect.commands import sweep
from taskselect.commands.shared.output import note
from taskselect.commands.shared.overrides import as_typed
from taskselect.commands.study.analysis import Analysis
from taskselect.commands.study.options import AnalysisOptions, StudyOptions
from taskselect.commands.study.reproduce import sweep_overrides
from taskselect.commands.study.stage import StageOutcome, left_out_lines
from taskselect.report.html import PAGE
from taskselect.results import stamps
from taskselect.results.surrogates import read_scores
from taskselect.results.sweep import read_record, read_sweep
from taskselect.results.tables import read_result

Options = StudyOptions


def main(options: Options) -> int:
    analysis = Analysis(options)
    if not _keeps_last_sweep(analysis):
        note(sweep.stage(analysis).text)
    return stage(analysis).show(options)


def stage(analysis: Analysis) -> StageOutcome:
    folder, swept, name = analysis.folders.report, analysis.folders.sweep, analysis.folders.title
    scores = read_scores(analysis.folders.surrogates, analysis.log_digest)
    if scores.empty:
        scores = read_result(swept, "surrogates")
    source = stamps.source_digest(report, evaluation, method, sweep_overrides, as_typed)
    key = stamps.digest(read_record(swept), scores.to_json(), name, source)
    stamp = stamps.read_stamp(folder)
    if stamp is None or stamp.key != key:
        from taskselect.report.study.page import write_report  # matplotlib is slow to import

        log, result, claims = analysis.log, read_sweep(swept), read_result(swept, "claims")
        stamps.clear_results(folder)
        files, left_out = write_report(
            name, log, result, claims, scores, sweep_overrides(log, result), folder
        )
        stamp = stamps.Stamp(key, analysis.log_digest, files, left_out)
        stamps.write_stamp(folder, stamp)
    page = folder / PAGE
    lines = [*left_out_lines(stamp.left_out), f"The report is at {page}"]
    return StageOutcome("\n".join(lines), {"page": page, "left_out": stamp.left_out})


def _keeps_last_sweep(analysis: Analysis) -> bool:
    """`report` draws the log's last sweep, whatever source made it, unless told about another."""
    record = read_record(analysis.folders.sweep)
    if record is None or record.log != analysis.log_digest:
        return False
    options, defaults = analysis.options, vars(AnalysisOptions())
    told = options.job.given_roots & {"seed", *defaults} or any(
        getattr(options, k) != defaults[k] for k in defaults
    )
    return not told or stamps.digest(record.design, record.filters) == stamps.digest(
        analysis.design, analysis.filter_definitions
    )
