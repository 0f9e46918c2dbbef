"""Words that the study's figures and tables share."""

import pandas as pd

from taskselect.errors import counted
from taskselect.method.improvement import Change

KIND_WORDS = {"random": "No shift", "shift": "Shift"}


def change_words(change: Change) -> str:
    return f"{change.baseline} → {change.modified}"


def panel_title(panel: pd.DataFrame) -> str:
    first = panel.iloc[0]
    return f"{KIND_WORDS[first['partition']]}, {counted(first['holdout_size'], 'holdout task')}"
