"""The first round of `initiative`: each player places a few units, no two of one type."""

from dataclasses import dataclass
from typing import Any, ClassVar

from tactics_engine.actions import END_TURN, Action
from tactics_engine.board import HQ
from tactics_engine.dice import Dice
from tactics_engine.events import Built, Event, Names
from tactics_engine.grid import steps_to, tiles_in
from tactics_engine.mechanic import Mechanic, Stages, Tool, number
from tactics_engine.mechanics.facing import facing_centre
from tactics_engine.mechanics.initiative import WORDING
from tactics_engine.mechanics.initiative.charge_time import CT
from tactics_engine.mechanics.orders.manoeuvres import home_first
from tactics_engine.refusals import Reason
from tactics_engine.state import ActionContext, State
from tactics_engine.structures import add_unit

ENLIST = "enlist"
ZONE_STEPS = 2  # from the HQ
_FILLING_ORDER = "KMCRWSAB"


class SquadCode(Reason):
    NOT_ENLISTING = "not_enlisting", "squads are chosen in the first turn only"
    SQUAD_FULL = "squad_full", "the squad is full"
    ALREADY_ENLISTED = "already_enlisted", "the squad has a unit of that type"
    NOT_NEAR_HQ = "not_near_hq", "the tile is not a free one near the player's HQ"


@dataclass(frozen=True, slots=True)
class Enlisted(Built):
    """A unit was put on the board before the battle."""

    def words(self, names: Names) -> str:
        return f"{names.unit(self.unit)} is deployed at {names.tile(self.at)}"


@dataclass(frozen=True)
class Squads(Mechanic):
    """Each player has one squad for the whole game. There is no gold, income or building."""

    name = "squads"
    wording = WORDING
    needs = ("charge_time", "facing")
    replaces = ("create_unit", "collect_income", "auto_heal", "winning", "structures")
    keeps_secrets = True  # so that nobody is told of the others' gold, which means nothing here
    events = (Enlisted,)
    refusals = (*SquadCode,)
    tools: ClassVar = {ENLIST: Tool(("unit_type", "x", "y"))}
    size: int = number(4, 1, 8)

    def begin_turn(self, state: State, seat: int) -> None:
        state.gold = [0] * len(state.gold)

    def sites(self, context: ActionContext, tool: str, kind: str, tiles: int) -> int | Reason:
        state, seat = context.state, context.seat
        if state.turn:
            return SquadCode.NOT_ENLISTING
        if not self.places_left(state, seat):
            return SquadCode.SQUAD_FULL
        if any(unit.kind == kind for unit in state.army(seat)):
            return SquadCode.ALREADY_ENLISTED
        return tiles & _zone(context) or SquadCode.NOT_NEAR_HQ

    def places_left(self, state: State, seat: int) -> int:
        rules = state.rules
        most = min(self.size, rules.max_units_per_player, len(rules.enabled_units))
        return max(0, most - state.armies[seat].bit_count())

    def execute(self, state: State, seat: int, action: Action, dice: Dice) -> Stages:
        assert action.choice and action.target
        yield [_enlist(state, seat, action.choice, state.board.grid.tiles[action.target])]

    def before_action(self, state: State, seat: int, action: Action, dice: Dice) -> Stages:
        """Fill the places that a player leaves empty, nearest to its HQ first."""
        if action != END_TURN or state.turn or seat in state.eliminated:
            return
        for kind in (each for each in _FILLING_ORDER if each in state.rules.enabled_units):
            tiles = self.sites(ActionContext(state, seat), ENLIST, kind, ~sum(state.armies))
            if type(tiles) is int:
                tile = min(tiles_in(tiles), key=home_first(state, seat))
                yield [_enlist(state, seat, kind, tile)]

    def facts(self, state: State, seat: int) -> dict[str, Any]:
        if state.turn:
            return {"places": 0}
        taken = {unit.kind for unit in state.army(seat)}
        return {
            "places": self.places_left(state, seat),
            "types": [kind for kind in state.rules.enabled_units if kind not in taken],
            "zone": state.board.grid.points_in(_zone(ActionContext(state, seat))),
        }


def _enlist(state: State, seat: int, kind: str, tile: int) -> Event:
    unit = facing_centre(state, add_unit(state, seat, kind, tile)).tagged(CT, "0")
    state.place(unit)
    return Enlisted(unit.ref, unit.at)


def _zone(context: ActionContext) -> int:
    """The free tiles within a short walk of a player's HQ, and nearer to it than to any other."""
    board = context.state.board
    grid, own = board.grid, board.masks[HQ] & context.state.holdings[context.seat]
    near = own
    for _ in range(ZONE_STEPS):
        near = grid.spread(near) & board.walkable & context.explored
    home, away = (steps_to(grid, grid.everywhere, hqs) for hqs in (own, board.masks[HQ] ^ own))
    return sum(1 << tile for tile in tiles_in(near & context.free) if home[tile] < away[tile])
