"""From a command line, by way of Hydra, to one job or many."""

from taskselect.commands.launching.config import (
    CommandLine,
    compose,
    is_multirun,
    job_config,
    options_of,
    using_hydra,
)
from taskselect.commands.launching.multirun import run_jobs
from taskselect.commands.launching.registry import COMMANDS, Command
from taskselect.commands.launching.usage import usage

__all__ = [
    "COMMANDS",
    "Command",
    "CommandLine",
    "compose",
    "is_multirun",
    "job_config",
    "options_of",
    "run_jobs",
    "usage",
    "using_hydra",
]
