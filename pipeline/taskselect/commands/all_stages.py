"""With no command: every stage of a study, in order, skipping what is done."""

from collections.abc import Callable, Iterator
from contextlib import suppress

import pandas as pd

from taskselect.commands import fetch, report, run, surrogates, sweep
from taskselect.commands.shared.output import StageOutcome, finish, note
from taskselect.commands.study.analysis import Analysis
from taskselect.commands.study.batch import settings_of
from taskselect.commands.study.options import StudyOptions
from taskselect.commands.study.study import Study
from taskselect.evaluation.partitions import lay_out
from taskselect.method.improvement import Scoring

Options = StudyOptions


def main(options: Options) -> int:
    outcomes = {}
    for name, stage in _stages(options):
        outcome = outcomes[name] = stage()
        with suppress(OSError):  # the terminal may be gone by morning, and the report is still due
            if options.json:
                note(outcome.text)
            else:
                print(outcome.text, end="\n" if name == "report" else "\n\n", flush=True)
        if outcome.stop:
            break
    if options.json:
        finish(options, "", {name: outcome.payload for name, outcome in outcomes.items()})
    return max(outcome.status for outcome in outcomes.values())


def _stages(options: Options) -> Iterator[tuple[str, Callable[[], StageOutcome]]]:
    analysis = Analysis(options)
    if options.log is None:
        study = Study(options)
        _check(study, analysis)
        yield "fetch", lambda: fetch.stage(study)
        yield "run", lambda: run.stage(study)
    yield "surrogates", lambda: surrogates.stage(analysis)
    yield "sweep", lambda: sweep.stage(analysis)
    yield "report", lambda: report.stage(analysis)


def _check(study: Study, analysis: Analysis) -> None:
    """Find a slip in any stage's options now, and not after a night of runs."""
    options = study.options
    settings_of(options)
    _ = study.budget, analysis.filters
    scoring = Scoring(options.pairing or "all", options.ties, options.quality)
    design = analysis.design_for([setup.name for setup in study.setups], scoring)
    tasks = pd.DataFrame({**task.descriptors, "group": task.group} for task in study.fetched.tasks)
    # The log may have columns that its user added.
    sizes = design.sizes
    if {sizes.shift_by, sizes.keep_together} <= {None, *tasks}:
        lay_out(tasks, sizes)
