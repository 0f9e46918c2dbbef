"""One job for each combination of swept values, started by Hydra's sweeper and launcher."""

import io
import json
import os
import tempfile
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf

from taskselect.commands.launching import signals
from taskselect.commands.launching.config import (
    COMPOSITION_ERRORS,
    CommandLine,
    compose,
    hydra_overrides,
    options_of,
)
from taskselect.commands.launching.registry import Command
from taskselect.commands.shared.catalog import as_input_errors
from taskselect.commands.shared.options import Invocation
from taskselect.commands.shared.output import JobOutcome, note, to_json
from taskselect.commands.shared.overrides import option_name, quoted, without_quotes
from taskselect.errors import BAD_INPUT, FAILED, INTERRUPTED, InputError, describe_error

# Each job has a folder under `out` already, and paths start where the command was typed.
_SETTINGS = [
    "hydra.job.chdir=false",
    "hydra.output_subdir=null",
    "hydra/job_logging=none",
    "hydra/hydra_logging=none",
]
_HYDRAS_SWEEP_DIR = "multirun/${now:%Y-%m-%d}/${now:%H-%M-%S}"


def run_jobs(line: CommandLine) -> int:
    """Run every job, inside `using_hydra`, and print their results.

    Args:
        line: The command line.

    Returns:
        The command's exit status.
    """
    config, overrides = compose(line, RunMode.MULTIRUN), hydra_overrides(line, RunMode.MULTIRUN)
    if config.hydra.job.chdir:
        note("hydra.job.chdir has no effect: paths start at this folder, for every job.")
    in_config = [
        f"{key}={value}" for key, value in (config.hydra.sweeper.get("params") or {}).items()
    ]
    with as_input_errors():
        parsed = OverridesParser.create().parse_overrides([*in_config, *overrides])
    last = {item.key_or_group: item for item in parsed}
    swept = frozenset(name for name, item in last.items() if item.is_sweep_override())
    whole = replace(line.invocation, given=line.invocation.given | set(map(option_name, in_config)))

    hydra = GlobalHydra.instance().hydra
    assert hydra is not None
    with as_input_errors(also=COMPOSITION_ERRORS), _launcher(config, whole) as (settings, whole):
        job = partial(_run_job, line.command, swept, whole, os.getpid())
        batches = hydra.multirun(
            line.primary, job, [*overrides, *_SETTINGS, *settings], with_log_configuration=False
        )
    outcomes = [result.return_value for batch in batches for result in batch]
    if not outcomes:
        raise InputError("the sweep has no jobs; give each swept option at least one value")
    return _conclude(line.command, outcomes)


@contextmanager
def _launcher(config: DictConfig, whole: Invocation) -> Iterator[tuple[list[str], Invocation]]:
    """Yield the overrides that the config's launcher needs, and what its jobs are to know."""
    from joblib import effective_n_jobs  # slow to import

    kind = config.hydra.launcher["_target_"].rpartition(".")[2]
    if kind not in ("BasicLauncher", "JoblibLauncher"):
        # Other machines must see this folder, so it is no temporary one.
        folder = Path(config.hydra.sweep.dir).absolute()
        note(f"The launcher keeps its files, and the jobs' messages, in {folder}")
        try:
            yield [f"hydra.sweep.dir={quoted(str(folder))}"], whole
        except RuntimeError as error:  # submitit's, for a job that was refused, killed or timed out
            cause = str(error).strip().partition("\n")[0].rstrip(".:")
            raise InputError(f"the launcher failed ({cause}); see {folder}") from error
        return
    with tempfile.TemporaryDirectory() as scratch:
        whole = replace(whole, cores_lock=Path(scratch, "cores.lock"))
        is_unset = OmegaConf.to_container(config.hydra.sweep) == {
            "dir": _HYDRAS_SWEEP_DIR,
            "subdir": "${hydra.job.num}",
        }
        settings = [f"hydra.sweep.dir={quoted(scratch)}"] if is_unset else []
        if kind == "BasicLauncher" or effective_n_jobs(config.hydra.launcher.n_jobs) == 1:
            yield settings, whole
            return
        start = f"_target_:{signals.__name__}.start_process,_partial_:true"
        arguments = f"command:{os.getpid()},started:{whole.started}"
        with signals.forwarding_signals():
            yield [*settings, f"++hydra.launcher.initializer={{{start},{arguments}}}"], whole


def _run_job(
    command: Command, swept: frozenset[str], whole: Invocation, driver: int, config: DictConfig
) -> JobOutcome:
    """One job, perhaps in a launcher's process. Its errors end this job alone."""
    values = {
        option_name(override): without_quotes(override.partition("=")[2])
        for override in HydraConfig.get().overrides.task
        if option_name(override) in swept
    }
    invocation, options, output = replace(whole, swept=values), None, io.StringIO()
    try:
        with signals.interruptible(), redirect_stdout(output):
            note(f"== {invocation.name}")
            options = options_of(config, invocation)
            status, error = command.module.main(options), None
    except KeyboardInterrupt:
        if os.getpid() == driver:
            raise
        status, error = INTERRUPTED, "interrupted"
    except (InputError, OSError) as cause:
        status, error = BAD_INPUT, describe_error(cause)
    except Exception as cause:
        traceback.print_exc()
        status, error = FAILED, describe_error(cause)
    return JobOutcome(invocation, status, output.getvalue(), error, options)


def _conclude(command: Command, outcomes: Sequence[JobOutcome]) -> int:
    errors = {outcome.error for outcome in outcomes}
    if len(errors) == 1 and all(outcome.status == BAD_INPUT for outcome in outcomes):
        raise InputError(f"every job failed: {outcomes[0].error}")
    page = None
    if command.name in (None, "sweep", "report"):
        from taskselect.commands.study.comparison import compare_jobs

        page = compare_jobs(outcomes, with_reports=command.name != "sweep")
    if any(outcome.options and outcome.options.json for outcome in outcomes):
        print(to_json({"jobs": [_payload(outcome) for outcome in outcomes], "comparison": page}))
    else:
        for outcome in outcomes:
            print(f"== {outcome.invocation.name}\n{outcome.output}", flush=True)
        if page:
            print(f"The jobs side by side: {page}", flush=True)
    failed = [one for one in outcomes if one.status in (FAILED, BAD_INPUT, INTERRUPTED)]
    for one in failed:
        note(f"taskselect: job {one.invocation.name} failed: {one.error or 'some runs failed'}")
    return FAILED if failed else max(outcome.status for outcome in outcomes)


def _payload(outcome: JobOutcome) -> dict[str, Any]:
    return {
        "overrides": outcome.invocation.swept,
        "status": outcome.status,
        "error": outcome.error,
        "result": json.loads(outcome.output) if outcome.output else None,
    }
