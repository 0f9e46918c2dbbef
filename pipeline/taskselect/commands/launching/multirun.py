"""What a multirun says once all its jobs have ended."""

import json
from collections.abc import Sequence
from typing import Any

from taskselect.commands.launching.job import JobOutcome
from taskselect.commands.launching.registry import Command
from taskselect.commands.shared.output import note, to_json
from taskselect.errors import BAD_INPUT, FAILED, InputError


def conclude_multirun(command: Command, outcomes: Sequence[JobOutcome]) -> int:
    errors = {outcome.error for outcome in outcomes}
    if len(errors) == 1 and all(outcome.status == BAD_INPUT for outcome in outcomes):
        raise InputError(f"every job failed: {outcomes[0].error}")
    page = None
    if command.name in (None, "sweep", "report"):
        from taskselect.commands.launching.compare import compare_jobs

        page = compare_jobs(outcomes, with_reports=command.name != "sweep")
    if any(outcome.options and outcome.options.json for outcome in outcomes):
        print(to_json({"jobs": [_payload(outcome) for outcome in outcomes], "comparison": page}))
    else:
        for outcome in outcomes:
            print(f"== {outcome.job.name}\n{outcome.output}", flush=True)
        if page:
            print(f"The jobs side by side: {page}", flush=True)
    failed = [outcome for outcome in outcomes if outcome.status in (FAILED, BAD_INPUT)]
    for outcome in failed:
        note(f"taskselect: job {outcome.job.name} failed: {outcome.error or 'some runs failed'}")
    return FAILED if failed else max(outcome.status for outcome in outcomes)


def _payload(outcome: JobOutcome) -> dict[str, Any]:
    return {
        "overrides": outcome.job.swept,
        "status": outcome.status,
        "error": outcome.error,
        "result": json.loads(outcome.output) if outcome.output else None,
    }
