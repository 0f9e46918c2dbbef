"""What `--help` prints."""

import inspect
from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from textwrap import fill
from typing import Any

from omegaconf import MISSING

from taskselect.commands.launching.registry import LOG_COMMANDS, STUDY_COMMANDS, Command
from taskselect.commands.shared.options import CommonOptions, declared
from taskselect.commands.shared.overrides import as_typed
from taskselect.files import CONF

_WIDTH = 100
_FLAGS = """\
  -m, --multirun           one job per combination of comma-separated values
  -cd, --config-dir DIR    a folder of your own YAML files and Python modules
  -cn, --config-name NAME  a primary config in that folder
  --cfg job                print the composed config and stop
  -h, --help               this text, or after a command, its options"""


def usage(command: Command) -> str:
    """Write a command's help from its module's docstring and its options' declarations.

    Args:
        command: The command to explain.

    Returns:
        The text to print.
    """
    about, heading, examples = (inspect.getdoc(command.module) or "").partition("\n\nExample:")
    sections = [f"usage: taskselect {command.name or '[COMMAND]'} [NAME=VALUE ...]", about]
    if command.name is None:
        for title, commands in [("A study", STUDY_COMMANDS), ("Your logs", LOG_COMMANDS)]:
            rows = "\n".join(f"  {name:<12}{summary}" for name, summary in commands.items())
            sections.append(f"{title}:\n{rows}")
    else:
        sections.append("\n".join(["Options, with their defaults:", *_option_lines(command)]))
    return "\n\n".join([*sections, f"Flags:\n{_FLAGS}"]) + heading + examples


def _option_lines(command: Command) -> Iterator[str]:
    hidden = _hidden(command)
    options = [row for row in declared(command.module.Options()) if row[0] != "json"]
    options = [row for row in options if row[0].partition(".")[0] not in hidden]
    own = inspect.get_annotations(command.module.Options) if command.of_study else {}
    options.sort(key=lambda row: (row[2] != MISSING, row[0] not in own))
    if command.of_study:
        yield "  study=demo"
        yield _explained("a file of options, which replace the defaults below", _shipped("study"))
    for name, one, value in [*options, next(declared(CommonOptions()))]:
        group = one.metadata.get("group")
        yield f"  {name}{_default(value)}"
        choices = _shipped(group) if group else one.metadata.get("choices", [])
        yield _explained(one.metadata.get("meaning", ""), choices)


def _default(value: Any) -> str:
    if value == MISSING:
        return " (required)"
    if value in (None, [], {}) or is_dataclass(value):
        return ""
    return f"={str(value).lower() if isinstance(value, bool) else as_typed(value)}"


def _shipped(group: str) -> list[str]:
    return [*sorted(file.stem for file in (CONF / group).glob("*.yaml")), "or your own"]


def _explained(meaning: str, choices: list[str]) -> str:
    text = f"{meaning} ({', '.join(choices)})" if choices else meaning
    return fill(text, _WIDTH, initial_indent=" " * 6, subsequent_indent=" " * 6)


def _hidden(command: Command) -> set[str]:
    """A study's commands accept each other's options, and each explains only its own."""
    if not command.of_study:
        return set()
    from taskselect.commands.study.batch_options import BatchOptions
    from taskselect.commands.study.options import AnalysisOptions, SearchOptions, TaskOptions

    tasks, search, batch, analysis = (
        {one.name for one in fields(part)}
        for part in (TaskOptions, SearchOptions, BatchOptions, AnalysisOptions)
    )
    analysis.add("log")
    if command.name in ("surrogates", "sweep", "report"):
        return tasks | search | batch
    return {
        "fetch": search | batch | analysis | {"seed"},
        "gate": analysis - {"log", "pairing", "ties", "quality"} | {"add", "dry_run"},
        "status": batch - {"workers"} | analysis,
    }.get(str(command.name), analysis)
