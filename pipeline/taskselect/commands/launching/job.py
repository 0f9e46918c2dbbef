"""Running a command on one composed config."""

import io
import os
import sys
import threading
import time
import traceback
from contextlib import redirect_stdout
from dataclasses import dataclass, field, replace
from functools import cache

from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig, OmegaConf

from taskselect.commands.launching.registry import Command
from taskselect.commands.launching.usage import declared
from taskselect.commands.shared.catalog import as_input_errors
from taskselect.commands.shared.options import CommonOptions, Invocation
from taskselect.commands.shared.output import note
from taskselect.commands.shared.overrides import option_name, without_quotes
from taskselect.errors import BAD_INPUT, FAILED, InputError, describe_error, unknown_name


@dataclass(frozen=True)
class JobOutcome:
    job: Invocation
    status: int
    output: str = ""
    error: str | None = None
    options: CommonOptions | None = field(default=None, repr=False)


def options_of(config: DictConfig, job: Invocation) -> CommonOptions:
    if job.config_dir is not None and str(job.config_dir) not in sys.path:
        sys.path.append(str(job.config_dir))  # so that `_target_` finds the user's modules
    with as_input_errors():
        options = OmegaConf.to_object(config)
    if not isinstance(options, CommonOptions):
        raise InputError("a primary config must list 'config' first among its defaults; add it")
    for name, one, value in declared(options):
        choices = one.metadata.get("choices")
        for item in value if isinstance(value, list) else [value]:
            if choices and item is not None and item not in choices:
                raise unknown_name(name, item, choices)
    options.invocation = job
    return options


def run_in_multirun(
    command: Command, swept: frozenset[str], whole: Invocation, driver: int, config: DictConfig
) -> JobOutcome:
    """One job, perhaps in a launcher's process. Its errors end this job alone."""
    if os.getppid() == driver:
        _die_with_parent(driver)
    values = {
        option_name(override): without_quotes(override.partition("=")[2])
        for override in HydraConfig.get().overrides.task
        if option_name(override) in swept
    }
    job, options, output = replace(whole, swept=values), None, io.StringIO()
    note(f"== {job.name}")
    try:
        options = options_of(config, job)
        with redirect_stdout(output):
            status = command.module.main(options)
    except (InputError, OSError) as error:
        return JobOutcome(job, BAD_INPUT, output.getvalue(), describe_error(error), options)
    except Exception as error:
        traceback.print_exc()
        return JobOutcome(job, FAILED, output.getvalue(), describe_error(error), options)
    return JobOutcome(job, status, output.getvalue(), None, options)


@cache
def _die_with_parent(parent: int) -> None:
    """The joblib launcher's processes would outlive a killed command, and go on with its jobs."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(FAILED)

    threading.Thread(target=watch, daemon=True).start()
