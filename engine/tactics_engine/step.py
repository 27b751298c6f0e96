"""Applying an action to a position."""

from collections.abc import Container

from tactics_engine import abilities, combat, movement, structures, turns
from tactics_engine.actions import Action
from tactics_engine.dice import Dice
from tactics_engine.elimination import eliminate
from tactics_engine.events import Event, Moved, Waited
from tactics_engine.fog import update_knowledge
from tactics_engine.legality import check
from tactics_engine.mechanic import Stages
from tactics_engine.refusals import IllegalActionError
from tactics_engine.state import State


def apply(state: State, action: Action, dice: Dice) -> list[Event]:
    """Play the mover's action, changing `state`, and return all that happened.

    An illegal action raises IllegalActionError and changes nothing.
    """
    if refusal := check(state, action):
        raise IllegalActionError(action, refusal)
    return perform(state, action, dice)


def perform(state: State, action: Action, dice: Dice) -> list[Event]:
    """Like `apply` but without the check, for an action taken from this position's own masks."""
    if state.rules.mechanics:
        return [event for stage in perform_in_stages(state, action, dice) for event in stage]
    seat = state.mover
    if not state.fog:
        events = _effects(state, seat, action, dice)
        if action.choice and action.target:
            update_knowledge(state, (), arrivals=1 << state.board.grid.tiles[action.target])
        return events
    armies, holdings, undo = state.armies.copy(), state.holdings.copy(), state.undo
    events = _effects(state, seat, action, dice)
    if state.undo is undo:
        state.undo = None
    _update_sight(state, armies, holdings, (seat,) if action.kind == "move" else ())
    return events


def perform_in_stages(state: State, action: Action, dice: Dice) -> Stages:
    """Play an action, yielding its events a stage at a time with each player's sight updated.

    Under mechanics one action can set off others, and players see the board between them. Without
    mechanics there is one stage.
    """
    if not state.rules.mechanics:
        yield perform(state, action, dice)
        return
    armies, holdings = state.armies.copy(), state.holdings.copy()
    for events in resolve_action(state, state.mover, action, dice):
        moved = [event.unit.owner for event in events if type(event) is Moved]
        if not (moved and action.kind == "move"):
            state.undo = None
        if state.fog:
            _update_sight(state, armies, holdings, moved)
        else:
            update_knowledge(state, (), arrivals=sum(state.armies) & ~sum(armies))
        armies, holdings = state.armies.copy(), state.holdings.copy()
        yield events


def resolve_action(state: State, seat: int, action: Action, dice: Dice) -> Stages:
    """Play a seat's action with all that mechanics add to it, leaving sight to the caller.

    A mechanic calls this to play an action of its own, such as a standing order's attack.
    """
    rules = state.rules
    for mechanic in rules.mechanics:
        yield from mechanic.before_action(state, seat, action, dice)
        if state.result:
            return
    if owner := rules.tool_owners.get(action.kind):
        yield from owner.execute(state, seat, action, dice)
        return
    hazards = movement.hazards_of(state, action)
    yield (events := _effects(state, seat, action, dice))
    if hazards and isinstance(moved := events[0], Moved) and moved.end:
        yield movement.apply_hazards(state, state.board.grid.tiles[moved.end], hazards, dice)
    for mechanic in rules.mechanics:
        if not state.result:
            yield from mechanic.after_action(state, action, events, dice)


def _update_sight(
    state: State, armies: list[int], holdings: list[int], moved: Container[int]
) -> None:
    """Update what players know, given the earlier armies and holdings, and who has moved a unit."""
    changed = [
        seat
        for seat in state.knowledge
        if state.armies[seat] != armies[seat]
        or state.holdings[seat] != holdings[seat]
        or seat in moved  # an ambush may leave the unit where it was
    ]
    update_knowledge(state, changed, arrivals=sum(state.armies) & ~sum(armies))


def _effects(state: State, seat: int, action: Action, dice: Dice) -> list[Event]:
    """Play an action by its base rule, and return the events."""
    kind, source, target, choice = action
    tiles = state.board.grid.tiles
    if source is None:
        if target and choice:
            return structures.build(state, seat, choice, tiles[target])
        if kind == "resign":
            return eliminate(state, seat, "resignation")
        return turns.end_turn(state, seat)
    unit = state.units[tiles[source]]
    aim = tiles[target or source]
    events: list[Event]
    match kind:
        case "move":
            return movement.move(state, unit, aim)
        case "cancel":
            return movement.cancel(state, unit)
        case "attack":
            events = combat.attack(state, unit, state.units[aim], dice)
        case "seize":
            events = structures.seize(state, unit)
        case "wait":
            events = [Waited(unit.ref)]
        case _:
            events = abilities.use_ability(state, kind, unit, state.units[aim])
    return events + abilities.spend_action(state, unit.tile)
