"""The whole `verdict` command on two published logs, against an earlier release's."""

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
FROM_CHECKOUT = """
import runpy, sys
sys.path.insert(0, sys.argv.pop(1) + "/pipeline")
runpy.run_module("taskselect", run_name="__main__")
"""


def cpu_seconds(checkout: Path, *arguments: str) -> float:
    return measure("-c", FROM_CHECKOUT, checkout, *arguments).cpu_seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, required=True, help="the reference data's folder")
    parser.add_argument("--release", type=Path, required=True, help="a checkout to compare with")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    checkouts, targets = [options.release, Path(__file__).parents[2]], []
    for name, (baseline, modified) in CHANGES.items():
        log = options.shared / "logs" / name
        common = [f"log={log}", f"baseline={baseline}", "pairing=matched"]
        verdict = ["verdict", *common, f"modified={modified}"]
        with tempfile.TemporaryDirectory() as scratch:
            plans = {checkout: Path(scratch, f"{n}.json") for n, checkout in enumerate(checkouts)}
            for checkout, plan in plans.items():
                cpu_seconds(checkout, "select", *common, f"production={log}", f"out={plan}")
            for kind in ("no plan", "with a plan"):
                ratios = []
                for _ in range(options.rounds):
                    then, now = (
                        cpu_seconds(checkout, *verdict, *[f"plan={plan}"] * (kind != "no plan"))
                        for checkout, plan in plans.items()
                    )
                    ratios.append(now / then)
                label = f"{name}, {kind}: CPU time / the release's"
                targets.append(Target(label, median(ratios), at_most=1.2))
    conclude(targets)


if __name__ == "__main__":
    main()
