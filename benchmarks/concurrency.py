"""200 games at once against a server that takes a second a reply.

python -m benchmarks.concurrency [--replies whole-turns|single-calls] [--against model|bot]
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from benchmarks.slow_server import DELAY
from llm_arena.ratings.gather import gather
from llm_arena.runs.setup import DEFAULT_MAX_TURNS


@contextmanager
def slow_server() -> Iterator[str]:
    command = [sys.executable, "-m", "benchmarks.slow_server"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        assert server.stdout
        yield f"http://127.0.0.1:{int(server.stdout.readline())}/v1"


def watch(command: list[str]) -> tuple[float, dict[int, float], int]:
    """The seconds, each process's CPU seconds (the driver first), and their peak summed memory."""
    began, peak, cpu = time.monotonic(), 0, dict[int, float]()
    driver = psutil.Popen(command, stdout=subprocess.DEVNULL)
    while driver.poll() is None:
        with suppress(psutil.Error):
            family = [driver, *driver.children(recursive=True)]
            peak = max(peak, sum(each.memory_info().rss for each in family))
            cpu |= {each.pid: sum(each.cpu_times()[:2]) for each in family}
        time.sleep(0.25)
    assert driver.returncode == 0
    return time.monotonic() - began, cpu, peak


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replies", choices=["whole-turns", "single-calls"], default="whole-turns")
    parser.add_argument("--against", choices=["model", "bot"], default="model")
    parser.add_argument("--games", type=int, default=200)
    parser.add_argument("--max-turns", type=int, default=DEFAULT_MAX_TURNS)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, slow_server() as url:
        scripted = [f"chat:{options.replies},base_url={url},name={name}" for name in "ab"]
        players = scripted if options.against == "model" else [scripted[0], "bot:greedy"]
        file, run = Path(folder, "many.toml"), Path(folder, "run")
        file.write_text(
            f"players = {json.dumps(players)}\nseeds = {options.games // 2}\n"
            f"max_turns = {options.max_turns}\nconcurrency = {options.games}\n"
        )
        seconds, cpu, peak = watch(
            [sys.executable, "-m", "llm_arena", "tournament", str(file), "--out", str(run)]
        )
        games = [game.summary for game in gather([run])[0].games]
    requests = [sum(tally.requests for tally in game.tallies) for game in games]
    calls = sum(tally.calls for game in games for tally in game.tallies if tally.requests)
    driver, *workers = (1000 * each / sum(requests) for each in cpu.values())
    longest = max(requests) * DELAY
    print(
        f"{len(games)} games, {sum(requests):,} requests, {calls / sum(requests):.1f} calls each\n"
        f"{seconds:.0f} s, or {seconds / longest:.2f} times the longest game's wait, "
        f"{longest:.0f} s\n{peak / 1e6:.0f} MB at the peak, in {len(cpu)} processes\n"
        f"CPU a request: {driver:.1f} ms in the driver, {sum(workers):.1f} ms in workers"
    )


if __name__ == "__main__":
    main()
