import socket
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

pytest.importorskip("distributed", reason="needs the dask extra")

from taskselect.batch.execution.dask import DaskExecutor, _local_cluster
from taskselect.errors import InputError
from taskselect.logs import read_log
from tests.batch.cluster import loopback_cluster
from tests.batch.fakes import read_journal
from tests.batch.studies import fake_setup, is_alive, timeless, wait_until


@pytest.mark.slow
def test_a_batch_outlives_its_workers_and_sends_each_a_task_once(
    make_batch, run, tmp_path, monkeypatch
):
    deliver, deliveries = DaskExecutor._deliver, Counter()

    def counted(self, worker, fingerprint, file):
        deliveries[worker, fingerprint] += 1
        return deliver(self, worker, fingerprint, file)

    monkeypatch.setattr(DaskExecutor, "_deliver", counted)
    journal = tmp_path / "journal"
    stalls_once = fake_setup("stalls", fault="sleeps", on=["b"], times=1, journal=journal)
    setups = [*make_batch().setups, stalls_once]
    with ThreadPoolExecutor(1) as pool, loopback_cluster(tmp_path) as cluster:
        batch = pool.submit(run, make_batch(*setups), DaskExecutor(1, cluster.address))
        first = cluster.add_worker()
        stalled = wait_until(lambda: dict(read_journal(journal)).get("b"))
        first.kill()
        second = cluster.add_worker()
        assert batch.result(300).summary.done == 24
        assert not is_alive(stalled)
        assert psutil.Process(second.pid).children() == []
    assert list(deliveries.values()) == [1] * 8
    assert not make_batch().encodings.exists()

    run(make_batch(*setups, out="local"))
    assert timeless(make_batch().log)[1:] == timeless(make_batch(out="local").log)[1:]


@pytest.mark.slow
def test_the_default_cluster_listens_on_loopback_alone_and_records_a_crash(make_batch, run):
    listening = set()

    class Watched(DaskExecutor):
        def submit(self, request):
            sockets = psutil.Process().net_connections("inet")
            listening.update(s.laddr.ip for s in sockets if s.status == psutil.CONN_LISTEN)
            super().submit(request)

    batch = make_batch(fake_setup("doomed", fault="is_killed", on=["a"]), repeats=1)
    run(batch, Watched(workers=1))
    assert listening == {"127.0.0.1"}
    assert read_log(batch.log).runs["status"].tolist() == ["crashed", "ok", "ok", "ok"]


def test_no_scheduler_is_one_line(make_batch, run, monkeypatch):
    monkeypatch.setattr("taskselect.batch.execution.dask._CONNECT_SECONDS", 0.3)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(InputError, match=f"no Dask scheduler answers at {address}"):
            run(make_batch(), DaskExecutor(1, address))


@pytest.mark.slow
def test_an_adaptive_cluster_grows_for_the_batch_and_shrinks_after_it(make_batch, run):
    sizes = set()

    class Watched(DaskExecutor):
        def submit(self, request):
            sizes.add(self.workers)
            super().submit(request)

    with _local_cluster(0) as cluster:
        cluster.adapt(minimum=0, maximum=2, interval="100ms", target_duration="100ms")
        batch = make_batch(fake_setup("fine", fault="naps"))
        result = run(batch, Watched(1, cluster.scheduler_address), deadline=time.time() + 120)
        assert (result.summary.done, max(sizes)) == (8, 2)
        wait_until(lambda: not cluster.workers, 60)


def test_a_cluster_that_never_gets_a_worker_is_an_error(make_batch, run):
    with _local_cluster(0) as cluster, pytest.raises(InputError, match="had no worker"):
        run(make_batch(), DaskExecutor(1, cluster.scheduler_address), deadline=time.time())


@pytest.mark.slow
def test_a_worker_that_can_store_nothing_costs_no_run(make_batch, run):
    with _local_cluster(2) as cluster:
        Path(cluster.workers[0].local_directory, "taskselect").write_text("not a folder")
        executor = DaskExecutor(2, cluster.scheduler_address)
        summary = run(make_batch(fake_setup("fine"), repeats=1), executor).summary
    assert (summary.done, summary.failures) == (4, [])
