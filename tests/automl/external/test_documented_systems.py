"""The files shown in docs/systems.md, run as they stand."""

import os
import re
import sys
from pathlib import Path

import pytest

from taskselect.logs.folder import read_log

PAGE = Path(__file__).resolve().parents[3] / "docs" / "systems.md"
FILES = dict(re.findall(r"```\w+\n# (mine/\S+)\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL))


def test_the_plug_in_is_under_30_lines():
    assert len(FILES["mine/my_forest.py"].splitlines()) < 30


@pytest.fixture
def log_of(cli, tmp_path):
    (tmp_path / "mine" / "setup").mkdir(parents=True)
    for name, content in FILES.items():
        (tmp_path / name).write_text(content)

    def run(setups):
        result = cli(
            *("run", "--config-dir", "mine", f"setups=[{setups}]", "only=[temple_relief]"),
            *("repeats=1", "budget.trials=2", "workers=1", "out=study"),
        )
        assert result.status == 0, result.err
        return read_log(tmp_path / "study" / "log")

    return run


@pytest.mark.environments
def test_the_documented_adapter_runs_on_two_releases(log_of):
    log = log_of("lightgbm_3,lightgbm_4")
    assert (log.runs["test_quality"] > 0.6).tolist() == [True, True]
    assert "lightgbm==3.3.5" in log.info.environments["lightgbm_3"][0].versions
    assert "lightgbm==4.6.0" in log.info.environments["lightgbm_4"][0].versions


@pytest.mark.slow
def test_each_documented_setup_runs(log_of, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    log = log_of("trees_only,my_forest,my_program")
    qualities = log.runs.set_index("setup")["test_quality"]
    assert qualities[["trees_only", "my_forest"]].min() > 0.6
    assert 0 < qualities["my_program"] < qualities["my_forest"]
    assert log.trials["setup"].value_counts().to_dict() == {"trees_only": 2, "my_forest": 2}
