"""Saving a position as JSON-ready data, with all that each player knows, and loading it."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from tactics_engine.board import TERRAIN, Board
from tactics_engine.errors import EngineError, SaveError, quote
from tactics_engine.fog import first_knowledge, sight, update_knowledge
from tactics_engine.grid import Grid
from tactics_engine.maps.format import MAX_PLAYERS, MAX_SIDE
from tactics_engine.opening import MAX_ODDS, MAX_TURNS
from tactics_engine.overrides import make_rules, rules_to_dict
from tactics_engine.ruleset import GAME
from tactics_engine.state import Knowledge, Result, State, Undo
from tactics_engine.units import Phase, Trip, Unit, UnitRef

SAVE_FORMAT = "tactics-save"
SAVE_VERSION = 1
_COUNTERS = ("paralysis", "attack_buff", "defence_buff")


def save_state(state: State) -> dict[str, Any]:
    """A position as JSON-ready data, in mid-turn too. Equal positions give equal saves."""
    grid, undo = state.board.grid, state.undo
    if state.fog and len(state.knowledge) < len(state.seats):
        raise SaveError(
            "A View's position lacks what the other players know. Save `view.hypothetical()`."
        )
    return {
        "format": SAVE_FORMAT,
        "version": SAVE_VERSION,
        "game": GAME,
        "rules": rules_to_dict(state.rules),
        "fog": state.fog,
        "max_turns": state.max_turns,
        "terrain": state.board.rows(),
        "turn": state.turn,
        "mover": state.mover,
        "players": [
            {
                "side": list(state.teams[seat]),
                "gold": state.gold[seat],
                "built": state.built[seat],
                "structures": _points(grid, state.holdings[seat]),
                "units": [_save_unit(grid, unit) for unit in state.army(seat)],
                "knowledge": _save_knowledge(
                    state, state.knowledge.get(seat) or first_knowledge(state)
                ),
                **_if_any(odds=state.odds.get(seat)),
            }
            for seat in state.seats
        ],
        "structure_hp": _save_hp(grid, state.structure_hp),
        "regenerating": _points(grid, state.regenerating),
        "vacated": [list(grid.points[tile]) for tile in state.vacated],
        "eliminated": list(state.eliminated),
        "undo": undo
        and {
            "at": list(grid.points[undo.tile]),
            "knowledge": [_save_knowledge(state, undo.knowledge[seat]) for seat in state.seats],
        },
        "result": state.result
        and {"winners": list(state.result.winners), "reason": state.result.reason},
        **_if_any(
            heights=state.board.levels and state.board.height_rows(),
            ledger=json.loads(json.dumps(dict(state.mechanic_data), sort_keys=True)),
        ),
    }


def _if_any(**fields: object) -> dict[str, Any]:
    """Keep only the fields that are not empty, so that classic saves have no variant's keys."""
    return {key: value for key, value in fields.items() if value}


def _points(grid: Grid, mask: int) -> list[list[int]]:
    return [list(point) for point in grid.points_in(mask)]


def _save_hp(grid: Grid, hp: Mapping[int, int]) -> list[dict[str, Any]]:
    return [{"at": list(grid.points[tile]), "hp": hp[tile]} for tile in sorted(hp)]


def _save_unit(grid: Grid, unit: Unit) -> dict[str, Any]:
    trip = unit.trip
    return {
        "kind": unit.kind,
        "number": unit.number,
        "at": list(unit.at),
        "hp": unit.hp,
        "phase": unit.phase.value,
        "hasted": unit.hasted,
        **{counter: getattr(unit, counter) for counter in _COUNTERS},
        "cooldowns": dict(unit.cooldowns),
        "trip": trip
        and {
            "origin": list(grid.points[trip.origin]),
            "run_up": trip.run_up,
            "enemies_in_view": _points(grid, trip.enemies_in_view),
            "ambushed": trip.ambushed,
            "stopped_regeneration": trip.stopped_regeneration,
            **_if_any(eventful=trip.eventful),
        },
        **_if_any(tags=dict(unit.tags)),
    }


def _save_knowledge(state: State, known: Knowledge) -> dict[str, Any]:
    grid = state.board.grid
    met = [list(ref) for ref in known.met]
    if not state.fog:
        return {"met": met}
    return {
        "met": met,
        "explored": [
            "".join(str(known.explored >> grid.tiles[x, y] & 1) for x in range(grid.width))
            for y in range(grid.height)
        ],
        "ambushers": _points(grid, known.ambushers),
        "structures": [_points(grid, held) for held in known.holdings[1:]],
        "structure_hp": _save_hp(grid, known.structure_hp),
    }


def load_state(data: Mapping[str, Any]) -> State:
    """Rebuild the position that `save_state` saved. Raises SaveError, naming what is wrong."""
    if not isinstance(data, Mapping) or data.get("format") != SAVE_FORMAT:
        raise SaveError('This is not a save: it lacks "format": "tactics-save".')
    if data.get("version") != SAVE_VERSION or data.get("game") != GAME:
        raise SaveError(
            f"The save is of {quote(data.get('game'))}, version {quote(data.get('version'))}; this "
            f"release reads {GAME!r}, version {SAVE_VERSION}. Upgrade llm-arena."
        )
    try:
        return _Reader(data).state
    except KeyError as error:
        raise SaveError(f"The save is damaged: {error} is missing.") from error
    except (EngineError, TypeError, ValueError, AttributeError, IndexError) as error:
        raise SaveError(f"The save is damaged: {error}") from error


def _require(valid: object, problem: str) -> None:
    if not valid:
        raise SaveError(f"{problem}.")


def _whole(data: Mapping[str, Any], key: str, least: int = 0, most: int = 10**12) -> int:
    value = data[key]
    if type(value) is not int or not least <= value <= most:
        raise SaveError(f"{key} cannot be {quote(value)}. It is from {least} to {most:,}.")
    return int(value)


def _flag(data: Mapping[str, Any], key: str) -> bool:
    _require(isinstance(data[key], bool), f"{key} must be true or false")
    return bool(data[key])


class _Reader:
    """Builds `state` from a save, checking each value as it reads it."""

    def __init__(self, data: Mapping[str, Any]) -> None:
        rows, players = data["terrain"], data["players"]
        fits = 0 < len(rows) <= MAX_SIDE and 0 < len(rows[0]) <= MAX_SIDE
        _require(fits, f"its terrain must be 1 to {MAX_SIDE} tiles a side")
        _require(all(len(row) == len(rows[0]) for row in rows), "the terrain's rows differ")
        _require(set("".join(rows)) <= set(TERRAIN), "the terrain has an unknown code")
        _require(2 <= len(players) <= MAX_PLAYERS, f"it has {len(players)} players")
        heights = [[int(digit) for digit in row] for row in data.get("heights", ())]
        _require(not heights or [*map(len, heights)] == [*map(len, rows)], "the heights do not fit")
        self.board = board = Board.from_rows(rows, heights)
        rules = make_rules(data["rules"])
        _require(rules.features >= set(board.features()), "the rules do not know its terrain")
        self.seats = range(1, len(players) + 1)
        self.state = state = State(
            rules=rules,
            board=board,
            fog=_flag(data, "fog"),
            max_turns=None
            if data["max_turns"] is None
            else _whole(data, "max_turns", 1, MAX_TURNS),
            teams=((), *(self.seat_list(player["side"]) for player in players)),
            turn=_whole(data, "turn"),
            mover=_whole(data, "mover", 1, len(players)),
            gold=[0, *(_whole(player, "gold") for player in players)],
            built=[0, *(_whole(player, "built") for player in players)],
            units={},
            armies=[0] * (len(players) + 1),
            holdings=list(self.holdings([player["structures"] for player in players])),
            structure_hp=self.hp(data["structure_hp"]),
            knowledge={},
            regenerating=self.mask(data["regenerating"], board.structures),
            vacated=tuple(self.tile(point, board.structures) for point in data["vacated"]),
            eliminated=self.seat_list(data["eliminated"]),
            odds={
                seat: _whole(player, "odds", 1, MAX_ODDS)
                for seat, player in enumerate(players, 1)
                if "odds" in player
            },
        )
        _require(sorted(sum(state.sides, ())) == list(self.seats), "the sides overlap")
        _require(all(seat in state.teams[seat] for seat in self.seats), "the sides disagree")
        if result := data["result"]:
            state.result = Result(self.seat_list(result["winners"]), str(result["reason"]))
        standing = {state.teams[seat] for seat in self.seats if seat not in state.eliminated}
        _require(state.result or len(standing) > 1, "fewer than two sides are playing")
        for seat, player in enumerate(players, 1):
            for unit in player["units"]:
                state.place(self.unit(seat, unit))
        numbers = {(unit.owner, unit.number) for unit in state.units.values()}
        _require(len(numbers) == len(state.units), "two of a player's units have one number")
        state.knowledge = self.knowledge_by_seat(state, [player["knowledge"] for player in players])
        update_knowledge(state, ())
        saved = data.get("ledger", {})
        with_data = {each.name: each for each in rules.using("load_data")}
        _require(saved.keys() == with_data.keys(), "the ledger does not fit the rules")
        state.mechanic_data = {
            name: each.load_data(state, saved[name]) for name, each in with_data.items()
        }
        if undo := data["undo"]:
            state.undo = self.undo(undo)

    def seat_list(self, seats: Iterable[Any]) -> tuple[int, ...]:
        return tuple(_whole({"a seat": seat}, "a seat", 1, len(self.seats)) for seat in seats)

    def tile(self, point: Any, allowed: int) -> int:
        tile = self.board.grid.tiles.get(tuple(point), -1)
        _require(tile >= 0 and allowed >> tile & 1, f"{quote(point)} is not a possible tile there")
        return tile

    def mask(self, points: Iterable[Any], allowed: int) -> int:
        return sum({1 << self.tile(point, allowed) for point in points})

    def holdings(self, lists: list[Any]) -> tuple[int, ...]:
        _require(len(lists) == len(self.seats), "structures are not listed for each player")
        masks = [0]
        for points in lists:
            masks.append(self.mask(points, self.board.structures & ~sum(masks)))
        return tuple(masks)

    def hp(self, entries: Iterable[Any]) -> dict[int, int]:
        return {self.tile(e["at"], self.board.structures): _whole(e, "hp", 1) for e in entries}

    def unit(self, seat: int, data: Mapping[str, Any]) -> Unit:
        state, land = self.state, self.board.walkable
        _require(data["kind"] in state.rules.units, f"{quote(data['kind'])} is not a type of unit")
        tile = self.tile(data["at"], land & ~sum(state.armies))
        trip, cooldowns = data["trip"], data["cooldowns"]
        _require(set(cooldowns) <= set(state.rules.abilities), "a cooldown has an unknown name")
        tags = data.get("tags", {})
        for name, value in tags.items():
            known = name in state.rules.tags and state.rules.tags[name].allows(value)
            _require(known, f"a unit's {quote(name)} cannot be {quote(value)}")
        unit = Unit(
            owner=seat,
            kind=data["kind"],
            number=_whole(data, "number", 1, state.built[seat]),
            tile=tile,
            at=self.board.grid.points[tile],
            hp=data["hp"],
            phase=Phase(data["phase"]),
            trip=None if trip is None else Trip(
                origin=self.tile(trip["origin"], land),
                run_up=_whole(trip, "run_up"),
                enemies_in_view=self.mask(trip["enemies_in_view"], land),
                ambushed=_flag(trip, "ambushed"),
                stopped_regeneration=_flag(trip, "stopped_regeneration"),
                eventful="eventful" in trip and _flag(trip, "eventful"),
            ),
            hasted=_flag(data, "hasted"),
            paralysis=_whole(data, "paralysis"),
            attack_buff=_whole(data, "attack_buff"),
            defence_buff=_whole(data, "defence_buff"),
            cooldowns=tuple((name, _whole(cooldowns, name, 1)) for name in sorted(cooldowns)),
            tags=tuple(sorted(tags.items())),
        )  # fmt: skip
        return unit.with_hp(_whole(data, "hp", 1, state.rules.stats(unit).health))

    def knowledge_by_seat(self, state: State, entries: list[Any]) -> dict[int, Knowledge]:
        pairs = zip(self.seats, entries, strict=True)
        return {seat: self.knowledge(state, seat, entry) for seat, entry in pairs}

    def knowledge(self, state: State, seat: int, data: Mapping[str, Any]) -> Knowledge:
        met = {UnitRef(*ref): number for number, ref in enumerate(data["met"], 1)}
        if not state.fog:
            return first_knowledge(state)._replace(met=met)
        rows, grid = data["explored"], self.board.grid
        return Knowledge(
            sum(1 << tile for (x, y), tile in grid.tiles.items() if rows[y][x] == "1"),
            *sight(state, seat),
            ambushers=self.mask(data["ambushers"], self.board.walkable),
            holdings=self.holdings(data["structures"]),
            structure_hp=self.hp(data["structure_hp"]),
            met=met,
        )

    def undo(self, data: Mapping[str, Any]) -> Undo:
        # Sight is not saved, so it is worked out from the position before the move.
        earlier = self.state.copy()
        unit = earlier.units[self.tile(data["at"], earlier.armies[earlier.mover])]
        if unit.trip is None or not earlier.fog:
            raise SaveError("undo names no move that could be cancelled.")
        earlier.remove(unit)
        earlier.place(unit._replace(tile=unit.trip.origin))
        return Undo(unit.tile, self.knowledge_by_seat(earlier, data["knowledge"]))
