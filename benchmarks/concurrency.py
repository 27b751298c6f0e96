"""200 games at once against a server that takes a second a reply.

python -m benchmarks.concurrency [--replies whole-turns|single-calls] [--against model|bot]
"""

import argparse
import compileall
import json
import os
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
from llm_arena.runs.config import DEFAULT_MAX_TURNS

ROOT = Path(__file__).parents[1]


@contextmanager
def slow_server() -> Iterator[str]:
    command = [sys.executable, "-m", "benchmarks.slow_server"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        assert server.stdout
        yield f"http://127.0.0.1:{int(server.stdout.readline())}/v1"


def watch(command: list[str], source: Path) -> tuple[float, dict[int, float], int]:
    """The seconds, each process's CPU seconds (the first's first), and their peak summed memory."""
    began, peak, cpu = time.monotonic(), 0, dict[int, float]()
    paths = os.pathsep.join(map(str, [source, source / "engine"]))
    first = psutil.Popen(
        command, stdout=subprocess.DEVNULL, cwd=source, env=os.environ | {"PYTHONPATH": paths}
    )
    while first.poll() is None:
        with suppress(psutil.Error):
            family = [first, *first.children(recursive=True)]
            peak = max(peak, sum(each.memory_info().rss for each in family))
            cpu |= {each.pid: sum(each.cpu_times()[:2]) for each in family}
        time.sleep(0.25)
    assert first.returncode == 0
    return time.monotonic() - began, cpu, peak


def check_out(revision: str, folder: Path) -> Path:
    folder.mkdir()
    archive = subprocess.run(
        ["git", "archive", revision], cwd=ROOT, check=True, capture_output=True
    )
    subprocess.run(["tar", "x"], cwd=folder, input=archive.stdout, check=True)
    (folder / "prompts").rename(folder / "llm_arena_prompts")
    return folder


def measure(file: Path, source: Path) -> str:
    for package in ("llm_arena", "engine"):  # as installing would
        compileall.compile_dir(source / package, quiet=1)
    with tempfile.TemporaryDirectory() as run:
        command = [sys.executable, "-m", "llm_arena", "tournament", str(file), "--out", run]
        seconds, cpu, peak = watch(command, source)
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
    parser.add_argument("--beside", metavar="REVISION", help="measure that commit's code too")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, slow_server() as url:
        scripted = [f"chat:{options.replies},base_url={url},name={name}" for name in "ab"]
        players = scripted if options.against == "model" else [scripted[0], "bot:greedy"]
        file = Path(folder, "many.toml")
        file.write_text(
            f"players = {json.dumps(players)}\nseeds = {options.games // 2}\n"
            f"max_turns = {options.max_turns}\nconcurrency = {options.games}\n"
        )
        print(measure(file, ROOT), flush=True)
        if revision := options.beside:
            print(f"\nAt {revision}: {measure(file, check_out(revision, Path(folder, 'source')))}")


if __name__ == "__main__":
    main()
