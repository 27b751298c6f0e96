"""Real Ray processes, on loopback."""

import subprocess
import sys
import threading
from pathlib import Path

import psutil
import pytest

from llm_arena import run_tournament, verify
from llm_arena.runs.scheduling.cluster import quiet_ray
from tests.support.runs import command, entries
from tests.support.tournaments import PRICED, ratings, replays, write_file

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("ray")]

# A head without CPUs, and two worker nodes. They last until standard input closes.
NODES = """
import sys
from ray.cluster_utils import Cluster
small = {"object_store_memory": 100_000_000, "include_dashboard": False}
cluster = Cluster(initialize_head=True, head_node_args={"num_cpus": 0, **small})
nodes = [cluster.add_node(num_cpus=1, **small) for _ in range(2)]
print(cluster.address, nodes[0].all_processes["raylet"][0].process.pid, flush=True)
sys.stdin.read()
cluster.shutdown()
"""


@pytest.fixture
def survives(model, server, tmp_path):
    """Runs a file on a cluster, kills `victims(driver)` half way, and compares with a clean run."""

    def check(cluster, victims):
        players = [model("a", *PRICED), model("b", *PRICED), "bot:tactician"]
        file = write_file(tmp_path / "t.toml", players=players, seeds=2, max_turns=5, budget=1e6)
        clean = run_tournament(file, out=tmp_path / "clean", workers=1)
        whole, once, run = len(server.requests), threading.Lock(), tmp_path / "run"

        def strike(body):
            if len(server.requests) >= whole * 1.5 and once.acquire(blocking=False):
                for victim in victims(driver):
                    victim.kill()

        server.hook = strike
        arguments = command("tournament", file, "--out", run, "--cluster", cluster, "--workers", 2)
        driver = psutil.Popen(arguments, stderr=subprocess.PIPE, text=True)
        errors = driver.communicate(timeout=280)[1]
        assert driver.returncode == 0 and once.locked(), errors
        assert replays(run) == replays(clean.dir) and ratings(run) == ratings(clean.dir)
        assert verify(run).finished
        granted = sum(len(entries(game, "request")) for game in run.glob("games/*"))
        assert granted >= len(server.requests) - whole >= whole

    return check


def test_a_worker_of_a_local_cluster_is_killed(survives):
    def one_worker(driver):
        family = driver.children(recursive=True)
        first, _ = (each for each in family if "ray::GameWorker" in " ".join(each.cmdline()))
        return [first]

    survives("local", one_worker)


def test_one_of_two_worker_nodes_is_killed(survives, tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with quiet_ray(Path(tmp_path)), subprocess.Popen([sys.executable, "-c", NODES], **pipes) as ray:
        address, raylet = ray.stdout.readline().split()
        node = psutil.Process(int(raylet))
        survives(address, lambda driver: [node, *node.children(recursive=True)])


def test_a_wrong_address_is_refused_at_once(cli, tmp_path):
    file = write_file(tmp_path / "t.toml", players=["bot:greedy", "bot:random"], seeds=1)
    status, _, errors = cli("tournament", file, "--cluster", "127.0.0.1:1")
    assert status == 2 and "No Ray cluster can be joined" in errors
