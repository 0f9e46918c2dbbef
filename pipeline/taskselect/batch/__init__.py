"""Batches: which runs a study lacks, doing them safely, and keeping their results.

`planning` says which runs are wanted, `store` keeps those that were done, `execution` does them,
and `status` reports on them. `driver` joins the four for a study, and `runners` does the runs that
a gate asks for, by a study's systems or a user's own program.
"""

from taskselect.batch.driver import BatchResult, RunSettings, preview, run_batch
from taskselect.batch.planning import Batch, Setup, WarmStart
from taskselect.batch.runners import ProgramRunner, Runner, StudyRunner

__all__ = [
    "Batch",
    "BatchResult",
    "ProgramRunner",
    "RunSettings",
    "Runner",
    "Setup",
    "StudyRunner",
    "WarmStart",
    "preview",
    "run_batch",
]
