"""What a command prints: its result on standard output, all else on standard error."""

import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any

import msgspec

from taskselect.commands.shared.options import CommonOptions, Invocation


def note(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def show_note(line: str, about: str | None = None) -> None:
    note(f"Note on {about}: {line}" if about else f"Note: {line}")


def show_notes(notes: Iterable[str], about: str | None = None) -> None:
    for line in notes:
        show_note(line, about)


def finish(options: CommonOptions, text: str, payload: Mapping[str, Any]) -> None:
    print(to_json(payload) if options.json else text, flush=True)


def to_json(payload: Any) -> str:
    """Strict JSON: NaN and infinities become null."""
    return msgspec.json.format(msgspec.json.encode(payload, enc_hook=_plain)).decode()


def _plain(value: Any) -> Any:
    return str(value) if isinstance(value, PurePath) else value.tolist()


@dataclass(frozen=True)
class StageOutcome:
    text: str
    payload: dict[str, Any] = field(default_factory=dict)
    status: int = 0

    def show(self, options: CommonOptions) -> int:
        """Print the outcome as the command's result, and give its exit status."""
        finish(options, self.text, self.payload)
        return self.status


def left_out_lines(left_out: dict[str, str]) -> list[str]:
    return [f"Left out {what}: {why}." for what, why in left_out.items()]


def unavailable_lines(unavailable: dict[str, str]) -> list[str]:
    return [f"Going on without {name}: {reason}" for name, reason in unavailable.items()]


@dataclass(frozen=True)
class JobOutcome:
    """How one job ended.

    Attributes:
        invocation: Which job it was.
        status: Its exit status.
        output: What it printed on standard output.
        error: The message of an error that ended it.
        options: Its options, unless they were at fault.
    """

    invocation: Invocation
    status: int
    output: str = ""
    error: str | None = None
    options: CommonOptions | None = field(default=None, repr=False)
