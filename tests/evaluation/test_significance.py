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
def test_our_tests_hold_their_level_and_the_paired_one_does_not():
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


@pytest.mark.parametrize("between", [0.05, 0.1, 0.2])
@pytest.mark.parametrize(("resamples", "each"), [(100, 40), (20, 10)])
def test_no_error_is_several_times_too_small(between, resamples, each):
    rng, columns = np.random.default_rng(0), 400
    noise = rng.normal(size=(resamples, each, columns))
    resampled = (noise + rng.normal(0, between, (resamples, 1, columns))).reshape(-1, columns)
    values = np.vstack([rng.normal(size=(1000, columns)), resampled])
    ratios = summarise(values, 1000, resamples).error / np.hypot(between, 1000**-0.5)
    assert np.quantile(ratios, 0.01) > 0.5


@pytest.mark.slow
def test_the_errors_at_every_holdout_size_are_those_of_far_more_resampling(monkeypatch):
    log = synthetic_log(np.random.default_rng(0), changes=1, trials=0)
    sizes = Sizes(["random"], lengths=[3], holdout_sizes=[1, 5, 6])

    def errors(seed):
        losses = run_sweep(log, FILTERS, SweepDesign(changes_of(log), sizes, seed=seed)).losses
        return over_changes(losses)["gain_over_all_error"].to_numpy()

    usual = np.array([errors(seed) for seed in range(4)])
    monkeypatch.setattr("taskselect.evaluation.sweep._RESAMPLES", 200)
    monkeypatch.setattr("taskselect.evaluation.sweep._PARTITIONS_PER_RESAMPLE", 300)
    ratios = usual / errors(0)
    assert 0.6 < ratios.min() <= ratios.max() < 2
