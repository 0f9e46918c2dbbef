"""Multiruns of real batches, under each launcher."""

import os
import signal
from pathlib import Path

import psutil
import pytest

from taskselect import read_log
from tests.batch.fakes import read_journal
from tests.batch.studies import ENVIRONMENT, is_alive, start_command, wait_until, write_config

pytestmark = pytest.mark.slow
JOBLIB = ["hydra/launcher=joblib", "hydra.launcher.n_jobs=2"]


@pytest.fixture
def study(tmp_path, monkeypatch):
    """Four runs for each repeat."""
    monkeypatch.setenv("PYTHONPATH", ENVIRONMENT["PYTHONPATH"])
    return write_config(tmp_path / "mine", {"base": {}}, repeats=1)


def test_results_stay_where_they_were_asked_for_despite_chdir(cli, study):
    result = cli("run", "-m", *study, "seed=0,1", "hydra.job.chdir=true", "out=s2", "workers=1")
    assert (result.status, "hydra.job.chdir has no effect" in result.err) == (0, True)
    assert [len(read_log(f"s2/jobs/seed={seed}/log").runs) for seed in (0, 1)] == [4, 4]


def test_submitits_files_are_in_a_folder_that_lasts(cli, study):
    options = ["seed=0,1", "out=s2", "workers=1", "json=true"]
    result = cli("run", "-m", *study, *options, "hydra/launcher=submitit_local")
    assert [job["result"]["ran"] for job in result.json["jobs"]] == [4, 4]
    messages = sorted(Path("multirun").glob("*/*/.submitit/*/*_log.err"))
    assert sum("== seed=1" in file.read_text() for file in messages) == 1
    assert str(messages[0].parents[2].resolve()) in result.err


def test_a_dry_run_counts_a_run_that_jobs_share_once(cli, study):
    options = ["run", "-m", *study, "repeats=1,3", "ties=half,strict", "dry_run=true", *JOBLIB]
    jobs = [job["result"] for job in cli(*options, "json=true").json["jobs"]]
    assert [(job["missing"], job["shared"]) for job in jobs] == [(4, 0), (0, 4), (8, 4), (0, 12)]
    assert "Together they would do 8 runs." in cli(*options[:5], "out=a,b", "dry_run=true").out


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, -15)])
def test_a_signal_under_joblib_leaves_the_log_written(tmp_path, number, status):
    journal = tmp_path / "journal"
    setups = {"base": {}, "slow": {"fault": "sleeps", "journal": str(journal)}}
    study = write_config(tmp_path / "mine", setups, repeats=1)
    with start_command(
        *("run", "-m", *study, "seed=0,1,2", "workers=1", "out=out", *JOBLIB),
        cwd=tmp_path,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as command:
        try:
            wait_until(lambda: read_journal(journal) or command.poll() is not None)
            family = psutil.Process(command.pid).children(recursive=True)
        finally:
            os.killpg(command.pid, number)  # as a terminal or `timeout` does
        messages = command.communicate()[1]
    assert (command.returncode, "Traceback" in messages) == (status, False), messages
    assert [len(read_log(log.parent).runs) for log in tmp_path.glob("out/**/runs.parquet")] == [4]
    assert len(read_journal(journal)) == 1
    wait_until(lambda: not any(is_alive(process.pid) for process in family))
