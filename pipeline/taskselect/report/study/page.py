"""The report's folder: each figure with its data, and the page."""

from pathlib import Path

import pandas as pd

from taskselect.evaluation.overview import cautions
from taskselect.evaluation.sweep import Sweep
from taskselect.files import write_text
from taskselect.logs.log import Log
from taskselect.report.html import PAGE, png_address, render
from taskselect.report.study import tables
from taskselect.report.study.drawing import FigureUnavailable, Study
from taskselect.report.study.figures import FIGURES
from taskselect.report.style import save_figure, styled


def write_report(
    name: str,
    log: Log,
    sweep: Sweep,
    claims: pd.DataFrame,
    surrogates: pd.DataFrame,
    overrides: list[str],
    folder: Path,
) -> tuple[list[str], dict[str, str]]:
    """Write the page, and each figure as PNG, PDF and CSV.

    Args:
        name: The study's, for the title.
        log: The log.
        sweep: Its sweep.
        claims: The table of `judge_claims`.
        surrogates: The surrogates' correlations, which may be empty.
        overrides: The words of the command that makes the sweep again.
        folder: Where to.

    Returns:
        The files' names, and why any figure is left out.
    """
    not_had = {f"the data set {task}": why for task, why in log.info.unavailable.items()}
    study, files, figures, not_drawn = Study(log, sweep), [PAGE], [], {}
    for number, (title, draw) in FIGURES.items():
        try:
            with styled():
                drawn = draw(study)
                stem = f"figure{number.zfill(2) if number.isdigit() else number}"
                png = save_figure(drawn, drawn.data, folder, stem)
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
