"""Drawing a position."""

from rich.text import Text

from llm_arena.support.text import RAISED_DIGITS
from llm_arena.ui.replay.scene import Scene
from tactics_engine import State
from tactics_engine.board import HEIGHTS

SEAT_COLOURS = ("default", "bright_cyan", "bright_red", "bright_magenta", "bright_yellow")
_NARROWEST = 3  # a column is wider if a unit needs it
_LEGEND = (
    ". plain  = road  f forest  ^ mountain  ~ water  h HQ  b Building  t Tower\n"
    "t2 is player 2's Tower, and 2:W1t is player 2's Warrior W1 on a Tower."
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
    things = "  ".join(f"{mark} {kind}" for kind, mark in state.rules.marker_marks.items())
    features = "\n".join(filter(None, [features, things]))
    return [f"{terrain}\n{features}" if features else terrain, units]


def draw(state: State, visible: int | None = None) -> Text:
    """The true board. Tiles outside `visible` are shaded."""
    grid = state.board.grid
    cells = {at: _cell(state, tile) for at, tile in grid.tiles.items()}
    for at, markers in Scene(state).markers.items():
        cells[at] = cells[at][0] + "".join(each.mark for each in markers), cells[at][1]
    widths = [
        1 + max(_NARROWEST, *(len(cells[x, y][0]) for y in range(grid.height)))
        for x in range(grid.width)
    ]
    numbers = "".join(f"{x:<{width}}" for x, width in enumerate(widths))
    picture = Text(f"   {numbers}".rstrip(), no_wrap=True)
    picture.stylize("grey50")
    for y in range(grid.height):
        picture.append(f"\n{y:>2} ", "grey50")
        for x, width in enumerate(widths):
            symbol, style = cells[x, y]
            shaded = visible is not None and not visible >> grid.tiles[x, y] & 1
            picture.append(f"{symbol:<{width}}", f"{style} on grey15" if shaded else style)
    return picture


def _cell(state: State, tile: int) -> tuple[str, str]:
    """A tile's symbol, and its style."""
    code, owner = state.board.terrain(tile), state.owner(tile)
    height = RAISED_DIGITS[state.board.height(tile)] if state.board.levels else ""
    if unit := state.units.get(tile):
        label, under = Scene(state).code(unit), "" if code in _TERRAIN else code
        return f"{unit.owner}:{label}{under}{height}", f"bold {SEAT_COLOURS[unit.owner]}"
    symbol, style = _TERRAIN.get(code) or (f"{code}{owner or ''}", SEAT_COLOURS[owner])
    return symbol + height, style
