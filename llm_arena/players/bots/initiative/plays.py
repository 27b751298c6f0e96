"""What an active unit could do, after a move or without one. Values are in units' worths."""

from collections.abc import Iterator, Mapping
from random import Random
from typing import NamedTuple

from llm_arena.players.bots.movement import move_costs_to
from tactics_engine import Action, State, View
from tactics_engine.board import HQ
from tactics_engine.combat import forecast
from tactics_engine.dice import pick
from tactics_engine.grid import steps_to, tiles_in
from tactics_engine.legality import act_masks
from tactics_engine.mechanics.initiative.action_points import action_points, is_active, stands
from tactics_engine.mechanics.initiative.areas import Areas
from tactics_engine.mechanics.initiative.countdown import Countdown
from tactics_engine.mechanics.initiative.objects import SMASH, FieldObjects, harm_to_units
from tactics_engine.mechanics.initiative.skills import placed
from tactics_engine.mechanics.initiative.squads import ENLIST
from tactics_engine.mechanics.initiative.things import (
    BARREL,
    FALLEN,
    FIRE,
    WALL,
    known_things,
    mask_of,
)
from tactics_engine.mechanics.initiative.zones import Fire
from tactics_engine.mechanics.orders.manoeuvres import home_first
from tactics_engine.state import ActionContext
from tactics_engine.structures import seizure, structure_hp
from tactics_engine.units import READY, Unit

KILL = 0.6  # on top of the HP
_STRUCTURE = 0.5
_ENEMY_HQ = 3.0
_STAYING = 1.5  # leaving a structure throws away the progress made on it
_BURN = 0.8  # of a fire's damage, for a unit that it is lit under


class Play(NamedTuple):
    """An action, made from the tile `stand`."""

    value: float
    action: Action
    stand: int
    left: int  # the AP afterwards
    kills: frozenset[int] = frozenset()  # by tile

    def first_step(self, unit: Unit) -> Action:
        return (
            self.action if self.stand == unit.tile else Action("move", unit.at, self.action.source)
        )


def ready_units(view: View) -> list[Unit]:
    return [unit for unit in view.own_units if is_active(unit) and unit.phase is READY]


def enlist(view: View, liked: str, random: Random) -> Action | None:
    """Enlist a type drawn from `liked`, or any other, on the tile nearest to the enemy."""
    sites = {kind: tiles for (tool, kind), tiles in view.type_actions().items() if tool == ENLIST}
    if not sites:
        return None
    kind = pick(random, [each for each in liked if each in sites] or list(sites))
    state, grid = view.position, view.position.board.grid
    hqs = state.board.masks[HQ] & ~held(view)
    steps, ties = steps_to(grid, grid.everywhere, hqs), home_first(state, view.seat)
    site = min(sites[kind], key=lambda at: (steps[grid.tiles[at]], ties(grid.tiles[at])))
    return Action(ENLIST, None, site, kind)


def held(view: View) -> int:
    state = view.position
    return sum(state.holdings[seat] for seat in state.teams[view.seat])


def objectives(view: View) -> int:
    """The enemies, its own fallen, and the structures that its side neither owns nor stands on."""
    state, friends = view.position, view.position.friends(view.seat)
    own = (thing for thing in known_things(state, view.seat) if thing.owner == view.seat)
    prizes = state.board.structures & ~held(view) & ~friends
    return prizes | sum(state.armies) & ~friends | mask_of(own, FALLEN)


def steps_towards(view: View, unit: Unit, goals: int) -> list[int]:
    """A distance map for a unit, which goes round walls and barrels."""
    state = view.position
    solid = mask_of(known_things(state, view.seat), WALL, BARREL)
    return move_costs_to(view.rules, state.board.filled().without(solid), unit.kind, goals)


def loss(state: State, unit: Unit, damage: float) -> float:
    """What that much damage costs a unit's side."""
    health = state.rules.units[unit.kind].health
    return min(damage, unit.hp) / health + KILL * (damage >= unit.hp)


def worth(state: State, seat: int, harm: Mapping[Unit, float]) -> float:
    """What harm to units of any side gains a player."""
    side = state.teams[seat]
    return sum(loss(state, u, n) * (-1 if u.owner in side else 1) for u, n in harm.items())


def plays(view: View, unit: Unit, counter_weight: float) -> Iterator[Play]:
    """Each action that gains something, from each tile that the unit can reach unharmed."""
    state, points = view.position, view.position.board.grid.points
    costs, near = action_points(view.rules), _worth_a_look(view, unit)
    for stand, left in stands(state, unit).items():
        if left < costs.cost("attack") or not near >> stand & 1:
            continue
        there, moved = placed(state, unit, stand)
        for tool, targets in act_masks(ActionContext(there, view.seat), moved).items():
            for aim in tiles_in(targets) if left >= costs.cost(tool) > 0 else ():
                value, harm = _effect(there, moved, tool, aim, counter_weight)
                value *= _STAYING if tool == "seize" and stand == unit.tile else 1
                if (value := value + worth(there, view.seat, harm)) > 0:
                    action = Action(tool, moved.at, None if tool == "seize" else points[aim])
                    kills = frozenset(each.tile for each, n in harm.items() if n >= each.hp)
                    yield Play(value, action, stand, left - costs.cost(tool), kills)


def _worth_a_look(view: View, unit: Unit) -> int:
    """The tiles from which a unit might do any good. This spares most of the work."""
    state, stats = view.position, view.rules.units[unit.kind]
    if stats.abilities:
        return -1
    fallen = mask_of(known_things(state, view.seat), FALLEN)
    marks = sum(state.armies) & ~state.friends(view.seat) | fallen
    return state.board.grid.around(marks, stats.far + 3) | state.board.structures & ~held(view)


def _effect(
    state: State, unit: Unit, tool: str, aim: int, counter_weight: float
) -> tuple[float, Mapping[Unit, float]]:
    """An action's value other than by the harm that it does, and that harm."""
    rules, owner = state.rules, state.rules.tool_owners.get(tool)
    if tool == "attack":
        outcomes = forecast(state, unit, state.units[aim]).outcomes
        risk = sum(float(each.chance) * loss(state, unit, each.counter) for each in outcomes)
        return -counter_weight * risk, {state.units[aim]: outcomes[0].damage}
    if tool == "seize":
        is_hq = state.board.terrain(aim) == HQ and state.owner(aim)
        share = min(1, seizure(state, unit).force / structure_hp(state, aim))
        return (_ENEMY_HQ if is_hq else _STRUCTURE) * share, {}
    if tool == "heal":
        hurt = state.units[aim]
        health = rules.units[hurt.kind].health
        return min(rules.abilities["heal"].amount, health - hurt.hp) / health, {}
    if isinstance(owner, Countdown):
        body = owner.body_on(state, aim)
        return KILL + owner.revived_hp(state, unit, body) / rules.units[body.unit_kind].health, {}
    if isinstance(owner, Areas) or (isinstance(owner, FieldObjects) and tool == SMASH):
        return 0, harm_to_units(state, owner.blows(state, unit, aim))
    if isinstance(owner, Fire):
        lit = owner.flames(state, unit, aim) & ~mask_of(owner.things(state), FIRE)
        burns = {u: _BURN * owner.damage for tile, u in state.units.items() if lit >> tile & 1}
        return worth(state, unit.owner, burns), harm_to_units(state, owner.blows(state, unit, aim))
    return 0, {}
