"""Drawing a position."""

from rich.text import Text

from llm_arena.support.text import RAISED_DIGITS
from tactics_engine import State
from tactics_engine.board import HEIGHTS

SEAT_COLOURS = ("default", "bright_cyan", "bright_red", "bright_magenta", "bright_yellow")
_LEGEND = (
    ". plain  = road  f forest  ^ mountain  ~ water  h HQ  b Building  t Tower\n"
    "Capitals are units and a digit is the owner: W1t is player 1's Warrior on a Tower."
)
_TERRAIN = {
    "p": (".", "grey50"),
    "r": ("=", "tan"),
    "f": ("f", "green"),
    "m": ("^", "grey70"),
    "w": ("~", "blue"),
    "o": ("~", "blue"),
    "s": ("s", "dark_olive_green3"),
    "v": ("v", "sky_blue1"),
    "d": ("d", "orange_red1"),
}
_FEATURES = {"s": "s swamp", "v": "v river", "d": "d dangerous", HEIGHTS: "a raised digit: height"}


def legend(state: State) -> list[str]:
    """Of the terrain, and then of the units."""
    terrain, units = _LEGEND.splitlines()
    features = "  ".join(_FEATURES[code] for code in state.board.features())
    return [f"{terrain}\n{features}" if features else terrain, units]


def draw(state: State, visible: int | None = None) -> Text:
    """The true board. Tiles outside `visible` are shaded."""
    grid = state.board.grid
    picture = Text("   " + "".join(f"{x:<4}" for x in range(grid.width)).rstrip(), no_wrap=True)
    picture.stylize("grey50")
    for y, row in enumerate(state.board.rows()):
        picture.append(f"\n{y:>2} ", "grey50")
        for x, code in enumerate(row):
            tile = grid.tiles[x, y]
            owner = state.owner(tile)
            if unit := state.units.get(tile):
                mark = code if code not in _TERRAIN else ""
                symbol, style = f"{unit.kind}{unit.owner}{mark}", f"bold {SEAT_COLOURS[unit.owner]}"
            elif code in _TERRAIN:
                symbol, style = _TERRAIN[code]
            else:
                symbol, style = f"{code}{owner or ''}", SEAT_COLOURS[owner]
            symbol += RAISED_DIGITS[state.board.height(tile)] if state.board.levels else ""
            shaded = visible is not None and not visible >> tile & 1
            picture.append(f"{symbol:<4}", f"{style} on grey15" if shaded else style)
    return picture
