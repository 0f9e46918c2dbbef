import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from taskselect.automl.metrics import auc
from taskselect.automl.standin.system import select_ensemble


@given(st.lists(st.tuples(st.integers(0, 1), st.integers(-3, 3))))
def test_auc_is_scikit_learns_with_ties(rows):
    labels, scores = np.array([(0, 0), (1, 0), *rows]).T
    assert auc(labels, scores) == pytest.approx(roc_auc_score(labels, scores))


def test_an_ensemble_blends_models_that_err_apart_and_leaves_out_a_bad_one():
    rng = np.random.default_rng(0)
    labels = rng.integers(2, size=1000)
    logits = np.array([[1], [1], [-1]]) * (2 * labels - 1) + rng.normal(0, 1.4, (3, 1000))
    assert select_ensemble(logits, labels, 10) == pytest.approx([0.5, 0.5, 0], abs=0.15)
    assert select_ensemble(logits, labels, 10)[2] == 0
