import pkgutil
import re
import subprocess
import sys
from pathlib import Path

import pytest

import taskselect
from tests.decision.verdict_examples import development, noisy_runs, production

USE = """
import sys, taskselect
assert "pandas" not in sys.modules and "numpy" not in sys.modules
from taskselect import *
from tests.decision.verdict_examples import development, production
plan = select(development(), production())
assert verdict(development(), "old", "new", plan=plan).decision == "ship"
heavy = {"hydra", "omegaconf", "sklearn", "lightgbm", "optuna", "openml"} & set(sys.modules)
assert not heavy, heavy
"""


@pytest.mark.slow
def test_importing_is_light_and_use_needs_neither_hydra_nor_a_learner():
    subprocess.run([sys.executable, "-c", USE], cwd=Path(__file__).parents[1], check=True)


def test_every_public_name_loads_and_has_a_docstring():
    assert [name for name in taskselect.__all__ if not getattr(taskselect, name).__doc__] == []


def test_no_submodule_shadows_an_exported_name():
    submodules = {module.name for module in pkgutil.iter_modules(taskselect.__path__)}
    assert not submodules & set(taskselect.__all__)


def test_an_unknown_name_is_an_attribute_error():
    assert not hasattr(taskselect, "selct")


def test_the_callers_frame_is_left_as_it_is():
    runs = noisy_runs([1, 2]).sample(frac=1, random_state=0)
    before = runs.copy()
    taskselect.verdict(runs, "old", "new", margin=0.1)
    assert runs.equals(before)


def test_paths_do_in_place_of_objects(tmp_path):
    taskselect.write_log(development(), tmp_path / "log")
    plan = taskselect.select(tmp_path / "log", production())
    taskselect.write_plan(plan, tmp_path / "plan.json")
    found = taskselect.verdict(tmp_path / "log", "old", "new", plan=str(tmp_path / "plan.json"))
    assert found.interval == taskselect.verdict(development(), "old", "new", plan=plan).interval


@pytest.mark.parametrize("setups", [(1, 2), (1.0, 1.5)])
def test_setups_that_are_numbers_are_named_as_in_the_frame(setups):
    runs = noisy_runs([3] * 6)
    runs["setup"] = runs["setup"].map(dict(zip(["old", "new"], setups, strict=True)))
    found = taskselect.verdict(runs, *setups)
    assert (found.baseline, found.decision) == ("1", "ship")


class Returning(taskselect.Filter):
    def __init__(self, value):
        self.value = value

    def select(self, evidence, length, rng):
        return self.value


@pytest.mark.parametrize(
    ("filter", "message"),
    [
        (Returning, "an instance of a Filter"),
        (Returning(["t00"]), "must return a Selection"),
    ],
)
def test_a_slip_in_a_filter_of_ones_own_is_named(filter, message):
    with pytest.raises(taskselect.InputError, match=message):
        taskselect.select(development(), production(), filter=filter)


def test_one_table_in_place_of_another_is_named():
    with pytest.raises(taskselect.InputError, match="holds runs, not tasks"):
        taskselect.select(noisy_runs([1]), production())
    with pytest.raises(taskselect.InputError, match="the log has no runs"):
        taskselect.verdict(taskselect.Log(production()), "old", "new")
    with pytest.raises(taskselect.InputError, match="give a LogInfo"):
        taskselect.Log(production(), info={"shared_folds": True})


def test_the_manual_names_all_of_the_api():
    manual = (Path(__file__).parents[1] / "docs/api.md").read_text(encoding="utf-8")
    assert [name for name in taskselect.__all__ if not re.search(rf"`{name}\b", manual)] == []
