"""Turning what a user asks for into a match's header, refusing anything wrong on the way."""

import secrets
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from llm_arena.game.maps_and_rules import (
    DEFAULT_MAX_TURNS,
    GENERATED,
    SMALL,
    load_map,
    load_rules,
    map_choice,
    seeded_map,
    warn_of_map,
    warn_of_start,
)
from llm_arena.game.settling import USUAL_RULE
from llm_arena.players.own import OwnPlayer
from llm_arena.records.continuing import Origin, recorded_origin
from llm_arena.records.header import Entrant, Header, new_header
from llm_arena.records.replay import REPLAY, is_save
from llm_arena.records.upstream.saves import (
    Save,
    find_map,
    is_upstream_save,
    position_of,
    read_save,
)
from llm_arena.runs.match.lineup import resolve
from llm_arena.runs.spending.budget import check_budget
from llm_arena.support.errors import InputError
from llm_arena.support.files import MOST_WRITTEN_BYTES, errors_with_path
from llm_arena.support.handwritten import read_handwritten
from tactics_engine import EngineError, State, load_state, shuffled
from tactics_engine.errors import quote
from tactics_engine.maps.format import MAX_PLAYERS
from tactics_engine.opening import MAX_TURNS, TWO_V_TWO, new_state
from tactics_engine.ruleset import CLASSIC

Named = str | PathLike[str]

_BRINGS_ITS_OWN = "--from brings its own map, fog, rules and teams. Drop those options."


def set_up(
    players: Sequence[str | OwnPlayer | Entrant],
    *,
    map: Named | None = None,
    seed: int | None = None,
    fog: bool | None = None,
    max_turns: int | None = None,
    rules: Named | None = None,
    teams: str | Mapping[int, int] | None = None,
    budget: float | None = None,
    start_from: Named | Mapping[str, Any] | None = None,
    at: int | None = None,
    reveal: bool = False,
    settle: bool = False,
) -> Header:
    """The header of a new match. The arguments are those of `llm-arena match`."""
    if not 2 <= len(players) <= MAX_PLAYERS:
        raise InputError(
            f"A match takes 2 to {MAX_PLAYERS} players, not {len(players)}. Try "
            "`llm-arena match bot:greedy bot:random`."
        )
    entrants = [each if isinstance(each, Entrant) else resolve(each) for each in players]
    check_budget(entrants, budget)
    guests = [entrant.traits for entrant in entrants if entrant.traits.is_guest]
    if any(each.uses_stdio for each in guests) and len(guests) > 1:
        raise InputError("An MCP agent uses standard input, so its opponents are bots or models.")
    if max_turns is not None and not 1 <= max_turns <= MAX_TURNS:
        raise InputError(f"--max-turns takes 1 to {MAX_TURNS:,}, not {quote(max_turns)}.")
    map, rules = (None if each is None else fspath(each) for each in (map, rules))
    seed = secrets.randbelow(10**9) if seed is None else seed
    new = partial(new_header, seed=seed, budget=budget, settle=USUAL_RULE if settle else None)
    if start_from is None:
        if at is not None:
            raise InputError("--at goes with --from.")
        name = GENERATED if map is None else map_choice(map)
        start = _opening(name, seed, len(players), fog is not False, max_turns, rules, teams)
        return new(entrants, start, map_name=Path(name).name)
    origin = _read_origin(start_from, at, map, reveal)
    if (fog, rules, teams) != (None,) * 3:
        raise InputError(_BRINGS_ITS_OWN)
    return _continuation(origin, entrants, max_turns, new)


def _opening(
    map: str,
    seed: int,
    players: int,
    fog: bool,
    max_turns: int | None,
    rules: str | None,
    teams: str | Mapping[int, int] | None,
) -> State:
    if isinstance(teams, str) and teams != "2v2":
        raise InputError(f"--teams takes 2v2, not {quote(teams)}. A map can declare other teams.")
    if teams == "2v2" and players != len(TWO_V_TWO):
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
    pairs = TWO_V_TWO if isinstance(teams, str) else teams
    try:
        limit = max_turns or DEFAULT_MAX_TURNS
        return new_state(game_map, ruleset, fog=fog, max_turns=limit, teams=pairs)
    except EngineError as error:
        raise InputError(str(error)) from error


def _continuation(
    origin: Origin,
    entrants: list[Entrant],
    max_turns: int | None,
    new: Callable[..., Header],
) -> Header:
    start, map_name, adjudication, lead_in = origin
    if len(start.seats) != len(entrants):
        raise InputError(f"That game seats {len(start.seats)} players, not {len(entrants)}.")
    recorded = None if adjudication.goal else start.max_turns  # a puzzle becomes a game
    start.max_turns = max_turns or recorded or min(start.turn + DEFAULT_MAX_TURNS, MAX_TURNS)
    if start.max_turns <= start.turn:
        raise InputError(f"That position is in turn {start.turn + 1}. Raise --max-turns.")
    warn_of_start(map_name, start)
    return new(
        entrants,
        start,
        map_name=f"{map_name}, from turn {start.turn + 1}",
        adjudication=adjudication.model_copy(update={"goal": None}),
        earlier=lead_in,
    )


def _read_origin(
    source: Named | Mapping[str, Any], at: int | None, map: str | None, reveal: bool
) -> Origin:
    """A position in a replay or a save. Upstream's saves hold no terrain, so they take a `map`."""
    if isinstance(source, Mapping):
        path, data = Path("start_from"), dict(source)
        if not is_save(data):
            raise InputError("start_from is not a save. Give a path, or what save_state gives.")
    else:
        path = Path(source)
        data = read_handwritten(path, Save.model_fields) if _may_be_a_save(path) else {}
    if is_save(data) and at is not None:
        raise InputError(f"{path} is a save, which holds one position. Drop --at.")
    if is_upstream_save(data):
        save = read_save(path, data)
        name = map or str(find_map(path, save))
        return Origin(position_of(path, save, load_map(name)), Path(name).stem)
    if map is not None:
        raise InputError(_BRINGS_ITS_OWN)
    if is_save(data):
        with errors_with_path(path):
            start = load_state(data)
        if start.result:
            raise InputError(f"{path} is of a game that is over, so nothing is left to play.")
        return Origin(start, "a save" if isinstance(source, Mapping) else path.stem)
    return recorded_origin(path, at, reveal=reveal)


def _may_be_a_save(path: Path) -> bool:
    is_json = path.suffix.lower() == ".json" and path.name != REPLAY
    return is_json and path.is_file() and path.stat().st_size <= MOST_WRITTEN_BYTES
