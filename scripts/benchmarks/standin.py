"""The stand-in's trials, budget, memory and test AUC against FLAML, on the reference data sets.

In full it takes about 35 CPU minutes. Runs already in --out are not done again, so delete
OUT/<split and seconds>/baseline after changing the stand-in.
"""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from benchmarks.standin_runs import load_system, load_tasks, run_once
from benchmarks.targets import Target, conclude
from tqdm import tqdm

from taskselect.automl import Budget
from taskselect.logs.schema import PARAMETER_PREFIX
from taskselect.method.surrogates import complete_trials, cross_validated_correlation


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, required=True, help="the folder above datasets/")
    parser.add_argument("--out", type=Path, default=Path("outputs/standin-benchmark"))
    parser.add_argument("--setup", default="baseline", help="a setup of the stand-in")
    parser.add_argument("--seconds", type=float, default=10.0)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--split-seed", type=int, default=0)
    parser.add_argument("--only", nargs="+", metavar="TASK")
    return parser.parse_args()


def run_setup(setup: str, arguments: argparse.Namespace) -> pd.DataFrame:
    tasks = load_tasks(arguments.shared / "datasets", arguments.out / "tasks", arguments.split_seed)
    tasks = [task for task in tasks if task.name in (arguments.only or [task.name])]
    system, budget = load_system(setup), Budget(arguments.seconds)
    folder = arguments.out / f"split{arguments.split_seed}-{arguments.seconds:g}s" / setup
    jobs = [(task, seed) for seed in range(arguments.seeds) for task in tasks]
    return pd.DataFrame(
        run_once(system, task, budget, seed, folder / f"{task.name}-{seed}.json")
        for task, seed in tqdm(jobs, setup, disable=None)
    )


def surrogate_correlation(runs: pd.Series) -> float:
    """Over the complete trials of all of a task's runs, as in a study."""
    rows = [
        {"quality": trial["quality"], "state": trial["state"]}
        | {PARAMETER_PREFIX + name: _as_logged(value) for name, value in trial["params"].items()}
        for trials in runs
        for trial in trials
    ]
    trials = complete_trials(pd.DataFrame(rows))
    return cross_validated_correlation(trials, np.random.default_rng(0))


def _as_logged(value: Any) -> str | float:
    return str(value) if isinstance(value, str | bool) else float(value)


def count_trials(runs: pd.DataFrame) -> pd.DataFrame:
    return runs.assign(
        scored=[sum(t["quality"] is not None for t in trials) for trials in runs["trials"]],
        complete=[sum(t["state"] == "complete" for t in trials) for trials in runs["trials"]],
        families=[len({t["params"]["family"] for t in trials}) for trials in runs["trials"]],
    )


def by_task(runs: pd.DataFrame, flaml: pd.DataFrame) -> pd.DataFrame:
    tasks = runs.groupby("task")
    table = tasks[["test"]].mean().assign(flaml=flaml.groupby("task")["test"].mean())
    return table.assign(
        lead=table["test"] - table["flaml"],
        scored=tasks["scored"].median(),
        complete=tasks["complete"].median(),
        surrogate=tasks["trials"].apply(surrogate_correlation),
        encoding_s=tasks["prepare_seconds"].max(),
    )


def targets(runs: pd.DataFrame, tasks: pd.DataFrame, seconds: float) -> list[Target]:
    spent = runs["seconds"] / seconds
    learning = runs["learning_seconds"] / runs["seconds"]
    tables = tasks["lead"][~runs.groupby("task")["text"].any()]
    return [
        Target("trials with a score, fewest in a run", runs["scored"].min(), at_least=10),
        Target("trials with a score, median", runs["scored"].median(), at_least=25),
        Target("complete trials, fewest in a run", runs["complete"].min(), at_least=5),
        Target("complete trials, median", runs["complete"].median(), at_least=15),
        Target("families tried, fewest in a run", runs["families"].min(), at_least=6),
        Target("surrogates' cross-validated correlation, median", tasks["surrogate"].median()),
        Target("share of runs within 10% of the budget", spent.between(0.9, 1.1).mean(), 0.95),
        Target("longest run, in budgets", spent.max(), at_most=1.5),
        Target("share spent fitting and predicting, median", learning.median(), at_least=0.85),
        Target("mean test AUC less FLAML's", tasks["lead"].mean(), at_least=0),
        Target("share of tasks ahead of FLAML", (tasks["lead"] > 0).mean(), at_least=0.5),
        Target("without text: mean test AUC less FLAML's", tables.mean()),
        Target("without text: share of tasks ahead", (tables > 0).mean()),
        Target("peak memory of a run, GB", runs["peak_gb"].max(), at_most=2),
    ]


def main() -> None:
    arguments = parse_arguments()
    flaml = run_setup("flaml", arguments)
    runs = count_trials(run_setup(arguments.setup, arguments))
    tasks = by_task(runs, flaml)
    formats = ["", ".4f", ".4f", "+.4f", ".0f", ".0f", ".2f", ".1f"]
    print(tasks.to_markdown(tablefmt="github", floatfmt=formats), end="\n\n")
    print(runs["family"].value_counts().rename("wins").to_markdown(tablefmt="github"), end="\n\n")
    conclude(targets(runs, tasks, arguments.seconds))


if __name__ == "__main__":
    main()
