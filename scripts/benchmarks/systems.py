"""The stand-in beside AutoGluon and FLAML, with the time that each really used.

The data sets are those of the report half in task_types.py, on which the stand-in was not
developed, less those of images. Five of each type are taken, evenly spaced by name. At 10 and 60
seconds it takes about an hour of CPU time. Runs already in --out are not done again.
"""

import argparse
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from benchmarks.standin_runs import load_more_tasks, load_system, run_once
from benchmarks.task_types import half_of
from tqdm import tqdm

from taskselect.automl import Budget
from taskselect.batch.planning.revision import environments_in
from taskselect.data import Task, TaskType

SETUPS = ("baseline", "autogluon", "flaml")
PER_TYPE = 5


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, required=True, help="the folder above datasets/")
    parser.add_argument("--out", type=Path, default=Path("outputs/standin-benchmark"))
    parser.add_argument("--seconds", type=float, nargs="+", default=[10.0, 60.0])
    parser.add_argument("--per-type", type=int, default=PER_TYPE, help="the first so many of five")
    return parser.parse_args()


def chosen(every: list[Task], per_type: int) -> list[Task]:
    """The types take turns, so that any start of the list is balanced."""
    tables = [t for t in half_of(every, "report") if not t.descriptors["image_fraction"]]
    by_type = [[task for task in tables if task.objective.type is kind] for kind in TaskType]
    return [alike[at * len(alike) // PER_TYPE] for at in range(per_type) for alike in by_type]


def run_all(tasks: list[Task], seconds: float, out: Path) -> pd.DataFrame:
    systems = {setup: load_system(setup) for setup in SETUPS}
    for environment in environments_in(systems["autogluon"]):
        environment.build()
    rows = []
    for task, setup in tqdm(list(product(tasks, SETUPS)), f"{seconds:g} s", disable=None):
        file = out / f"split0-{seconds:g}s" / setup / f"{task.name}-0.json"
        run = run_once(systems[setup], task, Budget(seconds), 0, file)
        error = (task.objective.type is TaskType.BINARY) - run["test"]  # 1 - AUC, log loss or RMSE
        rows.append(run | {"setup": setup, "type": str(task.objective.type), "error": error})
    return pd.DataFrame(rows)


def summary(runs: pd.DataFrame, errors: pd.DataFrame) -> pd.DataFrame:
    by_setup, ours = runs.groupby("setup"), errors["baseline"]
    ratios = errors.div(ours, axis=0).where(errors.ne(ours, axis=0), 1.0)
    columns = {
        "mean rank": errors.rank(axis=1).mean(),
        "lower error than the stand-in": (ratios < 1).sum(),
        "median error over the stand-in's": ratios.median(),
        "median seconds": by_setup["seconds"].median(),
        "least": by_setup["seconds"].min(),
        "most": by_setup["seconds"].max(),
        "median trials": by_setup["trials"].agg(lambda each: np.median(each.map(len))),
    }
    return pd.DataFrame(columns).reindex(SETUPS)


def main() -> None:
    arguments = parse_arguments()
    every = load_more_tasks(arguments.shared / "datasets", arguments.out / "tasks", 0)
    for seconds in arguments.seconds:
        runs = run_all(chosen(every, arguments.per_type), seconds, arguments.out)
        errors = runs.pivot(index=["type", "task"], columns="setup", values="error")[list(SETUPS)]
        print(f"At {seconds:g} CPU seconds, the test error (1 - AUC, log loss or RMSE):\n")
        print(errors.reset_index().to_markdown(index=False, floatfmt=".4g"), end="\n\n")
        print(summary(runs, errors).to_markdown(floatfmt=".3g"), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
