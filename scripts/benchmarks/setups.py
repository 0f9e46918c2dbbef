"""Whether a setup finishes on three real data sets of each type, and beats a constant prediction.

It goes through `taskselect run`, so environments are built and runs in --out are not done again.
A setup with `text_only` gets three data sets of text, which are binary.
"""

import argparse
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from benchmarks.targets import Target, conclude
from hydra import initialize_config_dir
from omegaconf import OmegaConf

from taskselect import read_log
from taskselect.cli import main as taskselect
from taskselect.commands.shared.catalog import build, definitions
from taskselect.data import DatasetSpec, FetchOptions, Task, TaskType, fetch_tasks, read_split
from taskselect.errors import BAD_INPUT
from taskselect.files import CONF

# In each type, one is all numbers, and others have categories or gaps.
TABLES = {
    "binary": ["breast-w", "credit-g", "credit_scoring"],
    "multiclass": ["car", "eucalyptus", "segment"],
    "regression": ["auto_mpg", "healthcare_insurance_expenses", "stock"],
}
TEXTS = {"binary": ["clickbait", "rotten_tomatoes", "sms_spam"]}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("setup", help="a shipped one, such as autogluon")
    parser.add_argument("overrides", nargs="*", help="for the study, such as optimizer=smac")
    parser.add_argument("--shared", type=Path, required=True, help="the folder above datasets/")
    parser.add_argument("--out", type=Path, default=Path("outputs/setups-benchmark"))
    parser.add_argument("--seconds", type=float, default=10.0)
    return parser.parse_intermixed_args()


def tasks_for(setup: str) -> list[str]:
    with initialize_config_dir(str(CONF), version_base=None):
        defaults = {"optimizer": "tpe", "space": "full"}
        context = {group: definitions(group, [name])[name] for group, name in defaults.items()}
        definition = definitions("setup", [setup], context)[setup]
    by_type = TEXTS if definition.get("text_only") else TABLES
    kinds = build(definition["system"], (object,), setup).task_types
    return [task for kind in kinds for task in by_type.get(kind, [])]


def load_named_tasks(names: list[str], mirror: Path, cache: Path) -> list[Task]:
    with initialize_config_dir(str(CONF), version_base=None):
        given = definitions("tasks", ["wide"])["wide"]
    specs = {name: OmegaConf.to_object(OmegaConf.merge(DatasetSpec, given[name])) for name in names}
    return fetch_tasks(specs, FetchOptions(cache, mirror, subsample=True, offline=True)).tasks


def constant_quality(file: Path) -> float:
    """That of the training rows' class shares, or of their mean, on the test rows."""
    split = read_split(file)
    labels, objective = split.train.labels, split.objective
    is_multiclass = objective.type is TaskType.MULTICLASS
    constant = np.bincount(labels) / len(labels) if is_multiclass else labels.mean()
    return objective.quality(split.test.labels, [constant] * len(split.test.labels))


def main() -> None:
    arguments = parse_arguments()
    out = arguments.out / "-".join([arguments.setup, *arguments.overrides]).replace("=", "-")
    names = tasks_for(arguments.setup)
    study = ["study=wide", f"only=[{','.join(names)}]", f"setups=[{arguments.setup}]", "repeats=1"]
    places = [f"out={out}", f"mirror={arguments.shared / 'datasets'}", "workers=1"]
    budget = f"budget.seconds={arguments.seconds}"
    if taskselect(["run", *study, *places, budget, *arguments.overrides]) == BAD_INPUT:
        sys.exit(BAD_INPUT)
    log = read_log(out / "log")
    tasks = load_named_tasks(names, arguments.shared / "datasets", out / "cache")
    runs = log.runs.set_index("task").reindex(names)
    table = pd.DataFrame({"metric": [log.info.tasks[name].metric for name in names]}, runs.index)
    table["constant"] = pd.Series({t.name: constant_quality(t.file) for t in tasks})
    table = table.join(runs[["test_quality", "seconds", "status"]])
    print(table.to_markdown(floatfmt=".4g"), end="\n\n")
    better = (table["test_quality"] > table["constant"]).sum()
    conclude([Target("data sets where it beats the constant", better, at_least=len(names))])


if __name__ == "__main__":
    main()
