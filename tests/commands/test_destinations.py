"""An output replaces an earlier output of its own kind, and nothing else."""

from pathlib import Path

import pytest

from taskselect import Log, LogInfo, TaskInfo, read_log, write_log

SELECT = ["select", "log=log", "production=log", "baseline=baseline", "filter=random", "length=2"]
VERDICT = ["verdict", "log=log", "baseline=baseline", "modified={modified}"]
FILES = [
    (SELECT, "out"),
    (SELECT, "amlb"),
    (SELECT, "override"),
    (VERDICT, "markdown"),
    (VERDICT, "html"),
]
OWN_FILES = [
    b"# Notes\n",
    b"<!doctype html><h1>Ours</h1>",
    b'{"format_version": 1, "tasks": {}}',
    b"---\n- name: kc2\n  openml_task_id: 3913\n",
    b"\x89PNG\xff",
]


@pytest.fixture
def run(cli, synthetic_folder):
    log = read_log(synthetic_folder)
    ids = {task: TaskInfo(outside_id=str(number)) for number, task in enumerate(log.task_names)}
    write_log(Log(log.tasks, log.runs, info=LogInfo(tasks=ids)), "log")
    modified = next(setup for setup in log.setups if setup != "baseline")
    return lambda *words: cli(*(word.format(modified=modified) for word in words))


@pytest.mark.parametrize(("command", "option"), FILES)
def test_a_rerun_replaces_its_own_file_and_no_other(run, command, option):
    Path("file").touch()
    for _ in range(2):
        assert run(*command, f"{option}=file").status == 0
        assert Path("file").stat().st_size
    for content in OWN_FILES:
        Path("file").write_bytes(content)
        refused = run(*command, f"{option}=file")
        assert (refused.status, Path("file").read_bytes()) == (2, content)
        assert f"change {option}=" in refused.err


def test_one_kind_of_output_does_not_replace_another(run):
    run(*SELECT, "out=plan.json")
    plan = Path("plan.json").read_bytes()
    assert run(*VERDICT, "markdown=plan.json").status == 2
    assert Path("plan.json").read_bytes() == plan
