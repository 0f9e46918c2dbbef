"""What would settle an inconclusive verdict: more repeats, or more tasks."""

from typing import Literal, NamedTuple

import pandas as pd

from taskselect.decision.comparison import repeats
from taskselect.method.error_model import Estimate
from taskselect.method.intervals import FEWEST_DECIDING_TASKS

Need = Literal["repeats", "tasks"]


class Advice(NamedTuple):
    needs: Need | None
    text: str


def advise(
    table: pd.DataFrame, tied: pd.Series, ties: str, estimate: Estimate | None = None
) -> Advice:
    """From `compare_tasks` and `tied_shares` on the tasks that count, and a plan's estimate."""
    if (tied == 1).all():
        return Advice(None, "Every pairing is a tie, so neither more repeats nor more tasks help.")
    if estimate is None:
        return _advise_without_plan(table, tied, ties)
    return advise_with_plan(estimate)


def advise_with_plan(estimate: Estimate) -> Advice:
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


def _advise_without_plan(table: pd.DataFrame, tied: pd.Series, ties: str) -> Advice:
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
    share = _noise_share(table, tied, ties)
    reason = f"run noise explains about {share:.0%} of the tasks' disagreement."
    if share >= 0.5:
        return Advice("repeats", f"More repeats would help, as would more tasks: {reason}")
    return Advice("tasks", f"More tasks would help more than more repeats: {reason}")


def _noise_share(table: pd.DataFrame, tied: pd.Series, ties: str) -> float:
    """The part of the variance of the tasks' fractions that their own repeats account for."""
    fraction, count = table["fraction"], repeats(table)
    of_a_pairing = fraction * (1 - fraction) - (tied / 4 if ties == "half" else 0.0)
    # All against all, n runs a side give 2/3 of the variance of n matched pairs (Mann-Whitney).
    efficiency = (table["pairings"] > count).map({True: 2 / 3, False: 1.0})
    noise = (efficiency * of_a_pairing / (count - efficiency))[count > 1].mean()
    return 1.0 if fraction.var() <= noise else float(noise / fraction.var())
