"""A verdict as one self-contained HTML page, with a plot of its tasks."""

import io

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from taskselect.decision.verdict import Verdict
from taskselect.report.html import Table, png_address, render
from taskselect.report.names import printable, shortened
from taskselect.report.style import BLACK, BLUE, GREY, PAGE_WIDTH, RED, styled
from taskselect.report.verdict import words

_MAX_LABELS = 120
_LABEL_LENGTH = 36
_ROW_INCHES = 0.17


def to_html(verdict: Verdict) -> str:
    """The verdict as a page that needs no other file. Names stay text."""
    cells = words.cells(verdict)
    return render(
        "verdict.html",
        decision=verdict.decision,
        headline=words.headline(verdict),
        estimate=words.estimate(verdict),
        basis=words.basis(verdict),
        remarks=words.remarks(verdict),
        with_plan=verdict.with_plan,
        plot=png_address(_plot(verdict)),
        table=Table(list(cells), [name != "task" for name in cells], cells.to_numpy().tolist()),
    )


def _plot(verdict: Verdict) -> bytes:
    tasks = verdict.tasks.sort_values(["won", "task"])
    height = _ROW_INCHES * (len(tasks) if len(tasks) <= _MAX_LABELS else 30) + 0.3
    png = io.BytesIO()
    with styled():
        figure = Figure(figsize=(PAGE_WIDTH, height + 1.4))
        top, bottom = figure.subplots(2, sharex=True, height_ratios=[0.4, height])
        _draw_estimate(top, verdict)
        _draw_tasks(bottom, tasks)
        for axes in (top, bottom):
            axes.axvline(0.5, color=BLACK, linewidth=0.8, zorder=1)
        figure.legend(loc="outside upper center", ncols=4)
        figure.savefig(png, format="png", dpi=160)
    return png.getvalue()


def _draw_estimate(axes: Axes, verdict: Verdict) -> None:
    axes.plot(verdict.interval, [0, 0], color=BLACK, linewidth=2.5, label="90% interval")
    axes.plot(verdict.p_improve, 0, "D", color=BLACK, markersize=6)
    axes.set_yticks([0], ["production" if verdict.with_plan else "all tasks"], weight="bold")
    axes.tick_params(labelbottom=True)  # the other scale may be a long way down


def _draw_tasks(axes: Axes, tasks: pd.DataFrame) -> None:
    rows, won = np.arange(len(tasks)), tasks["won"].to_numpy()
    is_labelled = len(tasks) <= _MAX_LABELS
    weight = tasks["weight"].abs().to_numpy()
    area = (28 if is_labelled else 4) * np.clip(weight / weight.mean(), 0.25, 3)
    failing = tasks["new_failures"].to_numpy() > 0
    for chosen, colour, marker, label in [
        (~failing, BLUE, "o", "task"),
        (failing, RED, "X", "task with new failures"),
    ]:
        if chosen.any():
            axes.scatter(
                won[chosen], rows[chosen], area[chosen], colour, marker=marker, label=label
            )
    if is_labelled:
        axes.hlines(rows, 0.5, won, color=GREY, linewidth=0.8, zorder=0.9)
        names = [shortened(printable(name), _LABEL_LENGTH) for name in tasks["task"]]
        axes.set_yticks(rows, names, fontsize=8)
    else:
        axes.set_ylabel("tasks, worst first")
    axes.set(xlim=(-0.03, 1.03), ylim=(len(tasks) - 0.3, -0.7))
    axes.set_xlabel("share of pairings that the modified setup wins")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
