"""Composing a command's config with Hydra, and starting one job or many."""

import os
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import partial
from pathlib import Path

from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf, open_dict

from taskselect.commands.launching.hydra_setup import Hydra, hydra_for
from taskselect.commands.launching.job import options_of, run_in_multirun
from taskselect.commands.launching.multirun import conclude_multirun
from taskselect.commands.launching.registry import Command
from taskselect.commands.shared.catalog import as_input_errors, check_choices
from taskselect.commands.shared.options import Invocation, option_root
from taskselect.commands.shared.overrides import for_hydra, names_in, option_name, quoted
from taskselect.errors import InputError, unknown_name

_QUIET = [
    "hydra.output_subdir=null",
    "hydra/job_logging=none",
    "hydra/hydra_logging=none",
]


@dataclass(frozen=True)
class CommandLine:
    """A command line, parsed."""

    command: Command
    overrides: Sequence[str]
    multirun: bool = False
    config_dir: str | None = None
    config_name: str | None = None

    @property
    def primary(self) -> str:
        return self.config_name or ("config" if self.command.of_study else "options")

    @property
    def user_folder(self) -> Path | None:
        return Path(self.config_dir).expanduser().resolve() if self.config_dir else None

    def job(self) -> Invocation:
        return Invocation({}, self.user_folder, frozenset(map(option_name, self.overrides)))


def launch(line: CommandLine) -> int:
    with hydra_for(line.command, line.user_folder) as hydra:
        if _is_multirun(hydra, line):
            return _launch_many(hydra, line)
        options = options_of(_compose(hydra, line), line.job())
        return int(line.command.module.main(options))


def show_config(line: CommandLine) -> int:
    with hydra_for(line.command, line.user_folder) as hydra:
        print(OmegaConf.to_yaml(_compose(hydra, line)), end="")
    return 0


def _is_multirun(hydra: Hydra, line: CommandLine) -> bool:
    if line.multirun or "hydra.mode=MULTIRUN" in line.overrides:
        return True
    if line.config_dir is None:
        return False
    overrides = _overrides(line, multirun=True)
    return bool(hydra.get_mode(line.primary, overrides) == RunMode.MULTIRUN)


def _compose(hydra: Hydra, line: CommandLine) -> DictConfig:
    overrides = _overrides(line, multirun=False)
    with as_input_errors():
        config = hydra.compose_config(line.primary, overrides, RunMode.RUN)
    HydraConfig.instance().set_config(config)
    task_config = config.copy()
    with open_dict(task_config):
        del task_config["hydra"]
    return task_config


def _launch_many(hydra: Hydra, line: CommandLine) -> int:
    with tempfile.TemporaryDirectory() as scratch, as_input_errors():
        overrides = [*_QUIET, f"hydra.sweep.dir={quoted(scratch)}", *_overrides(line, True)]
        config = hydra.compose_config(line.primary, overrides, RunMode.MULTIRUN)
        in_config = config.hydra.sweeper.get("params") or {}
        parsed = OverridesParser.create().parse_overrides(
            [*overrides, *(f"{key}={values}" for key, values in in_config.items())]
        )
        swept = frozenset(item.key_or_group for item in parsed if item.is_sweep_override())
        job = partial(run_in_multirun, line.command, swept, line.job(), os.getpid())
        batches = hydra.multirun(line.primary, job, overrides, with_log_configuration=False)
    outcomes = [result.return_value for batch in batches for result in batch]
    if not outcomes:
        raise InputError("the sweep has no jobs; give each swept option at least one value")
    return conclude_multirun(line.command, outcomes)


def _overrides(line: CommandLine, multirun: bool) -> list[str]:
    options = line.command.module.Options
    groups = line.command.groups
    known = {field.name for field in fields(options)} - {"invocation"} | {"hydra", *groups}
    overrides = []
    for override in line.overrides:
        name, (key, _, value) = option_name(override), override.partition("=")
        encoded = for_hydra(override, options, multirun)
        root = option_root(name)
        if root not in known:
            raise unknown_name("option", root, known)
        if name in groups and value and (names := names_in(value)):
            check_choices(name, names)
            encoded = f"{key}={','.join(map(quoted, names))}"
        overrides.append(encoded)
    budgets = {"budget.seconds", "budget.trials"}
    given = budgets & {option_name(override) for override in overrides}
    return overrides + [f"{other}=null" for other in budgets - given if given]
