"""The welcome and the help pages. Keys and legend are written here; rules are the Rulebook's."""

from collections.abc import Sequence

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from llm_arena.game.outcome import Adjudication
from llm_arena.support.text import plain
from llm_arena.ui.screens.cards import unit_specials, unit_stats
from llm_arena.ui.screens.dialogs import prose
from llm_arena.ui.screens.rulebook import HelpSection, Rulebook
from llm_arena.ui.screens.tiles import SEAT_COLOUR_NAMES
from tactics_engine import Ruleset, State
from tactics_engine.board import HEIGHTS
from tactics_engine.view import view_of

GAME_KEYS = [
    "Arrows or mouse   point at a tile, or choose in a menu",
    "Enter or click    pick a unit, move it, aim it, or open a Building",
    "Esc, right click  go back",
    "Tab               go to the next unit or Building that you can use",
    "b                 build",
    "w                 make a unit wait",
    "u                 take a move back",
    "d                 show or hide the damage that the enemies in sight could do",
    "e                 end the turn",
    "l                 read the whole log",
    "q                 save and quit, or resign",
]
_LEGEND = HelpSection(
    "The board",
    [
        "W2     your second Warrior, with its HP below; W2✓ has had its turn",
        "eW1    an enemy's Warrior; aW1 is an ally's, and W1₂ is player 2's",
        "/HQ\\   an HQ; /Bl\\ is a Building and /Tw\\ a Tower",
        "|P1|   a structure of player 1; |__| is neutral",
        "h b t  after a unit's HP: it stands on an HQ, a Building or a Tower",
        "z »    paralyzed, hasted      ↑ ¤  attack buff, defence buff",
        ". =    plain, road            ♣ /\\ forest, mountain      ~ water",
        "?      unexplored             grey or ░  seen before, now out of sight",
        "> *    the cursor, the unit in hand or the latest action",
        "+ !    can move here, could be hit here next turn",
        "-7 †18 the damage that the unit could take here; † would kill it",
        "x o    can attack this enemy, can help this friend",
    ],
)


_VARIANT_LEGEND = {
    "eighths": ", ,    swamp",
    "rivers": "≈≈     a river",
    "dangerous_terrain": "% %    dangerous ground",
}


def _legend(rules: Ruleset) -> HelpSection:
    title, lines = _LEGEND
    added = [line for name, line in _VARIANT_LEGEND.items() if name in rules.in_play]
    added += [f"{tag.marks:6} {tag.key}" for tag in rules.tags.values() if tag.marks]
    added += ["¹ ² ³  at a tile's left edge: its height"] * (HEIGHTS in rules.features)
    added += ["-      can move here, but may be hurt on the way"] * rules.perilous
    return HelpSection(title, lines + added)


def help_pages(rulebook: Rulebook, keys: list[str]) -> dict[str, RenderableType]:
    """The tabs of the help screen, by title."""
    rules = rulebook.rules
    cards = [
        HelpSection(
            f"{kind.name}, {kind.cost} gold",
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
        "Start by building units and seizing structures for income. "
        f"{rulebook.tool('create_unit')} Seize: {rulebook.tool('seize')}",
        "Use the arrows and Enter, or the mouse: the line under the board always says what you "
        "can do.",
    ]
    if rulebook.block("variant").lines:
        name = plain(state.rules.name)
        paragraphs[-1] += f" This is a variant, {name}. Press ? and read its rules first."
    return paragraphs
