"""A study of the stand-in, with a trial budget, gives one log whatever befalls its batch.

`kills` sends SIGKILL to the driver at random moments. `dask` sends it to a cluster's worker.
"""

import argparse
import random
import sqlite3
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

import psutil
from benchmarks.targets import Target, conclude

from tests.batch.studies import kill, start_command, timeless, wait_until

STUDY = ["study=demo", "only=[digits_odd,tumour,diabetes,flower_edges]", "budget.trials=2"]
REPEATS = 3
RUNS = 4 * 5 * REPEATS
PATIENCE = 3600
KILLS = 30


def start(out: Path, *options: str) -> subprocess.Popen[str]:
    arguments = [*STUDY, f"repeats={REPEATS}", f"out={out}", *options]
    return start_command("run", *arguments, stdout=subprocess.DEVNULL, stderr=None)


def stored(out: Path) -> int:
    uri = f"{(out / 'store.sqlite').as_uri()}?mode=ro"
    with suppress(sqlite3.OperationalError), closing(sqlite3.connect(uri, uri=True)) as store:
        return store.execute("SELECT count(*) FROM runs").fetchone()[0]
    return 0


def wait_for_runs(driver: subprocess.Popen[str], out: Path, count: int) -> None:
    wait_until(lambda: stored(out) >= count or driver.poll() is not None, PATIENCE)


def kills(out: Path, start_up: float, rng: random.Random) -> list[Target]:
    """Most kills come just after a randomly chosen run; the others, at any time of start-up."""
    moments = [*sorted(rng.choices(range(RUNS), k=KILLS - 1)), RUNS]  # last, in writing the log
    killed = midway = lost = left = 0
    while killed < KILLS:
        before, driver = stored(out), start(out, f"workers={rng.choice([1, 2])}")
        if moments[killed] > before:
            wait_for_runs(driver, out, moments[killed])
            time.sleep(rng.uniform(0, 0.3))
        else:
            time.sleep(rng.uniform(0, start_up))
        if driver.poll() is None:
            seen = stored(out)
            left += kill(driver)
            lost += max(seen - stored(out), 0)
            killed, midway = killed + 1, midway + (seen > before)
            print(f"kill {killed} at {seen} of {RUNS} runs", flush=True)
    return [
        Target("kills", killed, at_least=KILLS),
        Target("kills after that start had stored runs", midway),
        Target("stored runs lost", lost, at_most=0),
        Target("processes left by a killed driver", left, at_most=0),
        Target("exit status of the last start", start(out).wait(), at_most=0),
    ]


def dask(out: Path, start_up: float, rng: random.Random) -> list[Target]:
    from tests.batch.cluster import loopback_cluster

    with loopback_cluster(out.with_name("cluster")) as cluster:
        victim, _ = cluster.add_worker(), cluster.add_worker()
        driver = start(out, "executor=dask", f"executor.address={cluster.address}")
        wait_for_runs(driver, out, rng.randrange(RUNS // 3, RUNS // 2))
        # A worker has two descendants while it does a run.
        wait_until(lambda: len(psutil.Process(victim.pid).children(recursive=True)) > 1, PATIENCE)
        left = kill(victim)
        cluster.add_worker()
        status = driver.wait()
    return [
        Target("processes left by the killed Dask worker", left, at_most=0),
        Target("exit status on Dask", status, at_most=0),
    ]


FAULTS: dict[str, Callable[..., list[Target]]] = {"kills": kills, "dask": dask}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=list(FAULTS))
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        calm, began = Path(scratch, "calm"), time.monotonic()
        driver = start(calm, "workers=1")
        wait_for_runs(driver, calm, 1)
        start_up = time.monotonic() - began
        targets = [Target("exit status when never stopped", driver.wait(), at_most=0)]
        for name in [arguments.only] if arguments.only else FAULTS:
            out = Path(scratch, name)
            targets += FAULTS[name](out, start_up, random.Random(arguments.seed))
            parts = zip(timeless(out / "log"), timeless(calm / "log"), strict=True)
            differing = sum(ours != theirs for ours, theirs in parts)
            targets.append(Target(f"{name}: files of the log that differ", differing, at_most=0))
    conclude(targets)


if __name__ == "__main__":
    main()
