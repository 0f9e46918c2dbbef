"""`verdict` on the published logs, against importing pandas and scipy.stats and reading them."""

import argparse
import tempfile
from pathlib import Path
from statistics import median

from benchmarks.targets import Target, conclude
from benchmarks.timing import measure

CHANGES = {
    "autogluon-ablation": ("AutoGluon_bq_noportfolio@1h", "AutoGluon_bq@1h"),
    "autogluon-budgets": ("AutoGluon_bq_v1@5m", "AutoGluon_bq_v1@1h"),
}
REFERENCE = """
import sys, pandas, scipy.stats
pandas.read_csv(sys.argv[1] + "/tasks.csv"), pandas.read_parquet(sys.argv[1] + "/runs.parquet")
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, required=True, help="the reference data's folder")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    targets = []
    for name, (baseline, modified) in CHANGES.items():
        log = options.shared / "logs" / name
        common = [f"log={log}", f"baseline={baseline}", "pairing=matched"]
        verdict = ["-m", "taskselect", "verdict", *common, f"modified={modified}"]
        with tempfile.TemporaryDirectory() as scratch:
            plan = Path(scratch, "plan.json")
            measure("-m", "taskselect", "select", *common, f"production={log}", f"out={plan}")
            rounds = [
                [
                    measure("-c", REFERENCE, log),
                    measure(*verdict),
                    measure(*verdict, f"plan={plan}"),
                ]
                for _ in range(options.rounds)
            ]
        for place, kind in [(1, "no plan"), (2, "with a plan")]:
            wall = median(usage[place].seconds / usage[0].seconds for usage in rounds)
            cpu = median(usage[place].cpu_seconds / usage[0].cpu_seconds for usage in rounds)
            targets.append(Target(f"{name}, {kind}: time / reference", wall, at_most=1.5))
            targets.append(Target(f"{name}, {kind}: CPU time / reference", cpu))
    conclude(targets)


if __name__ == "__main__":
    main()
