"""From a log to a figure, with a new descriptor and a new filter: python follow_up.py"""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from make_example import write_data_sets

import taskselect
from taskselect.method.filters import SimilarityFilter

HERE = Path(__file__).parent


def signal(train, objective):
    """A descriptor: the strongest correlation of a numeric feature with the label."""
    features = train.features.select_dtypes("number")
    return features.corrwith(pd.Series(train.labels, features.index)).abs().max()


class NearestByRatio(SimilarityFilter):
    """A filter: two tasks are alike if the ratio of their values of one descriptor is near 1."""

    pairwise = True  # a similarity depends on its two tasks alone, which makes a sweep quick

    def __init__(self, descriptor):
        self.descriptor = descriptor

    def similarities(self, train, holdout):
        logs = [np.log(side.descriptors[self.descriptor].to_numpy()) for side in (holdout, train)]
        return -abs(np.subtract.outer(*logs))


names = {"dataset": "task", "version": "setup", "seed": "repeat", "auc": "quality"}
runs = pd.read_csv(HERE / "results.csv").rename(columns=names)[list(names.values())]
tasks = pd.read_csv(HERE / "datasets.csv")

with TemporaryDirectory() as data:  # stands for your folder of data sets, a file for each task
    write_data_sets(tasks, data)
    described = taskselect.describe_files(data, target="label", add_descriptors={"signal": signal})
log = taskselect.Log(tasks.merge(described.tasks[["task", "signal"]]), runs)

swept = taskselect.sweep(
    log,
    [("v1", "v2"), ("v3", "v4"), ("v4", "v5")],
    filters={"n_features": "n_features", "Signal ratio": NearestByRatio("signal")},
    shift_by="signal",
    strength=-3,
    holdout_sizes=[1, 8],
    n_partitions=300,
    table=None,
)

figure = taskselect.figure(log, swept, 7, style={"font.family": "serif"})
figure.set_size_inches(4.5, 5.5)
figure.savefig("follow_up.png")
print(figure.caption)
