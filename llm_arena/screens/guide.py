"""What a newcomer is told: the welcome, and the pages of the help."""

from rich.text import Text

from llm_arena.match.outcome import Adjudication
from llm_arena.screens import rulebook
from llm_arena.screens.dialogs import prose
from llm_arena.screens.tiles import SEAT_COLOUR_NAMES
from llm_arena.text import plain
from tactics_engine import Ruleset, State
from tactics_engine.board import HEIGHTS

_KEYS = [
    "Arrows or mouse   point at a tile, or choose in a menu",
    "Enter or click    pick a unit, move it, aim it, or open a Building",
    "Esc, right click  go back",
    "Tab               go to the next unit or Building that you can use",
    "b                 build",
    "w                 make a unit wait",
    "u                 take a move back",
    "d                 show or hide where known enemies can hit next turn",
    "e                 end the turn",
    "l                 read the whole log",
    "q                 save and quit, or resign",
]
_LEGEND: rulebook.Section = (
    "The board",
    [
        "War1   a Warrior of player 1, with its HP below; war1 has had its turn",
        "/HQ\\   an HQ; /Bl\\ is a Building and /Tw\\ a Tower",
        "|P1|   a structure of player 1; |__| is neutral",
        "h b t  after a unit's HP: it stands on an HQ, a Building or a Tower",
        "z »    paralyzed, hasted      ↑ ¤  attack buff, defence buff",
        ". =    plain, road            ♣ /\\ forest, mountain      ~ water",
        "?      unexplored             grey or ░  seen before, now out of sight",
        "> *    the cursor, the unit in hand or the latest action",
        "+ !    can move here, can be hit here next turn",
        "x o    can attack this enemy, can help this friend",
    ],
)


_VARIANT_LEGEND = {
    "eighths": ", ,    swamp",
    "rivers": "≈≈     a river",
    "dangerous_terrain": "% %    dangerous ground",
    "facing": "▲▼◄►   the way that a unit faces",
    "discipline": "«      routed",
    "standing_orders": "E D    under orders to explore, to defend",
}


def legend(rules: Ruleset) -> rulebook.Section:
    title, lines = _LEGEND
    added = [line for name, line in _VARIANT_LEGEND.items() if name in rules.in_play]
    added += ["¹ ² ³  at a tile's left edge: its height"] * (HEIGHTS in rules.features)
    added += ["-      can move here, but may be hurt on the way"] * rules.perilous
    return title, lines + added


def help_pages(state: State, adjudication: Adjudication) -> dict[str, Text]:
    return {
        "Keys": prose([("Keys", _KEYS), legend(state.rules)]),
        "Rules": prose(
            (title, [f"- {line}" for line in lines])
            for title, lines in rulebook.sections(state, adjudication)
        ),
        "Units": prose(rulebook.unit_cards(state.rules)),
    }


def welcome(state: State, adjudication: Adjudication, seats: list[int]) -> list[str]:
    def named(seat: int) -> str:
        return f"player {seat} ({SEAT_COLOUR_NAMES[seat]})"

    allies = [each for each in state.teams[seats[0]] if each != seats[0]]
    you = f"You are {' and '.join(map(named, seats))}"
    if allies and len(seats) == 1:
        you += f", allied with {' and '.join(map(named, allies))}"
    win, *limit = rulebook.goal(state, adjudication)
    if state.rules.mechanics or state.rules.shuffle_percent:
        limit.append(
            f"This is a variant, {plain(state.rules.name)}. Press ? and read its rules first."
        )
    return [
        f"{you}. {win}",
        "Buy units at your Buildings. Walk them onto Towers and Buildings and seize those for "
        "more gold. Use the arrows and Enter, or the mouse: the line under the board always says "
        "what you can do.",
        *limit,
    ]
