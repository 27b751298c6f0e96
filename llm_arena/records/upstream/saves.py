"""Upstream's saves and scenarios, as positions to start from."""

import warnings
from collections.abc import Collection, Mapping
from difflib import get_close_matches
from pathlib import Path, PureWindowsPath
from typing import Any

from pydantic import BaseModel, NonNegativeInt, PositiveInt, ValidationError

from llm_arena.support.errors import InputError, InputWarning
from llm_arena.support.files import errors_with_path
from llm_arena.support.handwritten import with_plain_keys
from tactics_engine import EngineError, State, load_state, make_rules, new_state, save_state
from tactics_engine.errors import quote
from tactics_engine.fog import update_knowledge
from tactics_engine.maps.format import GameMap
from tactics_engine.state import known_units
from tactics_engine.structures import set_hp, structure_type
from tactics_engine.units import ACTED, Trip, Unit

_WINDOW, _BORDER = 20, 2  # upstream pads a map to that size, and then puts a border round it
_FOLDERS_UP = 3  # in which a save's map is looked for
_COOLDOWNS = ("attack_buff", "defence_buff", "haste", "paralyze")
_NO_BEARING = ("action_history", "fog_of_war_method", "player_configs", "timestamp", "winner")


class _Placed(BaseModel):
    type: str
    x: int
    y: int


class _Unit(_Placed):
    player: PositiveInt
    health: PositiveInt | None = None
    can_move: bool = True
    can_attack: bool = True
    is_hasted: bool = False
    original_x: int | None = None
    original_y: int | None = None
    distance_moved: NonNegativeInt = 0
    paralyzed_turns: NonNegativeInt = 0
    attack_buff_turns: NonNegativeInt = 0
    defence_buff_turns: NonNegativeInt = 0
    attack_buff_cooldown: NonNegativeInt = 0
    defence_buff_cooldown: NonNegativeInt = 0
    haste_cooldown: NonNegativeInt = 0
    paralyze_cooldown: NonNegativeInt = 0


class _Tile(_Placed):
    player: NonNegativeInt | None = None
    health: PositiveInt | None = None
    regenerating: bool | None = None


class Save(BaseModel):
    current_player: PositiveInt
    num_players: PositiveInt
    player_gold: dict[PositiveInt, NonNegativeInt]
    turn_number: NonNegativeInt
    map_file: str | None = None
    max_turns: PositiveInt | None = None
    game_over: bool = False
    fog_of_war: bool = False
    enabled_units: list[str] | None = None
    engine_overrides: dict[str, Any] | None = None
    teams: dict[PositiveInt, int] | None = None
    eliminated_players: list[PositiveInt] = []
    units: list[_Unit]
    tiles: list[_Tile] = []


def is_upstream_save(data: Mapping[str, Any]) -> bool:
    return "game_info" not in data and bool({"player_gold", "current_player"} & data.keys())


def read_save(path: Path, data: Mapping[str, Any]) -> Save:
    data = _with_known_keys(path, data)
    try:
        save = Save.model_validate(data)
    except ValidationError as invalid:
        error = invalid.errors()[0]
        place = ".".join(map(str, error["loc"]))
        raise InputError(f"{path}: {place} is wrong. {error['msg']}.") from None
    if save.game_over:
        raise InputError(f"{path} is of a game that is over, so nothing is left to play.")
    return save


def _with_known_keys(path: Path, data: Mapping[str, Any]) -> dict[str, Any]:
    """Upstream's keys change between its versions, so only a likely misspelling is refused."""
    data, unread = dict(data), set[str]()
    entries: list[tuple[str, dict[str, Any], Collection[str]]] = [("", data, Save.model_fields)]
    for name, model in (("units", _Unit), ("tiles", _Tile)):
        if isinstance(data.get(name), list):
            data[name] = listed = list(data[name])
            for index, entry in enumerate(listed):
                if isinstance(entry, dict):
                    listed[index] = with_plain_keys(entry, f"{path}: {name}.{index}")
                    entries.append((f" in {name}.{index}", listed[index], model.model_fields))
    for place, entry, known in entries:
        for key in sorted(entry.keys() - {*known, *_NO_BEARING}):
            lacking = [each for each in known if each not in entry]
            if meant := get_close_matches(key[:100], lacking, n=1, cutoff=0.8):
                raise InputError(
                    f"{path}: there is no {quote(key)}{place}. Did you mean {meant[0]}?"
                )
            unread.add(key)
    if unread:
        keys = ", ".join(map(quote, sorted(unread)[:10]))
        warnings.warn(f"{path}: these keys are not read: {keys}.", InputWarning, stacklevel=2)
    return data


def find_map(path: Path, save: Save) -> Path:
    """A save names its map from the top of upstream's folder, in which it lies somewhere."""
    named = Path(PureWindowsPath(save.map_file or "").as_posix())
    folders = path.absolute().parents[: _FOLDERS_UP + 1]
    for place in (*(folder / named for folder in folders), folders[0] / named.name):
        if named.suffix.lower() == ".csv" and place.is_file():
            return place
    lack = f"its map {quote(save.map_file)} is not near it" if save.map_file else "it names no map"
    raise InputError(f"{path} holds no terrain, and {lack}. Give the map with --map FILE.")


def position_of(path: Path, save: Save, game_map: GameMap) -> State:
    with errors_with_path(path):
        return load_state(save_state(_Builder(save, game_map).state))  # which checks the whole


class _Builder:
    def __init__(self, save: Save, game_map: GameMap) -> None:
        if game_map.players != save.num_players:
            raise EngineError(
                f"it has {save.num_players} players, and its map {game_map.players}. Give the "
                "right map with --map."
            )
        overrides = dict(save.engine_overrides or {})
        overrides |= {"enabled_units": save.enabled_units} if save.enabled_units else {}
        self.state = state = new_state(
            game_map, make_rules(overrides), fog=save.fog_of_war, max_turns=save.max_turns,
            teams=save.teams,
        )  # fmt: skip
        self._padding = self._padding_of(save)
        state.turn = save.turn_number
        state.mover = self._seat("current_player", save.current_player)
        state.eliminated = tuple(
            self._seat("eliminated_players", n) for n in save.eliminated_players
        )
        if save.player_gold.keys() != set(state.seats):
            raise EngineError(f"player_gold must give the gold of players 1 to {save.num_players}.")
        state.gold = [0, *(save.player_gold[seat] for seat in state.seats)]
        for index, structure in enumerate(save.tiles):
            self._structure(f"tiles.{index}", structure)
        for seat in state.eliminated:
            state.holdings[seat] = 0
        tiles = [self._unit(f"units.{index}", unit) for index, unit in enumerate(save.units)]
        update_knowledge(state, state.seats)
        for index, (tile, unit) in enumerate(zip(tiles, save.units, strict=True)):
            if unit.player == state.mover and not unit.can_move:
                self._spend(f"units.{index}", state.units[tile], unit)
        if save.fog_of_war:
            text = "What the save's players had explored is not read: each knows what it now sees."
            warnings.warn(text, InputWarning, stacklevel=2)

    def _padding_of(self, save: Save) -> tuple[int, int]:
        """A save that was made without a window has no padding, as its structures may show."""
        board = self.state.board
        across, down = (
            max(0, _WINDOW - size) // 2 + _BORDER for size in (board.grid.width, board.grid.height)
        )
        structures = set(board.grid.points_in(board.structures))
        if save.tiles and {(tile.x, tile.y) for tile in save.tiles} == structures:
            return 0, 0
        return across, down

    def _seat(self, place: str, seat: int) -> int:
        if seat not in self.state.seats:
            raise EngineError(f"{place} names player {seat}, of {len(self.state.seats)}.")
        return seat

    def _tile(self, place: str, x: int, y: int, allowed: int, kind: str) -> int:
        across, down = self._padding
        tile = self.state.board.grid.tiles.get((x - across, y - down))
        if tile is None or not allowed >> tile & 1:
            raise EngineError(
                f"{place} is at ({x},{y}), which is ({x - across},{y - down}) on the map, and no "
                f"{kind}. Move it, or give the right map with --map."
            )
        return tile

    def _structure(self, place: str, saved: _Tile) -> None:
        state = self.state
        tile = self._tile(place, saved.x, saved.y, state.board.structures, "structure")
        kind = structure_type(state, tile)
        if saved.type.strip().lower() != kind.code or (saved.health or 0) > kind.health:
            raise EngineError(f"{place} does not fit the map's {kind.name}, of {kind.health} HP.")
        state.holdings = [held & ~(1 << tile) for held in state.holdings]
        if saved.player:
            state.holdings[self._seat(place, saved.player)] |= 1 << tile
        state.regenerating |= bool(saved.regenerating) << tile
        set_hp(state, tile, saved.health or kind.health)

    def _unit(self, place: str, saved: _Unit) -> int:
        state, seat = self.state, self._seat(place, saved.player)
        stats = state.rules.units.get(saved.type.strip().upper())
        if stats is None:
            codes = ", ".join(state.rules.units)
            raise EngineError(f"{place} has the type {quote(saved.type)}. Use one of {codes}.")
        if (hp := saved.health or stats.health) > stats.health:
            raise EngineError(
                f"{place} has {hp} HP, and a {stats.name} has at most {stats.health}."
            )
        free = state.board.walkable & ~sum(state.armies)
        tile = self._tile(place, saved.x, saved.y, free, "free land")
        state.built[seat] += 1
        cooldowns = ((name, getattr(saved, f"{name}_cooldown")) for name in _COOLDOWNS)
        state.place(
            Unit(
                seat, stats.code, state.built[seat], tile, state.board.grid.points[tile], hp,
                hasted=saved.is_hasted and seat == state.mover, paralysis=saved.paralyzed_turns,
                attack_buff=saved.attack_buff_turns, defence_buff=saved.defence_buff_turns,
                cooldowns=tuple(pair for pair in cooldowns if pair[1]),
            )
        )  # fmt: skip
        return tile

    def _spend(self, place: str, unit: Unit, saved: _Unit) -> None:
        """For one of the mover's units that can no longer move."""
        state = self.state
        if not saved.can_attack:
            state.place(unit if unit.paralysis else unit.in_phase(ACTED))
            return
        x, y = (saved.x, saved.y)
        if saved.original_x is not None and saved.original_y is not None:
            x, y = saved.original_x, saved.original_y
        origin = self._tile(f"the start of {place}", x, y, state.board.walkable, "land")
        seen = known_units(state, unit.owner) ^ state.friends(unit.owner)
        state.place(unit._replace(trip=Trip(origin, saved.distance_moved, seen, False, False)))
