"""What every shipped setup that runs another system must do. A new one is a line in `SETUPS`."""

import pickle
from importlib.util import find_spec

import numpy as np
import pytest
from hydra import initialize_config_dir

from taskselect.automl import Budget, System
from taskselect.commands.shared.catalog import build, definitions
from taskselect.files import CONF
from tests.automl.problems import auc, make_problem, make_typed_problem, mixed, skill

installs = pytest.mark.environments
needs_flaml = pytest.mark.skipif(find_spec("flaml") is None, reason="needs the flaml extra")

# The setup's name, and the trials in which it learns an easy task.
SETUPS = [
    pytest.param("flaml", 6, marks=needs_flaml),
    pytest.param("autogluon", 3, marks=installs),
    pytest.param("autokeras", 1, marks=installs),
    pytest.param("autosklearn", 1, marks=installs),
    pytest.param("fasttext", 4, marks=installs),
    pytest.param("optimizer_hyperopt", 12, marks=installs),
    pytest.param("optimizer_smac", 12, marks=installs),
    pytest.param("textnas", 4, marks=installs),
]
# An easy task's loss falls for minutes, so its early stopping would come late.
OPTIONS = {"autokeras": {"epochs": 15}}
pytestmark = pytest.mark.parametrize(("name", "trials"), SETUPS)


def system_of(name):
    with initialize_config_dir(str(CONF), version_base=None):
        defaults = {"optimizer": "tpe", "space": "small"}
        context = {group: definitions(group, [file])[file] for group, file in defaults.items()}
        system = build(definitions("setup", [name], context)[name]["system"], (System,), name)
    if name in OPTIONS:
        system.options |= OPTIONS[name]
    return system


def search(system, problem, budget, seed=0):
    system = pickle.loads(pickle.dumps(system))
    system.prepare(problem)
    return system.search(problem, budget, seed)


@pytest.mark.parametrize("kind", ["binary", "multiclass", "regression"])
def test_it_learns_each_type_that_it_takes_and_reports_the_tasks_metric(
    name, trials, kind, tmp_path
):
    if kind not in (system := system_of(name)).task_types:
        pytest.skip(f"{name} takes no {kind} tasks")
    problem, labels = make_typed_problem(kind, tmp_path)
    result = search(system, problem, Budget(trials=trials))
    validation, test = result.predictions(problem)

    assert auc(labels, test) > 0.9 if kind == "binary" else skill(problem, labels, test) > 0.3
    assert 1 <= len(result.trials) <= trials
    quality = problem.objective.quality(problem.validation.labels, validation)
    if qualities := [trial.quality for trial in result.trials if trial.quality is not None]:
        assert quality >= max(qualities) - 1e-3 * max(abs(quality), 1)  # an ensemble may be better


def test_it_takes_gaps_odd_names_and_unseen_levels(name, trials, tmp_path):
    problem, labels = make_problem(mixed, tmp_path)
    assert auc(labels, search(system_of(name), problem, Budget(trials=trials)).test) > 0.8


@installs
def test_it_ends_near_a_budget_in_seconds(name, trials, tmp_path):
    problem, _ = make_problem(mixed, tmp_path)
    system, budget = system_of(name), Budget(seconds=10)
    system.prepare(problem)
    began = budget.now()
    system.search(problem, budget, 0)
    assert budget.now() - began < 30  # loose, since a library may not interrupt a fit


def test_the_least_budget_still_gives_a_model(name, trials, tmp_path):
    problem, labels = make_typed_problem("binary", tmp_path)
    result = search(system_of(name), problem, Budget(seconds=1e-3), seed=2**31 - 1)
    assert np.shape(result.test) == labels.shape
    assert np.isfinite(result.test).all()
