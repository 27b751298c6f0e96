"""What a tile looks like. Every fact has a character of its own, so colour is only a help.

Colours are from the 256 that terminals have in common.
"""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from rich.segment import Segment
from rich.style import Style

from llm_arena.review.scene import Scene
from llm_arena.text import RAISED_DIGITS
from tactics_engine.grid import Point
from tactics_engine.units import Unit


class TileSize(NamedTuple):
    width: int  # the first column holds the overlay's marks
    height: int


SMALL, LARGE = TileSize(5, 2), TileSize(8, 3)
SEAT_COLOURS = (240, 26, 160, 91, 130)
SEAT_COLOUR_NAMES = ("grey", "blue", "red", "purple", "brown")
_SPENT_COLOURS = (240, 60, 95, 96, 101)
_WHITE, _BLACK = 231, 16


class _Ground(NamedTuple):
    pattern: tuple[str, str, str]
    ink: int
    papers: tuple[int, int]  # alternating, so that tiles can be counted


_WATER = _Ground(("~ ~~ ~ ", " ~~ ~ ~", "~ ~ ~~ "), 153, (32, 32))
_GROUNDS = {
    "p": _Ground(("       ", " .     ", "     . "), 64, (107, 113)),
    "r": _Ground(("       ", "=== ===", "       "), 94, (180, 186)),
    "f": _Ground(("♣ ♣  ♣ ", " ♣ ♣  ♣", "♣ ♣ ♣  "), 150, (28, 28)),
    "m": _Ground((" /\\    ", "/  \\/\\ ", "   /  \\"), 230, (101, 101)),
    "s": _Ground((", ,,  ,", " ,, , ,", ",  ,, ,"), 187, (58, 58)),
    "v": _Ground(("≈≈  ≈≈ ", "  ≈≈  ≈", "≈≈  ≈≈ "), 25, (116, 116)),
    "d": _Ground(("% %  % ", " % %  %", "% % %  "), 52, (173, 173)),
    "w": _WATER,
    "o": _WATER,
    "?": _Ground(("       ", " ?     ", "       "), 239, (233, 232)),
}
_STRUCTURE_PAPERS, _FOG_PAPERS = (253, 253), (238, 237)
_REACH_PAPERS, _RISKY_REACH_PAPERS, _DANGER_PAPERS = (117, 153), (147, 183), (174, 181)
_CURSOR_PAPER, _CHOSEN_PAPER, _TARGET_PAPER, _HELP_PAPER = 226, 230, 214, 121
_SEAT_COLOURS_IN_FOG = (250, 75, 210, 177, 179)
_ROOFS = {"h": "/HQ\\", "b": "/Bl\\", "t": "/Tw\\"}
_SIGNS = {"h": "  HQ", "b": " Bldg", "t": " Tower"}
_UNDERFOOT = {"h": "h", "b": "b", "t": "t", "f": "♣", "m": "^", "s": ",", "v": "≈", "d": "%"}


@dataclass(frozen=True, kw_only=True)
class Overlay:
    cursor: Point | None = None
    chosen: Collection[Point] = ()  # the unit in hand, or both ends of the latest action
    reach: Collection[Point] = ()
    perilous: Collection[Point] = ()  # of those, the ones with no safe route
    targets: Collection[Point] = ()
    helped: Collection[Point] = ()
    danger: Collection[Point] = ()
    spent: Collection[Point] = ()  # units with nothing left to do


def draw_tile(
    scene: Scene, at: Point, overlay: Overlay, size: TileSize, *, colour: bool
) -> list[list[Segment]]:
    """One list of segments for each of the tile's lines."""
    state = scene.state
    tile = state.board.grid.tiles[at]
    code, unit = state.board.terrain(tile), state.units.get(tile)
    fogged = code != "?" and not scene.visible >> tile & 1
    if ground := _GROUNDS.get(code):
        lines, ink, papers = list(ground.pattern), ground.ink, ground.papers
        ink = ground.papers[0] if fogged else ink
    else:
        owner = state.owner(tile)
        lines, papers = _structure(code, owner, size), _STRUCTURE_PAPERS
        ink = (_SEAT_COLOURS_IN_FOG if fogged else SEAT_COLOURS)[owner]
    paper = (_FOG_PAPERS if fogged else papers)[sum(at) % 2]
    # Danger must not make unexplored tiles look like ground that a unit could walk on.
    if tint := _tint(at, overlay) if code != "?" or at == overlay.cursor else None:
        ink, paper = 240 if ground else SEAT_COLOURS[state.owner(tile)], tint
    body = _style(ink, paper, bold=not ground)
    edge = _style(_BLACK if tint else _DANGER_PAPERS[0], paper, bold=True)
    if unit:
        spent = at in overlay.spent or scene.is_spent(unit)
        lines = _token(scene, unit, code, size, spent)
        side = (_SPENT_COLOURS if spent else SEAT_COLOURS)[unit.owner]
        pair = (side, _CURSOR_PAPER) if at == overlay.cursor else (252 if spent else _WHITE, side)
        body = _style(*pair, bold=not spent)
    if not colour:
        body = edge = Style(reverse=at == overlay.cursor, bold=unit is not None)
    blank = "░" if fogged and not colour else " "
    marks = [_mark(at, overlay), *" " * (size.height - 2), "!" if at in overlay.danger else " "]
    edges = [edge] * size.height
    if (height := scene.height(tile)) and marks[1] == " ":
        marks[1] = RAISED_DIGITS[height]
        edges[1] = (
            _style(_WHITE if fogged and not tint else _BLACK, paper, bold=True) if colour else edge
        )
    width = size.width - 1
    return [
        [
            Segment(mark.replace(" ", blank), margin),
            Segment(f"{line:<{width}.{width}}".replace(" ", " " if unit else blank), body),
        ]
        for mark, margin, line in zip(marks, edges, lines, strict=False)
    ]


def _tint(at: Point, overlay: Overlay) -> int | None:
    if at == overlay.cursor:
        return _CURSOR_PAPER
    if at in overlay.targets:
        return _TARGET_PAPER
    if at in overlay.helped:
        return _HELP_PAPER
    if at in overlay.chosen:
        return _CHOSEN_PAPER
    if at in overlay.danger:
        return (_RISKY_REACH_PAPERS if at in overlay.reach else _DANGER_PAPERS)[sum(at) % 2]
    return _REACH_PAPERS[sum(at) % 2] if at in overlay.reach else None


def _mark(at: Point, overlay: Overlay) -> str:
    marked = {
        ">": [overlay.cursor],
        "x": overlay.targets,
        "-": overlay.perilous,
        "o": overlay.helped,
        "*": overlay.chosen,
        "+": overlay.reach,
    }
    return next((mark for mark, tiles in marked.items() if at in tiles), " ")


def _structure(code: str, owner: int, size: TileSize) -> list[str]:
    wall = f"|P{owner}|" if owner else "|__|"
    if size == SMALL:
        return [_ROOFS[code], wall]
    return [" /--\\", f" {wall}", _SIGNS[code]]


def _token(scene: Scene, unit: Unit, code: str, size: TileSize, spent: bool) -> list[str]:
    name = scene.state.rules.units[unit.kind].name
    name = name.lower() if spent else name
    under, marks = _UNDERFOOT.get(code, ""), scene.marks(unit)
    if size == SMALL:
        return [f"{name[:3]}{unit.owner}", f"{unit.hp:<2}{(marks[:2] + under)[:2]:>2}"]
    name = name if len(name) < size.width else f"{name[:4]}."
    return [name, f"{unit.hp} HP", f"P{unit.owner}{marks + under:>5}"]


@cache
def _style(ink: int, paper: int, *, bold: bool) -> Style:
    return Style(color=f"color({ink})", bgcolor=f"color({paper})", bold=bold)


def seat_style(seat: int) -> Style:
    return _style(_WHITE, SEAT_COLOURS[seat], bold=True)
