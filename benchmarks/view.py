"""How long `llm-arena view` takes to show a large run, before and after it is indexed.

python -m benchmarks.view [--games N]

The run is that of `benchmarks.leaderboard`. Each opening is by a server that has just started, and
lasts until Chromium has loaded the page with its standings and its table of games.
"""

import argparse
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen

from playwright.sync_api import Page

from benchmarks.leaderboard import invent_run
from devtools.browser import chromium

RUNS = 5


@contextmanager
def viewing(run: Path) -> Iterator[str]:
    command = [sys.executable, "-m", "llm_arena", "view", str(run), "--no-open", "--port", "0"]
    env = os.environ | {"XDG_CACHE_HOME": str(run.with_name("cache"))}
    with Popen(command, env=env, text=True, stdout=PIPE, stderr=DEVNULL) as server:
        try:
            assert server.stdout
            yield server.stdout.readline().strip()
        finally:
            server.terminate()


def seconds_to_open(page: Page, address: str, games: int) -> float:
    began = time.perf_counter()
    page.goto(address)
    page.wait_for_selector("#standings[data-current] .standings", timeout=0)
    taken = time.perf_counter() - began
    assert page.inner_text("#matching") == f"{games:,} games"
    return taken


def seconds_to_sort(page: Page) -> float:
    began = time.perf_counter()
    page.evaluate("ask(new URLSearchParams('player=bot:greedy&sort=cost'))")
    taken = time.perf_counter() - began
    assert " of " in page.inner_text("#matching")
    return taken


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=10_000)
    parser.add_argument("--entrants", type=int, default=20)
    parser.add_argument("--bytes", type=int, default=10_000, help="of each transcript")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as parent, chromium() as browser:
        run, page = Path(parent, "run"), browser.new_page()
        games = invent_run(run, options.entrants, options.games, options.bytes)
        with viewing(run) as address:
            print(f"{games:,} games, indexed in {seconds_to_open(page, address, games):.1f} s")
        starts, openings, sorts = [], [], []
        for _ in range(RUNS):
            page.goto("about:blank")
            began = time.perf_counter()
            with viewing(run) as address:
                starts.append(time.perf_counter() - began)
                openings.append(seconds_to_open(page, address, games))
                sorts.append(seconds_to_sort(page))
    for what, times in (
        ("starts", starts),
        ("opens the run", openings),
        ("filters and sorts", sorts),
    ):
        print(f"It {what} in {statistics.median(times):.2f} s")


if __name__ == "__main__":
    main()
