"""The surrogates and the sweep, summed up for a terminal."""

import pandas as pd
from tabulate import tabulate

from taskselect.evaluation.claims import CLAIMS, verdicts
from taskselect.evaluation.overview import cautions, gains_over_random
from taskselect.evaluation.sweep import Sweep
from taskselect.report.study.findings import WORDS


def surrogates_text(scores: pd.DataFrame) -> str:
    shown = scores["correlation"].map("{:.2f}".format, na_action="ignore").astype(object)
    cells = scores.assign(correlation=shown.fillna("none"))
    table = tabulate(cells.to_numpy(), list(cells), disable_numparse=True)
    known = scores["correlation"].dropna()
    median = "unknown, with so few trials" if known.empty else f"median {known.median():.2f}"
    return f"{table}\nSurrogates' cross-validated rank correlation: {median}."


def sweep_lines(sweep: Sweep, claims: pd.DataFrame) -> list[str]:
    gains, lines = gains_over_random(sweep), []
    if not gains.empty:
        table = gains.pivot(index="filter", columns=["partition", "holdout_size"], values="gain")
        headers = [f"{kind}, {size} held out" for kind, size in table.columns]
        lines += [
            "Gain in loss over the random filter, as a mean over changes and lengths:",
            tabulate(table.loc[gains["filter"].unique()], ["filter", *headers], floatfmt="+.4f"),
        ]
    lines += [
        f"{name} had the first {count} of {sweep.design.n_partitions} partitions."
        for name, count in sweep.fewer_partitions.items()
    ]
    return [*lines, _claims_table(claims), *cautions(sweep)]


def _claims_table(claims: pd.DataFrame) -> str:
    table = verdicts(claims)
    rows = [[claim, *map(WORDS.get, row), CLAIMS[claim]] for claim, *row in table.itertuples()]
    text = tabulate(rows, ["", *table, "the paper's claim"], maxcolwidths=64)
    untested = claims.dropna(subset="reason").groupby("reason", sort=False)["part"].unique()
    reasons = [f"Not tested ({', '.join(parts)}): {why}." for why, parts in untested.items()]
    return "\n".join(["", text, *reasons, ""])
