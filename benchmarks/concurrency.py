"""200 games at once against a server that takes a second a reply.

python -m benchmarks.concurrency [--replies whole-turns|single-calls] [--against model|bot]
"""

import argparse
import compileall
import json
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.server import scripted_player
from llm_arena.game.maps_and_rules import DEFAULT_MAX_TURNS
from llm_arena.results.ratings.gather import gather

DELAY = 1.0
ROOT = Path(__file__).parents[1]


def watch(command: list[str]) -> tuple[float, dict[int, float], int]:
    """The seconds, each process's CPU seconds (the first's first), and their peak summed memory."""
    began, peak, cpu = time.monotonic(), 0, dict[int, float]()
    first = psutil.Popen(command, stdout=subprocess.DEVNULL)
    while first.poll() is None:
        with suppress(psutil.Error):
            family = [first, *first.children(recursive=True)]
            peak = max(peak, sum(each.memory_info().rss for each in family))
            cpu |= {each.pid: sum(each.cpu_times()[:2]) for each in family}
        time.sleep(0.25)
    assert first.returncode == 0
    return time.monotonic() - began, cpu, peak


def measure(file: Path) -> str:
    for package in ("llm_arena", "engine"):  # as installing would
        compileall.compile_dir(ROOT / package, quiet=1)
    with tempfile.TemporaryDirectory() as run:
        command = [sys.executable, "-m", "llm_arena", "tournament", str(file), "--out", run]
        seconds, cpu, peak = watch(command)
        games = [game.summary for game in gather([Path(run)])[0].games]
    requests = [sum(tally.requests for tally in game.tallies) for game in games]
    calls = sum(tally.calls for game in games for tally in game.tallies if tally.requests)
    first, *workers = (1000 * each / sum(requests) for each in cpu.values())
    longest = max(requests) * DELAY
    return (
        f"{len(games)} games, {sum(requests):,} requests, {calls / sum(requests):.1f} calls each\n"
        f"{seconds:.1f} s, or {seconds / longest:.2f} times the longest game's wait, "
        f"{longest:.0f} s\n{peak / 1e6:.0f} MB at the peak, in {len(cpu)} processes\n"
        f"CPU a request: {first + sum(workers):.1f} ms, {first:.1f} of it in the first process"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replies", choices=["whole-turns", "single-calls"], default="whole-turns")
    parser.add_argument("--against", choices=["model", "bot"], default="model")
    parser.add_argument("--games", type=int, default=200)
    parser.add_argument("--max-turns", type=int, default=DEFAULT_MAX_TURNS)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, scripted_player(options.replies, DELAY) as player:
        scripted = [f"{player},name={name}" for name in "ab"]
        players = scripted if options.against == "model" else [scripted[0], "bot:greedy"]
        file = Path(folder, "many.toml")
        file.write_text(
            f"players = {json.dumps(players)}\nseeds = {options.games // 2}\n"
            f"max_turns = {options.max_turns}\nconcurrency = {options.games}\n"
        )
        print(measure(file))


if __name__ == "__main__":
    main()
