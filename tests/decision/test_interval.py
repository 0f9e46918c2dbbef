import numpy as np
import pytest
from scipy import stats
from scipy.special import expit, logit

from scripts.benchmarks import verdict_simulation as simulation
from taskselect.method.intervals import FEWEST_DECIDING_TASKS, population_interval

WIN = logit(0.75)  # the logit of one pairing won


def after_wins(wins, tasks):
    return population_interval([WIN] * wins + [-WIN] * (tasks - wins), [1] * tasks, [1] * tasks)


@pytest.mark.slow
def test_one_repeat_never_ships_a_no_op_more_than_5_percent_of_the_time():
    for tasks in range(1, 61):
        shipping = [wins for wins in range(tasks + 1) if after_wins(wins, tasks)[0] > 0.5]
        assert stats.binom.pmf(shipping, tasks, 0.5).sum() <= 0.05


@pytest.mark.parametrize(("wins", "tasks"), [(3, 3), (7, 8), (20, 30), (12, 12)])
def test_on_plain_wins_and_losses_the_deciding_end_is_clopper_and_pearsons(wins, tasks):
    least_share = stats.binomtest(wins, tasks).proportion_ci(0.9).low
    assert after_wins(wins, tasks)[0] == pytest.approx(expit(WIN * (2 * least_share - 1)))


@pytest.mark.parametrize("tasks", range(1, 8))
def test_unanimous_tasks_decide_only_when_they_are_enough(tasks):
    low, _ = population_interval([logit(0.995)] * tasks, [100] * tasks, [10] * tasks)
    assert (low > 0.5) == (tasks >= FEWEST_DECIDING_TASKS)


def test_tasks_that_all_tie_leave_a_doubt_that_shrinks_with_their_number():
    few, many = (population_interval([0.0] * n, [9] * n, [3] * n) for n in (3, 30))
    assert few[0] < many[0] < 0.5 < many[1] < few[1]


def test_many_tasks_give_about_students_interval():
    logits = np.random.default_rng(0).normal(0.5, 1, 400)
    student = expit(np.array(stats.ttest_1samp(logits, 0).confidence_interval(0.9)))
    assert population_interval(logits, [100] * 400, [10] * 400) == pytest.approx(student, abs=0.002)


@pytest.mark.slow
@pytest.mark.parametrize("repeats", [1, 3, 10])
@pytest.mark.parametrize("tasks", [3, 8, 30])
def test_a_simulated_no_op_is_seldom_shipped(tasks, repeats):
    rng = np.random.default_rng([tasks, repeats])
    world = simulation.World.draw(repeats, "all", rng)
    outcome = world.judge_without_plan(tasks, simulation.nothing, 400, rng)
    assert outcome.shipped <= 0.05 + 2.5 * np.sqrt(0.05 * 0.95 / 400)


@pytest.mark.parametrize("pairing", ["all", "matched"])
def test_a_simulated_good_change_is_shipped(pairing):
    rng = np.random.default_rng(0)
    world = simulation.World.draw(10, pairing, rng)
    assert world.judge_without_plan(30, simulation.wins_three_in_four, 100, rng).shipped >= 0.9
