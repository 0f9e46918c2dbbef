"""The parts of a sweep that the figures draw, and their names."""

import pandas as pd

from taskselect.errors import counted
from taskselect.evaluation.overview import improvement_by_change, levelled_losses
from taskselect.evaluation.partitions import short_length
from taskselect.evaluation.sweep import Sweep
from taskselect.method.improvement import Change

KIND_WORDS = {"random": "No shift", "shift": "Shift"}
NO_SIMILARITY = ["all", "random"]
_MOST_CHANGES = 12


def require_losses(sweep: Sweep) -> None:
    if sweep.losses.empty:
        raise FigureUnavailable("the sweep has no losses")


def all_losses(sweep: Sweep) -> pd.DataFrame:
    require_losses(sweep)
    return levelled_losses(sweep)


def comparable_losses(sweep: Sweep) -> pd.DataFrame:
    """The losses of the filters that had every partition; the others' are far noisier."""
    losses = all_losses(sweep)
    return losses[~losses["filter"].isin(sweep.fewer_partitions)]


def feasible(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows of the filters that choose some tasks, and that production could use."""
    return rows[~rows["filter"].isin(["all", "oracle"])]


def at_holdout(rows: pd.DataFrame, extreme: str) -> pd.DataFrame:
    """The rows of each kind of partition's "min" or "max" holdout size."""
    sizes = rows.groupby("partition")["holdout_size"].transform(extreme)
    return rows[rows["holdout_size"] == sizes]


def of_change(rows: pd.DataFrame, change: Change) -> pd.DataFrame:
    return rows[(rows["baseline"] == change.baseline) & (rows["modified"] == change.modified)]


def short_of(rows: pd.DataFrame) -> int:
    """Of these rows' lengths, the nearest to a fifth of the train tasks."""
    wanted = short_length(rows["train_size"].iloc[0])
    return int(min(rows["length"].unique(), key=lambda length: abs(length - wanted)))


def probabilities(sweep: Sweep) -> dict[Change, float]:
    """Each change that was judged, with its improvement probability over all tasks."""
    if sweep.improvements.empty:
        raise FigureUnavailable("the sweep has no change")
    table = improvement_by_change(sweep)
    return {Change(row.baseline, row.modified): row.p_improve for row in table.itertuples()}


def most_helpful(sweep: Sweep) -> Change:
    by_change = probabilities(sweep)
    return max(by_change, key=by_change.__getitem__)


def shown_changes(sweep: Sweep) -> tuple[list[Change], str]:
    """As many changes as a figure can hold, and a caption's words on them."""
    changes = list(probabilities(sweep))
    shown, words = changes[:_MOST_CHANGES], ""
    if len({change.baseline for change in shown}) == 1:
        words += f" The changes are from {shown[0].baseline}."
    if shown != changes:
        words += f" The first {len(shown)} of {len(changes)} are drawn."
    return shown, words


class FigureUnavailable(Exception):
    """The log cannot support this figure. The message says why."""


def change_words(change: Change) -> str:
    return f"{change.baseline} → {change.modified}"


def panel_title(panel: pd.DataFrame) -> str:
    first = panel.iloc[0]
    return f"{KIND_WORDS[first['partition']]}, {counted(first['holdout_size'], 'holdout task')}"
