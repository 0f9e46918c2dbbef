"""A cheap conditional function, with learning curves, on a budget of training steps."""

from typing import ClassVar

from taskselect.automl import Trial
from taskselect.automl.learners.base import MOST_STEPS, Learner
from taskselect.automl.optimizers.base import Evaluator
from taskselect.automl.space import Space


class Untrained(Learner):
    defaults: ClassVar = {"x": 0.0, "y": 0.0, "z": 0.0, "n": 1, "kind": "plain"}

    def fit(self, job):
        raise NotImplementedError


UNIT = {"low": 0, "high": 1}
SPACE = Space(
    {
        "flat": {"learner": Untrained(), "parameters": {"kind": ["plain", "odd"]}},
        "slope": {"learner": Untrained(), "parameters": {"n": {"low": 1, "high": 64, "log": True}}},
        "peak": {"learner": Untrained(), "parameters": {"x": UNIT, "y": UNIT, "z": UNIT}},
    }
)


def height(params):
    if params["family"] == "flat":
        return 0.3 if params["flat_kind"] == "odd" else 0.2
    if params["family"] == "slope":
        return 0.2 + params["slope_n"] / 640
    centre = {"peak_x": 0.7, "peak_y": 0.3, "peak_z": 0.6}
    return 1 - 0.6 * sum((params[name] - at) ** 2 for name, at in centre.items()) ** 0.5


class Toy(Evaluator):
    def __init__(self, full_trials, space=SPACE):
        self.space, self.trials = space, []
        self.steps, self._most_steps = 0, full_trials * MOST_STEPS

    def progress(self):
        return self.steps / self._most_steps

    def evaluate(self, params, prune=None, rows=1.0):
        assert self.progress() < 1
        for step in range(1, MOST_STEPS + 1):
            self.steps += rows
            quality = height(params) - 0.1 * (MOST_STEPS / (rows * step) - 1) / MOST_STEPS
            if prune and step < MOST_STEPS and prune(step, quality):
                break
        state = "complete" if step == MOST_STEPS else "pruned"
        self.trials.append(Trial(params, quality, state, rows * step / MOST_STEPS))
        return self.trials[-1]

    @property
    def best(self):
        return max(trial.quality for trial in self.trials)


def optimize(optimizer, full_trials, seed=0, starts=()):
    toy = Toy(full_trials)
    optimizer.run(toy, starts, seed)
    return toy
