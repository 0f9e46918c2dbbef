import pickle
import sys
import time
from importlib.util import find_spec

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from taskselect.automl.external import FlamlSystem
from taskselect.automl.system import Budget
from tests.automl.problems import make_problem, make_typed_problem, pictures, skill, unspaced
from tests.data.examples import customers

needs_flaml = pytest.mark.skipif(find_spec("flaml") is None, reason="needs the flaml extra")


def search(problem, budget, seed=0):
    system = pickle.loads(pickle.dumps(FlamlSystem()))
    system.prepare(problem)
    return system.search(problem, budget, seed)


def awkward_table():
    """Names that LightGBM refuses, unseen levels, gaps, and empty and constant columns."""
    table = customers(400).rename(columns={"spend": 'spend: ["€"]'})
    table.loc[::9, ["country", "note"]] = None
    return table.assign(code=[f"c{row // 2}" for row in range(400)], empty=None, constant=1)


@pytest.mark.slow
@needs_flaml
@pytest.mark.parametrize(
    "keys",
    [
        {"feature_columns": ['spend: ["€"]', "empty"]},
        {"drop_columns": ["note"]},
        {"feature_columns": ["note"]},
        {},
    ],
    ids=["numbers", "numbers and categories", "text", "all"],
)
def test_it_learns_from_every_type_of_column(problem_of, keys):
    problem, test_labels = problem_of(awkward_table(), **keys)
    result = search(problem, Budget(trials=8))
    assert len(result.trials) == 8
    assert roc_auc_score(test_labels, result.test) > 0.75
    best = max(trial.quality for trial in result.trials)
    assert roc_auc_score(problem.validation.labels, result.validation) == pytest.approx(best)
    assert result.family in {"boosted_trees", "random_forest", "linear"}


@needs_flaml
@pytest.mark.parametrize(
    ("kind", "metric"), [("multiclass", None), ("regression", None), ("regression", "mae")]
)
def test_it_takes_every_type_and_metric(kind, metric, tmp_path):
    problem, test_labels = make_typed_problem(kind, tmp_path, metric=metric)
    result = search(problem, Budget(trials=6))
    best = max(result.trials, key=lambda trial: trial.quality)
    quality = problem.objective.quality(problem.validation.labels, result.validation)
    assert (best.quality, best.params) == (pytest.approx(quality), result.best_params)
    assert skill(problem, test_labels, result.test) > 0.5


@needs_flaml
@pytest.mark.parametrize("columns", [pictures, unspaced])
def test_it_learns_from_images_and_text_without_spaces(columns, tmp_path):
    problem, test_labels = make_problem(columns, tmp_path)
    assert roc_auc_score(test_labels, search(problem, Budget(trials=2)).test) > 0.9


@needs_flaml
def test_a_number_beyond_float32_fails_no_learner(problem_of):
    table = customers()
    table.loc[::20, "spend"] = 1e39
    result = search(problem_of(table, drop_columns=["note"])[0], Budget(trials=16))
    assert {"xgboost", "extra_tree"} <= {trial.params["learner"] for trial in result.trials}
    assert np.isfinite(result.test).all()


@pytest.mark.slow
@needs_flaml
def test_a_trial_budget_repeats_exactly(problem_of):
    problem, _ = problem_of(customers(), drop_columns=["note"])
    first, again, other = (search(problem, Budget(trials=12), seed) for seed in (1, 1, 2**32 - 1))
    assert first.trials == again.trials != other.trials
    np.testing.assert_array_equal(first.test, again.test)


@needs_flaml
def test_a_racing_wall_clock_does_not_starve_a_cpu_budget(problem_of, monkeypatch):
    problem, _ = problem_of(customers(), drop_columns=["note"])
    FlamlSystem()
    real_time = time.time
    monkeypatch.setattr(time, "time", lambda: real_time() * 1000 - 999 * start)
    start = real_time()
    result = search(problem, Budget(seconds=1))
    assert 0.5 < result.trials[-1].elapsed < 3
    assert sys.modules["flaml.automl.automl"].time is time


@needs_flaml
@pytest.mark.parametrize("budget", [Budget(trials=1), Budget(seconds=1e-6)])
def test_the_least_budget_still_gives_a_model(problem_of, budget):
    problem, _ = problem_of(awkward_table(), feature_columns=["constant"])
    result = search(problem, budget)
    assert [(trial.params["learner"], trial.quality) for trial in result.trials] == [("lgbm", 0.5)]


def test_a_missing_extra_gets_one_line_before_any_run(cli, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "flaml", None)
    result = cli("run", "setups=[baseline,flaml]", "only=[diabetes]", "out=study")
    assert result.status == 2
    [line] = result.err.splitlines()
    assert "pip install '.[flaml]'" in line
    assert not (tmp_path / "study" / "log").exists()
