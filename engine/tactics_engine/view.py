"""What one player knows, as plain data, and the questions that it can answer."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from tactics_engine import legality, listing, lookahead, structures
from tactics_engine.action_filters import affordable
from tactics_engine.actions import Action
from tactics_engine.fog import known_holdings
from tactics_engine.forecasts import Forecast, Hazard, Seizure
from tactics_engine.grid import Point, tiles_in
from tactics_engine.memory import Memory, Sighting
from tactics_engine.refusals import Code, IllegalActionError, Refusal
from tactics_engine.ruleset import Ruleset
from tactics_engine.state import ActionContext, State, Undo, known_units
from tactics_engine.threats import Threats, threats_to
from tactics_engine.units import READY, Unit, UnitRef

_NO_MEMORY = Memory()


class Structure(NamedTuple):
    """A structure as one player knows it."""

    kind: str
    at: Point
    owner: int  # 0 for neutral
    hp: int
    in_sight: bool  # if not, owner and HP are as last seen


@dataclass(frozen=True)
class View:
    """All that one player knows of a game, and the only thing that a player is given.

    `position` is a State from which all that the player does not know has been left out. The
    engine's own functions run on it, so every answer here follows the real rules. A View can be
    pickled, and shares nothing changeable with the game.
    """

    seat: int
    position: State
    memory: Memory = _NO_MEMORY

    def copy(self) -> "View":
        """A copy whose position can be played on without changing this one's."""
        return replace(self, position=self.position.copy())

    @property
    def rules(self) -> Ruleset:
        return self.position.rules

    @property
    def to_move(self) -> bool:
        """Whether it is this player's turn in a game that is still going."""
        return self.position.mover == self.seat and not self.position.result

    @property
    def own_units(self) -> list[Unit]:
        return [unit for unit in self.units if unit.owner == self.seat]

    @property
    def allied_units(self) -> list[Unit]:
        return [u for u in self.units if u.owner != self.seat and not self.is_enemy(u.owner)]

    @property
    def enemy_units(self) -> list[Unit]:
        return [unit for unit in self.units if self.is_enemy(unit.owner)]

    @property
    def units(self) -> list[Unit]:
        """All known units, in the order of their numbers."""
        return sorted(self.position.units.values(), key=lambda unit: (unit.number, unit.owner))

    @property
    def last_seen(self) -> list[Sighting]:
        """The enemies that went out of sight and are not known to be dead, by their numbers."""
        return sorted(self.memory.last_seen, key=lambda each: each.unit.number)

    def ready_turns(self, unit: Unit | UnitRef) -> dict[str, int]:
        """For each ability that a unit is known to wait for, the turn in which it is ready."""
        state = self.position
        if isinstance(unit, Unit) and unit.owner == self.seat:
            return {name: unit.turn_after(n, state.turn, state.mover) for name, n in unit.cooldowns}
        return {
            name: turn
            for user, name, turn in sorted(self.memory.ready)
            if user == unit[:3] and self.is_to_come(unit.owner, turn)
        }

    def is_to_come(self, seat: int, turn: int) -> bool:
        """Whether that turn of a player's has yet to begin."""
        return (turn, seat) > (self.position.turn, self.position.mover)

    @property
    def structures(self) -> list[Structure]:
        """The structures on explored tiles, in row-major order."""
        state, board = self.position, self.position.board
        return [
            Structure(
                kind=board.terrain(tile),
                at=board.grid.points[tile],
                owner=state.owner(tile),
                hp=structures.structure_hp(state, tile),
                in_sight=bool(self.visible >> tile & 1),
            )
            for tile in tiles_in(board.structures)
        ]

    @property
    def visible(self) -> int:
        """The mask of the tiles in sight."""
        return self.position.knowledge[self.seat].visible

    @property
    def income(self) -> int:
        return structures.income(self.position, self.seat)

    def gold(self, seat: int) -> int | None:
        """A player's gold, or None if that is hidden."""
        state = self.position
        return None if state.has_secrets and seat != self.seat else state.gold[seat]

    def is_enemy(self, seat: int) -> bool:
        return seat in self.position.seats and seat not in self.position.teams[self.seat]

    def name(self, unit: Unit | UnitRef) -> str:
        """A unit's name for this player: `W1` if its own, `eW1` an enemy's, `aW1` an ally's."""
        side = "" if unit.owner == self.seat else "e" if self.is_enemy(unit.owner) else "a"
        return f"{side}{unit.kind}{unit.number}"

    def unit_at(self, point: Point) -> Unit | None:
        return self.position.units.get(self.position.board.grid.tiles.get(point, -1))

    def legal_actions(self) -> list[Action]:
        """Every action that the player may take now. There are none out of turn."""
        return listing.legal_actions(self.position) if self.to_move else []

    def check(self, action: Action) -> Refusal | None:
        """Why the player may not take an action, or None if it may."""
        if not self.to_move and not self.position.result:
            return Refusal(Code.NOT_YOUR_TURN)
        return legality.check(self.position, action)

    def masks(self, unit: Unit) -> dict[str, int]:
        """For each kind of action open to a unit where it stands, the mask of its targets."""
        if not self._can_order(unit):
            return {}
        return legality.unit_masks(ActionContext(self.position, self.seat), unit)

    def destinations(self, unit: Unit) -> list[Point]:
        """The points that a unit may move to now."""
        return self.position.board.grid.points_in(self.masks(unit).get("move", 0))

    def route_hazards(self, unit: Unit) -> dict[Point, tuple[Hazard, ...]]:
        """What may hurt a unit on its way, for each destination that has no safe route."""
        state, tiles = self.position, self.position.board.grid.tiles
        goals = self.destinations(unit) if self.rules.perilous else []
        return {at: met for at in goals if (met := lookahead.hazards_to(state, unit, tiles[at]))}

    def options(self, unit: Unit) -> list[lookahead.Option]:
        """Every attack, ability and seizure open to a unit in this action, moving first or not."""
        return lookahead.options(self.position, unit) if self._can_order(unit) else []

    def builds(self) -> dict[str, list[Point]]:
        """The types of unit that can be built now, and where."""
        state = self.position
        if not self.to_move or not (sites := legality.site_mask(ActionContext(state, self.seat))):
            return {}
        return {kind: state.board.grid.points_in(sites) for kind in affordable(state, self.seat)}

    def type_actions(self) -> dict[tuple[str, str], list[Point]]:
        """For each of a variant's tools that takes a type of unit, and each type, its sites."""
        if not (self.to_move and self.rules.own_tools):
            return {}
        masks = legality.type_masks(ActionContext(self.position, self.seat))
        return {key: self.position.board.grid.points_in(tiles) for key, tiles in masks.items()}

    def forecast(self, source: Point, stand: Point, target: Point) -> Forecast:
        """What the unit on `source` would do to `target` from `stand`, which may be its own tile.

        Raises IllegalActionError if the move or the attack would be refused.
        """
        self._require(Action("wait", source) if stand == source else Action("move", source, stand))
        unit, tile = self.position.unit_on(source), self.position.board.grid.tiles[stand]
        there = lookahead.after_move(self.position, unit, stand)
        if tile not in there.units:
            raise IllegalActionError(Action("move", source, stand), Refusal(Code.FATAL_ROUTE))
        View(self.seat, there)._require(Action("attack", stand, target))
        return lookahead.forecast_after(self.position, unit, there, tile, there.unit_on(target))

    def seizure(self, unit: Unit, stand: Point) -> Seizure:
        """What a unit would do by seizing from `stand`, if no roll hurts it on the way there."""
        if not self.rules.mechanics:  # then the move changes nothing that matters
            return structures.seizure(self.position, unit)
        there = lookahead.after_move(self.position, unit, stand)
        return structures.seizure(there, there.unit_on(stand))

    def threats(self) -> dict[Unit, list[Point]]:
        """For each known enemy, the tiles that it could attack in its next turn.

        Other known enemies may make way for it, and haste or cure it. The `threats` module says
        what is assumed.
        """
        grid, found = self.position.board.grid, self.threat_masks().of_units
        return {enemy: grid.points_in(found[enemy].with_help) for enemy in self.enemy_units}

    def threat_masks(self) -> Threats:
        """The same by the help that each attack needs, and with the units yet to be built."""

        def is_ready(unit: Unit, ability: str) -> bool:
            next_turn = unit.turn_after(1, self.position.turn, self.position.mover)
            return self.ready_turns(unit).get(ability, next_turn) <= next_turn

        return threats_to(self.position, self.seat, is_ready)

    def hypothetical(self) -> State:
        """A State for search: no fog, no unknown units, plain ground wherever it is unexplored."""
        state = self.position.copy()
        state.board = state.board.filled()
        state.fog, state.knowledge, state.undo = False, {}, None
        return state

    def _can_order(self, unit: Unit) -> bool:
        return self.to_move and unit.owner == self.seat

    def _require(self, action: Action) -> None:
        if refusal := self.check(action):
            raise IllegalActionError(action, refusal)


def view_of(state: State, seat: int, memory: Memory = _NO_MEMORY) -> View:
    """Make a player's View of a position.

    It is built up from what the player knows, so a new field of State is hidden by default.
    """
    known, hides = state.knowledge[seat], state.has_secrets
    damaged = known.structure_hp if state.fog else state.structure_hp
    position = State(
        rules=state.rules,
        board=state.board.within(known.explored),
        fog=state.fog,
        max_turns=state.max_turns,
        teams=state.teams,
        turn=state.turn,
        mover=state.mover,
        gold=[gold if who == seat or not hides else 0 for who, gold in enumerate(state.gold)],
        built=[count if who == seat else len(known.met) for who, count in enumerate(state.built)],
        units={},
        armies=[0] * len(state.armies),
        holdings=list(known_holdings(state, seat)),
        structure_hp=dict(sorted(damaged.items())),
        knowledge={},
        # Under fog a player may have missed the death that started a regeneration.
        regenerating=0 if state.fog else state.regenerating,
        vacated=state.vacated if state.mover == seat else (),
        eliminated=state.eliminated,
        result=state.result,
        mechanic_data={
            name: state.rules.in_play[name].visible_data(state, seat)
            for name in state.mechanic_data
        },
        odds=state.odds,
    )
    for tile in tiles_in(known_units(state, seat)):
        position.place(_as_known(state, seat, state.units[tile]))
    position.knowledge[seat] = known._replace(
        structure_hp=dict(position.structure_hp) if state.fog else {},
        met={unit.ref: unit.number for unit in position.units.values() if unit.owner != seat},
    )
    if state.undo and state.mover == seat:
        position.undo = Undo(state.undo.tile, {})
    for mechanic in state.rules.mechanics:
        mechanic.conceal(position, seat, state)
    return View(seat, position, memory)


def _as_known(state: State, seat: int, unit: Unit) -> Unit:
    """A unit without what the player cannot know of it, and under the player's number for it."""
    if unit.owner == seat:
        if state.fog and unit.trip:
            return unit._replace(trip=unit.trip._replace(stopped_regeneration=False))
        return unit
    tags = unit.tags and tuple(tag for tag in unit.tags if state.rules.tags[tag[0]].public)
    return Unit(
        unit.owner, unit.kind, state.knowledge[seat].met[unit.ref], unit.tile, unit.at, unit.hp,
        READY, None, False, unit.paralysis, unit.attack_buff, unit.defence_buff, (), tags,
    )  # fmt: skip
