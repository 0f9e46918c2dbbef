import json
import os
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits

from taskselect.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")

REPOSITORY = Path(__file__).resolve().parents[1]


def pytest_ignore_collect(collection_path):
    """`--doctest-modules` is for the source; it would import the tests' helpers too."""
    return (collection_path.suffix == ".py" and not collection_path.match("test_*")) or None


def pytest_collection_modifyitems(config, items):
    """Tests that download gigabytes run only if `-m` names them."""
    if "environments" not in config.getoption("markexpr"):
        heavy = [item for item in items if item.get_closest_marker("environments")]
        config.hook.pytest_deselected(items=heavy)
        items[:] = [item for item in items if not item.get_closest_marker("environments")]


@pytest.fixture(scope="session")
def shared():
    """Third-party data sets, logs and expected values, which the project may not carry."""
    folder = Path(os.environ.get("TASKSELECT_SHARED", REPOSITORY.parent / "shared"))
    if not (folder / "cases").is_dir():
        pytest.skip("needs third-party reference data; set TASKSELECT_SHARED to its folder")
    return folder


@pytest.fixture(scope="session", autouse=True)
def quick_claims():
    """Every sweep judges the claims, which takes seconds with their usual number of partitions."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("taskselect.evaluation.claims.measuring._PER_RESAMPLE", (3, 3))
        yield


@pytest.fixture(scope="session", autouse=True)
def one_blas_thread():
    """As in the API. On a busy machine, BLAS's threads spin for minutes over small arrays."""
    with threadpool_limits(1, user_api="blas"):
        yield


@dataclass
class Finished:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Run a command in this process, from a scratch folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))

    def run(*arguments):
        capsys.readouterr()
        status = main([str(argument) for argument in arguments])
        return Finished(status, *capsys.readouterr())

    return run
