import numpy as np
import pandas as pd
import pytest

from taskselect.evaluation.overview import over_changes
from taskselect.evaluation.partitions import Sizes
from taskselect.evaluation.significance import summarise
from taskselect.evaluation.sweep import SweepDesign, run_sweep
from taskselect.method.filters import NearestByDescriptor
from tests.method.synthetic import changes_of, synthetic_log

LEVEL = 0.1
FILTERS = {name: NearestByDescriptor(name) for name in ("n_rows", "n_features")}


def rejection_rates(planted, logs):
    contrasts = []
    for seed in range(logs):
        log = synthetic_log(np.random.default_rng(seed), planted, changes=1, trials=0)
        design = SweepDesign(changes_of(log), Sizes(lengths=[3], holdout_sizes=[1]), 500, seed=seed)
        contrasts.append(over_changes(run_sweep(log, FILTERS, design).contrasts))
    table = pd.concat(contrasts).set_index(["partition", "filter", "against"]).sort_index()
    return (table.filter(like="p_") <= LEVEL).groupby(level=[0, 1, 2]).mean()


@pytest.mark.slow
def test_our_tests_hold_their_level_and_the_papers_does_not():
    logs = 50
    rates = rejection_rates(planted=False, logs=logs)
    allowed = LEVEL + 2.5 * np.sqrt(LEVEL * (1 - LEVEL) / logs)
    assert (rates[["p_permuted", "p_resampled"]] <= allowed).all(axis=None)
    assert rates["p_paired"].mean() > allowed


@pytest.mark.slow
def test_our_tests_find_a_planted_effect():
    rates = rejection_rates(planted=True, logs=6).loc["random", "n_rows", "random"]
    assert rates["p_permuted"] == 1
    assert rates["p_resampled"] > 0.5


def test_the_error_is_the_spread_between_resamples_less_their_own_noise():
    rng = np.random.default_rng(0)
    resampled = rng.normal(0, 0.2, (2000, 1)) + rng.normal(0, 1, (2000, 25))
    values = np.concat([rng.normal(3, 1, 10_000), resampled.ravel()])
    values[::9] = np.nan
    summary = summarise(values[:, np.newaxis], 10_000, 2000)
    assert summary.mean == pytest.approx(3, abs=0.04)
    assert summary.partition_error == pytest.approx(0.0106, rel=0.05)
    assert summary.error == pytest.approx(0.2, rel=0.1)


def test_a_plain_gain_is_found_where_the_choice_of_tasks_adds_no_doubt():
    values = np.random.default_rng(0).normal(1, 1, (1000 + 100 * 40, 20))
    assert summarise(values, 1000, 100).p_resampled.max() < 1e-4
