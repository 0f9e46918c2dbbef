"""The report's folder: each figure with its data, and the page."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd

from taskselect.evaluation.overview import cautions
from taskselect.evaluation.sweep import Sweep
from taskselect.files import write_text
from taskselect.logs.log import Log
from taskselect.report.html import PAGE, png_address, render
from taskselect.report.study import descriptive, estimates, gains, losses, tables
from taskselect.report.study.drawing import Drawing
from taskselect.report.study.rows import FigureUnavailable
from taskselect.report.style import save_figure, styled

# The paper's figures under their numbers, and ours under letters.
FIGURES: dict[str, tuple[str, Callable[[Log, Sweep], Drawing]]] = {
    "1": ("Winning model families", descriptive.draw_families),
    "2": ("The tasks' descriptors", descriptive.draw_descriptors),
    "4": ("The oracle and the simple baselines", losses.draw_baselines),
    "5": ("Random tasks against the holdout", estimates.draw_agreement),
    "6": ("Gain over the random filter", gains.draw_gains),
    "7": ("Loss by filter length", losses.draw_losses),
    "8": ("Qualities by setup and task", descriptive.draw_qualities),
    "10": ("Improvement by change and number of tasks", estimates.draw_by_tasks),
    "11": ("One run a task against many", estimates.draw_by_runs),
    "12": ("Random tasks against the holdout, by size", estimates.draw_agreement_by_size),
    "13": ("Loss for the most helpful change", losses.draw_helpful_change),
    "14": ("Gain by change, with no shift", partial(gains.draw_gains_by_change, kind="random")),
    "15": ("Gain by change, under shift", partial(gains.draw_gains_by_change, kind="shift")),
    "16": ("Which differences are significant", gains.draw_differences),
    "A": ("The calibrated filter beside the paper's", losses.draw_calibrated),
    "B": ("Loss against cost", losses.draw_cost),
    "C": ("The optimizers over time", descriptive.draw_optimizers),
}


def file_name(number: str) -> str:
    """figure07 or figureA, so that a folder lists them in order."""
    return f"figure{number.zfill(2) if number.isdigit() else number}"


def write_report(
    name: str,
    log: Log,
    sweep: Sweep,
    claims: pd.DataFrame,
    surrogates: pd.DataFrame,
    overrides: list[str],
    folder: Path,
) -> tuple[list[str], dict[str, str]]:
    """Write the report. Give its files' names, and why any figure is left out.

    `overrides` are the words of the command that makes the sweep again.
    """
    not_had = {f"the data set {task}": why for task, why in log.info.unavailable.items()}
    files, figures, not_drawn = [PAGE], [], {}
    for number, (title, draw) in FIGURES.items():
        try:
            with styled():
                drawn = draw(log, sweep)
                png = save_figure(drawn.figure, drawn.data, folder, file_name(number))
        except FigureUnavailable as reason:
            not_drawn[f"Figure {number}"] = str(reason)
            continue
        files += [png.with_suffix(suffix).name for suffix in (".png", ".pdf", ".csv")]
        image = png_address(png.read_bytes())
        figures.append({"number": number, "title": title, "caption": drawn.caption, "image": image})
    page = render(
        "study.html",
        name=name,
        log=log,
        sweep=sweep,
        findings=tables.Findings.of(claims),
        outcome_words=tables.WORDS,
        figures=figures,
        left_out=not_had | sweep.left_out | not_drawn,
        cautions=cautions(sweep),
        changes=tables.changes_table(sweep),
        gains=tables.gains_table(sweep),
        tasks=tables.tasks_table(log, surrogates),
        setups=tables.setups_table(log),
        failures=tables.failures_table(log),
        overrides=overrides,
    )
    write_text(folder / PAGE, page)
    return files, not_drawn
