"""Build a study's tasks: get each data set, label it, split it and describe it."""

from tabulate import tabulate

from taskselect.commands.shared.output import StageOutcome, unavailable_lines
from taskselect.commands.study.options import StudyOptions
from taskselect.commands.study.study import Study

Options = StudyOptions


def main(options: Options) -> int:
    return stage(Study(options)).show(options)


def stage(study: Study) -> StageOutcome:
    tasks, unavailable = study.fetched.tasks, study.fetched.unavailable
    rows = [
        [
            task.name,
            task.group,
            *(f"{task.descriptors[key]:.0f}" for key in ("n_rows", "n_features")),
            task.origin,
        ]
        for task in tasks
    ]
    headers = ["task", "group", "rows", "features", "origin"]
    alignment = ["left", "left", "right", "right", "left"]
    lines = [tabulate(rows, headers, disable_numparse=True, colalign=alignment)]
    lines += unavailable_lines(unavailable)
    payload = {
        "tasks": [{"task": task.name, "group": task.group, **task.descriptors} for task in tasks],
        "unavailable": unavailable,
    }
    return StageOutcome("\n".join(lines), payload)
