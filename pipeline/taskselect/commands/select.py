"""Choose the few development tasks that stand for production, and write them as a plan.

Example:
    taskselect select log=log production=customers.csv baseline=main length=8 out=plan.json
"""

import re
from dataclasses import dataclass

from omegaconf import MISSING

from taskselect.commands.shared.catalog import load_filter
from taskselect.commands.shared.destinations import FileKind, destinations
from taskselect.commands.shared.options import CommonOptions, FilterOptions, option
from taskselect.commands.shared.output import finish, show_notes
from taskselect.commands.shared.overrides import as_typed
from taskselect.decision.plan import plan_content, write_plan
from taskselect.decision.planning import PlanRequest, make_plan
from taskselect.files import write_text
from taskselect.logs.folder import read_log
from taskselect.method.improvement import Scoring
from taskselect.report.plan.amlb import AMLB_HEADER, amlb_definition
from taskselect.report.plan.text import explain_plan

_PLAN = FileKind("a plan", r'\s*\{\s*"format_version": *\d+,\s*"tasks":\s*\[\s*\{\s*"task":')
_AMLB = FileKind("a benchmark definition", re.escape(AMLB_HEADER))
_OVERRIDE = FileKind("a list of tasks", r"(add|only)=\[[^\n]*\]\s*\Z")


@dataclass
class Options(FilterOptions, CommonOptions):
    """The options of `select`."""

    log: str = option(MISSING, "the log of the development tasks")
    production: str = option(MISSING, "production's log, or one table of its tasks' descriptors")
    baseline: str | None = option(
        None, "the setup whose run times are the costs; by default the only one there is"
    )
    filter: str = option("calibrated", "how the tasks are chosen", group="filter")
    length: int | None = option(None, "how many tasks; by default 8")
    hours: float | None = option(None, "in place of length, a limit on the baseline's run time")
    out: str = option("plan.json", "the plan file to write")
    amlb: str | None = option(None, "also write the tasks as an AutoML Benchmark definition")
    override: str | None = option(None, "also write the tasks as an argument for `taskselect run`")


def main(options: Options) -> int:
    request = PlanRequest(
        load_filter(options.filter, options.filter_options),
        options.filter,
        length=options.length,
        hours=options.hours,
        baseline=options.baseline,
        trials_setup=options.trials_setup,
        seed=options.seed,
    )
    paths = destinations(
        options.invocation,
        reads=[options.log, options.production],
        out=(options.out, _PLAN),
        amlb=(options.amlb, _AMLB),
        override=(options.override, _OVERRIDE),
    )
    log, production = read_log(options.log), read_log(options.production)
    show_notes(log.notes, "the log")
    show_notes(production.notes, "production")
    scoring = Scoring.for_log(log, options.pairing, options.ties, options.quality)
    plan = make_plan(log, production, request, scoring)

    if "amlb" in paths:  # first, since it alone can be refused
        write_text(paths["amlb"], amlb_definition(plan, log.info))
    if "override" in paths:
        write_text(paths["override"], f"add={as_typed(plan.task_names)}\n")
    write_plan(plan, paths["out"])
    written = ", ".join(map(str, paths.values()))
    finish(options, f"{explain_plan(plan)}\n\nWrote {written}", plan_content(plan))
    return 0
