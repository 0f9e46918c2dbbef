"""Figures 6 and 14 to 16: the paired differences between filters."""

import math

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.ticker import MaxNLocator

from taskselect.evaluation.overview import over_changes
from taskselect.evaluation.sweep import Sweep
from taskselect.logs.log import Log
from taskselect.method.improvement import Change
from taskselect.report.study import drawing, rows
from taskselect.report.study.drawing import Drawing
from taskselect.report.study.rows import KIND_WORDS, FigureUnavailable, panel_title
from taskselect.report.style import GREY, filter_line

_GAIN_AXIS = "Gain in loss over random"
_MEANING = "Above zero, a filter's tasks predict the holdout task better than as many random ones."
_WHISKERS = (
    "Bands and whiskers are 90% intervals from resampling the tasks; a strip repeats one length's."
)
_COLUMNS = ["partition", "baseline", "modified", "filter", "length", "gain", "gain_error"]
_LEVEL = 0.05
_ROOM_FOR_TWO_LINES = 4  # changes
_TESTS = {
    "p_paired": "Paired\n(the paper's)",
    "p_resampled": "Tasks\nresampled",
    "p_permuted": "Similarities\npermuted",
}
_NOT_SIGNIFICANT = "#EEEEEE"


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


def draw_differences(log: Log, sweep: Sweep) -> Drawing:
    data = _contrasts(sweep)
    changes, about_changes = rows.shown_changes(sweep)
    pairs = list(dict.fromkeys(zip(data["filter"], data["against"], strict=True)))
    columns = [
        rows.of_change(data, change).set_index(["filter", "against"]).reindex(pairs)
        for change in changes
    ]
    line_break = "\n" if len(changes) <= _ROOM_FOR_TWO_LINES else " "
    names = [name.replace("\n", line_break) for name in drawing.change_labels(changes, 18)]
    height = 1.15 + 0.17 * len(pairs) + 0.06 * max(map(len, "\n".join(names).splitlines()))
    figure, (grid,) = drawing.panels(1, len(_TESTS), height, sharey=True)
    for (test, title), axes in zip(_TESTS.items(), grid, strict=True):
        _cells(axes, np.column_stack([_winners(column, test) for column in columns]))
        axes.set_xticks(range(len(changes)), names, rotation=90, fontsize=7.5)
        axes.set_title(title)
    labels = [" or ".join(drawing.label(name, 14) for name in pair) for pair in pairs]
    grid[0].set_yticks(range(len(pairs)), labels)
    for name in dict.fromkeys(np.ravel(pairs).tolist()):
        grid[0].plot([], [], "s", color=filter_line(name)["color"], markersize=7, label=name)
    drawing.add_legend(figure, 6, handlelength=0.8, columnspacing=0.9)

    shown = pd.concat(columns)
    paired, resampled, permuted = (
        f"{(shown[test] <= _LEVEL).sum()} of {shown[test].count()}" for test in _TESTS
    )
    caption = (
        f"{panel_title(data)}, and the mean loss over lengths. A cell has the colour and the mark "
        f"of the better filter where p ≤ {_LEVEL}, and is pale where it is not. The paper's test "
        f"finds {paired} differences, but speaks of these very tasks only. Resampling asks whether "
        f"one would hold on other tasks, and finds {resampled}. Permuting asks whether a "
        f"similarity knows more than random, and finds {permuted}. None is corrected for the "
        f"number of tests.{about_changes}"
    )
    return Drawing(figure, data, caption)


def _contrasts(sweep: Sweep) -> pd.DataFrame:
    kind, table = rows.all_losses(sweep)["partition"].iloc[0], sweep.contrasts
    if not table.empty:
        left_out = table[["filter", "against"]].isin(["all", *sweep.fewer_partitions]).any(axis=1)
        table = rows.at_holdout(table[(table["partition"] == kind) & ~left_out], "min")
    if table.empty:
        raise FigureUnavailable("it needs a similarity filter")
    return table


def _winners(column: pd.DataFrame, test: str) -> np.ndarray:
    """The better filter's name; "" if neither is, and None where the test does not apply."""
    first, second = (column.index.get_level_values(level) for level in (0, 1))
    # The permutation test is one-sided, so it never finds for the second.
    better = np.where((column["gain"] > 0) | (test == "p_permuted"), first, second)
    winners = np.where(column[test] <= _LEVEL, better, "").astype(object)
    winners[column[test].isna()] = None
    return winners


def _cells(axes: Axes, winners: np.ndarray) -> None:
    colours = np.ones((*winners.shape, 4))
    colours[winners == ""] = to_rgba(_NOT_SIGNIFICANT)
    for name in {*winners.flat} - {"", None}:
        style, (row, column) = filter_line(name), np.nonzero(winners == name)
        colours[row, column] = to_rgba(style["color"])
        axes.plot(column, row, linestyle="", marker=style["marker"], color="white")
    edges = [np.arange(size + 1) - 0.5 for size in winners.shape[::-1]]
    axes.pcolormesh(*edges, colours, edgecolors="white", linewidth=1)
    axes.set_ylim(len(winners) - 0.5, -0.5)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    axes.grid(visible=False)
