"""Replay a log's past changes, to see which filter, and how many tasks, to trust on your system.

  taskselect backtest log=DIR [scenarios=FILE] [length=8]

Without scenarios, it draws its own, with and without shift. lengths=[2,4,8,16] is the default;
cost_share=0.1 limits the baseline's run time instead. filters=[random,calibrated] tries only some.
The figure and its table go to the folder out.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from omegaconf import MISSING
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from taskselect.commands.shared.catalog import choices, load_filters
from taskselect.commands.shared.options import CommonOptions, FilterOptions
from taskselect.commands.shared.output import finish, note, show_notes
from taskselect.errors import InputError, counted, require_at_least
from taskselect.evaluation.backtest.design import BacktestDesign, check_size, settle_lengths
from taskselect.evaluation.backtest.replay import replay
from taskselect.evaluation.backtest.scenario_file import read_scenarios
from taskselect.evaluation.backtest.scenarios import Scenario, draw_scenarios
from taskselect.evaluation.backtest.summary import recommend, results
from taskselect.files import make_writable_folder
from taskselect.logs.folder import read_log
from taskselect.logs.log import Log
from taskselect.method.cost import has_run_times
from taskselect.method.filters import AllTasks, Oracle
from taskselect.method.improvement import Scoring
from taskselect.report.backtest.figure import save_backtest_figure
from taskselect.report.backtest.text import backtest_text


@dataclass
class Options(FilterOptions, CommonOptions):
    log: str = MISSING
    scenarios: str | None = None
    n_scenarios: int = 50
    length: int | None = None
    lengths: list[int] | None = None
    cost_share: float | None = None
    filters: list[str] | None = None
    out: str = "outputs/backtest"


def main(options: Options) -> int:
    _check(options)
    filters = load_filters(list(dict.fromkeys(options.filters or choices("filter"))))
    log = read_log(options.log)
    show_notes(log.notes)
    check_size(log)
    if options.scenarios is None:
        scenarios = draw_scenarios(log, options.n_scenarios, np.random.default_rng(options.seed))
    else:
        scenarios = read_scenarios(Path(options.scenarios), log)
    design = _design(options, log, scenarios)
    folder = options.invocation.own_path("out", options.out)
    make_writable_folder(folder)

    progress = tqdm(scenarios, desc="backtest", unit="scenario", leave=False, disable=None)
    with threadpool_limits(1):  # the arrays are small
        replayed = replay(log, filters, progress, design)
    table = results(replayed)
    # No one can use the oracle, and all tasks are beyond any cost.
    unusable = Oracle if options.cost_share is None else Oracle | AllTasks
    references = [name for name, candidate in filters.items() if isinstance(candidate, unusable)]
    recommendation = recommend(table, references)
    figure = save_backtest_figure(table, recommendation, folder)

    for name, why in replayed.left_out.items():
        extent = "some changes" if name in set(table["filter"]) else "every change"
        note(f"The filter {name} is left out for {extent}: {why}")
    if unjudged := sum(len(scenario.changes) for scenario in scenarios) - replayed.n_changes:
        why = "with no pairing on one side of the scenario"
        if design.trials_setup:
            why += ", or to trials_setup, whose trials would show what production hides"
        note(f"Left out {counted(unjudged, 'change')} {why}.")
    payload = {
        "results": table.to_dict("records"),
        "recommendation": recommendation,
        "n_scenarios": len(scenarios),
        "scoring": design.scoring,
        "left_out": replayed.left_out,
        "figure": figure,
    }
    heading = f"{counted(replayed.n_changes, 'change')} in {counted(len(scenarios), 'scenario')}"
    text = backtest_text(table, recommendation)
    finish(
        options, f"{heading}, pairing={design.scoring.pairing}\n\n{text}\nWrote {figure}", payload
    )
    return 0


def _check(options: Options) -> None:
    if sum(size is not None for size in (options.length, options.lengths, options.cost_share)) > 1:
        raise InputError("length, lengths and cost_share each limit a selection; give one of them")
    require_at_least("seed", options.seed, 0)


def _design(options: Options, log: Log, scenarios: list[Scenario]) -> BacktestDesign:
    if options.cost_share is not None and not has_run_times(log.runs):
        raise InputError("cost_share needs the runs' seconds; add that column, or give a length")
    lengths = options.lengths if options.length is None else [options.length]
    return BacktestDesign(
        Scoring.for_log(log, options.pairing, options.ties, options.quality),
        settle_lengths(lengths, log, scenarios),
        options.cost_share,
        options.trials_setup and log.check_setup(options.trials_setup, or_trials=True),
        options.seed,
    )
