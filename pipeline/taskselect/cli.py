"""The `taskselect` command line: pick the command, and keep errors to one line."""

import argparse
import sys
from collections.abc import Sequence
from typing import NoReturn

from taskselect.errors import BAD_INPUT, INTERRUPTED, InputError, describe_error


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}; options are written NAME=VALUE, see taskselect --help")


def main(argv: Sequence[str] | None = None) -> int:
    # Worker processes import this module again, and must not pay for Hydra.
    from taskselect.commands.shared.output import note

    try:
        return _dispatch(sys.argv[1:] if argv is None else argv)
    except (InputError, OSError) as error:
        note(f"taskselect: {describe_error(error)}")
        return BAD_INPUT
    except KeyboardInterrupt:
        note("taskselect: interrupted; the same command goes on from here")
        return INTERRUPTED


def _dispatch(argv: Sequence[str]) -> int:
    from taskselect.commands.launching.launch import CommandLine, launch, show_config
    from taskselect.commands.launching.registry import COMMANDS, find_command
    from taskselect.commands.launching.usage import usage

    arguments = _parser().parse_intermixed_args(argv)
    words = list(arguments.words)
    name = words.pop(0) if words and "=" not in words[0] and words[0][:1] != "~" else None
    command = find_command(name)
    if name is None and (late := next((word for word in words if word in COMMANDS), None)):
        raise InputError(f"the command {late} comes after an option; put it first")
    if arguments.version:
        from importlib.metadata import version

        print(f"taskselect {version('taskselect')}")
        return 0
    if arguments.help:
        print(usage(command))
        return 0
    line = CommandLine(
        command, words, arguments.multirun, arguments.config_dir, arguments.config_name
    )
    return show_config(line) if arguments.cfg else launch(line)


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(add_help=False, allow_abbrev=False)
    parser.add_argument("words", nargs="*")
    parser.add_argument("-m", "--multirun", action="store_true")
    parser.add_argument("-cd", "--config-dir")
    parser.add_argument("-cn", "--config-name")
    parser.add_argument("-c", "--cfg", choices=["job"])
    parser.add_argument("-h", "--help", action="store_true")
    parser.add_argument("--version", action="store_true")
    return parser
