"""Which runs a study asks for, which of them are missing, and in what order to do them."""

from taskselect.batch.planning.batch import Batch
from taskselect.batch.planning.grid import RunGrid, Setup, WarmStart, donors_first
from taskselect.batch.planning.schedule import Schedule
from taskselect.batch.planning.state import ResolvedRun, StudyState

__all__ = [
    "Batch",
    "ResolvedRun",
    "RunGrid",
    "Schedule",
    "Setup",
    "StudyState",
    "WarmStart",
    "donors_first",
]
