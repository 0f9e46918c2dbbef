import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from taskselect.evaluation.diagnostics import (
    random_filter_estimates,
    shortfall_over_time,
    single_run_logits,
)
from taskselect.evaluation.partitions import Sizes, lay_out
from taskselect.method.improvement import Change, Scoring


def test_under_shift_each_side_has_its_own_groups_probability():
    (layout,), _ = lay_out(
        pd.DataFrame({"group": ["openml"] * 3 + ["other"] * 2}), Sizes(["shift"])
    )
    logits = np.array([1.0, np.nan, 1.0, -2.0, -2.0])
    table = random_filter_estimates(logits, layout, (2, 1), 9, np.random.default_rng(0))
    np.testing.assert_allclose(table, np.tile(expit([1, -2]), (9, 1)))


@pytest.mark.parametrize(("pairing", "wins"), [("all", 3 / 6), ("matched", 1.0)])
def test_a_single_run_is_one_of_the_pairings(pairing, wins):
    rows = [("old", 0, 1), ("old", 1, 3), ("old", 2, 5), ("new", 0, 2), ("new", 1, 4)]
    runs = pd.DataFrame(rows, columns=["setup", "repeat", "quality"])
    runs = pd.concat(runs.assign(task=f"task{place}") for place in range(100))
    rng = np.random.default_rng(0)
    logits = single_run_logits(runs, Change("old", "new"), Scoring(pairing), 5, rng)
    assert logits.shape == (5, 100)
    assert np.mean(logits > 0) == pytest.approx(wins, abs=0.07)


def test_the_shortfall_follows_the_best_so_far_on_the_tasks_that_all_setups_have():
    rows = [
        *[("a", "t", 1, 0.5), ("a", "t", 2, 0.9), ("a", "t", 4, 0.1)],
        *[("b", "t", 1, 0.6), ("b", "t", 3, np.nan), ("b", "t", 4, 0.7)],
        ("b", "only_b", 1, 0.2),
    ]
    trials = pd.DataFrame(rows, columns=["setup", "task", "elapsed", "quality"]).assign(repeat=0)
    table = shortfall_over_time(trials).groupby("setup")["shortfall"].agg(["first", "last"])
    np.testing.assert_allclose(table, [[0.4, 0.0], [0.3, 0.2]], atol=1e-12)


@pytest.mark.parametrize("unit", [1, 1000])
def test_no_tasks_unit_decides_the_shortfall(unit):
    rows = [("auc", 1, 0.6), ("auc", 2, 0.9), ("rmse", 1, -4 * unit), ("rmse", 2, -3 * unit)]
    trials = pd.DataFrame(rows, columns=["task", "elapsed", "quality"]).assign(setup="a", repeat=0)
    table = shortfall_over_time(trials, pd.Series({"auc": 1.0, "rmse": 0.0}))
    assert table["shortfall"].iloc[[0, -1]].tolist() == pytest.approx([(3 / 4 + 1 / 4) / 2, 0])
