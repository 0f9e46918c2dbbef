"""`backtest` and `select filter=calibrated` as whole commands."""

import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from benchmarks.calibrated_replay import LENGTH
from benchmarks.large_logs import runs, tasks
from benchmarks.targets import Target
from benchmarks.timing import measure

import taskselect

SETUPS, REPEATS = 50, 3
MOST_SECONDS = {1_000: 30, 10_000: None}  # by the number of development tasks


def backtests(folders: Sequence[Path]) -> Iterator[Target]:
    for folder in folders:
        given = [f"log={folder}", f"scenarios={folder / 'scenarios.json'}", "pairing=matched"]
        with tempfile.TemporaryDirectory() as scratch:
            command = ["backtest", *given, f"length={LENGTH}", f"out={scratch}"]
            yield from _timed(f"backtest of {folder.name}", command, 60)


def selections() -> Iterator[Target]:
    rng = np.random.default_rng(0)
    for count, most in MOST_SECONDS.items():
        development = tasks("dev", count, 4.0, rng)
        history = runs(development["task"], SETUPS, REPEATS, rng)
        hours = history.loc[history["setup"] == "v0", "seconds"].sum() / 3600 / 10
        with tempfile.TemporaryDirectory() as scratch:
            log, production, plan = (Path(scratch, name) for name in ("log", "prod", "plan.json"))
            taskselect.write_log(taskselect.Log(development, history), log)
            taskselect.write_log(taskselect.Log(tasks("prod", count // 10, 5.0, rng)), production)
            select = ["select", f"log={log}", f"production={production}", "baseline=v0"]
            for size in (f"length={LENGTH}", f"hours={hours:.0f}"):
                name = f"select {size} from {count:,} tasks with {SETUPS} setups"
                yield from _timed(name, [*select, size, f"out={plan}"], most)


def _timed(name: str, command: Sequence[str], most_seconds: float | None) -> Iterator[Target]:
    used = measure("-m", "taskselect", *command)
    yield Target(f"{name}: seconds", used.seconds, at_most=most_seconds)
    yield Target(f"{name}: CPU seconds", used.cpu_seconds)
    yield Target(f"{name}: peak GB", used.gigabytes)
