"""The same rows as one process, on worker processes that talk over loopback."""

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import psutil
import pytest
from distributed import WorkerPlugin

from dedup_lib import deduplicate
from dedup_lib.app.cli import main
from dedup_lib.course import datasets
from dedup_lib.distributed import drop_duplicates
from dedup_lib.distributed.cluster import local_cluster, memory_per_task

pytestmark = pytest.mark.filterwarnings("ignore:Sending large graph")  # these tables start in this process


@pytest.fixture(scope="module")
def client():
    # Dask goes on dialling a dead worker for 30 s, ten times over, unless it is told otherwise.
    impatient = {"distributed.comm.timeouts.connect": "5s", "distributed.p2p.comm.retry.count": 1}
    # And it closes a restarted worker that takes over 15 s to start, as one does on a slow computer.
    patient = {"distributed.deploy.lost-worker-timeout": "120s"}
    with dask.config.set(impatient | patient), local_cluster(2, memory_limit="2GB") as client:
        yield client


def assert_same_rows(table, partitions, threshold=0.8, block_bytes=None, **options):
    expected = table[deduplicate(table.text, threshold, **options).keep]
    frame = dd.from_pandas(table, npartitions=partitions, sort=False)
    kept = drop_duplicates(frame, "text", threshold, block_bytes=block_bytes, **options).compute()
    pd.testing.assert_frame_equal(kept, expected, check_dtype=False)
    assert len(kept) < len(table)
    return kept


def chain(length):
    """Each text matches its neighbours, and nothing further away."""
    return [" ".join(f"w{n}" for n in range(2 * link, 2 * link + 30)) for link in range(length)]


def test_the_workers_are_other_processes_on_loopback(client):
    pids = client.run(lambda: psutil.Process().pid)
    assert len({*pids.values(), psutil.Process().pid}) == 3
    connections = getattr(psutil.Process, "net_connections", None) or psutil.Process.connections  # psutil 5
    sockets = [socket for pid in pids.values() for socket in connections(psutil.Process(pid))]
    assert {socket.laddr.ip for socket in sockets} == {"127.0.0.1"}
    assert client.cluster.scheduler.http_server.address == "127.0.0.1"
    assert memory_per_task() == 2e9


def test_reuters(client, shared_data):
    table = pd.read_json(shared_data / "reuters" / "reuters.jsonl.gz", lines=True)
    assert_same_rows(table, 7)


def test_chinese_reviews_in_small_groups(client):
    assert_same_rows(datasets.reviews()[:5000], 3, 0.5, max_group_size=2, seed=1)


def test_a_chain_through_every_partition(client):
    kept = assert_same_rows(pd.DataFrame({"text": chain(1001)}), 9, block_bytes=70_000)
    assert kept.index.tolist() == list(range(0, 1001, 2))


def test_a_chain_in_random_order(client):
    assert_same_rows(pd.DataFrame({"text": np.random.default_rng(0).permutation(chain(1000))}), 5)


def test_100_000_copies(client):
    assert len(assert_same_rows(pd.DataFrame({"text": chain(1) * 100_000}), 8)) == 1


@pytest.mark.parametrize("is_local", [False, True], ids=["an address", "local"])
def test_the_command(client, tmp_path, monkeypatch, is_local):
    monkeypatch.setattr("distributed.deploy.local.CPU_COUNT", 2)
    monkeypatch.chdir(tmp_path)  # a path that means nothing to the workers as it is typed
    pd.DataFrame({"text": chain(9)}).to_json("all.jsonl.gz", orient="records", lines=True)
    scheduler = "local" if is_local else client.scheduler.address
    assert main(["clean", "all.jsonl.gz", "--output", "kept.jsonl", "--scheduler", scheduler]) == 0
    assert pd.read_json("kept.jsonl", lines=True).text.tolist() == chain(9)[::2]
    assert len(list(tmp_path.iterdir())) == 2


def test_workers_with_another_version_are_refused(client, tmp_path, monkeypatch):
    monkeypatch.setattr("dedup_lib.__spec__.origin", str(tmp_path / "__init__.py"))  # in this process only
    with pytest.raises(ValueError, match=r"the worker at tcp://\S+ has another version of dedup-lib"):
        drop_duplicates(dd.from_pandas(pd.DataFrame({"text": chain(3)})), "text")


class DieDuring(WorkerPlugin):
    """The first worker to start a task of this name kills itself, as the system would if memory ran out."""

    def __init__(self, task, grave):
        self.task, self.grave = task, grave

    def transition(self, key, start, finish, **_):
        if finish == "executing" and self.task in str(key):
            try:
                self.grave.touch(exist_ok=False)
            except FileExistsError:
                return
            psutil.Process().kill()


@pytest.mark.parametrize("task", ["_links", "_sift"], ids=["after the keys' shuffle", "among the blocks"])
def test_a_worker_is_killed(client, tmp_path, task):
    def pids():
        client.wait_for_workers(2, timeout=60)
        return set(client.run(lambda: psutil.Process().pid).values())

    before = pids()
    client.register_plugin(DieDuring(task, tmp_path / "grave"), name="die")
    assert_same_rows(pd.DataFrame({"text": chain(600) * 3}), 6)
    assert len(before - pids()) == 1
    client.unregister_worker_plugin("die")
