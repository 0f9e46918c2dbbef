"""`select` from 10,000 development tasks for 1,000 production tasks, as a whole command."""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from benchmarks.large_logs import runs, tasks
from benchmarks.targets import Target, conclude
from benchmarks.timing import measure

import taskselect

FILTERS = ("n_rows", "n_features", "descriptors")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--setups", type=int, default=5)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    rng = np.random.default_rng(0)
    development = tasks("dev", 10_000, 4.0, rng)
    history = runs(development["task"], options.setups, options.repeats, rng)
    targets = []
    with tempfile.TemporaryDirectory() as scratch:
        log, production, plan = (Path(scratch, name) for name in ("log", "production", "plan.json"))
        taskselect.write_log(taskselect.Log(development, history), log)
        taskselect.write_log(taskselect.Log(tasks("prod", 1_000, 5.0, rng)), production)
        select = ["select", f"log={log}", f"production={production}", "baseline=v0", f"out={plan}"]
        for name in (*FILTERS, "calibrated"):
            used = measure("-m", "taskselect", *select, f"filter={name}")
            seconds, gigabytes = (10, 1) if name in FILTERS else (None, None)
            targets.append(Target(f"{name}: seconds", used.seconds, at_most=seconds))
            targets.append(Target(f"{name}: CPU seconds", used.cpu_seconds))
            targets.append(Target(f"{name}: peak GB", used.gigabytes, at_most=gigabytes))
    conclude(targets)


if __name__ == "__main__":
    main()
