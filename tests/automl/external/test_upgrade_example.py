"""The files of docs/upgrade-example.md, without their environments."""

import re
from importlib.util import find_spec

import pytest
import yaml

from taskselect.automl import Budget
from taskselect.automl.external import AdapterSystem
from tests.automl.problems import make_typed_problem, skill
from tests.conftest import REPOSITORY

EXAMPLE = REPOSITORY / "docs" / "example" / "upgrade"


def test_the_page_shows_the_setups_as_they_are():
    page = (REPOSITORY / "docs" / "upgrade-example.md").read_text("utf-8")
    shown = dict(re.findall(r"```yaml\n# (\S+)\n(.*?)```", page, re.DOTALL))
    files = {f"setup/{file.name}": file for file in (EXAMPLE / "setup").iterdir()}
    assert {name: yaml.safe_load(text) for name, text in shown.items()} == {
        name: yaml.safe_load(file.read_text("utf-8")) for name, file in files.items()
    }


def test_the_gate_cannot_run_a_task_of_production():
    development, production = (
        set(yaml.safe_load((EXAMPLE / "study" / f"{name}.yaml").read_text("utf-8"))["only"])
        for name in ("benchmark", "customers")
    )
    assert (len(development), len(production), len(development | production)) == (30, 10, 40)


@pytest.mark.slow
@pytest.mark.skipif(find_spec("flaml") is None, reason="needs the flaml extra")
def test_the_adapter_learns_with_the_installed_flaml(tmp_path):
    problem, labels = make_typed_problem("regression", tmp_path, "number")
    system = AdapterSystem(str(EXAMPLE / "flaml_adapter.py"))
    result = system.search(problem, Budget(trials=4), 0)
    assert skill(problem, labels, result.test) > 0.2
    assert "learner" in result.best_params
