"""Figures 10 and 11: how well so many tasks, and so many runs, tell a change's worth."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from taskselect.errors import counted
from taskselect.evaluation import diagnostics
from taskselect.evaluation.partitions import TRAIN_SIZE, short_length
from taskselect.evaluation.sweep import Sweep
from taskselect.logs.log import Log
from taskselect.method.arrays import Floats
from taskselect.method.improvement import Change
from taskselect.report.study import drawing, rows
from taskselect.report.study.drawing import Drawing
from taskselect.report.study.rows import FigureUnavailable
from taskselect.report.style import BLACK, INDIGO, ROSE

_DRAWS = 2000
_SINGLE_RUN_VERSIONS = 20
_SHADES = ["#B8B1DB", "#9086C6", "#6354AA", INDIGO]
_MEANING = "A dot is the median over draws of tasks, with replacement, and a bar holds 90% of them."


def draw_by_tasks(log: Log, sweep: Sweep) -> Drawing:
    changes, about_changes = rows.shown_changes(sweep)
    logits, rng = diagnostics.task_logits(sweep), np.random.default_rng(sweep.design.seed)
    sizes = sorted({min(size, len(logits)) for size in (1, 3, TRAIN_SIZE, len(logits))})
    data = pd.concat(
        _spread(logits[change].dropna().to_numpy()[np.newaxis], change, sizes, rng)
        for change in changes
    )
    by_size = {counted(size, "task"): data[data["tasks"] == size] for size in sizes}
    figure = _bars({"": by_size}, changes, _SHADES[-len(sizes) :])
    widths = [f"{_width(table):.2f} with {words}" for words, table in by_size.items()]
    caption = f"{_MEANING} Its mean width is {', '.join(widths)}.{about_changes}"
    return Drawing(figure, data, caption)


def draw_by_runs(log: Log, sweep: Sweep) -> Drawing:
    changes, about_changes = rows.shown_changes(sweep)
    if sweep.improvements["pairings"].max() == 1:
        raise FigureUnavailable("it needs more than one repeat")
    logits, rng = diagnostics.task_logits(sweep), np.random.default_rng(sweep.design.seed)
    sizes, tables = sorted({min(short_length(TRAIN_SIZE), len(logits)), len(logits)}), []
    for change in changes:
        versions = {
            "one run a task": diagnostics.single_run_logits(
                log.runs, change, sweep.design.scoring, _SINGLE_RUN_VERSIONS, rng
            ),
            "all runs": logits[change].dropna().to_numpy()[np.newaxis],
        }
        tables += [_spread(one, change, sizes, rng).assign(runs=k) for k, one in versions.items()]
    data = pd.concat(tables)
    series = {
        counted(size, "task"): dict(list(data[data["tasks"] == size].groupby("runs", sort=False)))
        for size in sizes
    }
    figure = _bars(series, changes, [ROSE, INDIGO])
    title, last = list(series.items())[-1]
    clear = " and ".join(
        f"{((table['low'] > 0.5) | (table['high'] < 0.5)).sum()} of {len(changes)} with {runs}"
        for runs, table in last.items()
    )
    caption = (
        f"{_MEANING} One run can only win, tie or lose, which is clipped to 0.75, 0.5 or 0.25, so "
        f"it draws every change toward 0.5. On {title}, the changes told from 0.5 are {clear}."
        f"{about_changes}"
    )
    return Drawing(figure, data, caption)


def _spread(
    logits: Floats, change: Change, sizes: list[int], rng: np.random.Generator
) -> pd.DataFrame:
    return diagnostics.spread_by_tasks(logits, sizes, _DRAWS, rng).assign(**change._asdict())


def _width(table: pd.DataFrame) -> float:
    return float((table["high"] - table["low"]).mean())


def _bars(
    by_panel: Mapping[str, Mapping[str, pd.DataFrame]], changes: list[Change], colours: list[str]
) -> Figure:
    """Each panel has named tables, with a row per change."""
    height = 1.1 + len(changes) * max(0.12 * len(colours), 0.36)
    figure, (grid,) = drawing.panels(1, len(by_panel), height, sharey=True)
    offsets = drawing.offsets(len(colours))
    for (title, tables), axes in zip(by_panel.items(), grid, strict=True):
        axes.axvline(0.5, color=BLACK, linewidth=0.8)
        for (name, table), colour, offset in zip(tables.items(), colours, offsets, strict=True):
            places = np.arange(len(changes)) + offset
            axes.hlines(places, table["low"], table["high"], color=colour, linewidth=2.2)
            axes.plot(table["median"], places, "o", color=colour, markersize=5, label=name)
        axes.set(title=title, xlim=(0, 1), ylim=(len(changes) - 0.5, -0.5))
        axes.set_xticks([0, 0.25, 0.5, 0.75, 1], ["0", "0.25", "0.5", "0.75", "1"])
        axes.grid(axis="y", visible=False)
    grid[0].set_yticks(range(len(changes)), drawing.change_labels(changes))
    figure.supxlabel("Improvement probability (above 0.5, the change helps)")
    drawing.add_legend(figure)
    return figure
