from dataclasses import replace

import numpy as np
import pytest

from taskselect.evaluation.claims import PARTS, judge_claims, verdict
from taskselect.evaluation.effects import Effect, Estimates
from taskselect.evaluation.sweep import SweepDesign
from taskselect.logs.log import Log
from taskselect.method.improvement import Change
from tests.evaluation import worlds
from tests.evaluation.worlds import CHANGES, FILTERS, findings, world

QUICK = SweepDesign(CHANGES, n_partitions=250)


@pytest.mark.slow
def test_every_interval_holds_its_level():
    logs = 24
    covered = worlds.coverage(findings(range(logs)), worlds.true_effects_without_causes())
    assert set(covered.index) == set(PARTS)
    assert covered.min() >= 0.9 - 2 * np.sqrt(0.9 * 0.1 / logs)
    assert covered.mean() >= 0.9


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "supported", "contradicted"),
    [
        ({"causes": ("n_rows", "n_rows"), "shift": 0.7, "budget": 5}, "1 2a 2b 3a 5a", "3b"),
        ({"causes": ("tuning", "tuning")}, "3a 3b", "1 2a 2b"),
        ({"causes": ("n_rows", "tuning")}, "7", ""),
        ({}, "4", "5a 6"),
    ],
)
def test_a_planted_effect_is_found(options, supported, contradicted):
    outcomes = findings([0], 500, groups=(200, 200), **options)["outcome"]
    expected = dict.fromkeys(supported.split(), "supported")
    expected |= dict.fromkeys(contradicted.split(), "contradicted")
    assert outcomes[list(expected)].to_dict() == expected


def test_the_best_of_many_equals_is_not_called_a_winner():
    rng = np.random.default_rng(0)
    errors, freedom = np.ones(8), np.full(8, 1e6)
    draws = [Estimates(one, one, errors, freedom) for one in rng.normal(size=(1500, 8))]
    assert np.mean([one.largest().low > 0 for one in draws]) == pytest.approx(0.05, abs=0.015)
    assert np.mean([one.smallest().high < 0 for one in draws]) == pytest.approx(0.05, abs=0.015)


@pytest.mark.parametrize(
    ("part", "low", "high", "outcome"),
    [
        ("4", 0.001, 0.1, "supported"),
        ("4", 0.0, 0.0, "undecided"),
        ("4", -0.1, -0.001, "contradicted"),
        ("6", -0.1, 0.019, "supported"),
        ("6", 0.01, 0.03, "undecided"),
        ("6", 0.021, 0.1, "contradicted"),
        ("1", 0.0, 0.09, "contradicted"),
        ("1", 0.0, 0.11, "undecided"),
        ("1", 0.01, 0.09, "supported"),
    ],
)
def test_an_outcome_follows_from_the_interval(part, low, high, outcome):
    assert PARTS[part].rule.outcome(Effect((low + high) / 2, low, high)) == outcome


def test_a_claim_says_all_of_its_parts():
    assert verdict(["supported", "supported"]) == "supported"
    assert verdict(["supported", "untestable"]) == "undecided"
    assert verdict(["supported", "contradicted"]) == "contradicted"
    assert verdict(["untestable", "untestable"]) == "untestable"


def test_validation_and_test_quality_are_judged_apart():
    log = world(np.random.default_rng(0), budget=9)
    runs = log.runs.assign(test_quality=-log.runs["quality"])
    found = judge_claims(Log(log.tasks, runs), {}, QUICK).set_index(["part", "quality"])
    assert found.loc["2a", "value"].to_dict() == {"quality": 1, "test_quality": 0}
    assert found.loc["2a", "verdict"].tolist() == ["supported", "contradicted"]


def test_what_a_log_cannot_test_says_why():
    log = world(np.random.default_rng(0))
    bare = Log(log.tasks[["task", "n_rows"]], log.runs.drop(columns="family"))
    found = judge_claims(bare, {"n_rows": FILTERS["n_rows"]}, replace(QUICK, changes=CHANGES[:2]))
    reasons = found.set_index("part")["reason"].dropna()
    assert set(PARTS) - set(reasons.index) == {"3a", "4", "6"}
    assert "which family won" in reasons["1"]
    assert "budget_5x" in reasons["2a"]
    assert "no performance filter" in reasons["3b"]
    assert "in the group 'openml'" in reasons["5a"]

    tiny = judge_claims(world(np.random.default_rng(0), groups=(2, 2)), FILTERS, QUICK)
    assert set(tiny["verdict"]) == {"untestable"}
    assert set(judge_claims(log, FILTERS, SweepDesign([]))["verdict"]) == {"untestable"}


@pytest.mark.parametrize(
    ("names", "seconds", "tested"),
    [(("a@1h", "a@4h"), 4, True), (("a@4h", "a@1h"), 0.25, False), (("a@1h", "b@4h"), 4, False)],
)
def test_an_imported_budget_is_known_by_its_name_and_its_time(names, seconds, tested):
    log = world(np.random.default_rng(0))
    runs = log.runs.assign(seconds=np.where(log.runs["setup"] == "first", seconds, 1))
    runs["setup"] = runs["setup"].replace(dict(zip(CHANGES[0], names, strict=True)))
    found = judge_claims(Log(log.tasks, runs), {}, SweepDesign([Change(*names)], n_partitions=1))
    assert (found.set_index("part").loc["2a", "outcome"] != "untestable") == tested
