"""What the baseline's runs say about a task."""

import warnings

import numpy as np
import pandas as pd

from taskselect.logs.log import Log
from taskselect.method.evidence import Evidence, TaskView
from taskselect.method.features import task_features


def test_noise_is_unknown_without_two_runs_or_where_it_overflows():
    qualities = {"calm": [0.5, 0.51], "huge": [-1e200, -3e200], "noisy": [0.3, 0.7], "once": [0.5]}
    runs = pd.DataFrame(
        {"task": task, "setup": "base", "repeat": repeat, "quality": quality}
        for task, own in qualities.items()
        for repeat, quality in enumerate(own)
    )
    log = Log(pd.DataFrame({"task": [*qualities, "unrun"]}), runs)
    sides = ["calm", "huge"], ["noisy", "once", "unrun"]
    with warnings.catch_warnings(action="error"):
        scores = task_features(Evidence.split(TaskView.of(log, "base"), log.runs, *sides)).scores
    np.testing.assert_allclose(scores, [[-1], [0], [1], [0], [0]])
