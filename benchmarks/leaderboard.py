"""How long `llm-arena leaderboard` takes, as the games grow tenfold.

python -m benchmarks.leaderboard [--entrants N]

The runs have a real plan and a result file for each game, but the results are drawn at random.
Each transcript is filler, which is read only for its digest.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from random import Random

from llm_arena.records.folder import GAMES
from llm_arena.records.plans.plan import header_for, scheduled_games, write_plan
from llm_arena.records.summary import Summariser, write_result
from llm_arena.records.tally import Tally
from llm_arena.records.transcript import TRANSCRIPT
from llm_arena.runs.planning.build_plan import build_plan
from llm_arena.runs.planning.tournament_file import read_settings

RUNS = 3


def invent_run(folder: Path, entrants: int, games: int, transcript_bytes: int) -> int:
    players = ["bot:greedy", *(f"chat:m{n},price_in=1,price_out=4" for n in range(entrants - 1))]
    seeds = -(-games // (entrants * (entrants - 1)))
    plan = build_plan(read_settings({"players": players, "seeds": seeds}, ""), "invented", folder)
    plan.stages[0].blocks = seeds
    folder.mkdir()
    write_plan(folder, plan)
    schedule, random = scheduled_games(plan, plan.stages[0]), Random(0)
    blank = Summariser(header_for(plan, schedule[0])).summary()
    entered = [each.model_copy(update={"templates": {}}) for each in plan.entrants]
    tally = Tally(requests=60, calls=300, cost=0.3, faults=Counter(illegal=4), served=["scripted"])
    filler = "x" * transcript_bytes + "\n"
    for game in schedule:
        first, second = game.seating
        winner = 1 if random.random() < 1 / (1 + 10 ** ((second - first) / entrants)) else 2
        places = [1.0, 2.0] if winner == 1 else [2.0, 1.0]
        facts = {
            "finished": True, "winners": [winner], "reason": "elimination", "places": places,
            "unadjudicated_places": places, "seed": game.block, "start": str(game.block),
            "play": game.name, "players": [entered[first], entered[second]], "tallies": [tally] * 2,
        }  # fmt: skip
        (folder / GAMES / game.name).mkdir(parents=True)
        (folder / GAMES / game.name / TRANSCRIPT).write_text(filler)
        write_result(folder / GAMES / game.name, blank.model_copy(update=facts))
    return len(schedule)


def seconds(folder: Path, games: int) -> float:
    command = [sys.executable, "-m", "llm_arena", "leaderboard", str(folder), "--json"]
    began = time.perf_counter()
    printed = subprocess.run(command, capture_output=True, check=True).stdout
    taken = time.perf_counter() - began
    assert json.loads(printed)["boards"][0]["games"] == games
    return taken


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--entrants", type=int, default=20)
    parser.add_argument("--games", type=int, nargs="+", default=[1000, 10_000, 100_000])
    parser.add_argument("--bytes", type=int, default=10_000, help="of each transcript")
    options = parser.parse_args()
    before = None
    for wanted in options.games:
        with tempfile.TemporaryDirectory() as parent:
            games = invent_run(Path(parent, "run"), options.entrants, wanted, options.bytes)
            taken = statistics.median(seconds(Path(parent, "run"), games) for _ in range(RUNS))
        growth = f", {taken / before:.1f} times the last" if before else ""
        print(f"{games:,} games: {taken:.1f} s{growth}", flush=True)
        before = taken


if __name__ == "__main__":
    main()
