import re
from pathlib import Path

import pytest

from taskselect.logs.folder import read_log

PAGE = Path(__file__).parents[2] / "docs" / "standin.md"


@pytest.mark.slow
def test_the_manuals_space_and_learner_run(cli, tmp_path):
    files = re.findall(r"```\w+\n# (mine/\S+)\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL)
    for name, content in files:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content, "utf-8")
    study = "only=[diabetes] setups=[baseline] repeats=1 budget.trials=6 workers=1 out=out"
    result = cli("run", "--config-dir", "mine", "space=mine", *study.split())
    assert result.status == 0, result.err
    trials = read_log(tmp_path / "out" / "log").trials
    assert set(trials["state"]) == {"complete"}
    assert "adanet" not in set(trials["params_family"])
    assert trials["params_sgd_alpha"].dropna().tolist() == [0.001]
