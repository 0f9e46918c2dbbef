"""What a stage of a study hands back."""

from dataclasses import dataclass, field
from typing import Any

from taskselect.commands.shared.options import CommonOptions
from taskselect.commands.shared.output import finish


@dataclass(frozen=True)
class StageOutcome:
    text: str
    payload: dict[str, Any] = field(default_factory=dict)
    status: int = 0
    stop: bool = False  # the later stages have nothing to work on, as after a dry run

    def show(self, options: CommonOptions) -> int:
        """Print the outcome as the command's result, and give its exit status."""
        finish(options, self.text, self.payload)
        return self.status


def left_out_lines(left_out: dict[str, str]) -> list[str]:
    return [f"Left out {what}: {why}." for what, why in left_out.items()]


def unavailable_lines(unavailable: dict[str, str]) -> list[str]:
    return [f"Going on without {name}: {reason}" for name, reason in unavailable.items()]
