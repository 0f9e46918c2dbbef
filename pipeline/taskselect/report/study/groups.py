"""Figures 1 and 2: how the two groups of tasks differ."""

import math

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter, LogLocator, NullLocator, PercentFormatter

from taskselect.evaluation.claims import winning_families
from taskselect.evaluation.sweep import Sweep
from taskselect.logs.log import Log
from taskselect.method.intervals import BOUNDS
from taskselect.report.study import drawing
from taskselect.report.study.drawing import Drawing
from taskselect.report.study.rows import FigureUnavailable
from taskselect.report.style import BLACK, INDIGO, ROSE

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
