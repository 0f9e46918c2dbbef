"""Figures 4, 7, 13, A and B: the filters' losses, by length and by cost."""

import pandas as pd
from matplotlib.axes import Axes

from taskselect.errors import counted
from taskselect.evaluation.overview import over_changes
from taskselect.evaluation.partitions import three_of
from taskselect.evaluation.sweep import Sweep
from taskselect.logs.log import Log
from taskselect.report.study import drawing, rows
from taskselect.report.study.drawing import Drawing
from taskselect.report.study.rows import KIND_WORDS, FigureUnavailable, change_words, panel_title
from taskselect.report.style import GREY, filter_line

# The doubt in a loss itself is mostly common to the filters, and would hide their differences.
_ERROR = "gain_over_all_error"
_INTERVALS = "90% intervals for a filter's difference from all tasks, from resampling the tasks"
_BANDS = f"Bands are {_INTERVALS}; a strip repeats one length's."
_OURS = "calibrated"
_COLUMNS = [
    *("partition", "train_size", "holdout_size", "filter", "length", "partitions"),
    *("cost_share", "excess_loss", "gain_over_all", _ERROR),
]


def draw_baselines(log: Log, sweep: Sweep) -> Drawing:
    data = rows.at_holdout(over_changes(rows.comparable_losses(sweep)), "min")
    data = data[data["filter"].isin([*rows.NO_SIMILARITY, "oracle"])]
    if "oracle" not in set(data["filter"]):
        raise FigureUnavailable("the sweep has no oracle")
    data = data.assign(floor=data["loss"] - data["excess_loss"])
    kinds = data.groupby("partition", sort=False)
    figure, (grid,) = drawing.panels(1, len(kinds), 2.6, sharey=True)
    for (_, panel), axes in zip(kinds, grid, strict=True):
        drawing.plot_lines(axes, panel, "loss")
        drawing.plot_bands(axes, panel, "loss", _ERROR)
        floor = panel["floor"].median()
        axes.axhline(floor, color=GREY, linewidth=4, alpha=0.45, label="a perfect filter")
        axes.set_title(panel_title(panel))
    grid[0].set_ylabel("Loss (lower is better)")
    figure.supxlabel(drawing.LENGTH_AXIS)
    drawing.add_legend(figure)

    first = next(iter(kinds))[1]
    at = first[first["length"] == rows.short_of(first)].set_index("filter")
    losses = ", ".join(f"{loss:.3f} for {name}" for name, loss in at["loss"].items())
    caption = (
        "The range of losses to expect, as a mean over the changes. The oracle sees the holdout's "
        f"modified runs. In the first panel, at length {rows.short_of(first)}, the loss is "
        f"{losses}; a perfect filter's is {first['floor'].median():.3f}. Bands are {_INTERVALS}."
    )
    return Drawing(figure, data, caption)


def draw_losses(log: Log, sweep: Sweep) -> Drawing:
    data = over_changes(rows.comparable_losses(sweep))
    kinds = data.groupby("partition", sort=False)
    sizes = {kind: three_of(of_kind["holdout_size"].tolist()) for kind, of_kind in kinds}
    figure, grid = drawing.panels(len(sizes), max(map(len, sizes.values())), 1 + 1.75 * len(sizes))
    for (kind, of_kind), row in zip(kinds, grid, strict=True):
        row[0].set_ylabel(KIND_WORDS[str(kind)], weight="bold")
        for axes in row[len(sizes[kind]) :]:
            axes.set_visible(False)
        for size, axes in zip(sizes[kind], row, strict=False):
            plot_losses(axes, of_kind[of_kind["holdout_size"] == size])
            drawing.stop_at_zero(axes)
            axes.set_title(counted(size, "holdout task"))
    figure.supxlabel(drawing.LENGTH_AXIS)
    figure.supylabel(drawing.LOSS_AXIS)
    drawing.add_legend(figure)

    largest = rows.at_holdout(data, "max").groupby("partition", sort=False)
    caption = (
        "The loss above its floor, as a mean over the changes; each panel has its own scale. "
        + "".join(f"{panel_title(panel)}: {_best_words(panel)}. " for _, panel in largest)
        + _BANDS
    )
    return Drawing(figure, data, caption)


def draw_helpful_change(log: Log, sweep: Sweep) -> Drawing:
    losses = rows.at_holdout(rows.comparable_losses(sweep), "max").dropna(subset="baseline")
    change = rows.most_helpful(sweep)
    data = rows.of_change(losses, change)
    if data.empty:
        raise FigureUnavailable("no partition has an estimate for the most helpful change")
    others = losses.drop(data.index).query("filter == 'random'")
    kinds = data.groupby("partition", sort=False)
    figure, (grid,) = drawing.panels(1, len(kinds), 2.9, sharey=True)
    for (kind, panel), axes in zip(kinds, grid, strict=True):
        plot_losses(axes, panel)
        usual = others[others["partition"] == kind].groupby("length")["excess_loss"].mean()
        if len(usual) > 1:
            axes.plot(usual, color=GREY, lw=4, alpha=0.3, label="random, other changes", zorder=1)
        axes.set_title(panel_title(panel))
    grid[0].set_ylim(bottom=0)
    grid[0].set_ylabel(drawing.LOSS_AXIS)
    figure.supxlabel(drawing.LENGTH_AXIS)
    drawing.add_legend(figure)

    short = rows.short_of(data)
    caption = (
        f"The change that helps most often, {change_words(change)}, has an improvement "
        f"probability of {rows.probabilities(sweep)[change]:.2f}. The nearer that is to 1, the "
        f"less the choice of tasks matters. At length {short} the worst filter's excess loss is "
        f"{data.loc[data['length'] == short, 'excess_loss'].max():.3f}. "
        f"{_BANDS}"
    )
    return Drawing(figure, pd.concat([data, others]), caption)


def plot_losses(axes: Axes, panel: pd.DataFrame) -> None:
    drawing.plot_lines(axes, panel, "excess_loss", markersize=2.8, linewidth=1.2)
    drawing.plot_bands(axes, panel, "excess_loss", _ERROR)
    drawing.plot_whiskers(axes, panel, "excess_loss", _ERROR, rows.short_of(panel))


def _best_words(panel: pd.DataFrame) -> str:
    short = rows.short_of(panel)
    feasible = rows.feasible(panel[panel["length"] == short])
    if feasible.empty:
        return f"no feasible filter of length {short} has an estimate"
    best = feasible.loc[feasible["excess_loss"].idxmin()]
    return (
        f"the best feasible filter of length {short} is {best['filter']}, with "
        f"{best['excess_loss']:.3f} against {best['excess_loss'] + best['gain_over_all']:.3f} for "
        "all tasks"
    )


def draw_calibrated(log: Log, sweep: Sweep) -> Drawing:
    data = _losses(sweep)
    if _OURS not in set(data["filter"]):
        raise FigureUnavailable(f"the sweep has no {_OURS} filter")
    data = pd.concat(rows.at_holdout(data, end) for end in ("min", "max")).drop_duplicates()
    kinds = data.groupby("partition", sort=False)
    columns = kinds["holdout_size"].nunique().max()
    figure, grid = drawing.panels(len(kinds), columns, 1 + 1.75 * len(kinds))
    findings = []
    for (_, of_kind), row in zip(kinds, grid, strict=True):
        for axes in row[of_kind["holdout_size"].nunique() :]:
            axes.set_visible(False)
        for (_, panel), axes in zip(of_kind.groupby("holdout_size"), row, strict=False):
            ours = panel["filter"] == _OURS
            drawing.plot_lines(axes, panel[~ours], "excess_loss", linewidth=1, markersize=2.2)
            drawing.plot_lines(axes, panel[ours], "excess_loss", linewidth=2.4, markersize=6)
            drawing.plot_bands(axes, panel[ours], "excess_loss", _ERROR)
            drawing.stop_at_zero(axes)
            axes.set_title(panel_title(panel))
            findings += _against_the_best(panel)
    figure.supxlabel(drawing.LENGTH_AXIS)
    figure.supylabel(drawing.LOSS_AXIS)
    drawing.add_legend(figure)
    caption = (
        f"A mean over the changes; each panel has its own scale. {_OURS} learns from the log's "
        "other setups, and its weights draw an estimate toward 0.5, which by itself lowers the "
        f"loss where runs are noisy. Its loss, and the best other feasible filter's: "
        f"{'; '.join(findings)}. {_about_ours(sweep)}"
    )
    return Drawing(figure, data, caption)


def draw_cost(log: Log, sweep: Sweep) -> Drawing:
    data = rows.at_holdout(_losses(sweep), "max").query("cost_share > 0")
    if data.empty:
        raise FigureUnavailable("the baseline's runs have no recorded seconds")
    kinds = data.groupby("partition", sort=False)
    figure, (grid,) = drawing.panels(1, len(kinds), 3.0)
    findings = []
    for (_, panel), axes in zip(kinds, grid, strict=True):
        for name, line in panel.groupby("filter", sort=False):
            if name == "all":
                axes.axhline(line["excess_loss"].iloc[0], **filter_line("all"))
            else:
                axes.plot(line["cost_share"], line["excess_loss"], **filter_line(str(name)))
        drawing.plot_whiskers(axes, panel, "excess_loss", _ERROR, rows.short_of(panel))
        drawing.stop_at_zero(axes)
        axes.set(title=panel_title(panel), xlim=(0, 1.03), xticks=[0, 0.25, 0.5, 0.75, 1])
        axes.set_xticklabels(["0", "25%", "50%", "75%", "all"])
        findings.append(f"{panel_title(panel)}: {_cheapest_match(panel)}.")
    grid[0].set_ylabel(drawing.LOSS_AXIS)
    figure.supxlabel("Cost, as a share of running all the train tasks")
    drawing.add_legend(figure)
    caption = (
        "A mark is a length, and its cost is the baseline's recorded time on the chosen tasks. "
        f"{' '.join(findings)} The strips have, for one length, 90% intervals for a filter's "
        "difference from all tasks."
    )
    if _OURS in set(data["filter"]):
        caption += f" {_about_ours(sweep)}"
    return Drawing(figure, data, caption)


def _losses(sweep: Sweep) -> pd.DataFrame:
    return over_changes(rows.all_losses(sweep))[_COLUMNS]


def _against_the_best(panel: pd.DataFrame) -> list[str]:
    short = rows.short_of(panel)
    losses = rows.feasible(panel[panel["length"] == short]).set_index("filter")["excess_loss"]
    rivals = losses.drop(_OURS, errors="ignore")
    if _OURS not in losses or rivals.empty:
        return []
    return [
        f"{losses[_OURS]:.3f} and {rivals.min():.3f} ({rivals.idxmin()}) at "
        f"{panel_title(panel).lower()}, length {short}"
    ]


def _about_ours(sweep: Sweep) -> str:
    count = sweep.fewer_partitions.get(_OURS, sweep.design.n_partitions)
    return (
        f"{_OURS} had {count} partitions, and is placed by its difference from all tasks on those. "
        "Its interval counts their noise, but not the choice of tasks, so it is no test."
    )


def _cheapest_match(panel: pd.DataFrame) -> str:
    fewer = rows.feasible(panel[panel["length"] < panel["train_size"]])
    matches = fewer[fewer["gain_over_all"] >= 0]
    if matches.empty:
        return "no feasible filter does as well as all tasks with fewer"
    best = matches.loc[matches["cost_share"].idxmin()]
    return (
        f"the cheapest feasible filter that does as well as all tasks is {best['filter']}, at "
        f"{best['cost_share']:.0%} of the cost"
    )
