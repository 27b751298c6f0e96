"""The texts of the side panel: cards for tiles and unit types, and forecasts of attacks."""

from collections.abc import Sequence

from rich.text import Text

from llm_arena.support.text import capital, count, percent, spaced, where
from llm_arena.ui.replay.scene import TERRAIN_NAMES, Scene
from llm_arena.ui.screens.rulebook import Rulebook
from llm_arena.ui.screens.tiles import seat_style
from tactics_engine import State
from tactics_engine.board import DANGER, FOREST, MOUNTAIN, RIVER, UNEXPLORED
from tactics_engine.forecasts import Forecast, Hazard, hp_after
from tactics_engine.grid import Point
from tactics_engine.mechanics.terrain import Eighths, TerrainDefence
from tactics_engine.routes import EIGHTHS
from tactics_engine.structures import structure_hp
from tactics_engine.units import Unit, UnitType

_ALWAYS_APPLIED = ("defence", "wounds")
_AFTER_EFFECTS = {"target_routed": "to rout it", "attacker_routed": "that yours is routed"}
_TERRAIN_RULES = {RIVER: "rivers", DANGER: "dangerous_ground", FOREST: "cover"}  # the pack's labels


def tile_card(scene: Scene, at: Point, rulebook: Rulebook) -> Text:
    """Describes a tile and the unit on it."""
    state = scene.state
    tile = state.board.grid.tiles[at]
    code, unit = state.board.terrain(tile), state.units.get(tile)
    lines = _unit_lines(scene, unit) if unit else []
    hidden = not scene.visible >> tile & 1
    if structure := state.rules.structures.get(code):
        owner = state.owner(tile)
        name = capital(f"{scene.whose(owner)} {structure.name}")
        lines.append(Text.assemble((name, seat_style(owner)), f" {where(at)}"))
        hp = f"{structure_hp(state, tile)}/{structure.health} HP"
        lines.append(
            Text(f"{hp}, {structure.income} gold a turn" if state.rules.has_income else hp)
        )
        if hidden:
            lines.append(Text("As last seen.", "italic"))
    else:
        lines.append(Text.assemble((TERRAIN_NAMES[code], "bold"), f" {where(at)}"))
        if not unit:
            lines.append(Text(_terrain_text(state, code, rulebook)))
        if hidden and code != "?":
            lines.append(Text("Out of sight.", "italic"))
    notes = [*scene.tile_notes(at), *_terrain_defence(state, code)]
    lines += [Text(f"{capital(note)}.") for note in notes]
    return Text("\n").join(lines)


def _terrain_text(state: State, code: str, rulebook: Rulebook) -> str:
    """The numbers of a tile without a structure, and the rules that are about its terrain."""
    rules = state.rules
    if code == UNEXPLORED:
        return "Move closer to see it."
    if code not in rules.step_costs:
        return "Impassable."
    notes = [f"Move cost {dict(rules.terrain_move_cost).get(code, 1)}."]
    if isinstance(eighths := rules.in_play.get(Eighths.name), Eighths):
        notes = [f"Move cost {dict(eighths.costs)[code] / EIGHTHS:g}."]
    if code == MOUNTAIN and state.fog and rules.mountain_vision:
        notes.append(f"Sight +{rules.mountain_vision}.")
    if code in _TERRAIN_RULES:
        notes.append(rulebook.rule(_TERRAIN_RULES[code]))
    if code == FOREST:
        notes += [
            line for line in rulebook.block("fog").lines if TERRAIN_NAMES[code].lower() in line
        ]
    return " ".join(filter(None, notes))


def _terrain_defence(state: State, code: str) -> list[str]:
    defence = state.rules.in_play.get(TerrainDefence.name)
    share = dict(defence.percents).get(code) if isinstance(defence, TerrainDefence) else 0
    return [f"terrain defence {share}%"] if share else []


def unit_stats(kind: UnitType) -> list[str]:
    """A unit type's main numbers, in two lines that fit the side panel."""
    attack = f"{kind.attack}{'' if kind.ranged_attack is None else f'/{kind.ranged_attack}'}"
    return [
        f"Attack {attack}, range {_span(kind.near, kind.far)}",
        f"Defence {kind.defence}, move {kind.movement}, sight {kind.vision}",
    ]


def unit_specials(kind: UnitType, rulebook: Rulebook) -> list[str]:
    """A line for each ability and trait of a unit type, and for each number that can vary."""
    texts = {name: rulebook.tool(name) for name in kind.abilities}
    texts |= {name: rulebook.rule(name) or "See the rules." for name in kind.traits}
    lines = [f"{capital(spaced(name))}: {text}" for name, text in texts.items()]
    if kind.ranged_attack is not None:
        lines.append(f"Attack {kind.attack} adjacent, {kind.ranged_attack} beyond.")
    if kind.mountain_range:
        lines.append(f"Range {_span(kind.near, kind.far + kind.mountain_range)} on a mountain.")
    return lines


def _span(near: int, far: int) -> str:
    return str(near) if near == far else f"{near}-{far}"


def _unit_lines(scene: Scene, unit: Unit) -> list[Text]:
    kind = scene.state.rules.stats(unit)
    title = capital(scene.full_title(unit)), seat_style(unit.owner)
    extras = [", ".join(map(spaced, kind.abilities + kind.traits)), *scene.conditions(unit)]
    return [
        Text.assemble(title, f" {unit.hp}/{kind.health} HP"),
        *(Text(capital(line)) for line in [*unit_stats(kind), *extras] if line),
    ]


def forecast_lines(forecast: Forecast) -> list[str]:
    """An attack's forecast in short lines: the exact result, or the odds if dice decide it."""
    bonuses = [spaced(name) for name in forecast.modifiers if name not in _ALWAYS_APPLIED]
    lines = _odds(forecast) if forecast.varies else _certain_result(forecast)
    lines += [f"{percent(chance)} {_AFTER_EFFECTS[name]}" for name, chance in forecast.sequels]
    return [*lines, f"With {', '.join(bonuses)}"] if bonuses else lines


def _odds(forecast: Forecast) -> list[str]:
    lines = [f"Deals {float(forecast.mean('damage')):.1f} on average"]
    lines += [f"{percent(forecast.kills)} to kill it"] if forecast.kills else []
    counter = forecast.mean("counter")
    lines.append(f"Takes {float(counter):.1f} on average" if counter else "No counter")
    return [*lines, f"{percent(forecast.dies)} that YOURS DIES"] if forecast.dies else lines


def odds_table(forecast: Forecast) -> str:
    """Every damage and counter with its chance, or nothing where no dice decide them."""
    if not forecast.varies:
        return ""
    return "\n".join(
        f"{capital(field)}: "
        + ", ".join(f"{n}\xa0({percent(p)})" for n, p in forecast.odds(field).items())
        for field in ("damage", "counter")
    )


def hazard_line(unit: Unit, hazards: Sequence[Hazard]) -> str:
    """A warning of what a unit's route would cost it, with the chance that it dies."""
    sure = [hazard.damage for hazard in hazards if hazard.chance == 1]
    parts = [f"costs {sum(sure)} HP"] if sure else []
    if rolls := len(hazards) - len(sure):
        parts.append(f"takes {count(rolls, 'roll')} for a wound")
    fatal = hp_after(unit.hp, hazards).get(0)
    return (
        f"The way there {' and '.join(parts)}{f': {percent(fatal)} that it DIES' if fatal else ''}."
    )


def _certain_result(forecast: Forecast) -> list[str]:
    hit = forecast.outcomes[0]
    lines = [f"Deals {hit.damage}: {f'{hit.target_hp} HP left' if hit.target_hp else 'kills it'}"]
    if hit.counter:
        left = f"{hit.attacker_hp} HP left" if hit.attacker_hp else "YOURS DIES"
        lines.append(f"Takes {hit.counter}: {left}")
    elif hit.target_hp:
        lines.append("No counter")
    dodges = (each for each in forecast.outcomes if each.evaded and each.chance)
    return lines + [f"{float(each.chance):.0%} to dodge that" for each in dodges]
