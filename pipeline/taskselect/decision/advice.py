"""What would settle an inconclusive verdict: more repeats, or more tasks."""

from typing import Literal, NamedTuple

import pandas as pd

from taskselect.decision.comparison import repeats
from taskselect.method.error_model import Estimate
from taskselect.method.intervals import FEWEST_DECIDING_TASKS

Need = Literal["repeats", "tasks"]


class Advice(NamedTuple):
    """What more runs should be of, if any would help, and why."""

    needs: Need | None
    text: str


def advise(table: pd.DataFrame, ties: str, estimate: Estimate | None = None) -> Advice:
    """Say what would narrow the interval most.

    Args:
        table: From `compare_tasks`, for the tasks that count.
        ties: The rule for ties.
        estimate: With a plan, the sources of the uncertainty.

    Returns:
        The need, and a sentence or two.
    """
    if (table["tied"] == 1).all():
        return Advice(None, "Every pairing is a tie, so neither more repeats nor more tasks help.")
    if estimate is None:
        return _advise_without_plan(table, ties)
    return _advise_with_plan(estimate)


def _advise_with_plan(estimate: Estimate) -> Advice:
    shares = (
        f"Of the uncertainty, {estimate.repeats_share:.0%} is run noise, "
        f"{estimate.tasks_share:.0%} comes from the tasks left out, and "
        f"{estimate.production_share:.0%} from what no task of the log shows of production."
    )
    if estimate.production_share > estimate.repeats_share + estimate.tasks_share:
        return Advice(
            "tasks",
            "More tasks would help more than more repeats, if they are new to the log and "
            f"resemble production. {shares}",
        )
    if estimate.repeats_share > estimate.tasks_share:
        return Advice("repeats", f"More repeats would help more than more tasks. {shares}")
    return Advice(
        "tasks", f"More tasks would help more than more repeats: select a longer plan. {shares}"
    )


def _advise_without_plan(table: pd.DataFrame, ties: str) -> Advice:
    if len(table) < FEWEST_DECIDING_TASKS:
        return Advice(
            "tasks",
            f"More tasks are needed: fewer than {FEWEST_DECIDING_TASKS} agree by chance too often "
            "to decide, however many repeats they have.",
        )
    if repeats(table).max() == 1:
        return Advice(
            "repeats",
            "More repeats would help, as would more tasks: one repeat cannot tell run noise from "
            "real differences between the tasks.",
        )
    share = _noise_share(table, ties)
    reason = f"run noise explains about {share:.0%} of the tasks' disagreement."
    if share >= 0.5:
        return Advice("repeats", f"More repeats would help, as would more tasks: {reason}")
    return Advice("tasks", f"More tasks would help more than more repeats: {reason}")


def _noise_share(table: pd.DataFrame, ties: str) -> float:
    """The part of the variance of the tasks' fractions that their own repeats account for."""
    fraction, count = table["won"], repeats(table)
    of_a_pairing = fraction * (1 - fraction) - (table["tied"] / 4 if ties == "half" else 0.0)
    # All against all, n runs a side give 2/3 of the variance of n matched pairs (Mann-Whitney).
    efficiency = (table["pairings"] > count).map({True: 2 / 3, False: 1.0})
    noise = (efficiency * of_a_pairing / (count - efficiency))[count > 1].mean()
    return 1.0 if fraction.var() <= noise else float(noise / fraction.var())
