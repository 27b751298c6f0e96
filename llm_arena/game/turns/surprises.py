"""Which events a model could not have planned for, and whether it can still answer them."""

from collections.abc import Collection

from llm_arena.game.turns.calls import active_units
from tactics_engine import Ruleset, View
from tactics_engine import events as ev
from tactics_engine.threats import threatened

_GIVE_A_MOVE = ("move", "haste", "cure")


def is_surprise(event: ev.Event) -> bool:
    """Whether an event puts the options that a model was given out of date."""
    cured = isinstance(event, ev.UsedAbility) and event.ability == "cure"
    return cured or isinstance(event, ev.Ambushed | ev.Halted | ev.Sighted | ev.Refreshed)


def is_unforeseen(event: ev.Event, rules: Ruleset) -> bool:
    """Whether fog or dice brought an event, so that the position may not be the one planned for."""
    if isinstance(event, ev.Sighted | ev.Ambushed | ev.Halted) or is_luck(event, rules):
        return True
    return isinstance(event, ev.Attacked) and event.evaded


def is_luck(event: ev.Event, rules: Ruleset) -> bool:
    """Whether a variant's dice decided an event, so that no plan could have counted on it."""
    if isinstance(event, ev.Hurt):
        return rules.in_play[event.cause].harms_by_luck
    return event.by_luck or (isinstance(event, ev.Attacked) and bool(rules.roller))


def can_answer(view: View, enemies: Collection[str]) -> bool:
    """Whether the player can still do anything about the enemies with those names.

    It can if it can build or move, strike one of them, or help or turn a unit that they threaten.
    """
    if not enemies:
        return False
    tiles = 0
    for enemy in view.enemy_units:
        if view.name(enemy) in enemies:
            tiles |= 1 << enemy.tile
            tiles |= threatened(view.position, enemy) & view.position.friends(view.seat)
    return bool(view.builds()) or any(
        unit.hasted
        or kind in _GIVE_A_MOVE
        or (targets & tiles and kind not in view.rules.idle_kinds)
        for unit in active_units(view)
        for kind, targets in view.masks(unit).items()
    )


def can_strike(view: View, enemies: Collection[str]) -> bool:
    """Whether any unit can still attack or paralyze one of the enemies with those names."""
    return bool(enemies) and any(
        option.target and view.name(option.target) in enemies
        for unit in active_units(view)
        for option in view.options(unit)
    )
