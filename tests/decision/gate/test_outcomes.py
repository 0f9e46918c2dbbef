"""Learning from what past changes did in production."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from taskselect import Gate, InputError, Log, select, track_record, verdict
from taskselect.decision.outcomes import production_outcomes
from taskselect.report.gate import track_record_text
from taskselect.report.verdict import to_payload
from tests.decision.gate.worlds import World

PAST = [f"past{n}" for n in range(6)]


@pytest.fixture(scope="module")
def sides():
    """Production is like the even tasks, which no descriptor shows."""
    rng, even = np.random.default_rng(0), np.arange(48) % 2 == 0
    gains = {name: np.where(even, *rng.normal(0, 2, 2)) for name in PAST}
    world = World(gains | {"new": np.where(even, 3, -3)}, tasks=48, history=0)
    world.tasks = world.tasks[["task"]].assign(depth=np.arange(48) // 4)
    hidden = world.tasks["task"][::4]
    log, production = (
        Log(
            *(t[t["task"].isin(hidden) == side] for t in (world.tasks, world.runs)), info=world.info
        )
        for side in (False, True)
    )
    outcomes = production_outcomes(production, combinations(["base", *PAST, "new"], 2))
    return world, log, Log(production.tasks, outcomes=outcomes)


def earlier(log):
    return log.replace(runs=log.runs[log.runs["setup"] != "new"])


@pytest.mark.slow
def test_outcomes_show_select_and_the_gate_a_shift_that_no_descriptor_does(sides):
    world, log, production = sides
    found = []
    for known in (Log(production.tasks), production):
        plan = select(earlier(log), known, baseline="base")
        gate = Gate(earlier(log), known, "base", "new")
        world.finish(gate)
        found.append([verdict(log, "base", "new", plan=plan), gate.verdict()])
    for blind, taught in zip(*found, strict=True):
        assert blind.p_improve < 0.5 < taught.p_improve
        assert blind.error_reduction < taught.error_reduction


def test_the_outcome_of_the_change_being_judged_never_reaches_the_gate(sides):
    _, log, production = sides
    table = production.outcomes
    own = table["modified"] == "new"
    poisoned = table.assign(
        p_improve=table["p_improve"].mask(own, 0.01),
        error_reduction=table["error_reduction"].mask(own, -0.9),
    )
    payloads = [
        repr(to_payload(Gate(log, production.replace(outcomes=one), "base", "new").verdict()))
        for one in (poisoned, table[~own])
    ]
    assert payloads[0] == payloads[1]


def test_a_plan_cannot_judge_a_change_whose_outcome_it_learned(sides):
    _, log, production = sides
    assert select(earlier(log), production, baseline="base").learned_from == ("base", *PAST)
    with pytest.raises(InputError, match="learned from what 'new' did"):
        verdict(log, "base", "new", plan=select(log, production, baseline="base"))


def test_past_verdicts_stand_beside_what_happened(sides):
    _, log, production = sides
    outcomes = pd.DataFrame(
        {"baseline": "base", "modified": ["gone", "new"], "p_improve": [0.7, 0.99]}
    )
    production = production.replace(outcomes=outcomes)
    table, expected = track_record(log, production), Gate(log, production, "base", "new").verdict()
    assert table["decision"].tolist() == ["not run", expected.decision]
    row = table.iloc[1]
    assert (row["p_improve"], row["actual_p_improve"]) == (expected.p_improve, 0.99)
    assert (row["covered"], row["wrong"]) == (False, expected.decision == "hold")
    assert "covered 0 of 1 probabilities and 0 of 0 error" in track_record_text(table)
    with pytest.raises(InputError, match="no outcomes"):
        track_record(log, production.tasks)
