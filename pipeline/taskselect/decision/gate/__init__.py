"""The gate: which runs a decision still needs, and when to stop."""

from taskselect.decision.gate.design import Design, Slots
from taskselect.decision.gate.gate import Gate, Outlook, Progress
from taskselect.decision.gate.sequence import Limits, Result, Results, Run, Sequence
from taskselect.decision.gate.track_record import track_record

__all__ = [
    "Design",
    "Gate",
    "Limits",
    "Outlook",
    "Progress",
    "Result",
    "Results",
    "Run",
    "Sequence",
    "Slots",
    "track_record",
]
