"""The welcome and the help pages. Keys and legend are written here; rules are the Rulebook's."""

from collections.abc import Sequence

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from llm_arena.game.outcome import Adjudication
from llm_arena.support.text import capital, plain, spaced
from llm_arena.ui.screens.cards import unit_specials, unit_stats
from llm_arena.ui.screens.dialogs import prose
from llm_arena.ui.screens.rulebook import HelpSection, Rulebook
from llm_arena.ui.screens.tiles import SEAT_COLOUR_NAMES
from tactics_engine import Ruleset, State
from tactics_engine.board import HEIGHTS
from tactics_engine.view import view_of

# Each line, after the base tool without which it does not apply.
_KEYS = [
    ("", "Arrows or mouse   point at a tile, or choose in a menu"),
    ("", "Enter or click    pick a unit, a tile or a target for it, or open a menu"),
    ("", "Esc, right click  go back"),
    ("", "Tab               go to the next unit or tile that you can use"),
    ("create_unit", "b                 build"),
    ("wait", "w                 make a unit wait"),
    ("cancel", "u                 take a move back"),
    ("threats", "d                 show or hide the damage that the enemies in sight could do"),
    ("", "e                 end the turn"),
    ("", "l                 read the whole log"),
    ("", "q                 save and quit, or resign"),
]
_LEGEND = [
    ("", "W2     your second Warrior, with its HP below; W2✓ has had its turn"),
    ("", "eW1    an enemy's Warrior; aW1 is an ally's, and W1₂ is player 2's"),
    ("", "/HQ\\   an HQ; /Bl\\ is a Building and /Tw\\ a Tower"),
    ("", "|P1|   a structure of player 1; |__| is neutral"),
    ("", "h b t  after a unit's HP: it stands on an HQ, a Building or a Tower"),
    ("abilities", "z »    paralyzed, hasted      ↑ ¤  attack buff, defence buff"),
    ("", ". =    plain, road            ♣ /\\ forest, mountain      ~ water"),
    ("", "?      unexplored             grey or ░  seen before, now out of sight"),
    ("", "> *    the cursor, the unit in hand or the latest action"),
    ("", "+      can go here"),
    ("threats", "!      could be hit here next turn"),
    ("threats", "-7 †18 the damage that the unit could take here; † would kill it"),
    ("", "x o    an enemy to aim at; a friend to help, or the tile that an order names"),
]
_VARIANT_LEGEND = {
    "eighths": ", ,    swamp",
    "rivers": "≈≈     a river",
    "dangerous_terrain": "% %    dangerous ground",
}


def _applying(lines: list[tuple[str, str]], rules: Ruleset) -> list[str]:
    lacking = rules.replaced | (
        {"abilities"} if set(rules.tools).isdisjoint(rules.abilities) else set()
    )
    return [line for needs, line in lines if needs not in lacking]


def game_keys(rules: Ruleset) -> list[str]:
    keys = _applying(_KEYS, rules)
    if tools := rules.tools_with("unit_type"):
        keys.insert(4, f"a                 {' or '.join(map(spaced, tools))} units for your army")
    return keys


def _legend(rules: Ruleset) -> HelpSection:
    added = [line for name, line in _VARIANT_LEGEND.items() if name in rules.in_play]
    added += [f"{tag.marks:6} {tag.key}" for tag in rules.tags.values() if tag.marks]
    added += [f"*      also the rest of its {n}" for n, tag in rules.tags.items() if tag.is_group]
    added += [f"{mark:6} {kind}" for kind, mark in rules.marker_marks.items()]
    added += ["¹ ² ³  at a tile's left edge: its height"] * (HEIGHTS in rules.features)
    may_hurt = rules.perilous and "move" in rules.tools
    added += ["-      can move here, but may be hurt on the way"] * may_hurt
    return HelpSection("The board", [*dict.fromkeys(_applying(_LEGEND, rules) + added)])


def help_pages(rulebook: Rulebook, keys: list[str]) -> dict[str, RenderableType]:
    """The tabs of the help screen, by title."""
    rules = rulebook.rules
    cards = [
        HelpSection(
            f"{kind.name}, {kind.cost} {rules.currency}",
            [f"{kind.health} HP. {'. '.join(unit_stats(kind))}.", *unit_specials(kind, rulebook)],
        )
        for kind in (rules.units[code] for code in rules.enabled_units)
    ]
    return {
        "Keys": prose([HelpSection("Keys", keys), _legend(rules)]),
        "Rules": _bulleted(rulebook.sections()),
        "Units": _bulleted(cards),
    }


def _bulleted(sections: Sequence[HelpSection]) -> Group:
    """Sections as lists whose items wrap under their own first word."""
    parts: list[RenderableType] = []
    for title, lines in sections:
        items = Table.grid(padding=(0, 1))
        for line in lines:
            items.add_row("-", Text(line))
        parts += [Text(title, "bold underline"), items] if title else map(Text, lines)
        parts.append(Text())
    return Group(*parts[:-1])


def welcome(state: State, adjudication: Adjudication, seats: list[int]) -> list[str]:
    """The paragraphs that open a new game for the people in these seats."""

    def named(seat: int) -> str:
        return f"player {seat} ({SEAT_COLOUR_NAMES[seat]})"

    rulebook = Rulebook(view_of(state, seats[0]), adjudication)
    allies = [each for each in state.teams[seats[0]] if each != seats[0]]
    you = f"You are {' and '.join(map(named, seats))}"
    if allies and len(seats) == 1:
        you += f", allied with {' and '.join(map(named, allies))}"
    # The rules say "you" to one seat, which matters once they name its ally.
    whose = f"For player {seats[0]}: " if allies and len(seats) > 1 else ""
    paragraphs = [
        f"{you}. {whose}{' '.join(rulebook.block('winning').lines)}",
        _first_steps(rulebook),
        "Use the arrows and Enter, or the mouse: the line under the board always says what you "
        "can do.",
    ]
    if rulebook.block("variant").lines:
        name = plain(state.rules.name)
        paragraphs[-1] += f" This is a variant, {name}. Press ? and read its rules first."
    return paragraphs


def _first_steps(rulebook: Rulebook) -> str:
    rules = rulebook.rules
    if {"create_unit", "seize"} <= set(rules.tools) and rules.has_income:
        return (
            "Start by building units and seizing structures for income. "
            f"{rulebook.tool('create_unit')} Seize: {rulebook.tool('seize')}"
        )
    steps = [f"{capital(spaced(t))}: {rulebook.tool(t)}" for t in rules.tools_with("unit_type")]
    if orders := rules.tools_with("unit"):
        steps.append(f"Pick a unit for its orders: {', '.join(map(spaced, orders))}.")
    return " ".join(steps)
