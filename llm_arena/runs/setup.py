"""Turning what a user asks for into a match's header, refusing anything wrong on the way."""

import secrets
from collections.abc import Sequence
from pathlib import Path

from llm_arena.errors import InputError
from llm_arena.players.spec import GUESTS, parse_player
from llm_arena.runs.entrant import Entrant, resolve
from llm_arena.runs.header import Header, new_header
from llm_arena.runs.maps_and_rules import (
    GENERATED,
    SMALL,
    load_map,
    load_rules,
    map_choice,
    seeded_map,
    warn_of_map,
    warn_of_start,
)
from llm_arena.runs.origins import BRINGS_ITS_OWN, Origin, read_origin
from tactics_engine import EngineError, State, shuffled
from tactics_engine.errors import quote
from tactics_engine.maps.format import MAX_PLAYERS
from tactics_engine.opening import MAX_TURNS, TWO_V_TWO, new_state
from tactics_engine.ruleset import CLASSIC

DEFAULT_MAX_TURNS = 30


def set_up(
    players: Sequence[str],
    *,
    map: str | None = None,
    seed: int | None = None,
    fog: bool | None = None,
    max_turns: int | None = None,
    rules: str | None = None,
    teams: str | None = None,
    budget: float | None = None,
    start_from: Path | None = None,
    at: int | None = None,
    reveal: bool = False,
) -> Header:
    if not 2 <= len(players) <= MAX_PLAYERS:
        raise InputError(
            f"A match takes 2 to {MAX_PLAYERS} players, not {len(players)}. Try "
            "`llm-arena match bot:greedy bot:random`."
        )
    entrants = [resolve(parse_player(text)) for text in players]
    guests = [entrant.kind for entrant in entrants if entrant.kind in GUESTS]
    if "mcp" in guests and len(guests) > 1:
        raise InputError("An MCP agent uses standard input, so its opponents are bots or models.")
    if max_turns is not None and not 1 <= max_turns <= MAX_TURNS:
        raise InputError(f"--max-turns takes 1 to {MAX_TURNS:,}, not {quote(max_turns)}.")
    seed = secrets.randbelow(10**9) if seed is None else seed
    if start_from is None:
        if at is not None:
            raise InputError("--at goes with --from.")
        name = GENERATED if map is None else map_choice(map)
        start = _opening(name, seed, len(players), fog is not False, max_turns, rules, teams)
        return new_header(entrants, start, map_name=Path(name).name, seed=seed, budget=budget)
    origin = read_origin(start_from, at, map, reveal)
    if (fog, rules, teams) != (None,) * 3:
        raise InputError(BRINGS_ITS_OWN)
    return _continuation(origin, entrants, seed, max_turns, budget)


def _opening(
    map: str,
    seed: int,
    players: int,
    fog: bool,
    max_turns: int | None,
    rules: str | None,
    teams: str | None,
) -> State:
    if teams not in (None, "2v2"):
        raise InputError(f"--teams takes 2v2, not {quote(teams)}. A map can declare other teams.")
    if teams and players != len(TWO_V_TWO):
        raise InputError(f"--teams 2v2 needs four players, not {players}.")
    ruleset = CLASSIC if rules is None else shuffled(load_rules(rules), seed)
    seeded = map in (GENERATED, SMALL)
    game_map = seeded_map(map, seed, players, ruleset) if seeded else load_map(map)
    if game_map.players != players:
        raise InputError(
            f"The map {map} is for {game_map.players} players, not {players}. "
            "`llm-arena maps list` shows which maps fit."
        )
    if not seeded:
        warn_of_map(map, game_map, ruleset)
    pairs = TWO_V_TWO if teams else None
    try:
        limit = max_turns or DEFAULT_MAX_TURNS
        return new_state(game_map, ruleset, fog=fog, max_turns=limit, teams=pairs)
    except EngineError as error:
        raise InputError(str(error)) from error


def _continuation(
    origin: Origin,
    entrants: list[Entrant],
    seed: int,
    max_turns: int | None,
    budget: float | None,
) -> Header:
    start, map_name, conditions = origin
    if len(start.seats) != len(entrants):
        raise InputError(f"That game seats {len(start.seats)} players, not {len(entrants)}.")
    recorded = None if conditions.adjudication.goal else start.max_turns  # a puzzle becomes a game
    start.max_turns = max_turns or recorded or min(start.turn + DEFAULT_MAX_TURNS, MAX_TURNS)
    if start.max_turns <= start.turn:
        raise InputError(f"That position is in turn {start.turn + 1}. Raise --max-turns.")
    warn_of_start(map_name, start)
    return new_header(
        entrants,
        start,
        map_name=f"{map_name}, from turn {start.turn + 1}",
        seed=seed,
        budget=budget,
        limits=conditions.limits,
        adjudication=conditions.adjudication.model_copy(update={"goal": None}),
    )
