"""Whole studies with the real stand-in, on trial budgets so that nothing depends on a clock."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from taskselect.logs.folder import read_log

TRIALS = 2
STUDY = ["only=[tumour,diabetes,flower_shade]", "repeats=1", f"budget.trials={TRIALS}"]
QUICK_SWEEP = ["n_partitions=5", "filters=[n_rows]"]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """The paper's five setups through every stage, as a user starts them."""
    folder = tmp_path_factory.mktemp("study")
    command = [sys.executable, "-m", "taskselect", *STUDY, *QUICK_SWEEP, "workers=2"]
    ended = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert ended.returncode == 0, ended.stderr
    assert ended.stdout.endswith("The report is at outputs/demo/report/index.html\n")
    return folder / "outputs/demo"


def tried(log, setup, task):
    trials = log.trials[(log.trials["setup"] == setup) & (log.trials["task"] == task)]
    rows = trials.sort_values("number").filter(like="params_").iterrows()
    return [row.dropna().rename(lambda name: name.removeprefix("params_")) for _, row in rows]


@pytest.mark.slow
def test_each_change_does_what_it_says(study):
    log = read_log(study / "log")
    assert log.runs["quality"].between(0.55, 1).all()
    counts = log.trials.groupby(["setup", "task"]).size()
    assert set(counts["baseline"]) == {TRIALS}
    assert set(counts["budget_5x"]) == {5 * TRIALS}

    families = log.trials.groupby("setup")["params_family"].agg(set)
    assert families["dnn_only"] == {"dnn"}
    assert len(families["budget_5x"]) > 3

    baseline = log.runs[log.runs["setup"] == "baseline"].set_index("task")
    for task, donor in [("tumour", "diabetes"), ("diabetes", "tumour")]:
        first, best = (
            tried(log, "transfer", task)[0],
            json.loads(baseline.loc[donor, "best_params"]),
        )
        assert first["family"] == best["family"]
        numbers = [name for name, value in best.items() if isinstance(value, float)]
        assert [float(first[name]) for name in numbers] == [best[name] for name in numbers]

    swapped = yaml.safe_load((study / "config.yaml").read_text())["setups"]["library_swap"]
    assert "sklearn" in swapped["system"]["learners"]["boosted_trees"]["_target_"]


@pytest.mark.slow
def test_a_fresh_run_with_other_workers_gives_the_same_qualities(study, cli):
    setups = "setups=[transfer,baseline,library_swap]"
    assert cli("run", *STUDY, setups, "workers=1", "out=again").status == 0
    again = read_log("again/log").runs
    first = read_log(study / "log").runs.query("setup in @again.setup").reset_index(drop=True)
    assert len(again) == 9
    pd.testing.assert_frame_equal(first.drop(columns="seconds"), again.drop(columns="seconds"))


@pytest.mark.slow
def test_a_finished_study_does_nothing_more(study, cli):
    drawn = (study / "report/index.html").stat().st_mtime_ns
    result = cli(*QUICK_SWEEP, *STUDY, f"out={study}", "json=true")
    assert (result.status, result.json["run"]["ran"]) == (0, 0)
    assert (study / "report/index.html").stat().st_mtime_ns == drawn


@pytest.mark.slow
def test_a_researchers_own_csv_and_setup_under_multirun(cli):
    for folder in ("mine/study", "mine/setup"):
        Path(folder).mkdir(parents=True)
    rng = np.random.default_rng(0)
    spend = rng.normal(size=300)
    churned = np.where(spend + rng.normal(size=300) > 0, "yes", "no")
    table = {"spend": spend, "plan": rng.choice(["a", "b"], 300), "churned": churned}
    pd.DataFrame(table).to_csv("mine/customers.csv", index=False)
    Path("mine/setup/linear_only.yaml").write_text(
        "defaults: [baseline, _self_]\nsystem:\n  families: [linear]\n"
    )
    Path("mine/study/my_study.yaml").write_text(
        "# @package _global_\n"
        "defaults: [{override /tasks: demo}]\n"
        "tasks:\n  customers: {path: customers.csv, target: churned, positive_class: yes}\n"
        "only: [customers, diabetes]\n"
        "setups: [baseline, linear_only]\n"
        "repeats: 1\n"
        "budget: {trials: 1}\n"
    )
    options = ["study=my_study", "seed=0,1", "ties=half,strict", *QUICK_SWEEP, "workers=1"]
    result = cli("-m", "--config-dir", "mine", *options, "json=true")

    assert result.status == 0, result.err
    assert [job["result"]["run"]["ran"] for job in result.json["jobs"]] == [4, 0, 4, 0]
    jobs = Path("outputs/my_study/jobs")
    runs = read_log(jobs / "seed=1/log").runs.set_index(["task", "setup"])
    assert runs.loc[("customers", "linear_only"), "family"] == "linear"
    assert runs.loc[("customers", "linear_only"), "quality"] > 0.7
    assert 'href="seed%3D1%2Cties%3Dstrict/report/index.html"' in (jobs / "index.html").read_text()
    assert (jobs / "seed=1,ties=strict/report/index.html").exists()
    assert "ties: strict" in (jobs / "seed=1,ties=strict/config.yaml").read_text()


@pytest.mark.parametrize("start", ["", "\ufeff# @package _global_\n"])
def test_a_study_is_read_however_its_file_starts_and_whatever_its_name(cli, start):
    Path("mine/study").mkdir(parents=True)
    Path("mine/study/étude 1.yaml").write_text(f"{start}repeats: 7\n", encoding="utf-8")
    result = cli("-cd", "mine", "study=étude 1", "--cfg", "job")
    assert yaml.safe_load(result.out)["repeats"] == 7


@pytest.mark.slow
def test_the_manuals_own_study_works_as_printed(cli):
    manual = (Path(__file__).parents[2] / "docs/study.md").read_text(encoding="utf-8")
    for text, path in re.findall(r"```yaml\n(# (mine/\w+/\w+\.yaml)\n.*?)```", manual, re.DOTALL):
        Path(path).parent.mkdir(parents=True)
        Path(path).write_text(text)
    shutil.copy(Path(__file__).parents[2] / "docs/example/churn.csv", "mine")
    result = cli("-cd", "mine", "study=my_study", "only=churn", "dry_run=true", "json=true")
    assert result.json["run"]["missing"] == 2 * 3


@pytest.mark.slow
def test_run_names_a_data_set_that_it_goes_on_without(cli):
    Path("mine/study").mkdir(parents=True)
    Path("mirror").mkdir()
    Path("mine/study/two.yaml").write_text(
        "tasks:\n"
        + "".join(f"  {name}: {{openml_id: 1, target: y, positive_class: 1}}\n" for name in "ab")
    )
    pd.DataFrame({"x": range(100), "y": [0, 1] * 50}).to_parquet("mirror/a.parquet")
    result = cli("run", "-cd", "mine", "study=two", "mirror=mirror", "dry_run=true")
    assert (result.status, "Going on without b:" in result.err) == (1, True)
