"""An Optuna study, whichever kind of file it came from."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

# Optuna's states that are final, by the log's names for them.
FINAL_STATES = {"COMPLETE": "complete", "PRUNED": "pruned", "FAIL": "failed"}


@dataclass(frozen=True)
class OptunaStudy:
    name: str
    file: Path
    default_setup: str
    objectives: int
    direction: str | None  # an export does not record it
    attributes: Mapping[str, Any]
    trials: pd.DataFrame  # number, state (Optuna's), value, seconds, feasible and params_*
