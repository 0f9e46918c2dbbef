"""Systems that tell a test what they were given, or return what it says."""

import subprocess
import sys
from dataclasses import fields

import numpy as np
from threadpoolctl import threadpool_info

from taskselect.automl.system import Result, System, Trial

_BURN = "import sys, time\nwhile time.process_time() < float(sys.argv[1]): pass"


class Witness(System):
    revision = 1

    def __init__(self, burn=0.0):
        self.burn = burn

    def prepare(self, problem):
        subprocess.run([sys.executable, "-S", "-c", _BURN, str(self.burn)], check=True)

    def search(self, problem, budget, seed):
        self.prepare(problem)
        seen = {
            "threads": max((pool["num_threads"] for pool in threadpool_info()), default=1),
            "global_draw": np.random.rand(),  # noqa: NPY002
            "fields": " ".join(field.name for field in fields(problem)),
        }
        return Result(problem.validation.labels, problem.test_features["a"], [Trial(seen, 1.0)])


class Average(System):
    """Predicts the training rows' mean, or their share of each class."""

    revision = 1

    def __init__(self, task_types):
        self.task_types = task_types

    def left_out(self, task_type):
        return ["the family deep"] if task_type == "regression" else []

    def search(self, problem, budget, seed):
        labels = problem.train.labels
        many = labels.dtype.kind == "i" and labels.max() > 1
        mean = np.bincount(labels) / len(labels) if many else labels.mean()
        return Result([mean] * len(problem.validation.labels), [mean] * len(problem.test_features))


class Returns(System):
    revision = 1

    def __init__(self, result):
        self.result = result

    def search(self, problem, budget, seed):
        return self.result
