"""What the study's figures have in common."""

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import ScaledTranslation, blended_transform_factory
from numpy.typing import NDArray
from scipy.special import ndtri

from taskselect.method.improvement import Change
from taskselect.method.intervals import TAIL
from taskselect.report.names import printable, shortened
from taskselect.report.style import BLACK, COLUMN_WIDTH, GREY, filter_line

ERRORS_IN_BAND = float(ndtri(1 - TAIL))
LENGTH_AXIS = "Filter length (tasks)"
LOSS_AXIS = "Excess loss (lower is better)"
_LABEL_LENGTH = 26
_STRIP_INCHES = 0.055  # for each filter
_LONG_PREFIX = 6


@dataclass(frozen=True)
class Drawing:
    figure: Figure
    data: pd.DataFrame
    caption: str


def panels(rows: int, columns: int, height: float, **options: Any) -> tuple[Figure, NDArray[Any]]:
    """A figure of a column's width, and its (rows, columns) axes."""
    figure = Figure((COLUMN_WIDTH, height))
    return figure, figure.subplots(rows, columns, squeeze=False, **options)


def plot_lines(axes: Axes, rows: pd.DataFrame, measure: str, **style: Any) -> None:
    """A line over the lengths for each filter."""
    for name, line in rows.groupby("filter", sort=False):
        own = filter_line(str(name)) | style
        if len(line) == 1:
            own["marker"] = own["marker"] or "_"
        axes.plot(line["length"], line[measure], markevery=max(1, len(line) // 12), **own)
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
    axes.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))


def plot_bands(axes: Axes, rows: pd.DataFrame, measure: str, error: str) -> None:
    """Many bands are faint and leave the scale alone, or they would bury the lines."""
    are_few, extent = rows["filter"].nunique() <= 3, axes.dataLim.get_points().copy()
    alpha = 0.18 if are_few else 0.08
    for name, line in rows.groupby("filter", sort=False):
        value, reach = line[measure], ERRORS_IN_BAND * line[error]
        colour = filter_line(str(name))["color"]
        if len(line) == 1:
            axes.vlines(line["length"], value - reach, value + reach, color=colour)
        axes.fill_between(
            line["length"], value - reach, value + reach, color=colour, alpha=alpha, linewidth=0
        )
    if not are_few:
        axes.dataLim.set_points(extent)
        axes.autoscale_view()


def plot_whiskers(axes: Axes, rows: pd.DataFrame, measure: str, error: str, length: int) -> None:
    """Every filter's interval at one length, in a strip where they do not overlap."""
    at = rows[(rows["length"] == length) & (rows["filter"] != "all")]
    right_edge = ScaledTranslation(1, 0, axes.transAxes)  # type: ignore[arg-type]
    strip = axes.inset_axes(
        (0.04, 0, max(_STRIP_INCHES * len(at), 0.3), 1),
        transform=blended_transform_factory(
            axes.figure.dpi_scale_trans + right_edge, axes.transAxes
        ),
        sharey=axes,
        facecolor="#F3F3F3",
    )
    if len(every_task := rows.loc[rows["filter"] == "all", measure]):
        strip.axhline(every_task.iloc[0], color=BLACK, linestyle="--", linewidth=0.9)
    elif measure == "gain":
        strip.axhline(0, color=GREY, linewidth=1)
    for place, (name, value, own_error) in enumerate(at[["filter", measure, error]].to_numpy()):
        style, reach = filter_line(name), ERRORS_IN_BAND * own_error
        strip.plot([place] * 2, [value - reach, value + reach], color=style["color"], linewidth=1)
        strip.plot(place, value, style["marker"] or "_", color=style["color"], markersize=3)
    strip.set_xlim(-0.8, len(at) - 0.2)
    strip.set_xticks([(len(at) - 1) / 2], [f"at {length}"])
    strip.yaxis.set_visible(False)
    strip.spines[:].set_visible(False)
    strip.tick_params(color="white")
    strip.grid(visible=False)


def offsets(count: int) -> NDArray[np.float64]:
    """Where to put several marks that share one tick."""
    return 0.7 * ((np.arange(count) + 0.5) / count - 0.5)


def stop_at_zero(axes: Axes) -> None:
    """An interval may reach below a loss's floor. Call this after all else is drawn."""
    axes.set_ylim(bottom=max(axes.get_ylim()[0], 0))


def add_legend(figure: Figure, columns: int = 4, **options: Any) -> None:
    """Above the panels, with each label once."""
    handles: dict[str, Artist] = {}
    for axes in figure.axes:
        found, labels = axes.get_legend_handles_labels()
        handles.update(zip(labels, found, strict=True))
    figure.legend(handles.values(), handles, loc="outside upper center", ncols=columns, **options)


def label(name: str, length: int = _LABEL_LENGTH) -> str:
    return shortened(printable(name), length)


def setup_labels(setups: Collection[str], length: int = _LABEL_LENGTH) -> dict[str, str]:
    """Without a long start that they all have, such as "AutoGluon_"."""
    start = os.path.commonprefix(list(setups)).rpartition("_")[0] + "_"  # noqa: RUF071
    skipped = len(start) if len(start) >= _LONG_PREFIX else 0
    return {name: label(name[skipped:] or name, length) for name in setups}


def change_labels(changes: Sequence[Change], length: int = _LABEL_LENGTH) -> list[str]:
    """The modified setups' names, and the baselines' too if they differ."""
    labels = setup_labels({name for change in changes for name in change}, length)
    if len({change.baseline for change in changes}) == 1:
        return [labels[change.modified] for change in changes]
    return [" →\n".join(labels[name] for name in change) for change in changes]
