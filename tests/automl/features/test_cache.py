from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from taskselect.automl.arrays import dense
from taskselect.automl.features import encoding as cache
from tests.automl.problems import make_problem, mixed


@pytest.fixture
def builds(monkeypatch):
    names, build = [], cache._build
    monkeypatch.setattr(cache, "_build", lambda *given: names.append(given[1]) or build(*given))
    return names


@pytest.mark.parametrize("name", ["standard", "one_hot"])
@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: content[: len(content) // 2],
        lambda content: content[:500] + bytes(255 - b for b in content[500:600]) + content[600:],
    ],
)
def test_a_damaged_block_is_rebuilt_once(name, damage, tmp_path, builds):
    problem, _ = make_problem(mixed, tmp_path)
    sound = cache.load_block(problem, name)
    (file,) = tmp_path.rglob("*.npz")
    file.write_bytes(damage(file.read_bytes()))
    for _ in range(2):
        block = cache.load_block(problem, name)
        np.testing.assert_array_equal(dense(block.matrix), dense(sound.matrix))
    assert builds == [name, name]


def test_runs_that_start_together_build_a_block_once(tmp_path, builds):
    problem, _ = make_problem(mixed, tmp_path)
    with ThreadPoolExecutor(4) as threads:
        blocks = list(threads.map(lambda _: cache.load_block(problem, "bayes_score"), range(4)))
    assert builds == ["bayes_score", "words"]
    assert all(np.array_equal(block.matrix, blocks[0].matrix) for block in blocks)
