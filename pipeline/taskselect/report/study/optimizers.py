"""Figure C: each optimizer's best quality over time."""

from itertools import cycle

from matplotlib.ticker import FormatStrFormatter, LogLocator, NullLocator

from taskselect.errors import counted
from taskselect.evaluation.diagnostics import shortfall_over_time
from taskselect.evaluation.sweep import Sweep
from taskselect.logs.log import Log
from taskselect.report.study import drawing
from taskselect.report.study.drawing import Drawing
from taskselect.report.study.rows import FigureUnavailable
from taskselect.report.style import BLACK, INDIGO, OLIVE, ROSE, TEAL, WINE

_PREFIX = "optimizer_"
_LINES = [(BLACK, "o"), (INDIGO, "s"), (ROSE, "^"), (TEAL, "D"), (OLIVE, "v"), (WINE, "x")]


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
