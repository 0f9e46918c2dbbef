"""What every command's options have."""

import hashlib
import re
import time
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from urllib.parse import quote

_LONGEST_NAME = 120


def option(default: Any, meaning: str, choices: Sequence[str] = ()) -> Any:
    """A field of a command's options.

    Args:
        default: Its value unless given, or `omegaconf.MISSING` if it is required.
        meaning: What `--help` says of it.
        choices: The values that it takes, if they are few.
    """
    metadata = {"meaning": meaning, "choices": tuple(choices)}
    return field(default_factory=lambda: deepcopy(default), metadata=metadata)


@dataclass(frozen=True)
class Job:
    """How a command was started, and where it stands in a multirun."""

    swept: dict[str, str] = field(default_factory=dict)  # this job's values of the swept options
    config_dir: Path | None = None
    given: frozenset[str] = frozenset()  # the options that the command line names
    started: float = field(default_factory=time.time)  # when the command, not this job, began

    @property
    def name(self) -> str:
        """A file name made of the swept overrides; empty outside a multirun."""
        overrides = ",".join(f"{key}={value}" for key, value in sorted(self.swept.items()))
        name = quote(overrides, safe="=,@[]+")
        if len(name) <= _LONGEST_NAME:
            return name
        return f"{name[:_LONGEST_NAME]}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"

    @property
    def given_roots(self) -> set[str]:
        return set(map(option_root, self.given))

    def own_path(self, option: str, path: str | Path) -> Path:
        """The option's path, or a sibling that no other job writes: plan-length=3.json."""
        path = Path(path)
        others = replace(self, swept={key: self.swept[key] for key in self.swept if key != option})
        if not others.swept:
            return path
        return path.resolve().with_name(f"{path.stem}-{others.name}{path.suffix}")


@dataclass
class CommonOptions:
    json: bool = False
    job: Job = field(default_factory=Job, metadata={"omegaconf_ignore": True})


@dataclass
class ScoringOptions:
    pairing: str | None = None
    ties: str = "half"
    quality: str | None = None


@dataclass
class FilterOptions(ScoringOptions):
    """Of the commands that run filters on a log."""

    trials_setup: str | None = None
    seed: int = 0


def option_root(name: str) -> str:
    """`budget` of `budget.seconds`, and `hydra` of `hydra/launcher`."""
    return re.split(r"[./@]", name)[0]
