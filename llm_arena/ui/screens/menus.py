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
from tactics_engine.structures import structure_hp
from tactics_engine.units import Unit, UnitType


class MenuItem(NamedTuple):
    """One item of a menu, and the actions that choosing it plays."""

    label: str  # further lines say what it would do
    actions: tuple[Action, ...] = ()
    about: str = ""  # shown in the side panel
    available: bool = True
    picks: Point | None = None  # a unit to select, in place of any action
    aims: str | None = None  # or a variant's tool, whose tile or target is then to be picked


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
        choices.append(MenuItem(label, (action,), _about_type(kind, rulebook), available))
    return OrderMenu(f"Build: you have {funds(view)}", choices)


def type_menu(view: View, at: Point, rulebook: Rulebook) -> OrderMenu | None:
    """The types of unit for each of a variant's tools that can be used on a tile, or anywhere."""
    rules, choices = view.rules, []
    tools = type_tools_at(view, at)
    for tool in tools:
        site = at if rules.own_tools[tool].is_aimed else None
        for kind in map(rules.units.__getitem__, rules.enabled_units):
            action = Action(tool, None, site, kind.code)
            refusal = view.check(action)
            if refusal and site:  # only what can be bought is worth planning for
                continue
            name = f"{verb(tool)} {kind.name}" if tools[1:] else f"{kind.name:<9}"
            label = " ".join([name, *_notes(view, action)])
            why = f"Not now: {refusal.cause}.\n" if refusal else ""
            choices.append(
                MenuItem(label, (action,), why + _about_type(kind, rulebook), not refusal)
            )
    left = f": {funds(view)} left" if view.gold(view.seat) else ""
    return OrderMenu(f"{', '.join(map(verb, tools))}{left}", choices) if choices else None


def type_tools_at(view: View, at: Point) -> list[str]:
    """The tools that `type_menu` would offer."""
    tools = view.rules.own_tools
    usable = view.type_actions().items()
    return [*{tool: None for (tool, _), sites in usable if at in sites or not tools[tool].is_aimed}]


def funds(view: View) -> str:
    return f"{view.gold(view.seat)} {view.rules.currency}"


def verb(tool: str) -> str:
    return capital(spaced(tool))


def _about_type(kind: UnitType, rulebook: Rulebook) -> str:
    about = [f"{kind.name}, {kind.health} HP", *unit_stats(kind)]
    if len(names := kind.abilities + kind.traits) > 2:  # a small screen cuts their texts off
        about.append(f"{capital(', '.join(map(spaced, names)))}.")
    return "\n".join(about + unit_specials(kind, rulebook))


def _notes(view: View, action: Action) -> list[str]:
    return view.rules.tool_owners[action.kind].action_notes(view.position, view.seat, action)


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
    tools = sorted(view.rules.own_tools.items(), key=lambda each: each[1].is_shortcut)
    in_place = [name for name, tool in tools if name in masks and not tool.is_aimed]
    choices += _own_items(view, unit, in_place, None, rulebook)
    for name, tool in tools:
        if name in masks and tool.is_aimed:
            aim = "a target" if "target" in tool.fields else "a tile"
            choices.append(
                MenuItem(f"{verb(name)}: pick {aim}", about=rulebook.tool(name), aims=name)
            )
    if not choices:
        about = " ".join(f"{capital(each)}." for each in Scene.of(view).conditions(unit))
        choices.append(MenuItem("Move: pick a tile", about=about))
    if view.check(cancel := Action("cancel", unit.at)) is None:
        choices.append(MenuItem("Take the move back", (cancel,)))
    return OrderMenu(_title(view, unit), choices)


def _title(view: View, unit: Unit) -> str:
    group = view.position.group(unit)
    if group[1:]:
        return f"{view.rules.units[unit.kind].name}s {' '.join(map(view.name, group))}"
    return capital(Scene.of(view).full_title(unit))


def finishing_tools(view: View, unit: Unit) -> list[str]:
    """Those that are open to a unit, which may follow its action."""
    return [tool for tool in view.rules.finishing_tools if tool in view.masks(unit)]


def finishing_menu(view: View, unit: Unit, rulebook: Rulebook) -> OrderMenu:
    """What a unit can still do after acting. A choice that its tags already show is highlighted."""
    tools, shown = finishing_tools(view, unit), dict(unit.tags).values()
    choices = _own_items(view, unit, tools, None, rulebook)
    index = next((n for n, each in enumerate(choices) if each.actions[0].choice in shown), 0)
    is_turning = not tools[1:] and view.rules.own_tools[tools[0]].directions
    title = f"Which way does it {spaced(tools[0])}?" if is_turning else _title(view, unit)
    return OrderMenu(title, choices, index)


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
    tools = [
        name for field in ("target", "x") for name in aims(view, unit, field).get(target.at, ())
    ]
    choices += _own_items(view, unit, tools, target.at, rulebook)
    if view.masks(target) and target not in view.position.group(unit):
        choices.insert(0, MenuItem("Give it orders instead", picks=target.at))
    return OrderMenu(f"Target: {Scene.of(view).full_title(target)}", choices)


def tile_menu(
    view: View, unit: Unit, at: Point, tools: Iterable[str], rulebook: Rulebook
) -> OrderMenu:
    """The menu of some of a variant's tools, aimed at a tile or at what stands on it."""
    return OrderMenu(_title(view, unit), _own_items(view, unit, tools, at, rulebook))


def aims(view: View, unit: Unit, field: str) -> dict[Point, list[str]]:
    """Where a unit can aim those of a variant's tools that have a field, `x` or `target`."""
    found: dict[Point, list[str]] = {}
    for name, mask in view.masks(unit).items() if view.rules.own_tools else ():
        if (tool := view.rules.own_tools.get(name)) and field in tool.fields:
            for at in view.position.board.grid.points_in(mask):
                found.setdefault(at, []).append(name)
    return found


def _own_items(
    view: View, unit: Unit, tools: Iterable[str], at: Point | None, rulebook: Rulebook
) -> list[MenuItem]:
    """An item for each of a variant's tools, or for each of its directions."""
    items, rules = [], view.rules
    for name in tools:
        tool, target = rules.own_tools[name], at and view.unit_at(at)
        aim = view.name(target) if target and "target" in tool.fields else at and where(at)
        about = f"{rulebook.tool(name)} {rulebook.rule(rules.tool_owners[name].name)}".strip()
        for way in tool.directions or (None,):
            action = Action(name, unit.at, at, way)
            lines = [" ".join(filter(None, [verb(name), aim, way])), *_notes(view, action)]
            items.append(MenuItem("\n  ".join(map(capital, lines)), (action,), about))
    return items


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
    does = verb(option.kind)
    whom = f"{view.name(option.target)} {where(option.target.at)}"
    origin = f"from {'here' if stays else where(option.stand)}"
    if option.forecast:
        lines = [f"{does} {whom if name_target else origin}", *forecast_lines(option.forecast)]
        return MenuItem("\n  ".join(lines), actions, odds_table(option.forecast))
    on = " on itself" if option.target.ref == unit.ref else f"\n  on {whom}"
    label = f"{does}{on}" if name_target else f"{does} {origin}"
    about = rulebook.tool(option.kind)
    hazards = view.route_hazards(unit).get(option.stand)
    return MenuItem(label, actions, f"{hazard_line(unit, hazards)}\n{about}" if hazards else about)
