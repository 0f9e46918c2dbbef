"""A gate's runs and verdict are a function of the log, however the results arrived."""

import numpy as np
import pytest

from taskselect.report.verdict import to_payload
from tests.decision.gate.worlds import World


def some_baseline(world):
    runs = world.earlier
    return runs[(runs["setup"] != "base") | (runs["task"] < "t05") & (runs["repeat"] == 0)]


def harmed(world):
    world.set(world.gate().ask()[-1].task, "new", 0.6, [0])
    return world.earlier


def blocked_winner(world):
    world.set(world.gate().ask()[-1].task, "best", None)
    return world.without("base")


CASES = {
    "whole baseline": (lambda: World({"new": 0.7}), lambda w: w.earlier, {}),
    "no baseline": (lambda: World({"new": 0.7}, tasks=12), lambda w: w.without("base"), {}),
    "some baseline": (lambda: World({"new": 0.5}, tasks=10, shared=False), some_baseline, {}),
    "one run a task": (lambda: World({"new": 0.5}, tasks=14, repeats=1), some_baseline, {}),
    "empty log": (lambda: World({"new": 1}, tasks=5), lambda w: w.earlier[:0], {}),
    "harm": (lambda: World({"new": 6}), harmed, {}),
    "hours": (lambda: World({"new": 0.3}), lambda w: w.without("base"), {"max_hours": 1}),
    "unpriced": (lambda: World({"new": 0.3}), lambda w: w.earlier[:0], {"max_hours": 3}),
    "several": (lambda: World({"a": 1, "b": 2, "c": -2}), some_baseline, {"max_runs": 70}),
    "blocked": (lambda: World({"best": 12, "fair": 4}), blocked_winner, {}),
}


@pytest.mark.slow
@pytest.mark.parametrize("case", CASES)
def test_a_gate_that_is_killed_at_random_ends_with_the_same_runs_and_verdict(case):
    make, history, options = CASES[case]
    world, rng = make(), np.random.default_rng(0)
    earlier = history(world)
    expected, verdict = world.play(earlier=earlier, **options)
    done = []
    while runs := (gate := world.gate(done, earlier, **options)).ask(rng.integers(1, 30)):
        done += [runs[place] for place in rng.permutation(len(runs))[: rng.integers(1, 12)]]
    assert sorted(done) == sorted(expected)
    assert repr(to_payload(gate.verdict())) == repr(to_payload(verdict))


@pytest.mark.parametrize("n", [1, 5])
def test_how_many_runs_are_asked_at_a_time_changes_nothing(n):
    world = World({"new": 0.5}, tasks=12)
    options = {"earlier": world.without("base")}
    assert world.finish(world.gate(**options), n) == world.finish(world.gate(**options))
