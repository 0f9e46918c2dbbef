"""What sets each of our own learners apart."""

from itertools import islice

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from taskselect.automl.learners.adanet import AdaNet
from taskselect.automl.learners.cross import Cross, Terms, lasso_steps
from taskselect.automl.learners.dnn import NumPyDNN
from taskselect.automl.learners.linear import NewtonLinear
from tests.automl.problems import auc, crossed, make_job, make_problem, noisy


@pytest.mark.parametrize(
    ("learner", "learns"),
    [(Cross(), True), (AdaNet(), True), (NumPyDNN(), True), (NewtonLinear(), False)],
)
def test_all_but_the_linear_model_learn_an_interaction(learner, learns, tmp_path):
    problem, _ = make_problem(crossed, tmp_path, rows=600)
    more = {"column_share": 1.0} if isinstance(learner, Cross) else {}
    *_, last = islice(learner.fit(make_job(learner, problem, **more)), 4)
    quality = auc(problem.validation.labels, last.validation)
    assert quality > 0.9 if learns else quality < 0.7


def test_newton_finds_the_model_that_scikit_learn_does(tmp_path):
    job = make_job(NewtonLinear(), make_problem(noisy, tmp_path)[0], l2=2.0)
    *_, last = NewtonLinear().fit(job)
    reference = LogisticRegression(C=0.5, tol=1e-8).fit(
        job.data.train.astype(float), job.data.labels
    )
    expected = reference.decision_function(job.data.validation)
    np.testing.assert_allclose(last.validation, expected, atol=0.01)


def test_a_stronger_lasso_keeps_fewer_crosses(tmp_path):
    problem, _ = make_problem(noisy, tmp_path)

    def terms_kept(l1):
        job = make_job(Cross(), problem, l1=l1)
        *_, weights = islice(lasso_steps(job, Terms(job).of(job.data.train)), Cross.steps)
        return np.count_nonzero(weights[:-1])

    assert 0 < terms_kept(0.5) < terms_kept(0.05) < terms_kept(0.0)


def test_adanet_adds_a_member_a_step_and_grows_deep_only_where_it_pays(tmp_path):
    problem, _ = make_problem(crossed, tmp_path)

    def depths(penalty):
        job = make_job(AdaNet(), problem, complexity_penalty=penalty)
        grown = [members for members, _ in islice(AdaNet().grow(job), 3)]
        assert [len(members) for members in grown] == [1, 2, 3]
        return [member.depth for member in grown[-1]]

    assert min(depths(0.001)) >= 1
    assert depths(10.0) == [0, 0, 0]
