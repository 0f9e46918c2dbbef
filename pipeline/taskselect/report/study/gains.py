"""Figures 6, 14 and 15: each similarity's gain over the random filter, with one holdout task."""

import math

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from taskselect.evaluation.overview import over_changes
from taskselect.evaluation.sweep import Sweep
from taskselect.logs.log import Log
from taskselect.method.improvement import Change
from taskselect.report.study import drawing, rows
from taskselect.report.study.drawing import Drawing
from taskselect.report.study.rows import KIND_WORDS, FigureUnavailable
from taskselect.report.style import GREY, filter_line

_GAIN_AXIS = "Gain in loss over random"
_MEANING = "Above zero, a filter's tasks predict the holdout task better than as many random ones."
_WHISKERS = (
    "Bands and whiskers are 90% intervals from resampling the tasks; a strip repeats one length's."
)
_COLUMNS = ["partition", "baseline", "modified", "filter", "length", "gain", "gain_error"]


def draw_gains(log: Log, sweep: Sweep) -> Drawing:
    kind = rows.all_losses(sweep)["partition"].iloc[0]
    by_length = over_changes(_gains(sweep, sweep.losses, kind))
    contrasts = _gains(sweep, sweep.contrasts, kind).query("against == 'random'")
    changes, about_changes = rows.shown_changes(sweep)
    figure, ((left, right),) = drawing.panels(1, 2, max(3.0, 1.2 + 0.42 * len(changes)))
    _plot_by_length(left, by_length)
    left.set(xlabel=drawing.LENGTH_AXIS, ylabel=_GAIN_AXIS, title="Mean over changes")
    _plot_by_change(right, contrasts, changes)
    right.set(xlabel="Gain over random", title="Mean over lengths")
    drawing.add_legend(figure, 5)

    means = over_changes(contrasts).sort_values("gain", ascending=False)
    ranking = ", ".join(f"{row.filter} {row.gain:+.3f}" for row in means.itertuples())
    caption = (
        f"{KIND_WORDS[kind]}, one holdout task. {_MEANING} Over all lengths and changes the gains "
        f"are: {ranking}. {_WHISKERS}{about_changes}"
    )
    return Drawing(figure, pd.concat([by_length, contrasts])[_COLUMNS], caption)


def draw_gains_by_change(log: Log, sweep: Sweep, kind: str) -> Drawing:
    data = _gains(sweep, rows.all_losses(sweep), kind).dropna(subset="baseline")
    changes, about_changes = rows.shown_changes(sweep)
    columns = min(len(changes), 2 if len(changes) <= 4 else 3)
    count = math.ceil(len(changes) / columns)
    figure, grid = drawing.panels(count, columns, 0.9 + 1.6 * count)
    for axes in grid.flat[len(changes) :]:
        axes.set_visible(False)
    titles, best = drawing.change_labels(changes, 66 // columns), []
    for change, title, axes in zip(changes, titles, grid.flat, strict=False):
        axes.set_title(title)
        if len(panel := rows.of_change(data, change)):
            _plot_by_length(axes, panel)
            means = rows.feasible(panel).groupby("filter")["gain"].mean()
            best += [f"{name} for {change.modified}" for name in means.nlargest(1).index]
    figure.supxlabel(drawing.LENGTH_AXIS)
    figure.supylabel(_GAIN_AXIS)
    drawing.add_legend(figure, 5)
    finding = (
        f"Over the lengths, the best feasible similarity is {', '.join(best)}. " if best else ""
    )
    caption = (
        f"{KIND_WORDS[kind]}, one holdout task; each panel has its own scale. {_MEANING} "
        f"{finding}{_WHISKERS}{about_changes}"
    )
    return Drawing(figure, data[_COLUMNS], caption)


def _gains(sweep: Sweep, table: pd.DataFrame, kind: str) -> pd.DataFrame:
    if kind not in set(table["partition"]):
        raise FigureUnavailable(f"the sweep has no {kind} partitions")
    left_out = table["filter"].isin([*rows.NO_SIMILARITY, *sweep.fewer_partitions])
    gains = table[(table["partition"] == kind) & (table["holdout_size"] == 1) & ~left_out]
    if gains.empty:
        raise FigureUnavailable("it needs a similarity filter and 1 among the holdout sizes")
    return gains


def _plot_by_length(axes: Axes, panel: pd.DataFrame) -> None:
    axes.axhline(0, color=GREY, linewidth=1)
    drawing.plot_lines(axes, panel, "gain")
    drawing.plot_bands(axes, panel, "gain", "gain_error")
    drawing.plot_whiskers(axes, panel, "gain", "gain_error", rows.short_of(panel))


def _plot_by_change(axes: Axes, contrasts: pd.DataFrame, changes: list[Change]) -> None:
    axes.axvline(0, color=GREY, linewidth=1)
    places = {change: place for place, change in enumerate(changes)}
    by_filter = contrasts.groupby("filter", sort=False)
    offsets = drawing.offsets(len(by_filter))
    for (name, own), offset in zip(by_filter, offsets, strict=True):
        pairs = zip(own["baseline"], own["modified"], strict=True)
        place = np.array([places.get(Change(*pair), np.nan) for pair in pairs]) + offset
        style = filter_line(str(name))
        style.update(linestyle="", label=None)
        reach = drawing.ERRORS_IN_BAND * own["gain_error"]
        axes.errorbar(own["gain"], place, xerr=reach, elinewidth=0.9, **style)
    axes.set_yticks(range(len(changes)), drawing.change_labels(changes))
    axes.set_ylim(len(changes) - 0.5, -0.5)
    axes.xaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10]))
    axes.grid(axis="y", visible=False)
