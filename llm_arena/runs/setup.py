"""Turning what a user asks for into a match's header, refusing anything wrong on the way."""

import secrets
import tomllib
from collections.abc import Sequence
from pathlib import Path

from llm_arena.errors import InputError
from llm_arena.players.spec import GUESTS, parse_player
from llm_arena.records.files import read_json, read_text
from llm_arena.runs.header import Header, new_header, resolve
from tactics_engine import (
    EngineError,
    Ruleset,
    State,
    bundled_map,
    generate_map,
    make_rules,
    parse_map,
)
from tactics_engine.board import BUILDING, HQ
from tactics_engine.errors import nearest, quote
from tactics_engine.maps.catalog import map_names
from tactics_engine.maps.format import MAX_PLAYERS, GameMap
from tactics_engine.opening import TWO_V_TWO, new_state
from tactics_engine.ruleset import CLASSIC

GENERATED = "generated"
SMALL = "small"  # generated too, at these widths for each number of players
_SMALL_SIZES = {2: 9, 3: 13, 4: 10}
DEFAULT_MAX_TURNS = 30
_MATCH_OPTIONS = {
    "fog": "--fog or --no-fog",
    "fog_of_war": "--fog or --no-fog",
    "max_turns": "--max-turns",
    "teams": "--teams",
}


def load_map(name_or_file: str) -> GameMap:
    path = Path(name_or_file).expanduser()
    if name_or_file in map_names():
        return bundled_map(name_or_file)
    if not path.exists():
        raise InputError(
            f"No map or file is called {name_or_file!r}. Did you mean "
            f"{nearest(name_or_file, map_names())!r}? `llm-arena maps list` shows them all."
        )
    try:
        return parse_map(read_text(path))
    except EngineError as error:
        raise InputError(f"{path}: {error}") from error


def seeded_map(name: str, seed: int, players: int) -> GameMap:
    return generate_map(seed, players, _SMALL_SIZES[players] if name == SMALL else None)


def start_warnings(start: State) -> list[str]:
    """What would make a game from this position pointless."""
    board = start.board
    warnings = [
        f"player {seat} has no Building, so it cannot build"
        for seat in start.seats
        if not start.holdings[seat] & board.masks[BUILDING]
    ]
    hqs = board.masks[HQ] & sum(start.holdings)
    if hqs & ~board.land_joined_to(hqs & -hqs):
        warnings.append("water keeps some of the HQs apart")
    return warnings


def load_rules(name_or_file: str) -> Ruleset:
    path = Path(name_or_file).expanduser()
    if name_or_file == CLASSIC.name:
        return CLASSIC
    if not path.exists():
        raise InputError(
            f"No rule set or file is called {name_or_file!r}. Give {CLASSIC.name}, or a TOML or "
            "JSON file of overrides."
        )
    try:
        is_json = path.suffix.lower() == ".json"
        overrides = read_json(path) if is_json else tomllib.loads(read_text(path))
        if isinstance(overrides.get("engine_overrides"), dict):  # as upstream's files have them
            overrides |= overrides.pop("engine_overrides")
        for key in overrides.keys() & _MATCH_OPTIONS.keys():
            raise InputError(f"{path}: {key} is not a rule. Give {_MATCH_OPTIONS[key]} instead.")
        return make_rules({"name": path.stem, **overrides})
    except (EngineError, tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path}: {error}") from error


def set_up(
    players: Sequence[str],
    *,
    map: str = GENERATED,
    seed: int | None = None,
    fog: bool = True,
    max_turns: int = DEFAULT_MAX_TURNS,
    rules: str = CLASSIC.name,
    teams: str | None = None,
    budget: float | None = None,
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
    if teams not in (None, "2v2"):
        raise InputError(f"--teams takes 2v2, not {quote(teams)}. A map can declare other teams.")
    if teams and len(players) != len(TWO_V_TWO):
        raise InputError(f"--teams 2v2 needs four players, not {len(players)}.")
    if max_turns < 1:
        raise InputError(f"--max-turns must be at least 1, not {max_turns}.")
    seed = secrets.randbelow(10**9) if seed is None else seed
    game_map = seeded_map(map, seed, len(players)) if map in (GENERATED, SMALL) else load_map(map)
    if game_map.players != len(players):
        raise InputError(
            f"The map {map} is for {game_map.players} players, not {len(players)}. "
            "`llm-arena maps list` shows which maps fit."
        )
    pairs = TWO_V_TWO if teams else None
    try:
        start = new_state(game_map, load_rules(rules), fog=fog, max_turns=max_turns, teams=pairs)
    except EngineError as error:
        raise InputError(str(error)) from error
    return new_header(entrants, start, map_name=Path(map).name, seed=seed, budget=budget)
