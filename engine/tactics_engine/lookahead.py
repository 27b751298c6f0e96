"""What units could do from here: each unit's options, and the tiles that enemies threaten."""

from fractions import Fraction
from typing import NamedTuple

from tactics_engine.actions import IN_PLACE, Action
from tactics_engine.combat import forecast, in_range
from tactics_engine.dice import MedianDice
from tactics_engine.forecasts import AttackOutcome, Forecast, Hazard, add_up, hp_after
from tactics_engine.grid import Point, tiles_in
from tactics_engine.legality import act_masks, unit_masks
from tactics_engine.movement import hazards_along, known_routes
from tactics_engine.state import ActionContext, State
from tactics_engine.step import apply
from tactics_engine.units import Unit


class Option(NamedTuple):
    """An attack, ability or seizure, made from `stand`: the unit's tile or one it can move to."""

    kind: str
    stand: Point
    target: Unit | None
    forecast: Forecast | None

    @property
    def action(self) -> Action:
        """The action to take once the unit is on `stand`."""
        return Action(self.kind, self.stand, self.target.at if self.target else None)


def after_move(state: State, unit: Unit, stand: Point) -> State:
    """The position with the unit on `stand`, hurt only by what is sure to hurt it on the way.

    Raises IllegalActionError if it cannot go there.
    """
    if stand == unit.at:
        return state
    moved = state.copy()
    apply(moved, Action("move", unit.at, stand), MedianDice())
    return moved


def hazards_to(state: State, unit: Unit, tile: int) -> tuple[Hazard, ...]:
    """The hazards on the route that the unit's player would plan to a tile within reach."""
    if not state.rules.perilous or tile == unit.tile:
        return ()
    return hazards_along(state, unit, known_routes(state, unit).to(tile))


def forecast_after(state: State, unit: Unit, there: State, tile: int, target: Unit) -> Forecast:
    """Forecast an attack made after moving to `tile`, counting the hazards on the way.

    `there` is the position that `after_move` gives for that move.
    """
    actor = there.units[tile]
    hazards = hazards_to(state, unit, tile)
    if not hazards:
        return forecast(there, actor, target)
    fallen = Forecast((AttackOutcome(Fraction(1), 0, target.hp, 0, 0),), ())
    cases = [
        (chance, forecast(there, actor.with_hp(hp), target) if hp else fallen)
        for hp, chance in hp_after(unit.hp, hazards).items()
    ]
    outcomes = add_up((o[1:], chance * o.chance) for chance, each in cases for o in each.outcomes)
    sequels = ((name, chance * p) for chance, each in cases for name, p in each.sequels)
    merged = tuple(AttackOutcome(chance, *rest) for rest, chance in outcomes)
    return Forecast(merged, cases[0][1].modifiers).followed_by(sequels)


def options(state: State, unit: Unit) -> list[Option]:
    """Every attack, ability and seizure open to a unit, from its tile or after a move.

    Each move is made on a copy of the position, so the options follow every rule of real play.
    """
    context, grid = ActionContext(state, unit.owner), state.board.grid
    masks = unit_masks(context, unit)
    if not masks:
        return []
    found = []
    for tile in [unit.tile, *tiles_in(masks.get("move", 0))]:
        if not _anything_near(context, unit, tile):
            continue
        there = after_move(state, unit, grid.points[tile])
        if (actor := there.units.get(tile)) is None:  # it would die on the way
            continue
        for kind, targets in act_masks(ActionContext(there, unit.owner), actor).items():
            if kind == "seize":
                found.append(Option(kind, actor.at, None, None))
            elif kind not in IN_PLACE and kind not in state.rules.own_tools:
                for target in (there.units[each] for each in tiles_in(targets)):
                    attacks = kind == "attack"
                    expected = forecast_after(state, unit, there, tile, target) if attacks else None
                    found.append(Option(kind, actor.at, target, expected))
    return found


def _anything_near(context: ActionContext, unit: Unit, tile: int) -> bool:
    """Whether moving to a tile might open an option. This cheap test spares most copies."""
    state = context.state
    if state.rules.units[unit.kind].abilities or state.board.structures >> tile & 1:
        return True
    near = context.enemies & state.board.grid.rings[0, state.rules.longest_range[unit.kind]][tile]
    return bool(near and in_range(state, unit.kind, tile, near))
