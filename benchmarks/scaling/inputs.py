"""The players, files and records that the rows run on. Each is made when first needed."""

import json
import math
import shutil
from collections import Counter
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from random import Random

from playwright.sync_api import Page

from benchmarks.server import scripted_player
from devtools.browser import chromium
from llm_arena import play_match, run_tournament
from llm_arena.records.folder import GAMES, PLAN
from llm_arena.records.plans.plan import header_for, scheduled_games, write_plan
from llm_arena.records.replay import REPLAY
from llm_arena.records.summary import RESULT, Summariser, write_result
from llm_arena.records.tally import Tally
from llm_arena.records.transcript import TRANSCRIPT
from llm_arena.runs.kinds.rating import DEFAULT_MARGIN
from llm_arena.runs.planning.build_plan import build_plan
from llm_arena.runs.planning.tournament_file import UNTUNED_SEED, read_settings
from tactics_engine import generate_map

SEED = UNTUNED_SEED
_SHORT_GAME = 8  # turns, in each game of a run
# Full armies at once, which can take no structure and hardly kill, so every game runs its length.
_RULES = """
starting_gold = 5000
max_units_per_player = 10
headquarters_health = 1000000
building_health = 1000000
enabled_units = ["W", "A"]
unit_data = { W = { health = 900, defence = 18 }, A = { health = 900, defence = 18 } }
"""
_GAMES_TO_RATE = 50  # to the default margin
_ENTRANTS, _FILLER_BYTES = 20, 10_000


class Inputs(ExitStack):
    """A row's `{name}` stands for what the method of that name gives for the row's size."""

    def __init__(self, folder: Path, kept: Path | None = None) -> None:
        super().__init__()
        self.folder, self._kept = folder, (kept or folder).resolve()
        self.work = folder / "work"  # where a row runs; it is emptied after each

    @cached_property
    def page(self) -> Page:
        return self.enter_context(chromium()).new_page()

    @cached_property
    def _model(self) -> str:
        return self.enter_context(scripted_player())

    def size(self, size: int) -> int:
        return size

    def pairs(self, games: int) -> int:
        return games // 2

    def model(self, size: int) -> str:
        return self._model

    def rules(self, size: int) -> Path:
        return self._file("rules.toml", _RULES)

    def width(self, tiles: int) -> int:
        return math.isqrt(tiles)

    def margin(self, games: int) -> int:
        """The one for which `rate` plays about that many games."""
        return round(DEFAULT_MARGIN * math.sqrt(_GAMES_TO_RATE / games))

    def map(self, tiles: int) -> Path:
        return self._file("map.csv", generate_map(SEED, size=self.width(tiles)).to_csv())

    def tournament(self, games: int) -> Path:
        players = json.dumps([self._model, "bot:greedy"])
        text = f"players = {players}\nseeds = {games // 2}\nmax_turns = {_SHORT_GAME}\n"
        return self._file("tournament.toml", text)

    def game(self, turns: int) -> Path:
        if not (folder := self.folder / f"game-{turns}").exists():
            played = play_match(
                [self._model, "bot:greedy"], seed=SEED, max_turns=turns, rules=self.rules(turns),
                out=folder,
            )  # fmt: skip
            assert (played.status, played.turns) == ("finished", turns), played.reason
        return self._copy(folder)

    def last_action(self, turns: int) -> int:
        replay = self.folder / f"game-{turns}" / REPLAY
        return len(json.loads(replay.read_text())["actions"]) - 1

    def paused_game(self, turns: int) -> Path:
        return _without_last_turn(self.game(turns))

    def run(self, games: int) -> Path:
        if not (folder := self.folder / f"run-{games}").exists():
            assert run_tournament(self.tournament(games), out=folder, yes=True).games == games
        return self._copy(folder)

    def paused_run(self, games: int) -> Path:
        """Every game lacks its last turn."""
        for game in ((folder := self.run(games)) / GAMES).iterdir():
            _without_last_turn(game)
        return folder

    def invented(self, games: int) -> Path:
        if not ((folder := self._kept / f"invented-{games}") / PLAN).exists():
            shutil.rmtree(folder, ignore_errors=True)
            invent_run(folder, games)
        return folder

    def _file(self, name: str, text: str) -> Path:
        (path := self.work / name).write_text(text)
        return path

    def _copy(self, folder: Path) -> Path:
        """A row may leave caches beside the records, which would speed up the next."""
        return shutil.copytree(folder, self.work / folder.name)


def _without_last_turn(game: Path) -> Path:
    lines = (game / TRANSCRIPT).read_text().splitlines(keepends=True)
    last = max(n for n, line in enumerate(lines) if json.loads(line)["type"] == "turn")
    (game / TRANSCRIPT).write_text("".join(lines[:last]))
    for name in (REPLAY, RESULT):
        (game / name).unlink()
    return game


def invent_run(folder: Path, games: int) -> None:
    """A run with a real plan and result files, but random results and filler for transcripts."""
    entrants = 2 if games < 1000 else _ENTRANTS
    players = ["bot:greedy", *(f"chat:m{n},price_in=1,price_out=4" for n in range(entrants - 1))]
    seeds = -(-games // (entrants * (entrants - 1)))
    plan = build_plan(read_settings({"players": players, "seeds": seeds}, ""), "invented", folder)
    plan.stages[0].blocks = seeds
    schedule, random = scheduled_games(plan, plan.stages[0]), Random(0)
    blank = Summariser(header_for(plan, schedule[0])).summary()
    entered = [each.model_copy(update={"templates": {}}) for each in plan.entrants]
    tally = Tally(requests=60, calls=300, cost=0.3, faults=Counter(illegal=4), served=["scripted"])
    filler = "x" * _FILLER_BYTES + "\n"
    for game in schedule[:games]:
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
    write_plan(folder, plan)  # last, so that it marks a run that is whole
