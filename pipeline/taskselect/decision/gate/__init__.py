"""The gate: which runs a decision still needs, and when to stop."""

from taskselect.decision.gate.design import GateDesign, Slots
from taskselect.decision.gate.gate import Gate, LastLook, Outlook
from taskselect.decision.gate.sequence import GateLimits, Result, Results, Run, SequentialTest
from taskselect.decision.gate.track_record import track_record

__all__ = [
    "Gate",
    "GateDesign",
    "GateLimits",
    "LastLook",
    "Outlook",
    "Result",
    "Results",
    "Run",
    "SequentialTest",
    "Slots",
    "track_record",
]
