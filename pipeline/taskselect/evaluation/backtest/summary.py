"""A replay's figures by filter and length, and the choice that they favour."""

from collections.abc import Collection
from dataclasses import dataclass

import pandas as pd

from taskselect.evaluation.backtest.replay import Outcome, Replay

LEAST_COVERAGE, MOST_WRONG = 0.8, 0.05
NEAR_BEST = 1.2  # losses this close are within what another draw of scenarios would move
LEAST_ANSWERED = 0.95


@dataclass(frozen=True)
class Recommendation:
    filter: str
    length: int | None  # None within a cost, and for a filter that ignores the length
    reliable: bool  # whether its intervals held


def results(replay: Replay) -> pd.DataFrame:
    """Plain means over scenarios and changes, with the number of `verdicts` behind each."""
    groups = replay.outcomes.groupby(["shifted", "filter", "length"], sort=False, dropna=False)
    table = groups[list(Outcome._fields)].mean().assign(verdicts=groups.size()).reset_index()
    table["length"] = table["length"].astype("Int64")
    columns = ["filter", "length", "shifted", *Outcome._fields, "verdicts"]
    return table.sort_values(["shifted", "length"], kind="stable", ignore_index=True)[columns]


def recommend(table: pd.DataFrame, references: Collection[str] = ()) -> Recommendation | None:
    """The fewest tasks with a loss near the best, among the choices whose intervals held.

    Shifted and unshifted scenarios count the same. `references` cannot be recommended.
    """
    choices = (
        table[~table["filter"].isin(references)]
        .groupby(["filter", "length"], dropna=False)
        .agg(
            excess_loss=("excess_loss", "mean"),
            coverage=("coverage", "min"),
            wrong=("wrong", "max"),
            n_tasks=("n_tasks", "mean"),
            verdicts=("verdicts", "sum"),
        )
        .reset_index()
    )
    if choices.empty:
        return None
    # A mean over only the changes that a filter could answer does not compare with the others'.
    choices = choices[choices["verdicts"] >= LEAST_ANSWERED * choices["verdicts"].max()]
    reliable = (choices["coverage"] >= LEAST_COVERAGE) & (choices["wrong"] <= MOST_WRONG)
    if reliable.any():
        choices = choices[reliable]
    near_best = choices[choices["excess_loss"] <= NEAR_BEST * choices["excess_loss"].min() + 1e-12]
    # Within a cost, every choice is affordable, and many cheap tasks are no drawback.
    order = ["excess_loss"] if choices["length"].isna().all() else ["n_tasks", "excess_loss"]
    best = near_best.sort_values(order, kind="stable").iloc[0]
    has_length = pd.notna(best["length"]) and best["n_tasks"] <= best["length"]
    length = int(best["length"]) if has_length else None
    return Recommendation(best["filter"], length, bool(reliable.any()))
