"""Our TPE beside SMAC and Hyperopt, as best quality over time. It takes about 15 CPU minutes.

The tasks of `tasks=wide` are sorted by name within each type and cut into equal parts, and each
part gives its middle one. Runs already in --out are not done again.
"""

import argparse
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from benchmarks.setups import constant_quality, load_named_tasks
from hydra import initialize_config_dir

import taskselect
from taskselect import cli
from taskselect.commands.shared.catalog import definitions
from taskselect.data import TaskType
from taskselect.errors import BAD_INPUT
from taskselect.files import CONF
from taskselect.method.error_reduction import error_reduction

SETUPS = ["baseline", "optimizer_smac", "optimizer_hyperopt"]
RUN = ["setup", "task", "repeat"]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, required=True, help="the folder above datasets/")
    parser.add_argument("--out", type=Path, default=Path("outputs/optimizers-benchmark"))
    parser.add_argument("--figure", type=Path, help="by default OUT/optimizers.png")
    parser.add_argument("--per-type", type=int, default=4)
    parser.add_argument("--seconds", type=float, default=10.0)
    parser.add_argument("--repeats", type=int, default=2)
    parser.add_argument("--workers", type=int, default=1)
    return parser.parse_args()


def chosen_tasks(per_type: int) -> list[str]:
    with initialize_config_dir(str(CONF), version_base=None):
        specs = definitions("tasks", ["wide"])["wide"]
    types = {name: spec.get("type", "binary") for name, spec in specs.items() if spec}
    chosen = []
    for kind in TaskType:
        names = sorted((name for name in types if types[name] == kind), key=str.lower)
        chosen += [part[len(part) // 2] for part in np.array_split(names, per_type)]
    return [str(name) for name in chosen]


def against_the_best(log: taskselect.Log) -> pd.DataFrame:
    """The trials, each with its error reduction from the task's best, so that units cancel."""
    trials = log.trials
    is_auc = trials["task"].map(lambda task: log.info.tasks[task].metric == "auc").astype(float)
    best = trials.groupby("task")["quality"].transform("max")
    return trials.assign(quality=error_reduction(best, trials["quality"], is_auc))


def summary(
    log: taskselect.Log, trials: pd.DataFrame, seconds: float, constant: dict[str, float]
) -> pd.DataFrame:
    by_run, runs = trials.groupby(RUN), log.runs.set_index(RUN)
    fewest = by_run.size().groupby(["task", "repeat"]).min()
    place = by_run.cumcount().to_numpy()
    shared = place < fewest[pd.MultiIndex.from_frame(trials[["task", "repeat"]])].to_numpy()
    shortfalls = {
        "shortfall at half time": trials[trials["elapsed"] <= seconds / 2],
        "at the end": trials,
        "after equally many trials": trials[shared],
    }
    table = pd.DataFrame(
        {name: -rows.groupby(RUN)["quality"].max() for name, rows in shortfalls.items()}
    )
    table["share of time outside trials"] = 1 - by_run["seconds"].sum() / runs["seconds"]
    by_task = table["at the end"].groupby(["task", "setup"]).mean().unstack()
    table = table.groupby("setup").mean()
    table["median task at the end"] = by_task.median()
    table["tasks led"] = by_task.eq(by_task.min(axis=1), axis=0).sum()
    table["median trials"] = by_run.size().groupby("setup").median()
    table["longest run, s"] = runs["seconds"].groupby("setup").max()
    beats = log.runs["test_quality"] > log.runs["task"].map(constant)
    table["runs that beat a constant"] = beats.groupby(log.runs["setup"]).sum()
    table["runs"] = runs.groupby("setup").size()
    return table.loc[SETUPS]


def main() -> None:
    arguments = parse_arguments()
    options = {
        "only": f"[{','.join(chosen_tasks(arguments.per_type))}]",
        "mirror": arguments.shared / "datasets",
        "subsample": "true",
        "setups": f"[{','.join(SETUPS)}]",
        "budget.seconds": arguments.seconds,
        "repeats": arguments.repeats,
        "workers": arguments.workers,
        "out": arguments.out,
    }
    if cli.main(["run", "study=wide", *(f"{k}={v}" for k, v in options.items())]) == BAD_INPUT:
        sys.exit(BAD_INPUT)
    log = taskselect.read_log(arguments.out / "log")
    trials = against_the_best(log)
    print(f"\n{', '.join(log.task_names)}\n")
    tasks = load_named_tasks(log.task_names, arguments.shared / "datasets", arguments.out / "cache")
    constant = {task.name: constant_quality(task.file) for task in tasks}
    print(summary(log, trials, arguments.seconds, constant).to_markdown(floatfmt=".3g"), end="\n\n")
    for setup in SETUPS[1:]:
        verdict = taskselect.verdict(log, "baseline", setup)
        low, high = verdict.error_reduction_interval
        print(
            f"{setup} against TPE on the test rows: error reduction "
            f"{verdict.error_reduction:+.1%} ({low:+.1%} to {high:+.1%})"
        )

    changes = [("baseline", setup) for setup in SETUPS[1:]]
    sizes = {"lengths": [1], "holdout_sizes": [1], "n_partitions": 2}
    swept = taskselect.sweep(log, changes, filters=[], table=None, **sizes)
    figure = taskselect.figure(log, swept, "C")
    figure.savefig(arguments.figure or arguments.out / "optimizers.png", dpi=130)
    print(figure.caption)


if __name__ == "__main__":
    main()
