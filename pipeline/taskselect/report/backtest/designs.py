"""The gate beside the other designs: a table, and decisions against cost and against mistakes."""

from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter, PercentFormatter

from taskselect.evaluation.gate_replay import GATE_NAME, PLAN, RACE, WHOLE, matched_race
from taskselect.report.backtest.text import SIDES
from taskselect.report.names import plain_table
from taskselect.report.style import BLACK, BLUE, GREY, PAGE_WIDTH, RED, save_figure, styled

_LINES: dict[str, dict[str, Any]] = {
    GATE_NAME: {"label": "gate", "color": RED, "marker": "*", "ms": 13, "ls": "", "zorder": 4},
    PLAN: {"label": "fixed plans, by length", "color": BLUE, "marker": "o"},
    RACE: {"label": "races on random tasks, by level", "color": GREY, "marker": "."},
    WHOLE: {"label": "whole benchmark", "color": BLACK, "marker": "s", "ms": 5, "ls": ""},
}
_AXES = {
    "runs": "runs for a change",
    "cost_share": "share of the benchmark's time",
    "wrong": "wrong verdicts",
}
_CELLS = {
    "runs": ("runs", "{:.1f}"),
    "cost_share": ("cost", "{:.1%}"),
    "decided": ("decided", "{:.1%}"),
    "wrong": ("wrong", "{:.1%}"),
    "coverage": ("coverage", "{:.1%}"),
}


def designs_text(designs: pd.DataFrame) -> str:
    """Lay out the `designs` of `replay_designs`, with the race that errs as often as the gate."""
    sections = []
    for shifted, rows in designs.groupby("shifted"):
        rows = rows[(rows["design"] != RACE) | (rows.index == matched_race(rows).name)]
        names = [
            {PLAN: f"plan of {row.length} tasks", RACE: f"race at {row.level:g}"}.get(
                row.design, row.design
            )
            for row in rows.itertuples()
        ]
        cells = {
            title: ["-" if pd.isna(value) else spec.format(value) for value in rows[column]]
            for column, (title, spec) in _CELLS.items()
        }
        table = plain_table(pd.DataFrame({"design": names, **cells}), ("design",))
        sections.append(f"{SIDES[shifted]}, {rows['verdicts'].max():,} changes:\n{table}")
    return "\n\n".join(sections)


def save_designs_figure(designs: pd.DataFrame, folder: Path) -> Path:
    """Draw the share of changes decided against runs, time and mistakes.

    Args:
        designs: From `replay_designs`.
        folder: Where `gate.png`, `.pdf` and `.csv` go.

    Returns:
        The PNG's path.
    """
    columns = [column for column in _AXES if designs[column].notna().any()]
    with styled():
        sides = designs.groupby("shifted")
        figure = Figure(figsize=(PAGE_WIDTH, 0.6 + 2.2 * len(sides)))
        grid = figure.subplots(len(sides), len(columns), squeeze=False, sharey=True)
        for row, (shifted, rows) in zip(grid[::-1], sides, strict=True):
            for axes, column in zip(row, columns, strict=True):
                _draw(axes, rows, column)
            row[0].set_ylabel(f"changes decided, {SIDES[shifted].lower()}")
        figure.legend(handles=grid[0, 0].lines, loc="outside lower center", ncols=len(_LINES))
        return save_figure(figure, designs, folder, "gate")


def _draw(axes: Axes, designs: pd.DataFrame, column: str) -> None:
    for name, style in _LINES.items():
        rows = designs[designs["design"] == name]
        axes.plot(rows[column], rows["decided"], clip_on=False, **style)
    plans = designs[(designs["design"] == PLAN) & (column != "wrong")]  # there they crowd
    for length, *point in plans[["length", column, "decided"]].itertuples(index=False):
        axes.annotate(str(length), point, (4, -7), textcoords="offset points", color=BLUE, size=7)
    axes.set(xlabel=_AXES[column], ylim=(0, 1))
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    if column == "wrong":
        axes.set_xlim(0, max(0.02, 1.05 * designs["wrong"].max()))
    else:
        axes.set_xscale("log")
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
        axes.xaxis.set_minor_formatter(NullFormatter())
    scale, unit = (1, "") if column == "runs" else (100, "%")
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{scale * value:g}{unit}"))
