"""One run in a forked process, held to its limits."""

import faulthandler
import os
import signal
import sys
import time
from dataclasses import replace
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import NoReturn

import msgspec
import psutil

from taskselect.automl.system import System
from taskselect.batch.job import Job
from taskselect.batch.outcome import Outcome, Status
from taskselect.batch.worker import processes
from taskselect.batch.worker.attempt import Phase, attempt
from taskselect.batch.worker.scratch import use_scratch
from taskselect.errors import describe_exit

_POLL_SECONDS = 0.05
_SCAN_SECONDS = 0.5  # listing descendants reads the whole process table
_OUTPUT_KEPT = 4000
_CHUNK = 1 << 16
_GB = 2**30


def supervise(job: Job, system: System, driver: Connection, scratch: Path) -> Outcome:
    """Raises `EOFError` if the driver goes away. No process of the run survives this call."""
    (reports, reports_end), (output, output_end) = os.pipe(), os.pipe()
    try:
        try:
            if (pid := os.fork()) == 0:
                driver.close()
                _be_the_run(job, system, scratch, reports_end, output_end)
        finally:
            os.close(reports_end)
            os.close(output_end)
        try:
            driver.send(pid)
            return _Watch(job, pid, reports, output).until_end(driver)
        finally:
            processes.kill_group(pid)
            processes.kill_descendants()
    finally:
        os.close(reports)
        os.close(output)


def _be_the_run(job: Job, system: System, scratch: Path, reports: int, output: int) -> NoReturn:
    try:
        os.setpgid(0, 0)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        os.dup2(output, 1)
        os.dup2(output, 2)
        if sys.version_info >= (3, 14):
            faulthandler.enable(c_stack=False)  # it would crowd Python's frames out of what is kept
        else:
            faulthandler.enable()
        use_scratch(scratch)
        with os.fdopen(reports, "wb") as channel:

            def report(message: Phase | Outcome) -> None:
                for stream in (sys.__stdout__, sys.__stderr__):
                    if stream is not None and not stream.closed:
                        stream.flush()
                channel.write(msgspec.json.encode(message) + b"\n")
                channel.flush()

            report(attempt(job, system, report))
    finally:
        os._exit(1)


class _Watch:
    """Follows a run by the lines that it reports: each phase it enters, and last its outcome."""

    def __init__(self, job: Job, pid: int, reports: int, output: int) -> None:
        self._job, self._pid = job, pid
        self._reports, self._output = reports, output
        self._open = {reports, output}
        self._unread, self._printed = bytearray(), b""
        self._phase = Phase.LOAD
        self._began = self._phase_began = self._scanned = time.monotonic()
        self._prepare_seconds = 0.0
        self._processes = [psutil.Process(pid)]
        memory_gb = job.limits.memory_gb
        self._memory_gb = memory_gb or psutil.virtual_memory().total / _GB / 2

    def until_end(self, driver: Connection) -> Outcome:
        outcome = None
        while outcome is None:
            ended, wait_status = os.waitpid(self._pid, os.WNOHANG)
            if driver in wait([driver, *self._open], _POLL_SECONDS):
                raise EOFError  # it sends nothing while a run lasts, so it has gone
            outcome = self._read()
            if outcome is None and ended:
                how = describe_exit(os.waitstatus_to_exitcode(wait_status))
                outcome = self._failure(Status.CRASHED, f"the run {how}")
            outcome = outcome or self._past_a_limit()
        printed = None if outcome.status == Status.OK else self._printed.decode(errors="replace")
        self._enter(self._phase)
        return replace(
            outcome,
            prepare_seconds=self._prepare_seconds,
            wall_seconds=time.monotonic() - self._began,
            details=printed or None,
        )

    def _read(self) -> Outcome | None:
        while ready := [pipe for pipe in self._open if wait([pipe], 0)]:
            for pipe in ready:
                if not (chunk := os.read(pipe, _CHUNK)):
                    self._open.remove(pipe)
                elif pipe == self._output:
                    self._printed = (self._printed + chunk)[-_OUTPUT_KEPT:]
                else:
                    self._unread += chunk
            if self._reports not in ready:  # a run that prints without end must not hold us here
                break
        *lines, self._unread = self._unread.split(b"\n")
        for line in lines:
            message = msgspec.json.decode(line, type=Phase | Outcome)
            if isinstance(message, Outcome):
                return message
            self._enter(message)
        return None

    def _enter(self, phase: Phase) -> None:
        now = time.monotonic()
        if self._phase == Phase.PREPARE:
            self._prepare_seconds += now - self._phase_began
        self._phase, self._phase_began = phase, now

    def _past_a_limit(self) -> Outcome | None:
        now, limits = time.monotonic(), self._job.limits
        if self._phase == Phase.SEARCH:
            option, seconds = "limits.seconds", limits.search_seconds(self._job.budget)
        else:
            option, seconds = "limits.prepare_seconds", limits.prepare_seconds
        if now - self._phase_began > seconds:
            return self._failure(Status.TIMEOUT, f"the run passed {option}={seconds:g}")
        if now - self._scanned > _SCAN_SECONDS:
            self._processes, self._scanned = processes.descendants(), now
        if processes.resident_bytes(self._processes) > self._memory_gb * _GB:
            reason = f"the run passed limits.memory_gb={self._memory_gb:.3g}"
            return self._failure(Status.OUT_OF_MEMORY, reason)
        return None

    def _failure(self, status: Status, reason: str) -> Outcome:
        if self._phase == Phase.LOAD:  # the system has not been called yet
            return Outcome(Status.OUTSIDE, error=f"{reason} while its task was loading")
        return Outcome(status, error=reason)
