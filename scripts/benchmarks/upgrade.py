"""The worked example of docs/upgrade-example.md: the gate judges an upgrade of FLAML.

Then every run is done, production's too, to see whether it was right. It takes about 17 CPU
minutes, and needs uv. Runs already in --out are not done again.
"""

import argparse
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd

import taskselect

REPOSITORY = Path(__file__).resolve().parents[2]  # the setups name their adapter from here
OLD, NEW = "flaml_old", "flaml_new"
# `run` gives 1 if some runs failed, and `gate` gives 3 for hold and 4 for inconclusive.
GOOD_STATUS = {"run": (0, 1), "describe": (0,), "gate": (0, 3, 4)}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, required=True, help="the folder above datasets/")
    parser.add_argument("--out", type=Path, default=Path("outputs/upgrade"))
    parser.add_argument("--workers", type=int, default=1)
    return parser.parse_args()


def call(*words: str) -> None:
    print("$ taskselect", shlex.join(words), flush=True)
    done = subprocess.run([sys.executable, "-m", "taskselect", *words], cwd=REPOSITORY)
    if done.returncode not in GOOD_STATUS[words[0]]:
        sys.exit(done.returncode)


def do_runs(out: Path, mirror: Path, workers: int) -> None:
    def study(command: str, name: str, folder: str, *words: str) -> None:
        where = f"mirror={mirror}", f"workers={workers}", f"out={out / folder}"
        call(command, "--config-dir", "docs/example/upgrade", f"study={name}", *words, *where)

    if not (out / "share").exists():
        study("run", "customers", "customers", f"setups=[{OLD}]")
        call("describe", f"log={out / 'customers/log'}", "opaque=true", f"out={out / 'share'}")
    change = f"baseline={OLD}", f"modified={NEW}", f"production={out / 'share'}"
    study("gate", "benchmark", "gate", *change, f"markdown={out / 'comment.md'}")
    study("run", "customers", "customers")
    if not (out / "everything").exists():  # a copy, so that the gate's log keeps only its own runs
        shutil.copytree(out / "gate", out / "everything")
    study("run", "benchmark", "everything")


def cost(log: taskselect.Log) -> dict[str, object]:
    runs = log.runs
    return {"tasks": runs["task"].nunique(), "runs": len(runs), "seconds": runs["seconds"].sum()}


def main() -> None:
    arguments = parse_arguments()
    out = arguments.out.absolute()
    do_runs(out, arguments.shared.absolute() / "datasets", arguments.workers)
    folders = ("gate", "everything", "customers")
    logs = {name: taskselect.read_log(out / name / "log") for name in folders}
    print(pd.DataFrame({name: cost(log) for name, log in logs.items()}).T.to_markdown(), end="\n\n")
    for name in folders[1:]:
        print(f"# {name}\n\n{taskselect.to_markdown(taskselect.verdict(logs[name], OLD, NEW))}")


if __name__ == "__main__":
    main()
