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


@pytest.mark.slow
def test_each_documented_setup_runs(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    (tmp_path / "mine" / "setup").mkdir(parents=True)
    for name, content in FILES.items():
        (tmp_path / name).write_text(content)

    result = cli(
        *("run", "--config-dir", "mine", "setups=[trees_only,my_forest,my_program]"),
        *("only=[temple_relief]", "repeats=1", "budget.trials=2", "workers=1", "out=study"),
    )

    assert result.status == 0, result.err
    log = read_log(tmp_path / "study" / "log")
    qualities = log.runs.set_index("setup")["test_quality"]
    assert qualities[["trees_only", "my_forest"]].min() > 0.6
    assert 0 < qualities["my_program"] < qualities["my_forest"]
    assert log.trials["setup"].value_counts().to_dict() == {"trees_only": 2, "my_forest": 2}
