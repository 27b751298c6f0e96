"""200 games at once against a server that takes a second a reply.

python -m benchmarks.concurrency [--replies whole-turns|single-calls] [--against model|bot]
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from benchmarks.server import scripted_player
from benchmarks.usage import compile_sources, measure
from llm_arena.game.maps_and_rules import DEFAULT_MAX_TURNS
from llm_arena.results.ratings.gather import gather

DELAY = 1.0


def report(file: Path) -> str:
    compile_sources()
    with tempfile.TemporaryDirectory() as run:
        command = [sys.executable, "-m", "llm_arena", "tournament", str(file), "--out", run]
        seconds, *cpu, megabytes = measure(command)
        games = [game.summary for game in gather([Path(run)])[0].games]
    requests = [sum(tally.requests for tally in game.tallies) for game in games]
    calls = sum(tally.calls for game in games for tally in game.tallies if tally.requests)
    whole, first = (1000 * each / sum(requests) for each in cpu)
    longest = max(requests) * DELAY
    return (
        f"{len(games)} games, {sum(requests):,} requests, {calls / sum(requests):.1f} calls each\n"
        f"{seconds:.1f} s, or {seconds / longest:.2f} times the longest game's wait, "
        f"{longest:.0f} s\n{megabytes:.0f} MB at the peak\n"
        f"CPU a request: {whole:.1f} ms, {first:.1f} of it in the first process"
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
        print(report(file))


if __name__ == "__main__":
    main()
