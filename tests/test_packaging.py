import os
import subprocess
import sys
import zipfile

import pytest
from hatchling.builders.wheel import WheelBuilder

from tests.conftest import REPOSITORY


@pytest.mark.slow
def test_the_wheel_finds_its_configs_and_templates_from_another_folder(tmp_path):
    (wheel,) = WheelBuilder(str(REPOSITORY)).build(directory=str(tmp_path), versions=["standard"])
    zipfile.ZipFile(wheel).extractall(tmp_path / "site")
    (tmp_path / "log").mkdir()
    (tmp_path / "log/tasks.csv").write_text("task\nlonely\n")
    code = (
        "from taskselect.cli import main; from taskselect.files import CONF;"
        "print(CONF); raise SystemExit(main(['report', 'log=log', 'out=out', 'study=table2']))"
    )
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=environment)
    assert printed.decode().splitlines()[0] == str(tmp_path / "site/taskselect/conf")
    assert "lonely" in (tmp_path / "out/report/index.html").read_text()
