import pytest

from taskselect.automl.system import Problem
from taskselect.data.task import read_split
from tests.data.examples import task_of


@pytest.fixture
def problem_of(tmp_path):
    """Make a table's problem, and give its test labels beside it."""

    def make(table, **keys):
        task = task_of(table, tmp_path, **keys)
        split = read_split(task.file)
        cache = tmp_path / task.fingerprint
        parts = split.train, split.validation, split.test.features
        return Problem(*parts, cache, objective=split.objective), split.test.labels

    return make
