"""Runs that were tried more than once."""

import pandas as pd

from taskselect.errors import counted
from taskselect.importers.imported import Account
from taskselect.logs.schema import SLOT_COLUMNS
from taskselect.logs.statuses import endings


def ranked_attempts(runs: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """Unfinished runs, failures, successes; each in the order of the columns `by` that exist."""
    rank = runs["quality"].notna().astype(int)
    if "status" in runs:
        rank = rank.mask(endings(runs["status"]) == "unfinished", -1)
    keys = runs.filter(by).assign(rank=rank)
    order = ["rank", *keys.columns[:-1]]
    return runs.loc[keys.sort_values(order, na_position="first").index]


def without_attempts(
    runs: pd.DataFrame, superseded: pd.Series, why: str, account: Account
) -> pd.DataFrame:
    if superseded.any():
        retried = counted(len(runs[superseded].drop_duplicates(SLOT_COLUMNS)), "retried run")
        account.left_out[f"{counted(int(superseded.sum()), 'row')} of {retried}"] = why
    return runs[~superseded]
