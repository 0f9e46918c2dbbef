"""Batches: which runs a study lacks, doing them safely, and keeping their results.

`planning` says which runs are wanted, `store` keeps those that were done, `execution` does them,
and `status` reports on them. `driver` joins the four.
"""

from taskselect.batch.driver import BatchResult, RunSettings, preview, run_batch
from taskselect.batch.planning import Batch, Setup, WarmStart

__all__ = ["Batch", "BatchResult", "RunSettings", "Setup", "WarmStart", "preview", "run_batch"]
