"""Failed runs of the paper's five setups, on every data set of the shared folder.

At 2 seconds it takes about 45 CPU minutes. The widest tasks go first, runs already in --out are
not done again, and --done-only reports on those without running more.
"""

import argparse
import traceback
from pathlib import Path
from typing import Any

import pandas as pd
from benchmarks.standin_runs import load_more_tasks, load_system, load_tasks, run_once
from benchmarks.targets import Target, conclude
from tqdm import tqdm

from taskselect.automl import Budget, Params
from taskselect.data import Task

FACTORS = {"baseline": 1, "library_swap": 1, "dnn_only": 1, "transfer": 1, "budget_5x": 5}
DONORS = 5


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, required=True, help="the folder above datasets/")
    parser.add_argument("--out", type=Path, default=Path("outputs/standin-benchmark"))
    parser.add_argument("--seconds", type=float, default=2.0)
    parser.add_argument("--done-only", action="store_true")
    return parser.parse_args()


def difficulty(task: Task) -> tuple[bool, float]:
    """Multiclass and regression tasks first, and among them those with the most to compute."""
    classes = task.objective.n_classes
    return classes != 2, task.file.stat().st_size * max(classes, 1)


def run_setup(
    setup: str, tasks: list[Task], donors: dict[str, Params], arguments: argparse.Namespace
) -> list[dict[str, Any]]:
    system, budget = load_system(setup), Budget(arguments.seconds * FACTORS[setup])
    runs = []
    for at, task in enumerate(tqdm(tasks, setup, disable=None)):
        file = arguments.out / f"split0-{budget.seconds:g}s" / setup / f"{task.name}-0.json"
        if arguments.done_only and not file.exists():
            continue
        # The next tasks' winners, of whatever type, as a study hands them over.
        others = [donors[t.name] for t in tasks[at + 1 :] + tasks[:at] if t.name in donors]
        try:
            run = run_once(system, task, budget, 0, file, others[:DONORS])
        except Exception:
            traceback.print_exc()
            runs.append({"setup": setup, "task": task.name, "failed": True})
            continue
        failed_trials = sum(trial["state"] == "failed" for trial in run["trials"])
        spent = run["seconds"] / budget.seconds
        runs.append(run | {"setup": setup, "failed": False, "lost": failed_trials, "spent": spent})
    return runs


def main() -> None:
    arguments = parse_arguments()
    folders = arguments.shared / "datasets", arguments.out / "tasks"
    tasks = sorted(load_tasks(*folders, 0) + load_more_tasks(*folders, 0), key=difficulty)[::-1]
    records = run_setup("baseline", tasks, {}, arguments)
    winners = {run["task"]: run["best_params"] for run in records if not run["failed"]}
    for setup in list(FACTORS)[1:]:
        records += run_setup(setup, tasks, winners if setup == "transfer" else {}, arguments)
    runs = pd.DataFrame(records)
    summary = runs.groupby("setup", sort=False).agg(
        runs=("task", "size"),
        failed=("failed", "sum"),
        failed_trials=("lost", "sum"),
        within_10_percent=("spent", lambda spent: spent.between(0.9, 1.1).mean()),
        longest=("spent", "max"),
    )
    print(summary.to_markdown(floatfmt=".3g"), end="\n\n")
    conclude(
        [
            Target("runs done", len(runs), at_least=len(tasks) * len(FACTORS)),
            Target("failed runs", runs["failed"].sum(), at_most=0),
            Target("peak memory of a run, GB", runs["peak_gb"].max(), at_most=2),
        ]
    )


if __name__ == "__main__":
    main()
