"""The gate's statistics, against plain forms."""

from itertools import islice

import numpy as np
import pytest

from taskselect import Log
from taskselect.method.constants import GATE
from taskselect.method.cost import run_costs
from taskselect.method.improvement import Scoring
from taskselect.method.readings import Readings, differences, soft_signs
from taskselect.method.sequential import Bounds, SequentialModel, next_look
from tests.method.calibrated.worlds import evidence_of, large_tasks, sized_log


@pytest.fixture(scope="module")
def log():
    return sized_log(np.random.default_rng(0), tasks=12, setups=2)


def model_of(log):
    evidence = evidence_of(log, large_tasks(log))
    tasks = len(evidence.train.names)
    return SequentialModel(evidence, np.full(tasks, 3), np.ones(tasks))


def test_a_failure_loses_clearly_and_ties_with_a_failure_as_rounding_does():
    old, new = np.array([0.9, -np.inf, -np.inf, 0.9]), np.array([-np.inf, 0.1, -np.inf, 0.9 + 1e-9])
    assert soft_signs(differences(old, new), np.ones(4), "half").tolist() == [-1, 1, 0, 0]
    assert soft_signs(differences(old, new), np.zeros(4), "strict").tolist() == [-1, 1, -1, -1]


@pytest.mark.parametrize("pairing", ["all", "matched"])
def test_past_readings_are_mean_soft_signs_despite_failures_and_gaps(log, pairing):
    runs = log.runs.sample(frac=0.8, random_state=0)
    runs = runs.assign(quality=runs["quality"].mask(runs.index % 11 == 0))
    evidence = evidence_of(Log(log.tasks, runs), large_tasks(log), Scoring(pairing))
    readings = Readings.fit(evidence, repeats=6)
    old, new = (runs[runs["setup"] == setup].fillna(-np.inf) for setup in ("base", "s0"))
    pairs = old.merge(new, on=["task", "repeat"] if pairing == "matched" else "task")
    for task, scale, found in zip(
        evidence.train.names, readings.scales, readings.past.logits[0], strict=True
    ):
        own = pairs[pairs["task"] == task]
        gains = (own["quality_y"] - own["quality_x"]).fillna(0)
        soft = GATE.sign_share * np.sign(gains) + (1 - GATE.sign_share) * np.tanh(gains / scale)
        assert found == pytest.approx(readings.slope * soft.mean())


def test_readings_do_not_depend_on_a_tasks_units(log):
    factor = 10.0 ** log.runs["task"].str[-1].astype(int)
    scaled = log.replace(runs=log.runs.assign(quality=log.runs["quality"] * factor))
    one, other = (model_of(each).readings for each in (log, scaled))
    np.testing.assert_allclose(one.past.logits, other.past.logits)
    np.testing.assert_allclose(one.noise, other.noise)


def test_each_next_run_removes_the_most_variance_and_may_be_a_repeat(log):
    model = model_of(log)
    blended, link = model.model.blended, model.model.link
    matrix = blended.loadings @ blended.loadings.T + np.diag(blended.own)

    def weights(rows):
        noisy = matrix[np.ix_(rows, rows)] + np.diag(model.readings.noise[rows])
        return np.linalg.solve(noisy, link[rows])

    order = list(islice(model.order(), 14))
    assert len(set(order[:8])) == 8
    for count in range(8, 14):
        longer = [[*order[:count], t] for t in range(len(link)) if order[:count].count(t) < 3]
        helpful = [rows for rows in longer if weights(rows)[-1] > 0]
        assert order[: count + 1] == max(helpful, key=lambda rows: weights(rows) @ link[rows])


def test_the_posterior_is_odd_in_the_readings_and_a_better_run_never_lowers_it(log):
    model, rng = model_of(log), np.random.default_rng(1)
    tasks, readings = list(islice(model.order(), 16)), rng.normal(size=16)
    found, mirrored = (model.posterior(tasks, sign * readings) for sign in (1, -1))
    assert (mirrored.mean, mirrored.scale) == pytest.approx((-found.mean, found.scale))
    assert all(model.posterior(tasks, readings + step).mean > found.mean for step in np.eye(16))
    assert found.predictor.variance < model.posterior(tasks[:8], readings[:8]).predictor.variance


@pytest.mark.parametrize("horizon", [8, 24, 48, 75, 400])
@pytest.mark.parametrize("candidates", [1, 5])
def test_the_null_bounds_alone_hold_noise_to_5_percent_over_all_looks(horizon, candidates):
    looks = [next_look(0)]
    while looks[-1] < horizon:
        looks.append(min(next_look(looks[-1]), horizon))
    steps = np.sqrt(np.diff([0, *looks]))
    noise = np.random.default_rng(0).normal(size=(40_000, candidates, len(looks))) * steps
    bounds = [Bounds.at(runs, horizon, candidates).null for runs in looks]
    crossed = noise.cumsum(axis=2) / np.sqrt(looks) > bounds
    assert 0.01 < crossed.any(axis=(1, 2)).mean() <= 0.05


def test_the_chance_to_decide_grows_with_the_lead_and_is_nil_for_too_few_runs(log):
    model = model_of(log)
    tasks, bounds = list(islice(model.order(), 24)), Bounds.at(24, 24)
    now = [model.posterior(tasks[:8], np.full(8, lead)) for lead in (0, 0.5, 2)]
    chances = [model.chance_to_decide(one, tasks, bounds) for one in now]
    assert chances[0] < chances[1] < chances[2] <= 1
    assert model.chance_to_decide(model.posterior([], np.zeros(0)), tasks[:3], bounds) == 0


def test_earlier_setups_price_the_tasks_that_the_baseline_has_not_run(log):
    slower = log.runs["seconds"] * np.where(log.runs["setup"] == "base", 1, 7)
    runs = log.runs.assign(seconds=slower)
    whole = run_costs(evidence_of(Log(log.tasks, runs), large_tasks(log)))
    some = runs[(runs["setup"] != "base") | (runs["task"] < "t004")]
    found = run_costs(evidence_of(Log(log.tasks, some), large_tasks(log)))
    assert found == pytest.approx(whole, rel=0.01)
    untimed = Log(log.tasks, runs.drop(columns="seconds"))
    assert run_costs(evidence_of(untimed, large_tasks(log))) is None
