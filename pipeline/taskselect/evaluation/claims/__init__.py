"""The paper's seven claims, tested on one log and pooled over several. See docs/claims.md."""

from taskselect.evaluation.claims.effects import Measured
from taskselect.evaluation.claims.measuring import judge_claims, measure_claims, winning_families
from taskselect.evaluation.claims.pooling import MeasuredLog, judge_logs, task_keys
from taskselect.evaluation.claims.rules import (
    CLAIMS,
    CONTRADICTED,
    NEGLIGIBLE,
    PARTS,
    SUPPORTED,
    UNDECIDED,
    UNTESTABLE,
    verdicts,
)

__all__ = [
    "CLAIMS",
    "CONTRADICTED",
    "NEGLIGIBLE",
    "PARTS",
    "SUPPORTED",
    "UNDECIDED",
    "UNTESTABLE",
    "Measured",
    "MeasuredLog",
    "judge_claims",
    "judge_logs",
    "measure_claims",
    "task_keys",
    "verdicts",
    "winning_families",
]
