"""What other tools' words for the end of a run mean."""

from typing import Literal

import pandas as pd

from taskselect.tables.cells import as_text
from taskselect.tables.names import fold

Ending = Literal["finished", "failed", "unfinished"]

_WORDS: dict[Ending, str] = {
    "finished": "ok done finished complete completed success successful succeeded",
    "failed": (
        "fail failed failure error errored exception crash crashed aborted killed "
        "timeout timed_out oom out_of_memory"
    ),
    # Stopped from outside, or not yet: neither says anything of the setup.
    "unfinished": (
        "unfinished running in_progress started scheduled submitted pending queued waiting "
        "cancelled canceled preempted interrupted skipped lost"
    ),
}
_ENDINGS = {word: ending for ending, words in _WORDS.items() for word in words.split()}


def plain_statuses(column: pd.Series) -> pd.Series:
    """`timed_out` for `Timed out.`"""
    text = as_text(column)
    return as_text(text.map({word: fold(word).rstrip(".") for word in text.dropna().unique()}))


def endings(statuses: pd.Series) -> pd.Series:
    """Each status as an `Ending`; missing where it is blank or an unknown word."""
    return plain_statuses(statuses).map(_ENDINGS)
