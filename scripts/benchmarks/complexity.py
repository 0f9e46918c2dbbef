"""Whether measures of complexity help the nearest-task filter on a published study.

It takes about six CPU minutes.
"""

import argparse
import io
import json
import tempfile
import time
from contextlib import redirect_stdout
from pathlib import Path

import pandas as pd

from taskselect import Log, cli, read_log, sweep
from taskselect.method.descriptors import distances, standardised
from taskselect.method.filters import SimilarityFilter

MEASURES = [
    "class_entropy",
    "intrinsic_dimension",
    "stump_landmark",
    "linear_landmark",
    "neighbour_landmark",
]
CHANGES = [("baseline", setup) for setup in ("dnn_only", "transfer", "budget_5x", "library_swap")]


class NearestBy(SimilarityFilter):
    """The `descriptors` filter, held to some of the descriptors."""

    def __init__(self, names):
        self.names = names

    def similarities(self, train, holdout):
        sides = train.descriptors[self.names], holdout.descriptors[self.names]
        return -distances(*(side.to_numpy() for side in standardised(*sides, holdout.weights)))


def measures_of(tasks: list[str], mirror: Path) -> pd.DataFrame:
    with tempfile.TemporaryDirectory() as out, redirect_stdout(io.StringIO()) as printed:
        fetch = ["fetch", "tasks=wide", f"only=[{','.join(tasks)}]", f"mirror={mirror}"]
        fetch += ["subsample=true", f"out={out}"]
        if cli.main(fetch):
            raise SystemExit(printed.getvalue())
        printed.seek(0)
        printed.truncate()
        start = time.process_time()
        cli.main([*fetch, f"add_descriptors=[{','.join(MEASURES)}]", "json=true"])
    print(f"CPU seconds a task for the five: {(time.process_time() - start) / len(tasks):.2f}")
    return pd.DataFrame(json.loads(printed.getvalue())["tasks"])[["task", *MEASURES]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, required=True, help="the folder above datasets/")
    parser.add_argument("--log", type=Path, default=Path("outputs/published/log"))
    parser.add_argument("--partitions", type=int, default=500)
    arguments = parser.parse_args()

    log = read_log(arguments.log, trials=False)
    tasks = log.tasks.drop(columns=MEASURES, errors="ignore")
    usual = list(tasks.select_dtypes("number"))
    tasks = tasks.merge(measures_of(list(log.task_names), arguments.shared / "datasets"))
    sets = {"usual": usual, "complexity": MEASURES, "both": usual + MEASURES}
    contrasts = sweep(
        Log(tasks, log.runs),
        CHANGES,
        filters={name: NearestBy(names) for name, names in sets.items()},
        lengths=[2, 4, 6],
        holdout_sizes=[1, 8],
        n_partitions=arguments.partitions,
        table="contrasts",
    )
    overall = contrasts[contrasts["modified"].isna()].dropna(axis=1, how="all")
    overall = overall[
        ["partition", "holdout_size", "filter", "against", "gain", "gain_error", "p_resampled"]
    ]
    print(overall.round(4).to_markdown(index=False))


if __name__ == "__main__":
    main()
