"""What a person could play next: a rematch, or the level that their results point to."""

import math
import secrets
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from llm_arena.game.maps_and_rules import GENERATED, SMALL, seeded_map
from llm_arena.players.bots.ladder import LEVELS, ratings
from llm_arena.records.folder import RUNS
from llm_arena.records.header import Entrant, Header, new_header
from llm_arena.records.summary import RESULT, read_summary
from llm_arena.records.transcript import TRANSCRIPT
from llm_arena.results.ratings.scale import is_rated_bot
from llm_arena.runs.match.lineup import resolve
from llm_arena.search import unmodelled
from llm_arena.support.errors import InputError
from tactics_engine import State
from tactics_engine.opening import new_state

_RECENT_GAMES = 10  # few, since a person improves
_DEVIATION = 500  # of the prior, in rating points: a first result is worth about two levels
_SCORES = {"win": 1, "draw": 0.5, "loss": 0}


class Played(NamedTuple):
    """A person's game against a bot of the ladder."""

    rating: int  # the bot's
    result: str  # the person's: win, draw or loss


class Suggestion(NamedTuple):
    level: str  # as a player, such as bot:level-9
    games: Sequence[Played]


def rematch(header: Header) -> Header:
    """The same game, with each player moved on by one seat."""
    *others, last = header.players
    return _like(header, [last, *others], header.opening(), header.seed)


def against(header: Header, opponent: str) -> Header:
    """A duel like this one against another opponent, on a new map if the map was generated."""
    players = [each if each.traits.is_person else resolve(opponent) for each in header.players]
    start, seed = header.opening(), secrets.randbelow(10**9)
    if header.map in (GENERATED, SMALL):
        game_map = seeded_map(header.map, seed, len(players), start.rules)
        start = new_state(game_map, start.rules, fog=start.fog, max_turns=start.max_turns)
    return _like(header, players, start, seed)


def _like(header: Header, players: Sequence[Entrant], start: State, seed: int) -> Header:
    return new_header(
        players, start, map_name=header.map, seed=seed, budget=header.budget,
        adjudication=header.adjudication, earlier=header.lead_in,
    ).model_copy(update={"full_screen": header.full_screen})  # fmt: skip


def suggest_level(header: Header, folder: Path) -> Suggestion | None:
    """A level for the one person in a finished duel, if they have results and levels can play it.

    The results are their latest under these rules, beside its folder or in the default one.
    """
    people, start = [each for each in header.players if each.traits.is_person], header.opening()
    if len(people) != 1 or unmodelled(start):
        return None
    results = _results(people[0], start.rules.name, {folder.resolve().parent, RUNS.resolve()})
    games = list(islice(results, _RECENT_GAMES))
    return Suggestion(likeliest_level(games), games) if games else None


def likeliest_level(games: Sequence[Played]) -> str:
    """The level whose rating best explains the results, with a prior around the bots played."""
    centre = fmean(game.rating for game in games)

    def log_posterior(level: str) -> float:
        rating = ratings()[level].rating
        total = -(((rating - centre) / _DEVIATION) ** 2) / 2
        for opponent, result in games:
            wins, score = 1 / (1 + 10 ** ((opponent - rating) / 400)), _SCORES[result]
            total += score * math.log(wins) + (1 - score) * math.log(1 - wins)
        return total

    return f"bot:{max(LEVELS, key=log_posterior)}"


def _results(person: Entrant, rules: str, folders: set[Path]) -> Iterator[Played]:
    """The person's finished duels from an opening against the ladder's bots, the latest first."""
    theirs = []
    for result in (path for folder in folders for path in folder.glob(f"*/{RESULT}")):
        # The small file is searched first, as most matches are other players'.
        with suppress(OSError):
            if result.is_file() and person.fingerprint.encode() in result.read_bytes():
                theirs.append((result.with_name(TRANSCRIPT).stat().st_mtime, result.parent))
    seen = set()
    for _, folder in sorted(theirs, reverse=True):
        try:
            game = read_summary(folder)
        except (InputError, OSError):  # a suggestion can do without a damaged game
            continue
        own = [each.fingerprint == person.fingerprint for each in game.players]
        if sorted(own) != [False, True] or game.id in seen:
            continue
        seen.add(game.id)
        bot, whole = game.players[own.index(False)], game.finished and not game.set_position
        if whole and is_rated_bot(bot) and game.conditions.startswith(f"{rules} rules,"):
            yield Played(ratings()[bot.model].rating, game.result(own.index(True)))
