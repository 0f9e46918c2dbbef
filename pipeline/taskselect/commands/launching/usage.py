"""What `--help` prints."""

import inspect
from dataclasses import fields
from textwrap import indent

from omegaconf import DictConfig, OmegaConf

from taskselect.commands.launching.registry import LOG_COMMANDS, STUDY_COMMANDS, Command
from taskselect.commands.shared.catalog import CONF

_FLAGS = """\
  -m, --multirun           one job per combination of comma-separated values
  -cd, --config-dir DIR    a folder of your own YAML files and Python modules
  -cn, --config-name NAME  a primary config in that folder
  --cfg job                print the composed config and stop
  -h, --help               this text, or after a command, its options"""


def usage(command: Command) -> str:
    sections = [
        f"usage: taskselect {command.name or '[COMMAND]'} [NAME=VALUE ...]",
        inspect.getdoc(command.module) or "",
    ]
    if command.name is None:
        for title, commands in [("A study", STUDY_COMMANDS), ("Your logs", LOG_COMMANDS)]:
            rows = "\n".join(f"  {name:<12}{summary}" for name, summary in commands.items())
            sections.append(f"{title}:\n{rows}")
    else:
        sections += _options(command)
    return "\n\n".join([*sections, f"Flags:\n{_FLAGS}"])


def _options(command: Command) -> list[str]:
    defaults = OmegaConf.structured(command.module.Options)
    if not command.of_study:
        return [f"Options and their defaults:\n{_rows(defaults)}"]
    from taskselect.commands.study.batch_options import BatchOptions
    from taskselect.commands.study.options import AnalysisOptions

    of_runs, of_analysis = (
        {one.name for one in fields(part)} for part in (BatchOptions, AnalysisOptions)
    )
    hidden = {
        "fetch": of_runs | of_analysis | {"log"},
        "run": of_analysis | {"log"},
        "status": of_runs - {"workers"} | of_analysis | {"log"},
    }.get(str(command.name), of_runs)
    choices = [
        f"  {group}={'|'.join(sorted(file.stem for file in (CONF / group).glob('*.yaml')))}"
        for group in command.groups
        if group not in hidden
    ]
    shown = [key for key in defaults if key not in {*hidden, "name", "tasks", "optimizer", "space"}]
    rows = _rows(OmegaConf.masked_copy(defaults, shown))
    return [
        "\n".join(["Chosen by name; the default is study=demo:", *choices]),
        f"Other options, and their defaults unless the study sets them (docs/study.md):\n{rows}",
    ]


def _rows(defaults: DictConfig) -> str:
    return indent(OmegaConf.to_yaml(defaults).replace("???", "(required)").rstrip(), "  ")
