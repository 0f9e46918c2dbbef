"""How a run spends its budget, on a clock that only a scripted learner moves."""

from typing import ClassVar

import numpy as np
import pytest

from taskselect.automl import Budget
from taskselect.automl.learners.base import Checkpoint, Learner
from taskselect.automl.optimizers.samplers import Random
from taskselect.automl.space import Space
from taskselect.automl.standin.search import Search
from taskselect.automl.standin.system import StandIn
from tests.automl.problems import make_problem, numeric


class Scripted(Learner):
    """Each step takes `cost` seconds, and brings the model closer to `skill`."""

    defaults: ClassVar = {"cost": 0.01, "skill": 1.0, "fault": "none"}
    patience = 100

    def __init__(self, labels):
        self.now, self._signs = 0.0, 2.0 * labels - 1
        self._noise = np.random.default_rng(0).normal(size=len(labels))

    def fit(self, job):
        if error := {"bug": ValueError, "disk": OSError}.get(job.settings["fault"]):
            raise error("scripted")
        for step in range(1, self.steps + 1):
            for _ in job.repeat(10):
                self.now += job.settings["cost"] / 10
            scores = self._noise + self._signs * job.settings["skill"] * (1 - 0.5**step)
            if job.settings["fault"] == "diverges" and step > 2:
                scores *= np.nan
            yield Checkpoint(scores, lambda _, scores=scores: scores)


@pytest.fixture
def problem(tmp_path):
    return make_problem(numeric, tmp_path)[0]


@pytest.fixture
def space(problem, monkeypatch):
    learner = Scripted(problem.validation.labels)
    monkeypatch.setattr(Budget, "now", lambda _: learner.now)

    def build(**changes):
        ranges = {"cost": {"low": 0.001, "high": 5, "log": True}, "skill": {"low": 0, "high": 1}}
        return Space({"a": {"learner": learner, "parameters": ranges | changes}})

    return build


def configuration(cost, skill):
    return {"family": "a", "a_cost": cost, "a_skill": skill}


@pytest.mark.parametrize("seconds", [10, 50])
def test_the_budget_is_kept_though_one_trial_could_spend_it_many_times(problem, space, seconds):
    for seed in range(3):
        trials = StandIn(space(), Random()).search(problem, Budget(seconds), seed).trials
        assert sum(trial.seconds for trial in trials) == pytest.approx(seconds, rel=0.05)
        assert trials[-1].elapsed == pytest.approx(seconds, rel=0.05)
        assert len(trials) >= 10


def test_only_a_trial_that_is_both_poor_and_dear_is_pruned(problem, space):
    search = Search(problem, space(), Budget(10), 0)
    tried = [(0.001, 0.9), (0.001, 0.1), (0.05, 0.1), (0.05, 1.0), (0.2, 1.0)]
    trials = [search.evaluate(configuration(*each)) for each in tried]
    states = [trial.state for trial in trials]
    assert states == ["complete", "complete", "pruned", "complete", "stopped"]
    assert [trial.fidelity == 1 for trial in trials] == [state == "complete" for state in states]


def test_a_trial_that_is_predicted_to_cost_too_much_is_not_started(problem, space):
    search = Search(problem, space(), Budget(10), 0)
    for cost in 0.001, 0.01, 0.3:
        search.evaluate(configuration(cost, 0.5))
    assert search.evaluate(configuration(5.0, 0.5)) is None
    assert search.evaluate(configuration(0.02, 0.5)) is not None


def test_under_a_budget_in_trials_the_clock_decides_nothing(problem, space):
    trials = StandIn(space(), Random()).search(problem, Budget(trials=12), 0).trials
    assert [trial.state for trial in trials] == ["complete"] * 12


def test_a_failed_trial_is_recorded_and_the_run_goes_on(problem, space):
    system = StandIn(space(fault=["none", "bug", "diverges"]), Random())
    trials = system.search(problem, Budget(trials=12), 0).trials
    outcomes = {(trial.params["a_fault"], trial.state, trial.quality is None) for trial in trials}
    assert outcomes == {
        ("none", "complete", False),
        ("bug", "failed", True),
        ("diverges", "stopped", False),
    }


@pytest.mark.parametrize(("fault", "error"), [("bug", RuntimeError), ("disk", OSError)])
@pytest.mark.parametrize("budget", [Budget(trials=3), Budget(10)])
def test_a_run_with_no_model_raises_the_cause(problem, space, fault, error, budget):
    with pytest.raises(error, match="scripted"):
        StandIn(space(fault=fault), Random()).search(problem, budget, 0)
