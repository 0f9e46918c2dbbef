"""Judge a change: ship, hold or inconclusive.

  taskselect verdict log=DIR baseline=A modified=B [plan=plan.json]

Without a plan, every task that both setups have counts equally. margin=M is added to the modified
qualities, so that a refactor can pass as no worse. markdown=FILE and html=FILE also write the
verdict for a pull request and as a page; markdown=- prints it. With gate=true the exit status is 3
for hold and 4 for inconclusive.
"""

from dataclasses import dataclass
from pathlib import Path

from omegaconf import MISSING

from taskselect.commands.shared.destinations import FileKind, destinations
from taskselect.commands.shared.options import CommonOptions, ScoringOptions
from taskselect.commands.shared.output import finish, show_notes
from taskselect.decision.plan import read_plan
from taskselect.decision.verdict import Policy, judge
from taskselect.errors import InputError
from taskselect.files import write_text
from taskselect.logs.folder import read_log
from taskselect.method.improvement import Change
from taskselect.report.verdict.text import to_markdown, to_payload, to_terminal

_GATE_STATUS = {"ship": 0, "hold": 3, "inconclusive": 4}
_MARKDOWN = FileKind("a verdict", r"### (Ship|Hold|Inconclusive): .*<summary>By task")
_PAGE = FileKind("a verdict's page", r'<!doctype html>.*<h1><span class="decision ')


@dataclass
class Options(ScoringOptions, CommonOptions):
    log: str = MISSING
    baseline: str = MISSING
    modified: str = MISSING
    plan: str | None = None
    margin: float = 0.0
    gate: bool = False
    allow_failures: bool = False
    allow_missing: bool = False
    markdown: str | None = None
    html: str | None = None


def main(options: Options) -> int:
    prints_markdown = options.markdown == "-"
    if prints_markdown and options.json:
        raise InputError("markdown=- and json=true both want standard output; give markdown=FILE")
    if Path(options.log).is_file():
        raise InputError(f"{options.log} is a file, not a log's folder; `import` makes a log of it")
    markdown = None if prints_markdown else options.markdown
    reads = [options.log, options.plan]
    paths = destinations(
        options.invocation, reads=reads, markdown=(markdown, _MARKDOWN), html=(options.html, _PAGE)
    )
    policy = Policy(
        margin=options.margin,
        allow_failures=options.allow_failures,
        allow_missing=options.allow_missing,
        pairing=options.pairing,
        ties=options.ties,
        quality=options.quality,
    )
    plan = None if options.plan is None else read_plan(options.plan)
    log = read_log(options.log, trials=False)
    show_notes(log.notes)
    verdict = judge(log, Change(options.baseline, options.modified), policy, plan)

    if "markdown" in paths:
        write_text(paths["markdown"], to_markdown(verdict))
    if "html" in paths:
        from taskselect.report.verdict.page import to_html  # matplotlib is slow to import

        write_text(paths["html"], to_html(verdict))
    text = to_markdown(verdict).rstrip() if prints_markdown else to_terminal(verdict)
    finish(options, text, to_payload(verdict))
    return _GATE_STATUS[verdict.decision] if options.gate else 0
