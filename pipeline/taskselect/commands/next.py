"""List the runs that a decision needs next or, if it needs none, give the verdict.

It keeps no state: add the results to the log, and call it again. With gate=true the exit status is
0 for ship, 3 for hold, 4 for inconclusive, and 5 while runs are needed.

Example:
    taskselect next log=log production=customers.csv baseline=main modified=pr-128 runs=8
"""

import math
from dataclasses import dataclass
from typing import Any

import pandas as pd
from omegaconf import MISSING

from taskselect.commands.shared.options import option
from taskselect.commands.shared.output import finish
from taskselect.commands.verdict import EXIT_STATUS, VerdictOptions
from taskselect.decision import Gate, Policy, Run
from taskselect.errors import counted, require_at_least
from taskselect.logs import Log
from taskselect.report.names import plain_table

RUNS_NEEDED = 5


@dataclass
class GateOptions(VerdictOptions):
    """Of the commands that ask a `Gate`."""

    baseline: str = option(MISSING, "the setup before the change")
    modified: list[str] = option(MISSING, "the setup after it, or a list to find the best of")
    max_runs: int | None = option(None, "the most runs in all; by default 48 of each candidate")
    max_hours: float | None = option(None, "the most run time in all")
    max_repeats: int | None = option(None, "the most runs of a setup on one task")
    ignore: list[str] = option([], "descriptors of production to leave out")

    def make_gate(self, log: Log | str, production: Log | str, policy: Policy) -> Gate:
        """Make the gate of these options for a `log`, its `production` and a `policy`."""
        limits = {name: getattr(self, name) for name in ("max_runs", "max_hours", "max_repeats")}
        change = self.baseline, self.modified
        return Gate(log, production, *change, policy=policy, ignore=self.ignore, **limits)


@dataclass
class Options(GateOptions):
    """The options of `next`."""

    log: str = option(MISSING, "the log of the development tasks, with any results so far")
    production: str = option(MISSING, "production's log, or one table of its tasks' descriptors")
    runs: int | None = option(None, "the most runs to list; by default, all up to the next look")
    gate: bool = option(False, "exit with 3 for hold, 4 for inconclusive, 5 if runs are needed")


def main(options: Options) -> int:
    """Run the command with its `options`, and give its exit status."""
    if options.runs is not None:
        require_at_least("runs", options.runs, 1)
    paths = options.verdict_files(reads=[options.log, options.production])
    gate = options.make_gate(options.log, options.production, options.read_policy())
    if not gate.done:
        finish(options, *_next_runs(gate, options.runs))
        return RUNS_NEEDED if options.gate else 0
    verdict = gate.verdict()
    options.show_verdict(verdict, paths, done=True, runs=[])
    return EXIT_STATUS[verdict.decision] if options.gate else 0


def _next_runs(gate: Gate, most: int | None) -> tuple[str, dict[str, Any]]:
    outlook, progress = gate.outlook, gate.progress
    table = pd.DataFrame(outlook.runs, columns=Run._fields).assign(hours=outlook.hours)[:most]
    hours, left = math.fsum(table["hours"]), len(outlook.runs)
    cells = table.assign(
        repeat=table["repeat"].astype(str), hours=table["hours"].map("{:.3g}".format)
    )
    price = "" if math.isnan(hours) else f", about {hours:.3g} hours"
    these = "they decide" if len(table) == left else f"all {left} up to the next look decide"
    lines = [
        f"{counted(len(table), 'run')}{price}. The chance that {these} is {outlook.chance:.0%}."
    ]
    if progress.runs:
        low, high = progress.interval
        lines.append(
            f"After {counted(progress.runs, 'run')} the improvement probability is "
            f"{progress.p_improve:.2f}, from {low:.2f} to {high:.2f}."
        )
    lines.append("Add their results to the log, and call `next` again.")
    shown = plain_table(cells if price else cells.drop(columns="hours"), ("task", "setup"))
    payload = {
        "done": False,
        "runs": table.to_dict("records"),
        "hours": hours,
        "runs_to_next_look": left,
        "chance_to_decide": outlook.chance,
        "p_improve": progress.p_improve,
        "interval": progress.interval,
    }
    return "\n\n".join([shown, "\n".join(lines)]), payload
