"""The stand-in against FLAML on binary, multiclass and regression tasks.

Within each type the data sets of manifest-more.csv are sorted by name. The first, third and so on
are for development, and the others for the report. One seed takes about 17 CPU minutes. Runs
already in --out are not done again, so delete OUT/<split and seconds>/baseline after a change.
"""

import argparse
from pathlib import Path

import pandas as pd
from benchmarks.standin_runs import load_more_tasks, load_system, run_once
from benchmarks.targets import Target, conclude
from tqdm import tqdm

from taskselect.automl import Budget
from taskselect.data import Task, TaskType

HALVES = ("development", "report")
MNIST, HUNDRED_CLASSES = "mnist", "one-hundred-plants-texture"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, required=True, help="the folder above datasets/")
    parser.add_argument("--out", type=Path, default=Path("outputs/standin-benchmark"))
    parser.add_argument("--half", choices=HALVES, default="report")
    parser.add_argument("--seconds", type=float, default=10.0)
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--split-seed", type=int, default=0)
    return parser.parse_args()


def half_of(tasks: list[Task], half: str) -> list[Task]:
    by_type = ([task for task in tasks if task.objective.type is kind] for kind in TaskType)
    return [task for alike in by_type for task in alike[HALVES.index(half) :: 2]]


def run_setup(setup: str, tasks: list[Task], arguments: argparse.Namespace) -> pd.DataFrame:
    system, budget = load_system(setup), Budget(arguments.seconds)
    folder = arguments.out / f"split{arguments.split_seed}-{arguments.seconds:g}s" / setup
    jobs = [(task, seed) for seed in range(arguments.seeds) for task in tasks]
    runs = pd.DataFrame(
        run_once(system, task, budget, seed, folder / f"{task.name}-{seed}.json")
        | {"type": str(task.objective.type)}
        for task, seed in tqdm(jobs, setup, disable=None)
    )
    return runs.assign(
        error=(runs["type"] == TaskType.BINARY) - runs["test"],  # 1 - AUC, log loss or RMSE
        scored=[sum(t["quality"] is not None for t in trials) for trials in runs["trials"]],
        spent=runs["seconds"] / arguments.seconds,
    )


def by_task(runs: pd.DataFrame, flaml: pd.DataFrame) -> pd.DataFrame:
    ours, theirs = (each.groupby(["type", "task"]) for each in (runs, flaml))
    table = pd.DataFrame({"error": ours["error"].mean(), "flaml": theirs["error"].mean()})
    ratio = (table["error"] / table["flaml"]).where(table["error"] != table["flaml"], 1.0)
    return table.assign(ratio=ratio, scored=ours["scored"].min(), family=ours["family"].first())


def targets(runs: pd.DataFrame, table: pd.DataFrame, named: pd.DataFrame) -> list[Target]:
    found = []
    for kind, ratios in table.groupby("type")["ratio"]:
        lower = f"{kind}: share of {len(ratios)} tasks with a lower error than FLAML's"
        found.append(Target(lower, (ratios < 1).mean(), at_least=2 / 3))
        found.append(Target(f"{kind}: median ratio of errors", ratios.median(), at_most=0.98))
    mnist, hundred = (named[named["task"] == name] for name in (MNIST, HUNDRED_CLASSES))
    return [
        *found,
        Target("trials with a score, fewest in a run", runs["scored"].min(), at_least=8),
        Target("trials with a score, median", runs["scored"].median(), at_least=25),
        Target("runs within 10% of the budget", runs["spent"].between(0.9, 1.1).mean(), 0.95),
        Target("the same, with 100 classes", hundred["spent"].between(0.9, 1.1).mean(), 0.95),
        Target("longest run, in budgets", runs["spent"].max()),
        Target("peak memory of a run, GB", runs["peak_gb"].max(), at_most=2),
        Target("test accuracy on MNIST's sample", mnist["accuracy"].mean(), at_least=0.95),
    ]


def main() -> None:
    arguments = parse_arguments()
    every = load_more_tasks(
        arguments.shared / "datasets", arguments.out / "tasks", arguments.split_seed
    )
    tasks = half_of(every, arguments.half)
    flaml, runs = (run_setup(setup, tasks, arguments) for setup in ("flaml", "baseline"))
    named = [task for task in every if task.name in (MNIST, HUNDRED_CLASSES)]
    table = by_task(runs, flaml)
    print(table.reset_index().to_markdown(index=False, floatfmt=".4g"), end="\n\n")
    conclude(targets(runs, table, run_setup("baseline", named, arguments)))


if __name__ == "__main__":
    main()
