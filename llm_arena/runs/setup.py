"""Turning what a user asks for into a match's header, refusing anything wrong on the way."""

import secrets
import tomllib
import warnings
from collections.abc import Sequence
from pathlib import Path

from llm_arena.errors import InputError, InputWarning
from llm_arena.players.spec import GUESTS, parse_player
from llm_arena.prompting.folders import load_pack
from llm_arena.prompting.packs import DEFAULT_PACK
from llm_arena.records.files import read_json, read_text
from llm_arena.runs.header import Entrant, Header, new_header, resolve
from llm_arena.runs.positions import Recording
from llm_arena.text import listed
from tactics_engine import (
    EngineError,
    Ruleset,
    State,
    bundled_map,
    generate_map,
    make_rules,
    parse_map,
    shuffled,
)
from tactics_engine.board import BUILDING, DANGER, HEIGHTS, HQ, RIVER, SWAMP
from tactics_engine.errors import nearest, quote
from tactics_engine.maps.catalog import map_names
from tactics_engine.maps.format import MAX_PLAYERS, GameMap
from tactics_engine.opening import TWO_V_TWO, new_state
from tactics_engine.overrides import DRAWN, RULE_SETS
from tactics_engine.ruleset import CLASSIC

GENERATED = "generated"
SMALL = "small"  # generated too, at these widths for each number of players
_SMALL_SIZES = {2: 9, 3: 13, 4: 10}
DEFAULT_MAX_TURNS = 30
_FEATURES = {SWAMP: "swamps", RIVER: "rivers", DANGER: "dangerous tiles", HEIGHTS: "heights"}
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


def seeded_map(name: str, seed: int, players: int, rules: Ruleset = CLASSIC) -> GameMap:
    return generate_map(seed, players, _SMALL_SIZES[players] if name == SMALL else None, rules)


def start_warnings(start: State) -> list[str]:
    """What would make a game from this position pointless."""
    board = start.board
    problems = [
        f"player {seat} has no Building, so it cannot build"
        for seat in start.seats
        if not start.holdings[seat] & board.masks[BUILDING]
    ]
    hqs = board.masks[HQ] & sum(start.holdings)
    if hqs & ~board.land_joined_to(hqs & -hqs):
        problems.append("water keeps some of the HQs apart")
    return problems


def warn_of_terrain(name: str, game_map: GameMap, rules: Ruleset) -> None:
    """Where a map that was drawn beforehand and the rules do not go together."""
    held = game_map.board.features()
    if unused := [word for code, word in _FEATURES.items() if code in set(held) - rules.features]:
        text = f"These rules play the {listed(unused)} of the map {name} as plain ground."
        warnings.warn(text, InputWarning, stacklevel=2)
    if absent := [word for code, word in _FEATURES.items() if code in rules.features - set(held)]:
        text = f"The map {name} lacks the {listed(absent)} of these rules; generated maps do not."
        warnings.warn(text, InputWarning, stacklevel=2)


def is_rule_set(name: str) -> bool:
    """Whether it names a rule set, or a mixture such as `march+heights`."""
    return all(part in RULE_SETS for part in name.split("+"))


def load_rules(name_or_file: str) -> Ruleset:
    path = Path(name_or_file).expanduser()
    if is_rule_set(name_or_file):
        return make_rules({"extends": name_or_file})
    if not path.exists():
        raise InputError(
            f"No rule set or file is called {name_or_file!r}. Give {', '.join(RULE_SETS)}, "
            "several of them joined by +, or a TOML or JSON file of overrides."
        )
    try:
        is_json = path.suffix.lower() == ".json"
        overrides = read_json(path) if is_json else tomllib.loads(read_text(path))
        if isinstance(overrides.get("engine_overrides"), dict):  # as upstream's files have them
            overrides |= overrides.pop("engine_overrides")
        for key in overrides.keys() & _MATCH_OPTIONS.keys():
            raise InputError(f"{path}: {key} is not a rule. Give {_MATCH_OPTIONS[key]} instead.")
        if DRAWN in overrides:
            raise InputError(f"{path}: each game's seed decides {DRAWN}. Give unit_data instead.")
        return make_rules({"name": path.stem, **overrides})
    except (EngineError, tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path}: {error}") from error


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
    if max_turns is not None and max_turns < 1:
        raise InputError(f"--max-turns must be at least 1, not {max_turns}.")
    seed = secrets.randbelow(10**9) if seed is None else seed
    if start_from is None:
        if at is not None:
            raise InputError("--at goes with --from.")
        name = GENERATED if map is None else map
        start = _opening(name, seed, len(players), fog is not False, max_turns, rules, teams)
        return new_header(entrants, start, map_name=Path(name).name, seed=seed, budget=budget)
    if (map, fog, rules, teams) != (None,) * 4:
        raise InputError("--from brings its own map, fog, rules and teams. Drop those options.")
    recording = Recording(start_from, load_pack(DEFAULT_PACK))
    if not reveal:
        recording.keep_secret()
    return _continuation(recording, at, entrants, seed, max_turns, budget)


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
        warn_of_terrain(map, game_map, ruleset)
    pairs = TWO_V_TWO if teams else None
    try:
        limit = max_turns or DEFAULT_MAX_TURNS
        return new_state(game_map, ruleset, fog=fog, max_turns=limit, teams=pairs)
    except EngineError as error:
        raise InputError(str(error)) from error


def _continuation(
    recording: Recording,
    at: int | None,
    entrants: list[Entrant],
    seed: int,
    max_turns: int | None,
    budget: float | None,
) -> Header:
    start = recording.game_before(at).state.copy()
    if len(start.seats) != len(entrants):
        raise InputError(f"That game seats {len(start.seats)} players, not {len(entrants)}.")
    conditions = recording.conditions
    recorded = None if conditions.adjudication.goal else start.max_turns  # a puzzle becomes a game
    start.max_turns = max_turns or recorded or start.turn + DEFAULT_MAX_TURNS
    if start.max_turns <= start.turn:
        raise InputError(f"That position is in turn {start.turn + 1}. Raise --max-turns.")
    return new_header(
        entrants,
        start,
        map_name=f"{recording.map_name}, from turn {start.turn + 1}",
        seed=seed,
        budget=budget,
        limits=conditions.limits,
        adjudication=conditions.adjudication.model_copy(update={"goal": None}),
    )
