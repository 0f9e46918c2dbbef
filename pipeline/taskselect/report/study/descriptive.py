"""Figures 1, 2, 8 and C: what the log holds, before any filter."""

import math
from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import (
    EngFormatter,
    FormatStrFormatter,
    LogLocator,
    NullLocator,
    PercentFormatter,
)

from taskselect.errors import counted
from taskselect.evaluation.claims import winning_families
from taskselect.evaluation.diagnostics import shortfall_over_time
from taskselect.evaluation.sweep import Sweep
from taskselect.logs.log import Log
from taskselect.method.intervals import BOUNDS
from taskselect.report.study import drawing
from taskselect.report.study.drawing import Drawing
from taskselect.report.study.rows import FigureUnavailable
from taskselect.report.style import BLACK, COLUMN_WIDTH, INDIGO, OLIVE, ROSE, TEAL, WINE

_COLOURS = (INDIGO, ROSE)
_RESAMPLES = 2000
_MOST_FAMILIES = 12
_MOST_DESCRIPTORS = 6
_DESCRIPTOR_WORDS = {
    "n_rows": "Rows",
    "n_features": "Features",
    "n_classes": "Classes",
    "minority_fraction": "Share of the rarer class",
    "categorical_fraction": "Share of categorical features",
    "text_fraction": "Share of text features",
    "missing_fraction": "Share of missing values",
    "numeric_fraction": "Share of numeric features",
}
_FEWEST_SETUPS = 3
_MOST_SETUPS = 16
_MOST_LABELS = 40
_SCORE_AXIS = "Standardised quality"
_PREFIX = "optimizer_"
_LINES = [(BLACK, "o"), (INDIGO, "s"), (ROSE, "^"), (TEAL, "D"), (OLIVE, "v"), (WINE, "x")]


def draw_families(log: Log, sweep: Sweep) -> Drawing:
    design = sweep.design
    # As for the claim, the first change that was judged decides.
    baselines = [*sweep.improvements.get("baseline", ()), *(old for old, _ in design.changes)]
    setup = next(iter(baselines or log.setups), None)
    by_task = winning_families(log.runs[log.runs["setup"] == setup])
    if by_task.empty:
        raise FigureUnavailable("the log does not say which family won the baseline's runs")
    rng, families = np.random.default_rng(design.seed), by_task.columns[:_MOST_FAMILIES]
    groups = by_task.groupby(_group_labels(log, sweep), observed=True)
    shares = [_shares(str(group), rows, rng) for group, rows in groups]

    figure, ((axes,),) = drawing.panels(1, 1, 0.9 + 0.32 * len(families))
    height = 0.76 / len(shares)
    for place, (table, colour) in enumerate(zip(shares, _COLOURS, strict=False)):
        rows, centres = table.head(len(families)), np.arange(len(families)) + place * height
        name = f"{rows['group'].iloc[0]} ({rows['tasks'].iloc[0]})"
        axes.barh(centres, rows["share"], height, color=colour, label=name, alpha=0.7)
        axes.hlines(centres, rows["low"], rows["high"], color=BLACK, linewidth=1)
    ticks = np.arange(len(families)) + (0.76 - height) / 2
    axes.set_yticks(ticks, [drawing.label(str(name)) for name in families])
    axes.invert_yaxis()
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.set(xlabel="Share of winning models", ylabel="Model family")
    axes.grid(axis="y", visible=False)
    drawing.add_legend(figure)

    tops = [table.loc[table["share"].idxmax()] for table in shares]
    winners = " and ".join(
        f"{top['family']} ({top['share']:.0%}) in the {top['group']}" for top in tops
    )
    caption = (
        f"The family of the best model in the runs of {setup}, with each task counting once. The "
        f"commonest winner is {winners}. Whiskers are 90% intervals from resampling the tasks."
    )
    return Drawing(figure, pd.concat(shares), caption)


def draw_descriptors(log: Log, sweep: Sweep) -> Drawing:
    descriptors, groups = log.descriptors, _group_labels(log, sweep)
    varying = [name for name in descriptors if descriptors[name].nunique() > 1]
    if not varying:
        raise FigureUnavailable("no descriptor differs between the tasks")
    names = list(
        dict.fromkeys([*(name for name in _DESCRIPTOR_WORDS if name in varying), *varying])
    )
    shown, rng = names[:_MOST_DESCRIPTORS], np.random.default_rng(sweep.design.seed)
    columns = min(2, len(shown))
    rows = math.ceil(len(shown) / columns)
    figure, grid = drawing.panels(rows, columns, 0.3 + 1.15 * rows, gridspec_kw={"wspace": 0.1})
    for axes in grid.flat[len(shown) :]:
        axes.set_visible(False)
    for name, axes in zip(shown, grid.flat, strict=False):
        _strips(axes, descriptors[name].dropna(), groups, rng)
        axes.set_xlabel(_DESCRIPTOR_WORDS.get(name, drawing.label(name)))
    drawing.add_legend(figure, markerscale=1.6)

    medians = descriptors[shown[0]].groupby(groups, observed=True).median().dropna()
    values = " and ".join(f"{median:,.10g} in the {group}" for group, median in medians.items())
    caption = (
        "A dot is a task, a box holds a group's middle half, and its line is the median. "
        f"The median of {shown[0]} is {values}."
    )
    if shown != names:
        caption += f" {len(shown)} of {len(names)} descriptors are drawn."
    return Drawing(figure, log.tasks[["task", *names]].assign(group=groups.to_numpy()), caption)


def _group_labels(log: Log, sweep: Sweep) -> pd.Series:
    """By task. The train group is the first category."""
    train_group = sweep.design.sizes.train_group
    inside = log.tasks.set_index("task").reindex(columns=["group"])["group"] == train_group
    if inside.all() or not inside.any():
        return pd.Series("log's tasks", inside.index, "category")
    name = "OpenML" if train_group == "openml" else drawing.label(train_group)
    names = [f"{name} group", "other tasks"]
    return pd.Series(pd.Categorical.from_codes((~inside).astype(int), names), inside.index)


def _shares(group: str, by_task: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    tasks = len(by_task)
    counts = rng.multinomial(tasks, np.full(tasks, 1 / tasks), _RESAMPLES)
    low, high = np.quantile(counts @ by_task.to_numpy() / tasks, BOUNDS, axis=0)
    shares = {"share": by_task.mean().to_numpy(), "low": low, "high": high}
    return pd.DataFrame({"group": group, "tasks": tasks, "family": by_task.columns, **shares})


def _strips(axes: Axes, values: pd.Series, groups: pd.Series, rng: np.random.Generator) -> None:
    size = 3.5 if len(values) <= 100 else 1.8
    for place, (group, colour) in enumerate(zip(groups.cat.categories, _COLOURS, strict=False)):
        own = values[groups[values.index] == group]
        low, median, high = own.quantile([0.25, 0.5, 0.75])
        axes.fill_betweenx([place - 0.4, place + 0.4], low, high, color=colour, alpha=0.18, lw=0)
        axes.vlines(median, place - 0.4, place + 0.4, color=colour)
        jitter, name = rng.uniform(-0.28, 0.28, len(own)), f"{group} ({(groups == group).sum()})"
        axes.plot(own, place + jitter, "os"[place], color=colour, ms=size, mew=0, label=name)
    axes.locator_params(axis="x", nbins=5)
    if values.min() > 0 and values.max() > 30 * values.min() and values.max() > 30:
        axes.set_xscale("log")
        axes.xaxis.set(major_locator=LogLocator(numticks=6), minor_locator=NullLocator())
    if values.abs().max() > 30:
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.set(yticks=[], ylim=(len(groups.cat.categories) - 0.45, -0.55))
    axes.spines["left"].set_visible(False)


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


def draw_optimizers(log: Log, sweep: Sweep) -> Drawing:
    setups = [name for name in log.trials["setup"].unique() if name.startswith(_PREFIX)]
    if not setups or "elapsed" not in log.trials:
        raise FigureUnavailable(f"the log has no timed trials of a setup named {_PREFIX}NAME")
    data = shortfall_over_time(log.trials[log.trials["setup"].isin(["baseline", *setups])])
    if data.empty:
        raise FigureUnavailable("no task has timed trials of every optimizer")
    figure, ((axes, at_end),) = drawing.panels(1, 2, 3.1, width_ratios=[2.6, 1])
    final = data.groupby("setup")["shortfall"].last().sort_values()
    names = {setup: drawing.label(setup.removeprefix(_PREFIX)) for setup in final.index}
    for (setup, line), (colour, marker) in zip(data.groupby("setup"), cycle(_LINES)):
        time, value = line["elapsed"], line["shortfall"]
        axes.plot(time, value, color=colour, marker=marker, markevery=4, label=names[setup])
        reach = drawing.ERRORS_IN_BAND * line["error"]
        axes.fill_between(time, value - reach, value + reach, color=colour, alpha=0.12, linewidth=0)
        place = final.index.get_loc(setup)
        at_end.errorbar(place, final[setup], reach.iloc[-1], color=colour, marker=marker)
    at_end.set_xticks(range(len(final)), names.values(), rotation=90)
    at_end.set(title="At the end", xlim=(-0.6, len(final) - 0.4), ylim=(0, None))
    axes.set(
        title="During the run", xscale="log", xlabel="Time into the run (seconds)", ylim=(0, None)
    )
    axes.set_ylabel("Shortfall from the best quality")
    axes.xaxis.set(
        major_locator=LogLocator(subs=(1, 2, 5)),
        minor_locator=NullLocator(),
        major_formatter=FormatStrFormatter("%g"),
    )
    drawing.add_legend(figure, 5)

    caption = (
        "The best validation quality so far, below the best that any of these runs found on the "
        f"task, as a mean over {counted(data['tasks'].iloc[0], 'task')}; lower is better. At the "
        f"end it is {', '.join(f'{value:.4f} for {setup}' for setup, value in final.items())}. "
        "Bands and whiskers are 90% intervals over tasks for the difference from the "
        "optimizers' mean."
    )
    return Drawing(figure, data, caption)
