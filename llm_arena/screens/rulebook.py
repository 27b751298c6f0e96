"""The rules for a person who has never seen the game. Every number comes from the Ruleset."""

from llm_arena.match.outcome import Adjudication
from llm_arena.review.scene import TERRAIN_NAMES
from llm_arena.text import capital, count, spaced
from tactics_engine import Ruleset, State
from tactics_engine.ruleset import UnitType

Section = tuple[str, list[str]]


def goal(state: State, adjudication: Adjudication) -> list[str]:
    lines = [
        "Win by capturing an enemy HQ or by destroying every enemy unit."
        if len(state.sides) == 2
        else "Be the last one left. A player who loses their HQ or their last unit is out."
    ]
    if state.max_turns:
        lines.append(
            f"If nobody has won after {count(state.max_turns, 'turn')}, the higher score wins: the "
            f"value of your units plus {adjudication.income_multiple} times your income. Unspent "
            f"gold is worth nothing, and a lead under {adjudication.lead_percent}% is a draw."
        )
    return lines


def sections(state: State, adjudication: Adjudication) -> list[Section]:
    rules = state.rules
    chapters = [
        ("The goal", goal(state, adjudication)),
        ("A turn", _turn(state)),
        ("Fighting", _fighting(rules)),
        ("Structures", _structures(rules)),
    ]
    return [*chapters, ("Fog", _fog(rules))] if state.fog else chapters


def unit_cards(rules: Ruleset) -> list[Section]:
    kinds = (rules.units[code] for code in rules.enabled_units)
    return [
        (
            f"{kind.name}, {kind.cost} gold",
            [f"{kind.health} HP. {'. '.join(stats(kind))}.", *powers(rules, kind)],
        )
        for kind in kinds
    ]


def stats(kind: UnitType) -> list[str]:
    attack = f"{kind.attack}{'' if kind.ranged_attack is None else f'/{kind.ranged_attack}'}"
    return [
        f"Attack {attack}, range {_span(kind.near, kind.far)}",
        f"Defence {kind.defence}, move {kind.movement}, sight {kind.vision}",
    ]


def powers(rules: Ruleset, kind: UnitType) -> list[str]:
    lines = [f"{capital(spaced(name))}: {power(rules, name)}" for name in kind.abilities]
    lines += [f"{capital(name)}: {power(rules, name)}" for name in kind.traits]
    if kind.ranged_attack is not None:
        lines.append(f"Attacks with {kind.attack} next to it, {kind.ranged_attack} further off.")
    if kind.near > 1:
        lines.append("Cannot hit a unit right next to it.")
    if kind.mountain_range:
        lines.append(f"Shoots {count(kind.mountain_range, 'tile')} further from a mountain.")
    return lines


def power(rules: Ruleset, name: str) -> str:
    if name not in rules.abilities:
        run_up = "steps" if rules.charge_distance == "path" else "tiles away"
        return {
            "charge": f"+{rules.charge_percent}% damage after moving {rules.charge_tiles} or more "
            f"{run_up}.",
            "flank": f"+{rules.flank_percent}% damage if another friend is next to the target.",
            "evade": f"dodges {rules.evade_percent}% of counters, "
            f"{rules.forest_evade_percent}% in a forest.",
        }[name]
    ability = rules.abilities[name]
    turns = count(ability.duration, "turn")
    effect = {
        "heal": f"gives a friend back {ability.amount} HP",
        "cure": "frees a friend from paralysis",
        "paralyze": f"an enemy cannot act or counter for {turns}",
        "haste": "another of your units moves and acts again",
        "attack_buff": f"a friend deals {ability.amount}% more for {turns}",
        "defence_buff": f"a friend takes {ability.amount}% less for {turns}",
    }[name]
    rest = f", ready again in {count(ability.cooldown, 'turn')}" if ability.cooldown else ""
    return f"{effect}. Range {_span(ability.near, ability.far)}{rest}."


def ground(state: State, code: str) -> str:
    """What a tile without a structure does."""
    rules = state.rules
    if code == "?":
        return "Move closer to see it."
    if code not in rules.step_costs:
        return "No unit can cross it."
    notes = []
    if (cost := dict(rules.terrain_move_cost).get(code, 1)) != 1:
        notes.append(f"A step here costs {cost} move.")
    if code == "m" and state.fog and rules.mountain_vision:
        notes.append(f"Units here see {count(rules.mountain_vision, 'tile')} further.")
    if code == "f" and state.fog and rules.forest_concealment:
        notes.append("Hides a unit from all but its neighbours.")
    return " ".join(notes) or "Any unit can cross it."


def _turn(state: State) -> list[str]:
    lines = [
        "Buy units on your empty Buildings. They can be used from your next turn.",
        "Each unit may move once, and then do one thing: attack, use an ability, seize or wait.",
        "Units walk up, down, left and right. They pass through friends, but not enemies or water.",
        "You can take a move back until the unit acts"
        + (", if it was your latest order and met no ambush." if state.fog else "."),
    ]
    costs = state.rules.terrain_move_cost
    names = TERRAIN_NAMES | {code: kind.name for code, kind in state.rules.structures.items()}
    lines += [f"A step onto {names[code]} costs {cost} move." for code, cost in costs]
    if len(state.sides) < len(state.seats):
        lines.append("Allies win together. They keep their own gold and their own sight.")
    return lines


def _fighting(rules: Ruleset) -> list[str]:
    lines = [
        f"Each point of defence takes {rules.defence_percent}% off a hit, up to "
        f"{rules.max_defence_percent}%. Range is counted in steps.",
        f"A unit that survives hits back at {rules.counter_percent}% strength, if the attacker is "
        "within its range. The menu shows both results before you commit.",
    ]
    scaled = rules.damage_model == "hp_scaled"
    return [*lines, "A wounded unit hits in proportion to its HP."] if scaled else lines


def _structures(rules: Ruleset) -> list[str]:
    return [
        "To take one, stand on it and seize it each turn. It loses as many HP as your unit has, "
        "and at 0 it is yours. Walk off too soon and it is whole again.",
        *(
            f"{kind.name}: {kind.health} HP, pays {kind.income} gold a turn, and heals your unit "
            f"on it by {kind.healing} HP, for a fee."
            for kind in rules.structure_types
        ),
    ]


def _fog(rules: Ruleset) -> list[str]:
    lines = [
        "You see only around your own units and structures. Shaded tiles show what was there "
        "when you last saw them, and may hide enemies. You cannot walk into unexplored tiles.",
        "A hidden enemy in a unit's way stops it short: an ambush. A unit can only attack an "
        "enemy that you saw before it moved.",
    ]
    hiding = "A unit in a forest is seen only from the next tile."
    return [*lines, hiding] if rules.forest_concealment else lines


def _span(near: int, far: int) -> str:
    return str(near) if near == far else f"{near}-{far}"
