"""A backtest as text."""

import pandas as pd

from taskselect.evaluation.backtest import (
    LEAST_COVERAGE,
    MOST_WRONG,
    NEAR_BEST,
    Recommendation,
)
from taskselect.report.names import plain_table, printable

SIDES = {False: "Without shift", True: "With shift"}
_CELLS = {
    "n_tasks": ("tasks", "{:.4g}"),
    "excess_loss": ("excess loss", "{:.4f}"),
    "coverage": ("coverage", "{:.1%}"),
    "decided": ("decided", "{:.1%}"),
    "wrong": ("wrong", "{:.1%}"),
    "cost_share": ("cost", "{:.1%}"),
    "verdicts": ("verdicts", "{}"),
}


def backtest_text(results: pd.DataFrame, recommendation: Recommendation | None) -> str:
    """Lay out a backtest for a terminal.

    Args:
        results: A backtest's.
        recommendation: Its advice, if it has any.

    Returns:
        A table for each kind of scenario, and the advice.
    """
    sections = [
        f"{SIDES[shifted]}:\n{_table(rows)}" for shifted, rows in results.groupby("shifted")
    ]
    if recommendation:
        sections.append(_advice(recommendation, within_cost=results["length"].isna().all()))
    if not results["decided"].any():
        sections.append(
            "No filter decided any verdict: the log's changes are too small to tell "
            "from its tasks and repeats."
        )
    return "\n\n".join(sections)


def as_options(choice: Recommendation) -> str:
    """Spell a recommendation as `select` takes it.

    Args:
        choice: The recommendation.

    Returns:
        Such as "filter=calibrated length=8".
    """
    length = "" if choice.length is None else f" length={choice.length}"
    return f"filter={printable(choice.filter)}{length}"


def _table(results: pd.DataFrame) -> str:
    # A filter that ignores the length, such as `all`, is shown once.
    shown = results.round({"n_tasks": 1}).drop(columns="length").drop_duplicates()
    cells = {
        title: shown[name].map(pattern.format, na_action="ignore").astype("str").fillna("unknown")
        for name, (title, pattern) in _CELLS.items()
    }
    return plain_table(pd.DataFrame({"filter": shown["filter"], **cells}), ("filter",))


def _advice(choice: Recommendation, within_cost: bool) -> str:
    reason = (
        "for the least loss within the cost"
        if within_cost
        else f"the fewest tasks with a loss within {NEAR_BEST - 1:.0%} of the best"
    )
    advice = f"Recommended: {as_options(choice)}, {reason}."
    if choice.reliable:
        return advice
    return (
        f"{advice} Take care: on this log no filter's intervals covered {LEAST_COVERAGE:.0%} "
        f"with at most {MOST_WRONG:.0%} of verdicts wrong."
    )
