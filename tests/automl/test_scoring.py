from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.special import expit, softmax

from taskselect.automl import Result
from taskselect.automl.losses import Loss, TargetScale
from taskselect.automl.standin.scoring import Scorer
from taskselect.automl.standin.system import select_ensemble
from taskselect.data import Objective, Part, TaskType
from tests.automl.problems import make_typed_problem


def scorer_of(labels, objective, tmp_path):
    problem, _ = make_typed_problem("binary", tmp_path)
    part = Part(None, labels)
    return Scorer(replace(problem, train=part, validation=part, objective=objective))


@pytest.mark.parametrize("kind", TaskType)
def test_a_loss_agrees_with_its_gradient_hessian_and_link(kind):
    rng = np.random.default_rng(0)
    loss = Loss.of(Objective.of(kind, 3 if kind == "multiclass" else 2))
    labels = np.arange(7) % (loss.n_classes or 5)
    targets = loss.targets(labels)
    scores, change = rng.normal(size=(2, *targets.shape))

    def total(flat):
        return loss.by_row(flat.reshape(scores.shape), targets).sum()

    gradient, means = loss.gradient(scores, targets), loss.mean(scores)
    assert approx_fprime(scores.ravel(), total) == pytest.approx(gradient.ravel(), abs=1e-5)
    moved = (loss.gradient(scores + 1e-6 * change, targets) - gradient) / 1e-6
    assert loss.hessian_times(means, change) == pytest.approx(moved, abs=1e-5)
    assert loss.mean(loss.link(means)) == pytest.approx(means, abs=0.002)
    constant = np.full(targets.shape, loss.prior(labels))
    assert loss.gradient(constant, targets).sum(axis=0) == pytest.approx(0, abs=1e-5)


@pytest.mark.parametrize("metric", ["rmse", "mae"])
@pytest.mark.parametrize("unit", [1e-30, 1.0, 1e60])
def test_a_target_of_any_size_is_standardised_and_found_again(metric, unit):
    labels = unit * np.random.default_rng(0).standard_cauchy(200)
    scale = TargetScale(labels, Objective.of("regression", metric=metric))
    seen = scale.forward(labels)
    assert (seen.mean(), seen.std()) == pytest.approx((0, 1))
    np.testing.assert_allclose(scale.inverse(seen), labels, rtol=1e-8)
    np.testing.assert_allclose(scale.inverse(np.array([-1e9, 1e9])), np.sort(labels)[[0, -1]])


@pytest.mark.parametrize("overconfidence", [0.3, 1.0, 4.0])
def test_temperature_scaling_undoes_a_wrong_confidence(overconfidence, tmp_path):
    rng = np.random.default_rng(0)
    scores = rng.normal(0, 2, (3000, 4))
    labels = rng.multinomial(1, softmax(scores, axis=1)).argmax(axis=1)
    scorer = scorer_of(labels, Objective.of("multiclass", 4), tmp_path)
    factor = scorer.inverse_temperature(overconfidence * scores)
    assert factor * overconfidence == pytest.approx(1, abs=0.1)


def test_an_ensemble_blends_models_that_err_apart_and_leaves_out_a_bad_one(tmp_path):
    rng = np.random.default_rng(0)
    labels = rng.integers(2, size=1000)
    logits = np.array([[1], [1], [-1]]) * (2 * labels - 1) + rng.normal(0, 1.4, (3, 1000))
    weights = select_ensemble(expit(logits), scorer_of(labels, Objective(), tmp_path), 10)
    assert weights == pytest.approx([0.5, 0.5, 0], abs=0.15)
    assert weights[2] == 0


def test_a_binary_systems_raw_scores_serve_a_metric_that_needs_probabilities(tmp_path):
    problem, test_labels = make_typed_problem("binary", tmp_path, metric="accuracy")
    scores = [500 + 30 * problem.tables[part]["number"] for part in ("validation", "test")]
    _, test = Result(*scores).predictions(problem)
    assert problem.objective.quality(test_labels, test) > 0.95
    probabilities = Result(*(part / 1000 for part in scores))
    np.testing.assert_array_equal(probabilities.predictions(problem)[1], probabilities.test)
