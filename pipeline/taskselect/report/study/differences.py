"""Figure 16: which differences between filters are significant, by each test."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba

from taskselect.evaluation.sweep import Sweep
from taskselect.logs.log import Log
from taskselect.report.study import drawing, rows
from taskselect.report.study.drawing import Drawing
from taskselect.report.study.rows import FigureUnavailable, panel_title
from taskselect.report.style import filter_line

_LEVEL = 0.05
_ROOM_FOR_TWO_LINES = 4  # changes
_TESTS = {
    "p_paired": "Paired\n(the paper's)",
    "p_resampled": "Tasks\nresampled",
    "p_permuted": "Similarities\npermuted",
}
_NOT_SIGNIFICANT = "#EEEEEE"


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
