"""Figures 5 and 10 to 12: how far an estimate of the improvement probability strays."""

from collections.abc import Mapping
from itertools import product

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.special import expit, logit

from taskselect.errors import counted
from taskselect.evaluation import diagnostics
from taskselect.evaluation.partitions import TRAIN_SIZE, Layout, short_length, three_of
from taskselect.evaluation.sweep import Sweep
from taskselect.logs.log import Log
from taskselect.method.arrays import Floats
from taskselect.method.improvement import Change
from taskselect.method.intervals import BOUNDS
from taskselect.report.study import drawing, rows
from taskselect.report.study.drawing import Drawing
from taskselect.report.study.rows import KIND_WORDS, FigureUnavailable, change_words
from taskselect.report.style import BLACK, INDIGO, ROSE

_PARTITIONS = 300
_TICKS = (0.002, 0.05, 0.5, 0.95, 0.998)
_COLOURS = {"random": INDIGO, "shift": ROSE}
_MARKS = {"random": "o", "shift": "s"}
_MEANING = (
    "On the diagonal, the random filter's tasks give the right answer. A small dot is a partition; "
    "a cross is their mean, and its arms hold 90% of them. Both scales are logits."
)
_DRAWS = 2000
_SINGLE_RUN_VERSIONS = 20
_SHADES = ["#B8B1DB", "#9086C6", "#6354AA", INDIGO]
_BARS = "A dot is the median over draws of tasks, with replacement, and a bar holds 90% of them."


def draw_agreement(log: Log, sweep: Sweep) -> Drawing:
    drawn = _Samples(log, sweep)
    telling, helpful = drawn.telling_change(), rows.most_helpful(sweep)
    cases = [(KIND_WORDS[kind], kind, telling) for kind in drawn.layouts]
    cases.append(("Most helpful change", cases[-1][1], helpful))
    length = three_of(drawn.common("lengths"))[:2][-1]
    holdout_size = max(drawn.common("holdout_sizes"))
    figure, (grid,) = drawing.panels(1, len(cases), 2.45, sharex=True, sharey=True)
    changes = list(rows.probabilities(sweep))
    labels = dict(zip(changes, drawing.change_labels(changes, 20), strict=True))
    tables, gaps = [], []
    for (title, kind, change), axes in zip(cases, grid, strict=True):
        tables.append(table := drawn.estimates(kind, change, length, holdout_size))
        _scatter(axes, table, kind, 0.3)
        axes.set_title(f"{title}\n{labels[change]}")
        gaps.append(_mean_gap(table))
    _finish(grid[0], pd.concat(tables))
    grid[0].set_ylabel("On the filtered tasks")
    figure.supxlabel("Improvement probability on the holdout tasks")
    caption = (
        f"{_MEANING} There are {length} filtered and {counted(holdout_size, 'holdout task')}. "
        f"From left to right the two differ by {', '.join(gaps)} on average. "
        f"{drawn.why(telling)} The last panel is {change_words(helpful)}, with "
        f"{KIND_WORDS[cases[-1][1]].lower()}."
    )
    return Drawing(figure, pd.concat(tables), caption)


def draw_agreement_by_size(log: Log, sweep: Sweep) -> Drawing:
    drawn = _Samples(log, sweep)
    change = drawn.telling_change()
    lengths, sizes = (three_of(drawn.common(name)) for name in ("lengths", "holdout_sizes"))
    height = 0.9 + 1.35 * len(lengths)
    figure, grid = drawing.panels(len(lengths), len(sizes), height, sharex=True, sharey=True)
    tables = {}
    for (length, size), axes in zip(product(lengths, sizes), grid.flat, strict=True):
        for kind in drawn.layouts:
            tables[kind, length, size] = drawn.estimates(kind, change, length, size)
            _scatter(axes, tables[kind, length, size], kind, 0.08)
    for size, axes in zip(sizes, grid[0], strict=True):
        axes.set_title(counted(size, "holdout task"))
    for length, axes in zip(lengths, grid[:, 0], strict=True):
        axes.set_ylabel(counted(length, "filtered task"))
    _finish(grid[0, 0], pd.concat(tables.values()))
    figure.supxlabel("Improvement probability on the holdout tasks")
    figure.supylabel("On the filtered tasks")
    for kind in drawn.layouts:
        grid[0, 0].plot(
            [], [], _MARKS[kind], markersize=7, color=_COLOURS[kind], label=KIND_WORDS[kind]
        )
    drawing.add_legend(figure)

    gaps = "; ".join(
        f"{KIND_WORDS[kind].lower()}, {_mean_gap(tables[kind, lengths[0], sizes[0]])} and "
        f"{_mean_gap(tables[kind, lengths[-1], sizes[-1]])}"
        for kind in drawn.layouts
    )
    caption = f"{_MEANING} The mean gap in the first and last panel is: {gaps}. {drawn.why(change)}"
    return Drawing(figure, pd.concat(tables.values()), caption)


class _Samples:
    def __init__(self, log: Log, sweep: Sweep) -> None:
        rows.require_losses(sweep)
        self.layouts: dict[str, Layout] = diagnostics.swept_layouts(log, sweep)
        self._logits = diagnostics.task_logits(sweep)
        self._rng = np.random.default_rng(sweep.design.seed)

    def common(self, sizes: str) -> list[int]:
        """The `lengths` or `holdout_sizes` that every kind of partition has."""
        return sorted(set.intersection(*({*getattr(one, sizes)} for one in self.layouts.values())))

    def telling_change(self) -> Change:
        if "shift" not in self.layouts:
            return Change(*self._logits.mean().abs().idxmin())
        layout = self.layouts["shift"]
        sizes = (layout.train_size, layout.holdout_sizes[-1])
        drawn = layout.draw(_PARTITIONS, sizes, np.random.default_rng(0))
        inside, outside = (self._logits.iloc[side.ravel()] for side in (drawn.train, drawn.holdout))
        return Change(*(inside.mean() - outside.mean()).abs().fillna(-1).idxmax())

    def why(self, change: Change) -> str:
        which = "on which the groups differ most" if "shift" in self.layouts else "nearest to 0.5"
        return f"{change_words(change)} is drawn as the change {which}."

    def estimates(self, kind: str, change: Change, length: int, size: int) -> pd.DataFrame:
        logits, layout = self._logits[change].to_numpy(), self.layouts[kind]
        table = diagnostics.random_filter_estimates(
            logits, layout, (length, size), _PARTITIONS, self._rng
        )
        return table.assign(partition=kind, **change._asdict(), length=length, holdout_size=size)


def _scatter(axes: Axes, table: pd.DataFrame, kind: str, alpha: float) -> None:
    axes.plot(*[expit([-20, 20])] * 2, color=BLACK, linewidth=0.8)
    colour, x, y = _COLOURS[kind], table["holdout"], table["filtered"]
    centre_x, centre_y = expit([logit(x).mean(), logit(y).mean()])
    axes.plot(x, y, "o", color=colour, markersize=2.4, markeredgewidth=0, alpha=alpha)
    axes.plot(x.quantile(BOUNDS), [centre_y] * 2, color=colour, linewidth=1.8, zorder=3)
    axes.plot([centre_x] * 2, y.quantile(BOUNDS), color=colour, linewidth=1.8, zorder=3)
    axes.plot(centre_x, centre_y, _MARKS[kind], color=colour, ms=8, mec="white", zorder=4)


def _finish(shared: Axes, estimates: pd.DataFrame) -> None:
    """Logit scales, or a change that nearly always wins or loses is one blot in a corner."""
    values = np.append(estimates[["filtered", "holdout"]], [0.05, 0.95])
    limits = expit(logit([np.nanmin(values), np.nanmax(values)]) + np.array([-0.4, 0.4]))
    shared.set(xscale="logit", yscale="logit")
    for axis in (shared.xaxis, shared.yaxis):
        axis.set_ticks(_TICKS, [f"{tick:g}" for tick in _TICKS])
        axis.set_ticks([], minor=True)
    shared.set(xlim=limits, ylim=limits)


def _mean_gap(table: pd.DataFrame) -> str:
    gaps = (table["filtered"] - table["holdout"]).abs()
    return f"{gaps.mean():.2f}" if len(gaps) else "an unknown amount"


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
    caption = f"{_BARS} Its mean width is {', '.join(widths)}.{about_changes}"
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
        f"{_BARS} One run can only win, tie or lose, which is clipped to 0.75, 0.5 or 0.25, so "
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
