"""The card that describes a tile, and the words of a forecast."""

from collections.abc import Sequence

from rich.text import Text

from llm_arena.review.scene import TERRAIN_NAMES, Scene
from llm_arena.screens import rulebook
from llm_arena.screens.tiles import seat_style
from llm_arena.text import capital, count, percent, spaced, where
from tactics_engine.forecasts import Forecast, Hazard, hp_after
from tactics_engine.grid import Point
from tactics_engine.structures import structure_hp
from tactics_engine.units import Unit

_ALWAYS_APPLIED = ("defence", "wounds")
_SEQUELS = {"target_routed": "to rout it", "attacker_routed": "that yours is routed"}


def tile_card(scene: Scene, at: Point, *, coded: bool = False) -> Text:
    """`coded` adds the name that calls use for the unit."""
    state = scene.state
    tile = state.board.grid.tiles[at]
    code, unit = state.board.terrain(tile), state.units.get(tile)
    lines = _unit_lines(scene, unit, coded) if unit else []
    hidden = not scene.visible >> tile & 1
    if structure := state.rules.structures.get(code):
        owner = state.owner(tile)
        name = capital(f"{scene.whose(owner)} {structure.name}")
        lines.append(Text.assemble((name, seat_style(owner)), f" {where(at)}"))
        hp = f"{structure_hp(state, tile)}/{structure.health} HP"
        lines.append(Text(f"{hp}, {structure.income} gold a turn"))
        if hidden:
            lines.append(Text("As last seen.", "italic"))
    else:
        lines.append(Text.assemble((TERRAIN_NAMES[code], "bold"), f" {where(at)}"))
        if not unit:
            lines.append(Text(rulebook.ground(state, code)))
        if hidden and code != "?":
            lines.append(Text("Out of sight.", "italic"))
    notes = [*scene.tile_notes(at), *rulebook.shelter(state.rules, code)]
    lines += [Text(f"{capital(note)}.") for note in notes]
    return Text("\n").join(lines)


def _unit_lines(scene: Scene, unit: Unit, coded: bool) -> list[Text]:
    kind = scene.state.rules.units[unit.kind]
    title = (
        capital(scene.full_title(unit) if coded else scene.title(unit)),
        seat_style(unit.owner),
    )
    extras = [", ".join(map(spaced, kind.abilities + kind.traits)), *scene.conditions(unit)]
    return [
        Text.assemble(title, f" {unit.hp}/{kind.health} HP"),
        *(Text(capital(line)) for line in [*rulebook.stats(kind), *extras] if line),
    ]


def forecast_lines(forecast: Forecast) -> list[str]:
    bonuses = [spaced(name) for name in forecast.modifiers if name not in _ALWAYS_APPLIED]
    lines = _odds(forecast) if forecast.varies else _sure_result(forecast)
    lines += [f"{percent(chance)} {_SEQUELS[name]}" for name, chance in forecast.sequels]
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


def peril_line(unit: Unit, perils: Sequence[Hazard]) -> str:
    sure = [peril.damage for peril in perils if peril.chance == 1]
    parts = [f"costs {sum(sure)} HP"] if sure else []
    if rolls := len(perils) - len(sure):
        parts.append(f"takes {count(rolls, 'roll')} for a wound")
    fatal = hp_after(unit.hp, perils).get(0)
    return (
        f"The way there {' and '.join(parts)}{f': {percent(fatal)} that it DIES' if fatal else ''}."
    )


def _sure_result(forecast: Forecast) -> list[str]:
    hit = forecast.outcomes[0]
    lines = [f"Deals {hit.damage}: {f'{hit.target_hp} HP left' if hit.target_hp else 'kills it'}"]
    if hit.counter:
        left = f"{hit.attacker_hp} HP left" if hit.attacker_hp else "YOURS DIES"
        lines.append(f"Takes {hit.counter}: {left}")
    elif hit.target_hp:
        lines.append("No counter")
    dodges = (each for each in forecast.outcomes if each.evaded and each.chance)
    return lines + [f"{float(each.chance):.0%} to dodge that" for each in dodges]
