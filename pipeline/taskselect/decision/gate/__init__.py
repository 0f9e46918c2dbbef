"""The gate: which runs a decision still needs, and when to stop."""

from taskselect.decision.gate.design import Design
from taskselect.decision.gate.gate import Gate, Outlook, Progress
from taskselect.decision.gate.sequence import Limits, Results, Run, Sequence

__all__ = ["Design", "Gate", "Limits", "Outlook", "Progress", "Results", "Run", "Sequence"]
