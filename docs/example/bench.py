"""Stand in for your harness: python bench.py TASK SETUP REPEAT

A real one would build the setup, train it on the task and score it. This one looks the run up.
"""

import csv
import json
import sys
from pathlib import Path

for name in ("candidate.csv", "results.csv"):
    with Path(__file__).with_name(name).open(newline="") as file:
        for run in csv.DictReader(file):
            if [run["dataset"], run["version"], run["seed"]] == sys.argv[1:]:
                print(json.dumps({"quality": float(run["auc"]), "seconds": float(run["duration"])}))
                sys.exit()
sys.exit(f"no such run: {sys.argv[1:]}")
