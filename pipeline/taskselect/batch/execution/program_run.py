"""A run by a user's own program, which is told the task, setup and repeat and prints its result."""

import json
import math
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

import msgspec

from taskselect.batch.execution.request import Phase, RunRequest, failure_status
from taskselect.batch.runs import RunResult, RunStatus, one_line
from taskselect.errors import InputError, describe_exit
from taskselect.files import write_text

_TAIL_BYTES = 1 << 16
_CHARACTERS_SHOWN = 80
_NOT_MEASURES = {"task", "setup", "repeat", "status", "family", "run_key", "best_params"}


class _Printed(msgspec.Struct):
    quality: float | None
    seconds: Annotated[float, msgspec.Meta(ge=0)] | None = None


@dataclass(frozen=True, kw_only=True)
class ProgramRun(RunRequest):
    """One call of a program, with no shell, in the driver's folder and environment.

    Args:
        arguments: The program and its arguments, to which the slot's three are added.
        receipt: A file that gets the slot and the result, as JSON, the moment the run finishes.
        directory: Where it starts.
        environment: Its variables. The worker's own would hold it to one thread.

    Example:
        >>> from taskselect.batch.runs import Slot
        >>> run = ProgramRun(slot=Slot("adult", "v2", 0), arguments=["sh", "-c", "echo 0.9"])
        >>> run.perform(enter=lambda phase: None).quality
        0.9
    """

    arguments: list[str]
    receipt: Path | None = None
    directory: Path = field(default_factory=Path.cwd)
    environment: dict[str, str] = field(default_factory=lambda: dict(os.environ))

    def perform(self, enter: Callable[[Phase], None]) -> RunResult:
        """Call the program, and read the last line of its standard output; see `RunRequest`."""
        enter(Phase.SEARCH)
        began, output = time.monotonic(), ""
        try:
            # Not a pipe, which a process that the program leaves behind could hold open.
            with tempfile.TemporaryFile() as file:
                program = subprocess.run(
                    [*self.arguments, *map(str, self.slot)],
                    cwd=self.directory,
                    env=self.environment | {"TMPDIR": tempfile.gettempdir()},
                    stdin=subprocess.DEVNULL,
                    stdout=file,
                )
                file.seek(max(file.seek(0, os.SEEK_END) - _TAIL_BYTES, 0))
                output = file.read().decode("utf-8-sig", errors="replace")
            program.check_returncode()
            result = _result(output.strip().rpartition("\n")[2], time.monotonic() - began)
            if self.receipt:
                write_text(self.receipt, msgspec.json.encode((self.slot, result)).decode())
            return result
        except OSError as error:
            return RunResult(RunStatus.OUTSIDE, error=f"cannot run the program: {one_line(error)}")
        except subprocess.CalledProcessError as error:
            status = failure_status(error, Phase.SEARCH)
            reason = f"the program {describe_exit(error.returncode)}"
        except InputError as error:
            status, reason = RunStatus.ERROR, one_line(error)
        print(output, end="", file=sys.stderr)
        return RunResult(status, error=reason)


def _result(line: str, seconds: float) -> RunResult:
    try:
        values = json.loads(line) if line.startswith("{") else {"quality": float(line)}
        printed = msgspec.convert(values, _Printed)
    except ValueError as error:
        raise InputError(
            f"the program's last line is {line[:_CHARACTERS_SHOWN]!r}; print the quality alone, or "
            'an object such as {"quality": 0.93, "seconds": 41}'
        ) from error
    if printed.quality is None or not math.isfinite(printed.quality):
        raise InputError(f"the program printed the quality {printed.quality}")
    measures = {
        name: float(value)
        for name, value in values.items()
        if type(value) in (int, float) and math.isfinite(value) and name not in _NOT_MEASURES
    }
    return RunResult(RunStatus.OK, printed.quality, wall_seconds=seconds, measures=measures)
