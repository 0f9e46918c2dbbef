"""Write the guide's example files: python make_example.py [FOLDER]

Every number is synthetic. Each release of an imaginary AutoML system has its own effect on large
and on wide data sets. The candidate is made to help large ones and to hurt small ones, and the
imaginary customers' data sets are large.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

SEEDS = 5
# Each version's effect on the logit of AUC: overall, by standardised size, and by width.
RELEASES = {
    "v1": (0.00, 0.00, 0.00),
    "v2": (0.03, 0.05, 0.00),
    "v3": (0.05, 0.01, 0.03),
    "v4": (0.04, -0.04, 0.02),
    "v5": (0.08, 0.02, -0.01),
    "main": (0.10, 0.00, 0.01),
}
CANDIDATE = {"pr-128": (0.11, 0.07, 0.01)}


def descriptors(prefix, count, log_rows, rng):
    return pd.DataFrame(
        {
            "task": [f"{prefix}-{number:02}" for number in range(1, count + 1)],
            "n_rows": np.round(10 ** rng.uniform(*log_rows, count), -1).astype(int),
            "n_features": np.round(10 ** rng.uniform(0.7, 2.7, count)).astype(int),
        }
    )


def results(tasks, ease, versions, rng):
    logs = np.log(tasks[["n_rows", "n_features"]])
    size, width = ((logs - logs.mean()) / logs.std()).to_numpy().T
    seconds = 20 * np.sqrt(tasks["n_rows"] / 1000) * tasks["n_features"] ** 0.25
    tables = []
    for version, (overall, by_size, by_width) in versions.items():
        level = ease + overall + by_size * size + by_width * width + rng.normal(0, 0.02, len(ease))
        for seed in range(SEEDS):
            runs = {
                "dataset": tasks["task"],
                "version": version,
                "seed": seed,
                "auc": expit(rng.normal(level, 0.04)).round(5),
                "duration": (seconds * rng.lognormal(0, 0.1, len(ease))).round(1),
            }
            tables.append(pd.DataFrame(runs))
    return pd.concat(tables)


def churn(rows, rng):
    months, plan = rng.integers(1, 60, rows), rng.choice(["basic", "plus", "pro"], rows)
    leaves = rng.random(rows) < expit(0.5 - months / 20 + (plan == "basic"))
    spend = rng.lognormal(3.5, 0.5, rows).round(2)
    churned = np.where(leaves, "yes", "no")
    return pd.DataFrame({"months": months, "plan": plan, "spend": spend, "churned": churned})


def write_data_sets(tasks, folder):
    """A sample of each task's rows. The larger the task, the less its features say of its label."""
    rng = np.random.default_rng(0)
    for task, rank in zip(tasks["task"], tasks["n_rows"].rank(pct=True), strict=True):
        rows = pd.DataFrame(rng.normal(size=(400, 3)).round(3), columns=["a", "b", "c"])
        rows["label"] = rng.random(len(rows)) < expit(3 * (1 - rank) ** 2 * rows["a"])
        rows.to_csv(Path(folder) / f"{task}.csv", index=False)


def write_example(folder):
    rng = np.random.default_rng(0)
    tasks = descriptors("set", 40, (2.7, 6.0), rng)
    ease = rng.uniform(0.8, 3.0, len(tasks))
    files = {
        "datasets.csv": tasks,
        "customers.csv": descriptors("customer", 15, (4.8, 6.0), rng),
        "results.csv": results(tasks, ease, RELEASES, rng),
        "candidate.csv": results(tasks, ease, CANDIDATE, rng),
        "churn.csv": churn(300, rng),
    }
    for name, table in files.items():
        table.to_csv(folder / name, index=False, lineterminator="\n")


if __name__ == "__main__":
    write_example(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent)
