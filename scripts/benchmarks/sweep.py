"""The sweep on the paper's scale, against plain loops timed on a sample of the same work.

With --plain, a default sweep of 400 tasks with a user's filter that has no array code.
"""

import argparse
import resource
import time
from importlib import import_module

import numpy as np
from benchmarks.targets import Target, conclude

import taskselect
from taskselect.evaluation.partitions import lay_out
from taskselect.evaluation.sweep import SweepDesign, run_sweep
from taskselect.logs.log import Log
from taskselect.method.builtin import builtin_filters
from taskselect.method.evidence import TaskView
from taskselect.method.filters import NearestByPerformance
from tests.method import plain_loops
from tests.method.synthetic import changes_of, synthetic_log

FILTERS = ["all", "random", "n_rows", "n_features", "descriptors", "performance", "oracle"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sample", type=int, default=1, help="partitions a cell for the loops")
    parser.add_argument("--plain", action="store_true", help="time a plain filter instead")
    arguments = parser.parse_args()
    if arguments.plain:
        conclude([Target("CPU seconds with a plain filter", plain_seconds(), at_most=120)])
    sample = arguments.sample
    log = synthetic_log(np.random.default_rng(0), groups=(12, 18), changes=4)
    design = SweepDesign(changes_of(log))
    filters = builtin_filters(*FILTERS)

    import_module("lightgbm")  # the loops do not pay for imports either
    began = time.process_time()
    run_sweep(log, filters, design)
    seconds = time.process_time() - began
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    loops = loop_seconds(log, design, sample) * design.n_partitions / sample
    conclude(
        [
            Target("CPU seconds of the sweep, with its surrogates, errors and tests", seconds),
            Target("CPU seconds of plain loops, for the losses alone", loops),
            Target("times faster", loops / seconds, at_least=300),
            Target("peak memory, GB", peak, at_most=1),
        ]
    )


class NearestToTheMedian(taskselect.Filter):
    def select(self, evidence, length, rng):
        sizes = evidence.train.descriptors["n_rows"]
        gaps = (sizes - evidence.holdout.descriptors["n_rows"].median()).abs()
        return taskselect.Selection.equal(gaps.sort_values().index[:length].tolist())


def plain_seconds() -> float:
    log = synthetic_log(np.random.default_rng(0), groups=(200, 200), changes=4, trials=0)
    began = time.process_time()
    taskselect.sweep(log, filters=[NearestToTheMedian()])
    return time.process_time() - began


def loop_seconds(log: Log, design: SweepDesign, sample: int) -> float:
    """Algorithm 3 for each filter, length and change. The surrogates' work is done for it."""
    descriptors, qualities = plain_loops.as_dicts(log)
    names, view, rng = log.task_names, TaskView.of(log, "baseline"), np.random.default_rng(0)
    matrix = NearestByPerformance().similarities(view, view).tolist()
    performance = {
        (task, voter): value
        for voter, row in zip(names, matrix, strict=True)
        for task, value in zip(names, row, strict=True)
    }

    def choose(name: str, train: list[str], holdout: list[str], length: int) -> list[str]:
        match name:
            case "all":
                return train
            case "random":
                return [train[place] for place in rng.permutation(len(train))[:length]]
            case "descriptors":
                similarity = plain_loops.all_descriptors(descriptors, train + holdout)
            case "performance":
                similarity = lambda task, voter: performance[task, voter]  # noqa: E731
            case "oracle":
                similarity = plain_loops.oracle(qualities)
            case _:
                similarity = plain_loops.one_descriptor(descriptors, name)
        return plain_loops.voting_filter(train, holdout, length, similarity)

    began = time.process_time()
    for layout in lay_out(log.tasks, design.sizes)[0]:
        for size in layout.holdout_sizes:
            drawn = layout.draw(sample, (layout.train_size, size), rng)
            for sides in zip(drawn.train, drawn.holdout, strict=True):
                train, holdout = ([names[place] for place in side] for side in sides)
                for name in FILTERS:
                    for length in layout.lengths:
                        chosen = choose(name, train, holdout, length)
                        for change in design.changes:
                            plain_loops.eval_filter(chosen, holdout, change, qualities)
    return time.process_time() - began


if __name__ == "__main__":
    main()
