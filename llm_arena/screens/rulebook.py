"""The rules for a person who has never seen the game. Every number comes from the Ruleset."""

from llm_arena.match.outcome import Adjudication
from llm_arena.prompting.folders import load_pack
from llm_arena.prompting.packs import DEFAULT_PACK
from llm_arena.prompting.prompter import Prompter
from llm_arena.review.scene import TERRAIN_NAMES
from llm_arena.text import capital, count, spaced
from tactics_engine import Ruleset, State
from tactics_engine.board import DANGER, FOREST, MOUNTAIN, RIVER, UNEXPLORED
from tactics_engine.mechanics.terrain import Eighths, TerrainDefence
from tactics_engine.routes import EIGHTHS
from tactics_engine.units import UnitType
from tactics_engine.view import view_of

Section = tuple[str, list[str]]
_EFFECTS = {
    ("rivers", RIVER): "A step here ends the move.",
    ("dangerous_terrain", DANGER): "Each step here risks a wound.",
    ("cover", FOREST): "Gives cover from shots.",
}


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
    rules, varied = state.rules, variant(state)
    chapters = [
        ("The goal", goal(state, adjudication)),
        *([("This variant", varied)] if varied else []),
        ("A turn", _turn(state)),
        ("Fighting", _fighting(rules)),
        ("Structures", _structures(rules)),
    ]
    return [*chapters, ("Fog", _fog(rules))] if state.fog else chapters


def variant(state: State) -> list[str]:
    """In the words that models get, so that the two cannot drift apart."""
    return Prompter(load_pack(DEFAULT_PACK), None, Adjudication()).variant(view_of(state, 1))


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
    names = kind.abilities + kind.traits
    lines = [f"{capital(spaced(name))}: {power(rules, name)}" for name in names]
    if kind.ranged_attack is not None:
        lines.append(f"Attacks with {kind.attack} next to it, {kind.ranged_attack} further off.")
    if kind.near > 1:
        lines.append("Cannot hit a unit right next to it.")
    if kind.mountain_range:
        lines.append(f"Shoots {count(kind.mountain_range, 'tile')} further from a mountain.")
    return lines


def power(rules: Ruleset, name: str) -> str:
    def more(percent: int) -> str:
        return "+1 to attack rolls" if rules.roller else f"+{percent}% damage"

    if name not in rules.abilities:
        run_up = "steps" if rules.charge_distance == "path" else "tiles away"
        return {
            "charge": f"{more(rules.charge_percent)} after moving {rules.charge_tiles} or more "
            f"{run_up}.",
            "flank": f"{more(rules.flank_percent)} if another friend is next to the target.",
            "evade": f"dodges {rules.evade_percent}% of counters, "
            f"{rules.forest_evade_percent}% in a forest.",
            "flying": "crosses forest, swamp, mountain and river with ease.",
            "scout": "is slowed less by forest and swamp.",
            "master_scout": "is slowed least by forest and swamp.",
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
    if rules.roller and name.endswith("_buff"):
        effect = f"a friend gets +1 to {name.removesuffix('_buff')} rolls for {turns}"
    rest = f", ready again in {count(ability.cooldown, 'turn')}" if ability.cooldown else ""
    return f"{effect}. Range {_span(ability.near, ability.far)}{rest}."


def ground(state: State, code: str) -> str:
    """What a tile without a structure does."""
    rules = state.rules
    if code == UNEXPLORED:
        return "Move closer to see it."
    if code not in rules.step_costs:
        return "No unit can cross it."
    notes = []
    if (cost := dict(rules.terrain_move_cost).get(code, 1)) != 1:
        notes.append(f"A step here costs {cost} move.")
    eighths = rules.in_play.get(Eighths.name)
    if isinstance(eighths, Eighths) and (points := dict(eighths.costs)[code]) != EIGHTHS:
        notes.append(f"A step here costs {points / EIGHTHS:g} move.")
    notes += [
        note for (name, where), note in _EFFECTS.items() if where == code and name in rules.in_play
    ]
    if code == MOUNTAIN and state.fog and rules.mountain_vision:
        notes.append(f"Units here see {count(rules.mountain_vision, 'tile')} further.")
    if code == FOREST and state.fog and rules.forest_concealment:
        notes.append("Hides a unit from all but its neighbours.")
    return " ".join(notes) or "Any unit can cross it."


def shelter(rules: Ruleset, code: str) -> list[str]:
    defence = rules.in_play.get(TerrainDefence.name)
    percent = dict(defence.percents).get(code) if isinstance(defence, TerrainDefence) else 0
    return [f"takes {percent}% off hits here"] if percent else []


def _turn(state: State) -> list[str]:
    lines = [
        "Buy units on your empty Buildings. They can be used from your next turn.",
        "Each unit may move once, and then do one thing: attack, use an ability, seize or wait.",
        "Units walk up, down, left and right. They pass through friends"
        + (
            " and, at a price, enemies, but not water."
            if "pass_through" in state.rules.in_play
            else ", but not enemies or water."
        ),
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
    if rules.roller:
        lines = [
            "Dice decide each hit, as the variant's rules say. Range is counted in steps.",
            f"A unit that survives hits back with {rules.counter_percent}% of its dice, if the "
            "attacker is within its range. The menu shows the odds before you commit.",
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
