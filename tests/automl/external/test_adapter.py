"""The protocol of adapters, with scripts that run in our own environment."""

import ast
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from taskselect.automl import Budget, Trial, external
from taskselect.automl.external import AdapterSystem
from taskselect.automl.external.exchange import CommandFailed
from taskselect.errors import InputError
from tests.automl.problems import make_problem, make_typed_problem, mixed, pictures

SHIPPED = sorted(Path(external.__file__).with_name("adapters").glob("*.py"))
SCRIPT = """
import os, pickle, time
def burn(seconds):
    end = time.process_time() + seconds
    while time.process_time() < end: pass
{top}
import numpy as np
from taskselect_adapter import Result, Trial, serve
def search(problem, **options):
    scores, more = np.linspace(0, 1, len(problem.test)), {{}}
    {body}
    return Result(scores, scores, **more)
serve(search, globals().get("prepare"))
"""


@pytest.fixture
def adapter(tmp_path):
    def make(*body, top="", **options):
        script = tmp_path / "script.py"
        script.write_text(SCRIPT.format(top=top, body="\n    ".join(body)))
        return pickle.loads(pickle.dumps(AdapterSystem(str(script), **options)))

    return make


def awkward(labels, rng):
    def cycled(*cells):
        return [cells[row % len(cells)] for row in range(len(labels))]

    return (mixed(labels, rng) | pictures(labels, rng)) | {
        "NA": pd.Categorical(cycled("NA", "007", "7", "None", None)),
        "1": pd.array(cycled('a,"b"', "two\nlines", "old\rmac", " ", "nan", "1.0"), "str"),
    }


def test_the_script_gets_the_problem_as_it_is(adapter, tmp_path):
    problem, _ = make_problem(awkward, tmp_path, rows=40)
    system = adapter(
        "seen = {n: v for n, v in vars(problem).items() if not n.startswith('_')}",
        "seen['image'] = open(problem.train['photo'][1], 'rb').read()",
        "with open(options['to'], 'wb') as file: pickle.dump(seen, file)",
        options={"to": str(tmp_path / "seen")},
    )
    system.search(problem, Budget(trials=3), 7)
    seen = pickle.loads((tmp_path / "seen").read_bytes())

    assert (seen["seed"], seen["trials"], seen["seconds"], seen["metric"]) == (7, 3, None, "auc")
    assert seen["image"] == problem.train.features["photo"][1]
    assert seen["train"]["id"].dtype == seen["test"]["id"].dtype == "category"
    np.testing.assert_array_equal(seen["validation_labels"], problem.validation.labels)
    for part, table in problem.tables.items():
        for name in table.columns.drop("photo"):
            sent, got = (each[name].astype(object).fillna("") for each in (table, seen[part]))
            assert got.tolist() == sent.tolist(), name
    assert not seen["folder"].exists()


def test_a_rows_text_is_one_line_of_words(adapter, tmp_path):
    def two_texts(labels, rng):
        cells = {"title": ["Don't\r\nGO!", None], "body": ["नमस्ते  Été", None]}
        texts = {name: pd.array(pair * (len(labels) // 2), "str") for name, pair in cells.items()}
        return texts | {"number": labels * 1.0}

    problem, _ = make_problem(two_texts, tmp_path, rows=2)
    system = adapter("more['best_params'] = dict(enumerate(problem.texts()[0]))")
    texts = system.search(problem, Budget(trials=1), 0).best_params
    assert list(texts.values()) == ["don ' t go ! नमस्ते été", ""]


def test_it_scores_by_the_tasks_metric_and_reports_trials(adapter, tmp_path):
    problem, _ = make_typed_problem("multiclass", tmp_path, metric="balacc")
    result = adapter(
        "scores = np.eye(4)[np.arange(100) % 2]",
        "params = {'depth': np.int64(3), 'sizes': (8, 4), 'limit': np.inf, 'unused': None}",
        "trials = [Trial(params, problem.quality(scores)), Trial({}, np.float32('nan'), 'failed')]",
        "trials.append(Trial({}, problem.quality(scores[:2], labels=[0, 1])))",
        "try: problem.quality(scores[:5])",
        "except ValueError as error: more = {'trials': trials, 'family': str(error)}",
    ).search(problem, Budget(trials=3), 0)

    quality = problem.objective.quality(problem.validation.labels, result.validation)
    first = Trial({"depth": 3, "sizes": "(8, 4)", "limit": "inf"}, quality)
    assert result.trials == [first, Trial({}, None, "failed"), Trial({}, 1.0)]
    assert "shape (5, 4)" in result.family


@pytest.mark.slow
def test_imports_are_outside_the_budget_and_the_search_is_inside(adapter, tmp_path):
    problem, _ = make_typed_problem("binary", tmp_path)
    system = adapter(
        "problem.use_budget_clock(); began = time.time(); time.sleep(0.5); burn(0.2)",
        "more = {'best_params': {'elapsed': problem.elapsed(), 'time': time.time() - began}}",
        top="burn(0.5)",
    )
    budget = Budget(seconds=1)
    system.prepare(problem)
    began = budget.now()
    seen = system.search(problem, budget, 0).best_params
    assert 0.15 < budget.now() - began < 0.65
    assert 0.2 <= seen["time"] <= seen["elapsed"] < 0.45


@pytest.mark.slow
@pytest.mark.parametrize(
    ("top", "body", "kind", "words"),
    [
        ("import absent", "", InputError, "script.py did not start: .* No module named 'absent'"),
        ("def prepare(_): open('libgomp')", "", InputError, "did not start: .*libgomp"),
        ("def prepare(_): 1 / 0", "", CommandFailed, "ZeroDivisionError"),
        ("raise SystemExit", "", InputError, r"must call serve\(search\)"),
        (
            "",
            "os.fork() or os._exit(time.sleep(3) or 0); 1 / 0",
            CommandFailed,
            "status 1: .*ZeroDivisionError",
        ),
    ],
)
def test_a_failure_is_one_line(adapter, tmp_path, top, body, kind, words):
    problem, _ = make_typed_problem("binary", tmp_path)
    with pytest.raises(kind, match=words):
        adapter(body, top=top).search(problem, Budget(trials=1), 0)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"adapter": "taskselect"}, "unknown adapter"),
        ({"adapter": "absent.py"}, "is not a file"),
        ({"adapter": __file__, "options": ["a"]}, "give a mapping"),
        ({"adapter": __file__, "depends_on": "a.py"}, "give a list"),
    ],
)
def test_bad_options_are_refused(arguments, words):
    with pytest.raises(InputError, match=words):
        AdapterSystem(**arguments)


@pytest.mark.parametrize("script", SHIPPED, ids=lambda path: path.stem)
def test_shipped_scripts_stand_alone_on_python_3_9(script):
    nodes = list(ast.walk(ast.parse(script.read_text(encoding="utf-8"), feature_version=(3, 9))))
    modules = [alias.name for node in nodes if type(node) is ast.Import for alias in node.names]
    modules += [node.module for node in nodes if type(node) is ast.ImportFrom]
    assert "taskselect" not in {module.partition(".")[0] for module in modules}
