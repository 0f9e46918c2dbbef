"""Figure 8: qualities by setup and task, and the tasks that agree most and least."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from taskselect.evaluation.sweep import Sweep
from taskselect.logs.log import Log
from taskselect.report.study import drawing
from taskselect.report.study.drawing import Drawing
from taskselect.report.study.rows import FigureUnavailable
from taskselect.report.style import COLUMN_WIDTH, INDIGO, ROSE

_FEWEST_SETUPS = 3
_MOST_SETUPS = 16
_MOST_LABELS = 40
_SCORE_AXIS = "Standardised quality"


def draw_qualities(log: Log, sweep: Sweep) -> Drawing:
    data = _standardised(log, sweep)
    scores = data.pivot(index="setup", columns="task", values="score").reindex(
        data["setup"].unique()
    )
    # Pairs that lack setups would take the extremes by luck.
    correlations = scores.corr(min_periods=max(_FEWEST_SETUPS, scores.count().median()))
    pairs = correlations.where(np.triu(np.ones(correlations.shape, bool), 1))
    pairs = pairs.rename_axis(columns="other").stack().dropna()
    if pairs.empty:
        raise FigureUnavailable("it needs two tasks on which three setups differ in quality")

    rows, labelled = 0.17 * len(scores), scores.shape[1] <= _MOST_LABELS
    heights = [rows + (1.5 if labelled else 0.9), rows + 1.2]
    figure = Figure((COLUMN_WIDTH, sum(heights)))
    top, bottom = figure.subfigures(2, height_ratios=heights, squeeze=False).flat
    above, below = top.subplots(), bottom.subplots(1, 2, sharex=True, sharey=True)
    _heat_map(above, scores, labelled)
    extremes = {"Most": pairs.idxmax(), "Least": pairs.idxmin()}
    for (word, pair), axes in zip(extremes.items(), below, strict=True):
        _pair(axes, data, pair, scores.index)
        axes.set_title(f"{word} correlated: {pairs[pair]:+.2f}", pad=26)
    for axes in (above, below[0]):
        axes.set_yticks(range(len(scores)), list(drawing.setup_labels(scores.index).values()))
        axes.set_ylim(len(scores) - 0.5, -0.5)

    most, least = (" and ".join(pair) for pair in extremes.values())
    caption = (
        f"Each task's mean {sweep.design.scoring.quality} by setup, standardised over the setups. "
        f"{most} agree most, and {least} least. The median correlation of the {len(pairs):,} pairs "
        f"is {pairs.median():+.2f}; with {len(scores)} setups, some are extreme by chance."
    )
    if data["error"].notna().any():
        caption += " Whiskers are one standard error over the repeats."
    if scores.isna().any(axis=None):
        caption += " Grey means no finished run, or no setup that differs."
    if len(scores) < len(log.setups):
        caption += f" {len(scores)} of the {len(log.setups)} setups are drawn."
    return Drawing(figure, data, caption)


def _standardised(log: Log, sweep: Sweep) -> pd.DataFrame:
    """By setup and task, with the changes' setups first."""
    judged = [setup for change in sweep.design.changes for setup in change if setup in log.setups]
    setups = list(dict.fromkeys([*judged, *log.setups]))[:_MOST_SETUPS]
    if len(setups) < _FEWEST_SETUPS:
        raise FigureUnavailable(f"it needs {_FEWEST_SETUPS} setups")
    runs = log.runs.assign(quality=sweep.design.scoring.qualities(log.runs))
    runs["noisy"] = runs["quality"]
    if sweep.design.scoring.pairing == "matched":  # a hard fold is hard for every setup
        runs["noisy"] -= runs.groupby(["task", "repeat"])["quality"].transform("mean")
    by_run = runs.groupby(["setup", "task"])
    table = by_run.agg(quality=("quality", "mean"), error=("noisy", "sem")).loc[setups]
    by_task = table.groupby("task")["quality"]
    scale = by_task.transform("std").where(by_task.transform("nunique") > 1)
    score = (table["quality"] - by_task.transform("mean")) / scale
    return table.assign(score=score, score_error=table["error"] / scale).reset_index()


def _heat_map(axes: Axes, scores: pd.DataFrame, labelled: bool) -> None:
    centred = scores.sub(scores.mean(axis=1), axis=0).fillna(0).to_numpy()
    direction = np.linalg.svd(centred, full_matrices=False)[2][0]
    ordered = scores.iloc[:, direction.argsort()]  # so that like tasks stand together
    image = axes.imshow(ordered, "PRGn", vmin=-2, vmax=2, aspect="auto", interpolation="nearest")
    names = [drawing.label(name, 18) for name in ordered] if labelled else []
    axes.set_xticks(range(len(names)), names, rotation=90, fontsize=7)
    if not labelled:
        axes.set_xlabel(f"{ordered.shape[1]:,} tasks, with like ones together")
    axes.set_facecolor("#BBBBBB")
    axes.grid(visible=False)
    bar = axes.figure.colorbar(image, ax=axes, location="top", shrink=0.5, aspect=25, pad=0.04)
    bar.set_ticks([-2, 0, 2], labels=["worse", "the task's mean", "better"])


def _pair(axes: Axes, data: pd.DataFrame, tasks: tuple[str, str], setups: pd.Index) -> None:
    handles = []
    for task, colour, marker, offset in zip(tasks, (INDIGO, ROSE), "os", (-0.1, 0.1), strict=True):
        own = data[data["task"] == task].set_index("setup").reindex(setups)
        places = np.arange(len(own)) + offset
        low, high = own["score"] - own["score_error"], own["score"] + own["score_error"]
        axes.hlines(places, low, high, color=colour, linewidth=0.7)
        handles += axes.plot(own["score"], places, color=colour, marker=marker)
    names = [drawing.label(task, 20) for task in tasks]
    axes.legend(
        handles,
        names,
        loc="lower center",
        bbox_to_anchor=(0.5, 0.98),
        labelspacing=0.1,
        borderpad=0,
        borderaxespad=0.3,
    )
    axes.set(xlabel=_SCORE_AXIS, xlim=(-3.2, 3.2))
