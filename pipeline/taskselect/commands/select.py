"""Choose the few development tasks that stand for production, and write them as a plan.

  taskselect select log=DIR production=DIR baseline=SETUP length=8 out=plan.json

production is a log or one table of descriptors. hours=H replaces length (8 by default) with a limit
on the baseline's run time. amlb=FILE also writes the tasks as an AutoML Benchmark definition, and
override=FILE as an argument for `taskselect run`.
"""

from dataclasses import dataclass

from omegaconf import MISSING

from taskselect.commands.shared.catalog import load_filter
from taskselect.commands.shared.destinations import destinations
from taskselect.commands.shared.options import CommonOptions, FilterOptions
from taskselect.commands.shared.output import finish, show_notes
from taskselect.commands.shared.overrides import as_typed
from taskselect.decision.plan import plan_content, write_plan
from taskselect.decision.planning import PlanRequest, make_plan
from taskselect.files import write_text
from taskselect.logs.folder import read_log
from taskselect.method.improvement import Scoring
from taskselect.report.plan.amlb import amlb_definition
from taskselect.report.plan.text import explain_plan


@dataclass
class Options(FilterOptions, CommonOptions):
    log: str = MISSING
    production: str = MISSING
    baseline: str | None = None
    filter: str = "calibrated"
    length: int | None = None
    hours: float | None = None
    out: str = "plan.json"
    amlb: str | None = None
    override: str | None = None


def main(options: Options) -> int:
    request = PlanRequest(
        load_filter(options.filter),
        options.filter,
        length=options.length,
        hours=options.hours,
        baseline=options.baseline,
        trials_setup=options.trials_setup,
        seed=options.seed,
    )
    paths = destinations(
        options.job,
        reads=[options.log, options.production],
        out=options.out,
        amlb=options.amlb,
        override=options.override,
    )
    log, production = read_log(options.log), read_log(options.production)
    show_notes(log.notes, "the log")
    show_notes(production.notes, "production")
    scoring = Scoring.for_log(log, options.pairing, options.ties, options.quality)
    plan = make_plan(log, production, request, scoring)

    if "amlb" in paths:  # first, since it alone can be refused
        write_text(paths["amlb"], amlb_definition(plan, log.info))
    if "override" in paths:
        write_text(paths["override"], f"only={as_typed(plan.task_names)}\n")
    write_plan(plan, paths["out"])
    written = ", ".join(map(str, paths.values()))
    finish(options, f"{explain_plan(plan)}\n\nWrote {written}", plan_content(plan))
    return 0
