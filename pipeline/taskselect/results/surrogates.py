"""The surrogates' folder: the models, and how far to trust each."""

from pathlib import Path

import msgspec
import pandas as pd

from taskselect.files import write_text
from taskselect.method.surrogates import Models
from taskselect.results import stamps
from taskselect.results.tables import read_result, write_result

_MODELS = "models.json"
_SCORES = "correlations"


def write_surrogates(models: Models, scores: pd.DataFrame, folder: Path) -> list[str]:
    """Write the files, and give their names."""
    write_text(folder / _MODELS, msgspec.json.encode(models).decode())
    return [_MODELS, *write_result(scores, folder, _SCORES)]


def read_models(folder: Path, key: str) -> Models:
    """None of them, unless the folder is up to date."""
    if not stamps.is_current(folder, key):
        return {}
    return msgspec.json.decode((folder / _MODELS).read_bytes(), type=Models)


def read_scores(folder: Path, log_digest: str) -> pd.DataFrame:
    """Empty, unless they are of this log."""
    stamp = stamps.read_stamp(folder)
    of_this_log = stamp is not None and stamp.log == log_digest
    return read_result(folder, _SCORES) if of_this_log else pd.DataFrame()
