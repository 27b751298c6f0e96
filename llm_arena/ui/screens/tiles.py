"""Drawing one tile as coloured text.

Every fact has a character of its own, so the board can be read without colour. Colours are from the
256 that terminals have in common.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from rich.segment import Segment
from rich.style import Style

from llm_arena.support.text import RAISED_DIGITS
from llm_arena.ui.replay.scene import SPECTATOR, Scene
from llm_arena.ui.terminal.danger import Danger
from tactics_engine.grid import Point
from tactics_engine.mechanic import Marker
from tactics_engine.units import Unit


class TileSize(NamedTuple):
    width: int  # the first column holds the overlay's marks
    height: int


SMALL, LARGE = TileSize(5, 2), TileSize(8, 3)
SEAT_COLOURS = (240, 26, 160, 91, 130)
SEAT_COLOUR_NAMES = ("grey", "blue", "red", "purple", "brown")
_SPENT_COLOURS = (240, 60, 95, 96, 101)
_WHITE, _BLACK = 231, 16


class _TerrainStyle(NamedTuple):
    pattern: tuple[str, str, str]
    fg: int  # foreground and background colours
    bgs: tuple[int, int]  # alternating, so that tiles can be counted


_WATER = _TerrainStyle(("~ ~~ ~ ", " ~~ ~ ~", "~ ~ ~~ "), 153, (32, 32))
_TERRAIN_STYLES = {
    "p": _TerrainStyle(("       ", " .     ", "     . "), 64, (107, 113)),
    "r": _TerrainStyle(("       ", "=== ===", "       "), 94, (180, 186)),
    "f": _TerrainStyle(("♣ ♣  ♣ ", " ♣ ♣  ♣", "♣ ♣ ♣  "), 150, (28, 28)),
    "m": _TerrainStyle((" /\\    ", "/  \\/\\ ", "   /  \\"), 230, (101, 101)),
    "s": _TerrainStyle((", ,,  ,", " ,, , ,", ",  ,, ,"), 187, (58, 58)),
    "v": _TerrainStyle(("≈≈  ≈≈ ", "  ≈≈  ≈", "≈≈  ≈≈ "), 25, (116, 116)),
    "d": _TerrainStyle(("% %  % ", " % %  %", "% % %  "), 52, (173, 173)),
    "w": _WATER,
    "o": _WATER,
    "?": _TerrainStyle(("       ", " ?     ", "       "), 239, (233, 232)),
}
_STRUCTURE_BGS, _FOG_BGS = (253, 253), (238, 237)
_MARKER_BGS = {
    "fire": (208, 208), "spring": (123, 123), "wall": (246, 246), "barrel": (173, 173),
    "fallen": (250, 250),
}  # fmt: skip
# No highlight is blue, which is for water.
_REACH_BGS, _DANGER_BG, _DEADLY_BG = (230, 229), 224, 210
_CURSOR_BG, _CHOSEN_BG, _TARGET_BG, _HELP_BG = 226, 231, 214, 121
_DAMAGE_FG, _LOWERED_DIGITS, _SPENT = 88, "₀₁₂₃₄", "✓"
_SEAT_COLOURS_IN_FOG = (250, 75, 210, 177, 179)
_ROOFS = {"h": "/HQ\\", "b": "/Bl\\", "t": "/Tw\\"}
_SIGNS = {"h": "  HQ", "b": " Bldg", "t": " Tower"}
_TERRAIN_MARKS = {"h": "h", "b": "b", "t": "t", "f": "♣", "m": "^", "s": ",", "v": "≈", "d": "%"}


@dataclass(frozen=True, kw_only=True)
class Overlay:
    """The tiles to highlight on the board, by the reason for it."""

    cursor: Point | None = None
    chosen: Collection[Point] = ()  # the selected unit, or both ends of the latest action
    reach: Collection[Point] = ()
    hazardous: Collection[Point] = ()  # of those, the ones with no safe route
    targets: Collection[Point] = ()
    helped: Collection[Point] = ()
    threatened: Collection[Point] = ()  # where an enemy could hit, with no figure for it
    dangers: Mapping[Point, Danger] = field(default_factory=dict)  # to a unit that ends there
    spent: Collection[Point] = ()  # units with nothing left to do


def draw_tile(
    scene: Scene, at: Point, overlay: Overlay, size: TileSize, *, colour: bool
) -> list[list[Segment]]:
    """Draw a tile's terrain, structure, unit and marks, as a list of segments for each line."""
    state = scene.state
    tile = state.board.grid.tiles[at]
    code, unit = state.board.terrain(tile), state.units.get(tile)
    fogged = code != "?" and not scene.visible >> tile & 1
    if terrain := _TERRAIN_STYLES.get(code):
        lines, fg, bgs = list(terrain.pattern), terrain.fg, terrain.bgs
        fg = terrain.bgs[0] if fogged else fg
    else:
        owner = state.owner(tile)
        lines, bgs = _structure_lines(code, owner, size), _STRUCTURE_BGS
        fg = (_SEAT_COLOURS_IN_FOG if fogged else SEAT_COLOURS)[owner]
    if markers := scene.markers.get(at):
        lines = _marker_lines(markers, lines, size)
        fg, bgs = _WHITE if fogged else _BLACK, _MARKER_BGS.get(markers[-1].kind, bgs)
    bg = (_FOG_BGS if fogged else bgs)[sum(at) % 2]
    # Danger must not make unexplored tiles look like ground that a unit could walk on.
    if highlight := _highlight(at, overlay) if code != "?" or at == overlay.cursor else None:
        fg, bg = 240 if terrain else SEAT_COLOURS[state.owner(tile)], highlight
    body = _style(fg, bg, bold=not terrain)
    edge = _style(_BLACK if highlight else _DANGER_BG, bg, bold=True)
    spent = unit is not None and (at in overlay.spent or scene.is_spent(unit))
    if unit:
        lines = _unit_lines(scene, unit, code, size, spent)
        side = (_SPENT_COLOURS if spent else SEAT_COLOURS)[unit.owner]
        pair = (side, _CURSOR_BG) if at == overlay.cursor else (252 if spent else _WHITE, side)
        body = _style(*pair, bold=not spent)
    if not colour:
        body = edge = Style(reverse=at == overlay.cursor, bold=bool(unit) and not spent)
    blank = "░" if fogged and not colour else " "
    marks = [_mark(at, overlay), *" " * (size.height - 2), "!" if at in overlay.threatened else " "]
    edges = [edge] * size.height
    if (height := scene.height(tile)) and marks[1] == " ":
        marks[1] = RAISED_DIGITS[height]
        digit_fg = _WHITE if fogged and not highlight else _BLACK
        edges[1] = _style(digit_fg, bg, bold=True) if colour else edge
    width = size.width - 1
    drawn = [
        [
            Segment(mark.replace(" ", blank), margin),
            Segment(f"{line:<{width}.{width}}".replace(" ", " " if unit else blank), body),
        ]
        for mark, margin, line in zip(marks, edges, lines, strict=False)
    ]
    if danger := overlay.dangers.get(at):
        style = _danger_style(danger) if colour else Style(bold=True, underline=True)
        drawn[-1] = _with_damage(drawn[-1], danger, unit, style)
    return drawn


def _with_damage(
    line: list[Segment], danger: Danger, unit: Unit | None, style: Style
) -> list[Segment]:
    """A tile's last line with the damage at its end. A unit's HP stays, on the edge if need be."""
    edge, body = line
    damage = f"{'†' if danger.is_deadly else '-'}{min(danger.damage, 99)}"
    room = len(body.text) - len(damage)
    kept = f"{unit.hp:<{room}}" if unit else body.text[:room]
    margin = [edge] if len(kept) == room else []
    return [*margin, Segment(kept[: room + 1], body.style), Segment(damage, style)]


def _danger_style(danger: Danger) -> Style:
    if danger.is_deadly:
        return _style(_WHITE, _DAMAGE_FG, bold=True)
    return _style(_DAMAGE_FG, _DANGER_BG, bold=True)


def _highlight(at: Point, overlay: Overlay) -> int | None:
    if at == overlay.cursor:
        return _CURSOR_BG
    if at in overlay.targets:
        return _TARGET_BG
    if at in overlay.helped:
        return _HELP_BG
    if at in overlay.chosen:
        return _CHOSEN_BG
    if danger := overlay.dangers.get(at):
        return _DEADLY_BG if danger.is_deadly else _DANGER_BG
    if at in overlay.reach:
        return _REACH_BGS[sum(at) % 2]
    return _DANGER_BG if at in overlay.threatened else None


def _mark(at: Point, overlay: Overlay) -> str:
    marked = {
        ">": [overlay.cursor],
        "x": overlay.targets,
        "-": overlay.hazardous,
        "o": overlay.helped,
        "*": overlay.chosen,
        "+": overlay.reach,
    }
    return next((mark for mark, tiles in marked.items() if at in tiles), " ")


def _structure_lines(code: str, owner: int, size: TileSize) -> list[str]:
    wall = f"|P{owner}|" if owner else "|__|"
    if size == SMALL:
        return [_ROOFS[code], wall]
    return [" /--\\", f" {wall}", _SIGNS[code]]


def _marker_lines(markers: list[Marker], ground: list[str], size: TileSize) -> list[str]:
    """A variant's things over the ground's lines, of which the first stays to tell the terrain."""
    top = markers[-1]
    marks = (
        "".join(each.mark for each in reversed(markers)) if markers[1:] else top.mark + top.label
    )
    if size == SMALL:
        return [ground[0], marks]
    return [ground[0], top.kind, f"{marks:<5}{f'P{top.owner}' if top.owner else ''}"]


def _unit_lines(scene: Scene, unit: Unit, code: str, size: TileSize, spent: bool) -> list[str]:
    """A unit under the name that it has in calls and in the replay."""
    label, done = scene.code(unit), _SPENT * spent
    under, marks = _TERRAIN_MARKS.get(code, ""), scene.marks(unit)
    marks = "".join(each.mark for each in scene.markers.get(unit.at, ())) + marks
    if size == SMALL:
        # In a player's view the name tells the owner, unless there are several others.
        is_plain = scene.viewer == unit.owner or (
            scene.viewer != SPECTATOR and len(scene.state.seats) == 2
        )
        owner = "" if is_plain else _LOWERED_DIGITS[unit.owner]
        hp = f"{unit.hp:<2}"
        room = max(0, 4 - len(hp))  # an army's HP can run to three or four digits
        return [f"{label}{owner}{done}", hp + (marks[:room] + under)[:room].rjust(room)]
    width, name = size.width - 1, scene.state.rules.units[unit.kind].name
    marks += under
    hp = f"{unit.hp} HP" if len(f"{unit.hp} HP{marks}") <= width else str(unit.hp)
    return [
        f"{label + done:<{width - 2}}P{unit.owner}",
        name if len(name) <= width else f"{name[:4]}.",
        f"{hp}{marks:>{width - len(hp)}}",
    ]


@cache
def _style(fg: int, bg: int, *, bold: bool) -> Style:
    return Style(color=f"color({fg})", bgcolor=f"color({bg})", bold=bold)


def seat_style(seat: int) -> Style:
    return _style(_WHITE, SEAT_COLOURS[seat], bold=True)
