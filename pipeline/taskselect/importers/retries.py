"""Runs that were tried more than once."""

import pandas as pd

from taskselect.errors import counted
from taskselect.importers.imported import Account
from taskselect.logs.schema import SLOT_COLUMNS


def ranked_attempts(runs: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """Failures before successes, and each in the order of those columns of `by` that exist."""
    order = ["finished", *(name for name in by if name in runs)]
    ranked = runs.assign(finished=runs["quality"].notna()).sort_values(order, na_position="first")
    return ranked.drop(columns="finished")


def without_attempts(
    runs: pd.DataFrame, superseded: pd.Series, why: str, account: Account
) -> pd.DataFrame:
    if superseded.any():
        retried = counted(len(runs[superseded].drop_duplicates(SLOT_COLUMNS)), "retried run")
        account.left_out[f"{counted(int(superseded.sum()), 'row')} of {retried}"] = why
    return runs[~superseded]
