"""A backtest as text."""

import pandas as pd

from taskselect.errors import counted
from taskselect.evaluation.backtest import (
    LEAST_COVERAGE,
    MOST_WRONG,
    NEAR_BEST,
    SMALL_REDUCTION,
    Backtest,
    GuardCounts,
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
    "reduction_miss": ("reduction miss", "{:.1%}"),
    "reduction_coverage": ("its coverage", "{:.1%}"),
    "verdicts": ("verdicts", "{}"),
}


def backtest_text(backtest: Backtest) -> str:
    """Lay out a backtest for a terminal.

    Args:
        backtest: Its tables and advice.

    Returns:
        A table for each kind of scenario and one by size of change, the guards and the advice.
    """
    results, sections = backtest.results, []
    for shifted, rows in results.groupby("shifted"):
        cells = {title: _cells(rows, name) for name, (title, _) in _CELLS.items()}
        sections.append(f"{SIDES[shifted]}:\n{_table(rows, cells)}")
    sections += [_by_size(backtest.verdicts), _guards(backtest.guards)]
    if backtest.recommendation:
        sections.append(_advice(backtest.recommendation, results["length"].isna().all()))
    elif not results["decided"].any():
        sections.append(
            "No filter decided any verdict, so none is recommended: the log's changes are too "
            "small to tell from so few tasks and repeats."
        )
    return "\n\n".join(filter(None, sections))


def as_options(choice: Recommendation | GuardCounts) -> str:
    """Spell a choice as `select` takes it.

    Args:
        choice: A filter and a length.

    Returns:
        Such as "filter=calibrated length=8".
    """
    length = "" if choice.length is None else f" length={choice.length}"
    return f"filter={printable(choice.filter)}{length}"


def _cells(rows: pd.DataFrame, name: str) -> pd.Series:
    values = rows[name].round(1) if name == "n_tasks" else rows[name]
    return values.map(_CELLS[name][1].format, na_action="ignore").astype("str").fillna("unknown")


def _table(rows: pd.DataFrame, cells: dict[str, pd.Series]) -> str:
    # A filter that ignores the length, such as `all`, is shown once.
    shown = pd.DataFrame({"filter": rows["filter"], **cells}).drop_duplicates()
    return plain_table(shown, ("filter",))


def _by_size(verdicts: pd.DataFrame) -> str:
    keys, measures = ["filter", "length"], ["excess_loss", "decided", "wrong"]
    rows = verdicts.groupby(keys, sort=False, dropna=False)[["n_tasks"]].mean()
    cells, counts = {"tasks": _cells(rows, "n_tasks").to_numpy()}, []
    for size, part in reversed(list(verdicts.groupby("size"))):
        groups = part.groupby(keys, dropna=False)
        means = groups[measures].mean().reindex(rows.index)
        titles = [f"{size}: loss", f"{size}: decided", f"{size}: wrong"]
        cells |= {t: _cells(means, n).to_numpy() for t, n in zip(titles, measures, strict=True)}
        counts.append(f"{groups.size().max()} {size}")
    table = pd.DataFrame(cells).assign(length=rows.index.get_level_values("length"))
    table = table.assign(filter=rows.index.get_level_values("filter")).sort_values(
        "length", kind="stable"
    )
    return (
        f"By size of change ({', '.join(counts)}); a small one moves the mean error by under "
        f"{SMALL_REDUCTION:.0%}:\n{_table(table, {title: table[title] for title in cells})}"
    )


def _guards(guards: GuardCounts) -> str:
    if not guards.shipped:
        return ""
    rules = ", ".join(f"{rule} {count}" for rule, count in guards.by_rule.items())
    return (
        f"With {as_options(guards)}, the interval ships {counted(guards.shipped, 'change')}. "
        f"The guards block {guards.blocked}{f' ({rules})' if rules else ''}, and "
        f"{guards.clearly_good_blocked} of the {guards.clearly_good} that are clearly good."
    )


def _advice(choice: Recommendation, within_cost: bool) -> str:
    reason = (
        "for the least loss within the cost"
        if within_cost
        else f"the fewest tasks with a loss within {NEAR_BEST - 1:.0%} of the best"
    )
    basis = " on small changes" if choice.for_small_changes else ""
    advice = f"Recommended: {as_options(choice)}, {reason}{basis}."
    if choice.reliable:
        return advice
    return (
        f"{advice} Take care: on this log no filter's intervals covered {LEAST_COVERAGE:.0%} "
        f"with at most {MOST_WRONG:.0%} of verdicts wrong."
    )
