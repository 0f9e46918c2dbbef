"""The docstrings' examples run in a scratch folder with the guide's files and logs."""

import re
import shutil
from importlib.util import find_spec
from pathlib import Path

import pytest

import taskselect

EXAMPLE = Path(__file__).resolve().parents[1] / "docs" / "example"
EXTRAS = ("dask", "distributed", "flaml")


def pytest_ignore_collect(collection_path):
    """Import only the modules that have examples, and none that needs a missing extra."""
    if collection_path.suffix != ".py":
        return None
    source = collection_path.read_text(encoding="utf-8")
    imported = re.findall(r"^(?:from|import) (\w+)", source, re.MULTILINE)
    lacks_extra = any(name in EXTRAS and find_spec(name) is None for name in imported)
    return ">>>" not in source or lacks_extra or None


@pytest.fixture(scope="session")
def example_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("example")
    for file in EXAMPLE.glob("*.csv"):
        shutil.copy(file, folder)
    columns = {"task": "dataset", "setup": "version", "repeat": "seed", "quality": "auc"}
    imported = taskselect.import_table(
        [str(folder / "results.csv"), str(folder / "candidate.csv")],
        descriptors=str(folder / "datasets.csv"),
        columns=columns | {"seconds": "duration"},
        direction="maximize",
    )
    taskselect.write_log(imported.log, folder / "log")
    taskselect.write_log(taskselect.read_log(folder / "customers.csv"), folder / "production")
    return folder


@pytest.fixture(autouse=True)
def in_example_folder(example_folder, tmp_path, monkeypatch):
    shutil.copytree(example_folder, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
