"""What every learner must do, on every kind of column."""

from itertools import islice

import numpy as np
import pytest

from taskselect.automl.learners import (
    adanet,
    cross,
    dnn,
    lightgbm_trees,
    linear,
    sklearn_models,
    sklearn_trees,
)
from taskselect.automl.standin.scoring import Scorer
from tests.automl import problems
from tests.automl.problems import auc, make_job, make_problem, make_typed_problem, skill

LEARNERS = [
    lightgbm_trees.LightGBMBoosting,
    lightgbm_trees.LightGBMForest,
    linear.NewtonLinear,
    dnn.NumPyDNN,
    cross.Cross,
    adanet.AdaNet,
    sklearn_trees.SklearnBoosting,
    sklearn_trees.SklearnForest,
    sklearn_models.SklearnLinear,
    sklearn_models.SklearnDNN,
]
KINDS = [
    problems.numeric,
    problems.missing,
    problems.categorical,
    problems.text,
    problems.mixed,
    problems.pictures,
]


@pytest.fixture(params=LEARNERS)
def learner(request):
    return request.param()


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("encodings")


@pytest.mark.slow
@pytest.mark.parametrize("columns", KINDS)
def test_learns_from_each_kind_of_column(learner, columns, cache):
    problem, test_labels = make_problem(columns, cache)
    job = make_job(learner, problem)
    *_, last = islice(learner.fit(job), 2)
    assert auc(problem.validation.labels, last.validation) > 0.85
    assert auc(test_labels, last.predict(job.data.test)) > 0.85


@pytest.mark.slow
@pytest.mark.parametrize("column", ["number", "level", "text"])
@pytest.mark.parametrize("kind", ["multiclass", "regression"])
def test_learns_each_type_of_task_and_keeps_its_checkpoints(learner, kind, column, cache):
    problem, test_labels = make_typed_problem(kind, cache, column)
    job, scorer = make_job(learner, problem), Scorer(problem)
    first, *_, last = [*islice(learner.fit(job), 2)] * 2
    assert skill(problem, test_labels, scorer.predictions(last.predict(job.data.test))) > 0.3
    np.testing.assert_allclose(first.predict(job.data.validation), first.validation, atol=1e-4)


def test_a_checkpoint_stays_as_it_was_while_training_goes_on(learner, cache):
    job = make_job(learner, make_problem(problems.noisy, cache)[0])
    first, second = islice(learner.fit(job), 2)
    assert not np.allclose(first.validation, second.validation)
    for checkpoint in first, second:
        predicted = checkpoint.predict(job.data.validation)
        np.testing.assert_allclose(predicted, checkpoint.validation, atol=1e-4)


def test_the_seed_decides_the_model(learner, cache):
    problem, _ = make_problem(problems.mixed, cache)
    once, again = (next(learner.fit(make_job(learner, problem))).validation for _ in range(2))
    np.testing.assert_array_equal(once, again)


def test_gives_a_model_though_time_is_up_from_the_start(learner, cache):
    job = make_job(learner, make_problem(problems.numeric, cache)[0], out_of_time=lambda: True)
    scores = next(learner.fit(job)).predict(job.data.test)
    assert np.isfinite(scores).all()
    assert np.ptp(scores) > 0


def test_columns_that_never_vary_give_one_score(learner, cache):
    job = make_job(learner, make_problem(problems.constant, cache)[0])
    checkpoint = next(learner.fit(job))
    assert np.ptp(checkpoint.validation) < 1e-6
    assert np.ptp(checkpoint.predict(job.data.test)) < 1e-6
