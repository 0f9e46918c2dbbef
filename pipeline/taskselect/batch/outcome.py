"""How a run ended, and what it found."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from taskselect.automl.system import Params, Trial
from taskselect.errors import InputError

_LONGEST_ERROR = 300


class Status(StrEnum):
    OK = "ok"
    ERROR = "error"
    TIMEOUT = "timeout"
    OUT_OF_MEMORY = "out_of_memory"
    CRASHED = "crashed"  # died without a word
    OUTSIDE = "outside"  # failed for a reason outside the setup, so it never reaches a log

    @property
    def is_setup_failure(self) -> bool:
        return self not in (Status.OK, Status.OUTSIDE)

    @property
    def worth(self) -> int:
        """Of two results of one run, the one worth more is kept."""
        return {Status.OK: 2, Status.OUTSIDE: 0}.get(self, 1)


@dataclass(frozen=True)
class Outcome:
    status: Status
    quality: float | None = None
    test_quality: float | None = None
    family: str | None = None
    best_params: Params | None = None
    trials: list[Trial] = field(default_factory=list)
    seconds: float | None = None  # of the search, on the budget's clock
    prepare_seconds: float = 0.0  # this and the next are wall-clock times
    wall_seconds: float | None = None
    error: str | None = None  # one line
    details: str | None = None  # the end of what the run printed, with any traceback
    libraries: dict[str, list[str]] = field(default_factory=dict)


def one_line(error: BaseException) -> str:
    text = " ".join(str(error).split()).encode(errors="replace").decode()
    if not isinstance(error, InputError):
        text = f"{type(error).__name__}: {text}".removesuffix(": ")
    return text[:_LONGEST_ERROR]


class Entry(NamedTuple):
    """The little of a stored run that planning needs."""

    key: str
    status: Status
    best_params: str | None = None  # JSON
    work_seconds: float | None = None  # on the wall clock, less the time spent preparing
    error: str | None = None
