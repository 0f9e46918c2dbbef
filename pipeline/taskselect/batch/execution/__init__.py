"""Doing runs within their limits, on this machine or on a cluster.

`dispatch` hands each `RunRequest` to an `Executor`, which gives it to a `Worker`. The worker's
process, in `supervisor`, forks the run. `dask` is not imported here, as it needs an extra.
"""

from taskselect.batch.execution.dispatch import RunSource, deferred_signals, dispatch
from taskselect.batch.execution.executors import Executor, LocalExecutor
from taskselect.batch.execution.program_run import ProgramRun
from taskselect.batch.execution.request import Limits, RunRequest
from taskselect.batch.execution.system_run import SystemRun

__all__ = [
    "Executor",
    "Limits",
    "LocalExecutor",
    "ProgramRun",
    "RunRequest",
    "RunSource",
    "SystemRun",
    "deferred_signals",
    "dispatch",
]
