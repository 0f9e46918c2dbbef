"""Replay a log's past changes, to see which filter, and how many tasks, to trust on your system.

Example:
    taskselect backtest log=log length=8 'filters=[random,calibrated]'
"""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from omegaconf import MISSING
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from taskselect.commands.shared.catalog import choices, load_filters
from taskselect.commands.shared.options import CommonOptions, FilterOptions, option
from taskselect.commands.shared.output import finish, note, show_notes
from taskselect.errors import InputError, counted, require_at_least
from taskselect.evaluation import BacktestDesign, run_backtest
from taskselect.evaluation.scenarios import draw_scenarios, read_scenarios
from taskselect.files import make_writable_folder
from taskselect.logs.folder import read_log
from taskselect.method.improvement import Scoring
from taskselect.report.backtest.figure import save_backtest_figure
from taskselect.report.backtest.text import backtest_text


@dataclass
class Options(FilterOptions, CommonOptions):
    """The options of `backtest`."""

    log: str = option(MISSING, "the log, with runs of two or more setups")
    scenarios: str | None = option(None, "a JSON file of scenarios; by default they are drawn")
    n_scenarios: int = option(50, "how many scenarios to draw, with and without shift")
    length: int | None = option(None, "how many tasks a filter chooses")
    lengths: list[int] | None = option(None, "several lengths; by default [2,4,8,16]")
    cost_share: float | None = option(
        None, "in place of a length, a share of the baseline's time on all development tasks"
    )
    filters: list[str] | None = option(None, "the filters to try; by default all", group="filter")
    out: str = option("outputs/backtest", "the folder for the figure and its table")


def main(options: Options) -> int:
    """Run the backtest, print its table and advice, and write its figure.

    Args:
        options: As given on the command line.

    Returns:
        The exit status.
    """
    if sum(size is not None for size in (options.length, options.lengths, options.cost_share)) > 1:
        raise InputError("length, lengths and cost_share each limit a selection; give one of them")
    require_at_least("seed", options.seed, 0)
    filters = load_filters(list(dict.fromkeys(options.filters or choices("filter"))))
    log = read_log(options.log)
    show_notes(log.notes)
    if options.scenarios is None:
        scenarios = draw_scenarios(log, options.n_scenarios, np.random.default_rng(options.seed))
    else:
        scenarios = read_scenarios(Path(options.scenarios), log)
    design = BacktestDesign(
        Scoring.for_log(log, options.pairing, options.ties, options.quality),
        options.lengths if options.length is None else [options.length],
        options.cost_share,
        options.trials_setup and log.check_setup(options.trials_setup, or_trials=True),
        options.seed,
    )
    folder = options.invocation.own_path("out", options.out)
    make_writable_folder(folder)

    progress = partial(tqdm, desc="backtest", unit="scenario", leave=False, disable=None)
    with threadpool_limits(1):  # the arrays are small
        found = run_backtest(log, filters, scenarios, design, progress)
    figure = save_backtest_figure(found.results, found.recommendation, folder)

    for name, why in found.left_out.items():
        extent = "some changes" if name in set(found.results["filter"]) else "every change"
        note(f"The filter {name} is left out for {extent}: {why}")
    if unjudged := sum(len(scenario.changes) for scenario in scenarios) - found.n_changes:
        why = "with no pairing on one side of the scenario"
        if design.trials_setup:
            why += ", or to trials_setup, whose trials would show what production hides"
        note(f"Left out {counted(unjudged, 'change')} {why}.")
    payload = {
        "results": found.results.to_dict("records"),
        "recommendation": found.recommendation,
        "n_scenarios": len(scenarios),
        "scoring": design.scoring,
        "left_out": found.left_out,
        "figure": figure,
    }
    heading = f"{counted(found.n_changes, 'change')} in {counted(len(scenarios), 'scenario')}"
    text = backtest_text(found.results, found.recommendation)
    finish(
        options, f"{heading}, pairing={design.scoring.pairing}\n\n{text}\nWrote {figure}", payload
    )
    return 0
