"""Starting a worker's process, and talking to it."""

import os
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from typing import Any

from taskselect.batch.job import Job
from taskselect.batch.outcome import Outcome, Status
from taskselect.batch.worker.processes import kill_group
from taskselect.errors import describe_exit

_THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "BLIS_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMEXPR_NUM_THREADS",
    "NUMBA_NUM_THREADS",
    "RAYON_NUM_THREADS",
    "POLARS_MAX_THREADS",
    "LOKY_MAX_CPU_COUNT",
)
# Not PYTHONPATH, which would also reach the programs that a system starts.
_MAIN = """import sys; sys.path[:] = sys.argv[2:]
from taskselect.batch.worker.serve import main; main(int(sys.argv[1]))"""
_POLL_SECONDS = 0.1
_EXIT_SECONDS = 5.0


class Worker:
    """Does one job at a time. Its process starts on demand, and ends when this one does.

    It is a plain subprocess, because `multiprocessing` can start none inside Dask's workers.
    """

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._connection: Connection | None = None

    @property
    def is_alive(self) -> bool:
        return self._process is not None and self._process.poll() is None

    def run(self, job: Job, cancelled: Callable[[], bool]) -> Outcome | None:
        """The job's outcome, or None once `cancelled()` is true."""
        run_group = None
        try:
            if not self.is_alive:
                self._start()
        except OSError as error:
            return Outcome(Status.OUTSIDE, error=f"cannot start a worker: {error.strerror}")
        assert self._connection is not None
        try:
            self._connection.send(job)
            while not cancelled():
                if self._connection.poll(_POLL_SECONDS):
                    message: Any = self._connection.recv()
                    if isinstance(message, Outcome):
                        return message
                    run_group = message
        except (EOFError, OSError):
            if run_group is not None:
                kill_group(run_group)
            status = Status.OUTSIDE if run_group is None else Status.CRASHED
            return Outcome(status, error=f"its worker {describe_exit(self.close())}")
        self.close()
        return None

    def close(self) -> int:
        """End the process, with any run in it, and give its exit code."""
        process, connection = self._process, self._connection
        self._process = self._connection = None
        if process is None or connection is None:
            return 0
        connection.close()
        process.terminate()
        with suppress(subprocess.TimeoutExpired):
            return process.wait(_EXIT_SECONDS)
        process.kill()
        return process.wait()

    def _start(self) -> None:
        self.close()
        ours, theirs = Pipe()
        settings = {**dict.fromkeys(_THREAD_VARIABLES, "1"), "PYTHONHASHSEED": "0"}
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-c", _MAIN, str(theirs.fileno()), *sys.path],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                env=os.environ | settings,
                start_new_session=True,  # so it outlives a killed driver long enough to clean up
            )
        self._connection = ours
