"""The calibrated filter against its targets, and what each of its parts contributes.

The parts take about 8 CPU minutes, and each other section one or two.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

from benchmarks import calibrated_speed
from benchmarks.calibrated_parts import print_contributions, print_limits, print_safeguards
from benchmarks.calibrated_replay import LENGTH, LOGS, SIDES, backtest
from benchmarks.targets import Target, conclude
from tabulate import tabulate

from taskselect import read_log
from taskselect.evaluation.scenarios import read_scenarios

FILTERS = ("random", "n_rows", "all", "calibrated")
COST_SHARE = 0.1
SECTIONS = ("accuracy", "parts", "safeguards", "limits", "speed")


def accuracy(folder: Path) -> Iterator[Target]:
    log = read_log(folder)
    scenarios = read_scenarios(folder / "scenarios.json", log)
    table = backtest(log, scenarios, FILTERS)
    cheap = backtest(log, scenarios, ["calibrated"], COST_SHARE)
    for title, rows in [(f"length {LENGTH}", table), (f"cost_share={COST_SHARE}", cheap)]:
        text = tabulate(rows.reset_index(), "keys", "github", floatfmt=".4f", showindex=False)
        print(f"{folder.name}, {title}:\n\n{text}\n")
    loss = table["excess_loss"]
    for shifted, side in SIDES.items():
        ours, where = table.loc[(shifted, "calibrated")], f"{folder.name}, {side}"
        for rival, most in ({"n_rows": 0.65, "all": 1} if shifted else {"random": 0.7}).items():
            ratio = ours["excess_loss"] / loss[shifted, rival]
            yield Target(f"{where}: loss / {rival}", ratio, at_most=most)
        yield Target(f"{where}: coverage", ours["coverage"], at_least=0.87, at_most=0.95)
        yield Target(f"{where}: wrong", ours["wrong"], at_most=0.02)
        yield Target(f"{where}: decided", ours["decided"], at_least=0.55)
        ratio = cheap["excess_loss"][shifted, "calibrated"] / ours["excess_loss"]
        yield Target(f"{where}: loss within the cost / at length {LENGTH}", ratio, at_most=1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, required=True, help="the reference data's folder")
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=SECTIONS)
    parser.add_argument("--scenarios", type=int, default=100, help="drawn per log, for the parts")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    folders = [options.shared / "logs" / name for name in LOGS]
    targets: list[Target] = []
    if "accuracy" in options.only:
        targets += [target for folder in folders for target in accuracy(folder)]
    if "parts" in options.only:
        print_contributions(folders, options.scenarios, options.seed)
    if "safeguards" in options.only:
        print_safeguards(folders, options.scenarios // 3, options.seed)
    if "limits" in options.only:
        print_limits(folders[-1])
    if "speed" in options.only:
        targets += [*calibrated_speed.backtests(folders), *calibrated_speed.selections()]
    if targets:
        conclude(targets)


if __name__ == "__main__":
    main()
