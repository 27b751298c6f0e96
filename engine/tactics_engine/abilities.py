"""The effects of abilities, and the end of a unit's action, which haste can give back."""

from tactics_engine.events import Event, Refreshed, UsedAbility
from tactics_engine.state import State
from tactics_engine.units import ACTED, READY, Unit


def use_ability(state: State, name: str, unit: Unit, target: Unit) -> list[Event]:
    """Apply an ability to its target, and start the caster's cooldown."""
    ability = state.rules.abilities[name]
    # Counters fall as their unit's turn starts, so one set in another's turn needs a spare tick.
    turns = ability.duration + (target.owner != unit.owner)
    healed = None
    refreshed: list[Event] = []
    match name:
        case "heal":
            healed = min(ability.amount, state.rules.units[target.kind].health - target.hp)
            state.place(target.with_hp(target.hp + healed))
        case "cure":
            state.place(target._replace(paralysis=0))
        case "paralyze":
            state.place(target._replace(paralysis=turns))
        case "attack_buff":
            state.place(target._replace(attack_buff=turns))
        case "defence_buff":
            state.place(target._replace(defence_buff=turns))
        case "haste" if target.phase is READY:
            state.place(target._replace(hasted=True))
        case "haste":
            refreshed = _refresh(state, target)
    if ability.cooldown:
        caster = state.units[unit.tile]  # it may have been its own target
        cooldowns = tuple(sorted((*caster.cooldowns, (name, ability.cooldown))))
        state.place(caster._replace(cooldowns=cooldowns))
    return [UsedAbility(name, unit.ref, target.ref, healed), *refreshed]


def spend_action(state: State, tile: int) -> list[Event]:
    """End the action of the unit on a tile, if it is still there. A hasted unit gets another."""
    unit = state.units.get(tile)
    if unit is None:
        return []
    if unit.hasted and not state.result:
        return _refresh(state, unit)
    state.units[tile] = unit.in_phase(ACTED)
    return []


def _refresh(state: State, unit: Unit) -> list[Event]:
    state.place(unit.in_phase(READY))
    return [Refreshed(unit.ref)]
