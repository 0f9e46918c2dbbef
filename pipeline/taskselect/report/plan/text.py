"""A plan explained for a terminal."""

import pandas as pd

from taskselect.decision.plan import Plan, PlannedTask
from taskselect.errors import list_names
from taskselect.report.names import plain_table, printable

_MAX_ROWS = 200
_NAMES_IN_A_CELL = 3


def explain_plan(plan: Plan) -> str:
    lines = [
        f"Run {len(plan.tasks)} of {plan.n_development} development tasks to stand for "
        f"{plan.n_production} in production (filter={plan.filter}).",
        _cost(plan),
    ]
    ending = []
    if len(plan.tasks) > _MAX_ROWS:
        ending.append(f"{len(plan.tasks) - _MAX_ROWS} more tasks are in the plan file.")
    if plan.unlike_any:
        ending.append(
            f"Production tasks that resemble nothing in the log: {list_names(plan.unlike_any)}. "
            "Add development tasks like them."
        )
    ending += [f"Warning: {warning.rstrip('.')}." for warning in plan.warnings]
    blocks = [
        "\n".join(map(printable, lines)),
        plain_table(_cells(plan), text_columns=("task", "stands for")),
        "\n".join(map(printable, ending)),
    ]
    return "\n\n".join(filter(None, blocks))


def _cost(plan: Plan) -> str:
    if plan.baseline is None:
        return "Their cost is unknown; name a setup with baseline= to have it from its run times."
    if plan.cost_share is None:
        return f"Their cost is unknown, since the runs of {plan.baseline} have no seconds."
    seconds = sum(planned.seconds or 0 for planned in plan.tasks)
    duration = f"{seconds / 3600:,.1f} hours" if seconds >= 3600 else f"{seconds / 60:.1f} minutes"
    return (
        f"They cost {duration}, which is {plan.cost_share:.1%} of the run time of "
        f"{plan.baseline} on all tasks."
    )


def _cells(plan: Plan) -> pd.DataFrame:
    table = pd.DataFrame(
        {
            "task": planned.task,
            "weight": f"{planned.weight:.3f}",
            "cost share": f"{planned.cost_share or 0:.1%}",
            "stands for": _stands_for(planned),
        }
        for planned in plan.tasks[:_MAX_ROWS]
    )
    return table.drop(columns="cost share") if plan.cost_share is None else table


def _stands_for(planned: PlannedTask) -> str:
    shown = ", ".join(planned.stands_for[:_NAMES_IN_A_CELL]) or "-"
    hidden = len(planned.stands_for) - _NAMES_IN_A_CELL
    return f"{shown} and {hidden} more" if hidden > 0 else shown
