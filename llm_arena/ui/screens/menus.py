"""What a person can choose from: units to build, and things for a unit to do."""

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from llm_arena.support.text import capital, spaced, where
from llm_arena.ui.replay.scene import Scene
from llm_arena.ui.screens.cards import (
    forecast_lines,
    hazard_line,
    odds_table,
    unit_specials,
    unit_stats,
)
from llm_arena.ui.screens.rulebook import Rulebook
from tactics_engine import Action, View
from tactics_engine.grid import Point, distance
from tactics_engine.lookahead import Option
from tactics_engine.mechanics.facing import DIRECTIONS, FACING
from tactics_engine.structures import structure_hp
from tactics_engine.units import Unit, UnitType

_STANDING_ORDERS = ("explore", "defend")


class MenuItem(NamedTuple):
    """One item of a menu, and the actions that choosing it plays."""

    label: str  # further lines say what it would do
    actions: tuple[Action, ...] = ()
    about: str = ""  # shown in the side panel
    available: bool = True
    picks: Point | None = None  # a unit to select, in place of any action


@dataclass
class OrderMenu:
    """A list of choices, of which the one at `index` is highlighted."""

    title: str
    choices: list[MenuItem]
    index: int = 0

    @property
    def choice(self) -> MenuItem:
        return self.choices[self.index]


def build_menu(view: View, site: Point, rulebook: Rulebook) -> OrderMenu:
    """The units to buy at a Building. Those out of reach are listed too, to save up for."""
    choices = []
    for kind in sorted(map(view.rules.units.__getitem__, view.rules.enabled_units), key=_price):
        action = Action("create_unit", None, site, kind.code)
        available = view.check(action) is None
        label = f"{kind.name:<10}{kind.cost:>4}{'' if available else '  not now'}"
        about = [f"{kind.name}, {kind.health} HP", *unit_stats(kind)]
        if len(names := kind.abilities + kind.traits) > 2:  # a small screen cuts their texts off
            about.append(f"{capital(', '.join(map(spaced, names)))}.")
        about += unit_specials(kind, rulebook)
        choices.append(MenuItem(label, (action,), "\n".join(about), available))
    return OrderMenu(f"Build: you have {view.gold(view.seat)} gold", choices)


def _price(kind: UnitType) -> int:
    return kind.cost


def action_menu(view: View, unit: Unit, options: Iterable[Option], rulebook: Rulebook) -> OrderMenu:
    """The menu of what a unit can do where it stands."""
    here = [option for option in options if option.stand == unit.at]
    choices = [_choice(view, unit, option, rulebook) for option in best_first(unit, here)]
    again = "It still has its extra move and action." if unit.hasted else ""
    masks = view.masks(unit)
    if "wait" in masks:
        choices.append(MenuItem("Wait", (Action("wait", unit.at),), again))
    choices += _facings(unit, rulebook) if "face" in masks else []
    choices += [
        MenuItem(capital(tool), (Action(tool, unit.at),), rulebook.tool(tool))
        for tool in _STANDING_ORDERS
        if tool in masks
    ]
    if not choices:
        about = rulebook.excerpt("discipline", "routed")
        choices.append(MenuItem("Retreat", about=about, picks=unit.at))
    if view.check(cancel := Action("cancel", unit.at)) is None:
        choices.append(MenuItem("Take the move back", (cancel,)))
    return OrderMenu(capital(Scene.of(view).full_title(unit)), choices)


def facing_menu(unit: Unit, rulebook: Rulebook) -> OrderMenu:
    """The directions that a unit can face after acting, with its current one highlighted."""
    index = list(DIRECTIONS).index(unit.tag(FACING) or "up")
    return OrderMenu("Which way does it face?", _facings(unit, rulebook), index)


def _facings(unit: Unit, rulebook: Rulebook) -> list[MenuItem]:
    about = f"{rulebook.excerpt('facing', 'attack')} {rulebook.tool('face')}"
    return [
        MenuItem(f"Face {way}", (Action("face", unit.at, None, way),), about) for way in DIRECTIONS
    ]


def target_menu(
    view: View, unit: Unit, target: Unit, options: Iterable[Option], rulebook: Rulebook
) -> OrderMenu:
    """The menu of what a unit can do to one target, moving first if need be.

    An attack is listed from each tile, as the results differ, and an ability from the nearest
    alone.
    """
    aimed: dict[tuple[str, Point | None], Option] = {}
    for option in best_first(unit, [option for option in options if option.target == target]):
        aimed.setdefault((option.kind, option.stand if option.forecast else None), option)
    choices = [
        _choice(view, unit, option, rulebook, name_target=False) for option in aimed.values()
    ]
    if view.masks(target):
        choices.insert(0, MenuItem("Give it orders instead", picks=target.at))
    return OrderMenu(f"Target: {Scene.of(view).full_title(target)}", choices)


def best_first(unit: Unit, options: Iterable[Option]) -> list[Option]:
    """Sort options: attacks first, by most damage and least loss, and then the nearest first."""

    def rank(option: Option) -> tuple[bool, Fraction | int, Fraction | int, int, str]:
        odds = option.forecast
        left, lost = (odds.mean("target_hp"), -odds.mean("attacker_hp")) if odds else (0, 0)
        return odds is None, left, lost, distance(unit.at, option.stand), option.kind

    return sorted(options, key=rank)


def _choice(
    view: View, unit: Unit, option: Option, rulebook: Rulebook, *, name_target: bool = True
) -> MenuItem:
    rules, stays = view.rules, option.stand == unit.at
    actions = (option.action,) if stays else (Action("move", unit.at, option.stand), option.action)
    if option.target is None:
        name = rules.structures[view.position.board.terrain(unit.tile)].name
        force, shields = view.seizure(unit, option.stand)
        left = structure_hp(view.position, unit.tile) - force
        result = f"{left} HP left to take" if left > 0 else "Captures it"
        for guard, damage in shields:
            result += f"\n  {view.name(guard)} takes {damage}"
        return MenuItem(f"Seize the {name}\n  {result}", actions, rulebook.tool("seize"))
    verb = capital(spaced(option.kind))
    whom = f"{view.name(option.target)} {where(option.target.at)}"
    origin = f"from {'here' if stays else where(option.stand)}"
    if option.forecast:
        lines = [f"{verb} {whom if name_target else origin}", *forecast_lines(option.forecast)]
        return MenuItem("\n  ".join(lines), actions, odds_table(option.forecast))
    on = " on itself" if option.target.ref == unit.ref else f"\n  on {whom}"
    label = f"{verb}{on}" if name_target else f"{verb} {origin}"
    about = rulebook.tool(option.kind)
    hazards = view.route_hazards(unit).get(option.stand)
    return MenuItem(label, actions, f"{hazard_line(unit, hazards)}\n{about}" if hazards else about)
