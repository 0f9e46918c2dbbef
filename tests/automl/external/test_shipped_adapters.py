"""What is particular to fastText, TextNAS, auto-sklearn and AutoKeras, beyond the contract."""

import os
import subprocess
import textwrap
import threading
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest

from taskselect.automl import Budget, external
from tests.automl.external.test_contract import search, system_of
from tests.automl.problems import auc, make_problem, make_typed_problem, noisy, pictures, skill

pytestmark = pytest.mark.environments


def hostile(labels, rng):
    """One word tells, among others that fastText reads as labels or as the end of a text."""
    odd = ["__label__7", "LABEL7", "LABEL0", "</s>", "two\nlines"]
    texts = [
        f"{rng.choice(odd)} rare{rng.integers(900)} {['dull', 'great'][label]}" for label in labels
    ]
    return {"review": pd.array(texts, "str")}


def test_fasttext_reads_text_as_text_and_repeats_exactly(tmp_path):
    problem, labels = make_problem(hostile, tmp_path)
    first, again = (search(system_of("fasttext"), problem, Budget(trials=4), 1) for _ in range(2))

    assert auc(labels, first.test) > 0.95
    np.testing.assert_array_equal(first.test, again.test)
    assert len({str(trial.params) for trial in first.trials}) == 4


def test_fasttext_passes_over_configurations_that_need_too_much_memory(tmp_path):
    problem, _ = make_problem(hostile, tmp_path)
    system = system_of("fasttext")
    system.options["memory_mb"] = 600  # this seed's models take up to 125 MB, and then 1,150
    trials = search(system, problem, Budget(trials=4), 6).trials

    sizes = {"complete": [], "failed": []}
    for trial in trials:
        sizes[trial.state].append(trial.params["bucket"] * trial.params["dim"])
    assert max(sizes["complete"]) < min(sizes["failed"])


@pytest.mark.parametrize(("name", "rows"), [("fasttext", 3000), ("textnas", 120)])
def test_a_text_system_can_be_given_more_classes(name, rows, tmp_path):
    problem, labels = make_typed_problem("multiclass", tmp_path, "text", rows=rows)
    assert skill(problem, labels, search(system_of(name), problem, Budget(trials=1)).test) > 0.3


def test_textnas_shares_weights_by_operation_and_ignores_padding():
    checks = """
        import torch
        from textnas_adapter import OPERATIONS, Layer, Supernet

        torch.manual_seed(0)
        net = Supernet(words=9, width=8, layers=2, outputs=2).eval()
        for name in OPERATIONS:
            architecture = Layer("convolution_3", 0, ()), Layer(name, 1, (0,))
            alone = net(torch.tensor([[2, 3, 4]]), architecture)
            padded = net(torch.tensor([[2, 3, 4, 0, 0], [5, 6, 7, 8, 2]]), architecture)
            torch.testing.assert_close(padded[:1], alone, msg=name)

            net.zero_grad()
            alone.sum().backward()
            for other, module in net.layers[1].items():
                for weights in module.parameters():
                    assert (weights.grad is not None) == (other == name), (name, other)
    """
    child = system_of("textnas").environment.start(
        ["-c", textwrap.dedent(checks)],
        cwd=Path(external.__file__).with_name("adapters"),
        stderr=subprocess.PIPE,
        text=True,
    )
    said = child.communicate()[1]
    assert child.returncode == 0, said


def test_autosklearn_opens_no_port_and_its_forks_are_counted_and_end(tmp_path):
    problem, _ = make_problem(noisy, tmp_path)
    system, budget = system_of("autosklearn"), Budget(trials=2)
    before, seconds, ports = set(psutil.Process().children(True)), {}, []
    done = threading.Event()

    def watch():
        while not done.wait(0.05):
            for child in set(psutil.Process().children(True)) - before:
                with suppress(psutil.Error):
                    ports.extend(child.net_connections("inet"))
                    if child.ppid() != os.getpid():
                        seconds[child] = sum(child.cpu_times()[:2])

    system.prepare(problem)
    (watcher := threading.Thread(target=watch)).start()
    try:
        result = system.search(problem, budget, 0)
    finally:
        done.set()
        watcher.join()

    assert len(seconds) >= 2
    assert result.trials[-1].elapsed >= sum(seconds.values())
    assert not any(fork.is_running() for fork in seconds)
    assert not ports


def test_autosklearn_predicts_a_constant_from_images_alone(tmp_path):
    problem, _ = make_problem(pictures, tmp_path, rows=20)
    result = search(system_of("autosklearn"), problem, Budget(trials=1))
    np.testing.assert_allclose(result.test, problem.train.labels.mean())


def test_autokeras_searches_and_keeps_the_order_of_more_than_ten_classes(tmp_path):
    problem, labels = make_typed_problem("multiclass", tmp_path, "number", classes=13, rows=120)
    system = system_of("autokeras")
    system.options["epochs"] = 60
    result = search(system, problem, Budget(trials=2))

    assert np.corrcoef(result.test.argmax(axis=1), labels)[0, 1] > 0.9
    assert result.trials[0].params != result.trials[1].params


def test_autokeras_learns_from_images(tmp_path):
    problem, labels = make_problem(pictures, tmp_path, rows=96)
    system = system_of("autokeras")
    system.options["epochs"] = 12
    assert auc(labels, search(system, problem, Budget(trials=1)).test) > 0.8
