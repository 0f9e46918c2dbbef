"""Every figure: the paper's under their numbers, and ours under letters."""

from collections.abc import Callable
from functools import partial

from taskselect.evaluation.sweep.run import Sweep
from taskselect.logs.log import Log
from taskselect.report.study import (
    agreement,
    calibrated,
    differences,
    gains,
    groups,
    losses,
    optimizers,
    precision,
    qualities,
)
from taskselect.report.study.drawing import Drawing

FIGURES: dict[str, tuple[str, Callable[[Log, Sweep], Drawing]]] = {
    "1": ("Winning model families", groups.draw_families),
    "2": ("The tasks' descriptors", groups.draw_descriptors),
    "4": ("The oracle and the simple baselines", losses.draw_baselines),
    "5": ("Random tasks against the holdout", agreement.draw_agreement),
    "6": ("Gain over the random filter", gains.draw_gains),
    "7": ("Loss by filter length", losses.draw_losses),
    "8": ("Qualities by setup and task", qualities.draw_qualities),
    "10": ("Improvement by change and number of tasks", precision.draw_by_tasks),
    "11": ("One run a task against many", precision.draw_by_runs),
    "12": ("Random tasks against the holdout, by size", agreement.draw_agreement_by_size),
    "13": ("Loss for the most helpful change", losses.draw_helpful_change),
    "14": ("Gain by change, with no shift", partial(gains.draw_gains_by_change, kind="random")),
    "15": ("Gain by change, under shift", partial(gains.draw_gains_by_change, kind="shift")),
    "16": ("Which differences are significant", differences.draw_differences),
    "A": ("The calibrated filter beside the paper's", calibrated.draw_calibrated),
    "B": ("Loss against cost", calibrated.draw_cost),
    "C": ("The optimizers over time", optimizers.draw_optimizers),
}


def file_name(number: str) -> str:
    """figure07 or figureA, so that a folder lists them in order."""
    return f"figure{number.zfill(2) if number.isdigit() else number}"
