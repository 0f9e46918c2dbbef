import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from taskselect import InputError, Selection
from taskselect.evaluation.engine import excess_loss, log_loss
from taskselect.logs.folder import read_log
from taskselect.logs.log import Log
from taskselect.method.builtin import builtin_filter
from taskselect.method.evidence import Evidence, TaskView
from taskselect.method.filters import NearestByDescriptor, NearestByPerformance
from taskselect.method.filters.base import FilterUnavailable
from taskselect.method.filters.similarity import Vote
from taskselect.method.improvement import Change, Scoring, task_improvements
from tests.method import plain_loops


def choose(candidate, log, holdout, length, baseline="baseline"):
    candidate = builtin_filter(candidate) if isinstance(candidate, str) else candidate
    train = [task for task in log.task_names if task not in holdout]
    evidence = Evidence.split(TaskView.of(log, baseline), log.runs, train, holdout, Scoring())
    return list(candidate.select(evidence, length, np.random.default_rng(0)).tasks)


def described(**rows):
    return Log(pd.DataFrame({"task": list(rows), "n_rows": list(rows.values())}))


def test_reference_values(shared):
    cases = json.loads((shared / "cases/expected.json").read_text())["filter"]
    assert cases
    for case in cases:
        log = read_log(shared / case["log"])
        holdout = list(log.tasks.loc[log.tasks["group"] == case["holdout"], "task"])
        tasks = choose(case["filter"], log, holdout, case["length"], case["baseline"])
        change = Change(case["baseline"], case["modified"])
        logits = task_improvements(log.runs, change, Scoring())["logit"]
        y, t = logits[tasks].mean(), logits[holdout].mean()
        assert tasks == case["tasks"]
        assert [expit(y), expit(t), log_loss(y, t), excess_loss(y, t)] == pytest.approx(
            [case["y"], case["t"], case["loss"], case["excess_loss"]], abs=1e-7
        )


@given(st.integers(0, 1000), st.integers(1, 5), st.sampled_from([1, 2, 7, 40]))
def test_the_vote_agrees_with_plain_loops_despite_ties(seed, voters, train):
    similarities = np.random.default_rng(seed).integers(4, size=(voters, train)).astype(float)
    lengths = range(1, train + 1)
    for length, placed in zip(
        lengths, Vote(similarities[..., np.newaxis]).places(lengths), strict=True
    ):
        assert list(placed.ravel().argsort()[:length]) == plain_loops.voting_filter(
            range(train), range(voters), length, lambda task, voter: similarities[voter, task]
        )


def test_equal_distances_go_by_name_in_code_point_order():
    assert choose("n_rows", described(a=90, B=110, c=100, held=100), ["held"], 3) == ["c", "B", "a"]


def test_row_counts_are_raw_unless_a_log_scale_is_asked_for():
    log = described(small=10, large=3000, held=1000)
    assert choose("n_rows", log, ["held"], 1) == ["small"]
    assert choose(NearestByDescriptor("n_rows", log_scale=True), log, ["held"], 1) == ["large"]


def test_an_unknown_descriptor_is_least_similar_and_casts_no_vote():
    log = described(a=np.nan, b=1e9, c=5, held=1e8, blank=np.nan)
    assert choose("n_rows", log, ["held", "blank"], 3) == ["c", "b", "a"]
    with pytest.raises(FilterUnavailable, match="n_rows"):
        choose("n_rows", log, ["blank"], 1)


def test_descriptors_may_be_constant_or_known_on_one_side_only():
    tasks = described(a=10, b=100, c=1000, held=90).tasks
    log = Log(tasks.assign(same=0.1, on_train=[1e9, 0, 1e9, np.nan], split=[0, 0, 0, 1]))
    assert choose("descriptors", log, ["held"], 3) == ["b", "a", "c"]


@pytest.fixture
def tuned():
    """`held` and `alike` want deep models, `opposed` shallow ones, and `flat` does not care."""
    depth = np.linspace(0, 1, 12)
    qualities = {"held": depth, "alike": depth**2, "opposed": -depth, "flat": 0 * depth}
    trials = pd.concat(
        pd.DataFrame({"task": task, "quality": quality, "params_depth": depth})
        for task, quality in qualities.items()
    )
    tasks = pd.DataFrame({"task": [*qualities, "bare"]})
    return Log(tasks, trials=trials.assign(setup="baseline", repeat=0).reset_index(drop=True))


@pytest.mark.parametrize("correlation", ["spearman", "pearson"])
def test_performance_puts_tasks_without_a_surrogate_last(tuned, correlation):
    chosen = choose(NearestByPerformance(correlation), tuned, ["held"], 4)
    assert chosen == ["alike", "opposed", "bare", "flat"]


def test_performance_is_unavailable_if_no_holdout_task_can_vote(tuned):
    assert choose("performance", tuned, ["held", "flat", "bare"], 1) == ["alike"]
    with pytest.raises(FilterUnavailable, match="trials"):
        choose("performance", tuned, ["flat", "bare"], 1)


def test_the_oracle_and_impossible_lengths_are_refused():
    with pytest.raises(InputError, match="production"):
        builtin_filter("oracle")
    with pytest.raises(InputError, match="give 1 to 2"):
        choose("random", described(a=1, b=2, held=3), ["held"], 3)


@pytest.mark.parametrize(
    ("tasks", "weights", "complaint"),
    [
        ((), (), "at least one task"),
        (("a", "b"), (1.0,), "one weight per task"),
        (("a", "a"), (0.5, 0.5), "repeats 'a'"),
        (("a",), (np.nan,), "finite"),
        (("a", "b"), (1.0, -1.0), "more than 0"),
    ],
)
def test_a_selection_that_gives_no_estimate_is_refused(tasks, weights, complaint):
    with pytest.raises(InputError, match=complaint):
        Selection(tasks, weights)
