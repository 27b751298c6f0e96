"""The board as a widget. It draws only the lines in view, and scrolls when the map is larger."""

from dataclasses import dataclass

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from llm_arena.ui.replay.scene import Scene
from llm_arena.ui.screens.tiles import LARGE, SMALL, Overlay, draw_tile
from tactics_engine.grid import Point

_GUTTER = 3  # for the row numbers, which stay in view like the column numbers
_MARGIN = 2  # tiles kept in view around the one that is followed


class BoardWidget(ScrollView, can_focus=False):
    """Shows a Scene with an Overlay, in large tiles if they fit, and reports the mouse."""

    @dataclass
    class Pointed(Message):
        """The mouse moved to a tile, or clicked it."""

        at: Point
        clicked: bool

    def __init__(self) -> None:
        super().__init__()
        self._scene: Scene | None = None
        self._overlay = Overlay()
        self._tile = SMALL
        self._tiles: dict[Point, list[list[Segment]]] = {}
        self._followed: Point | None = None
        self._hovered: Point | None = None

    def show(self, scene: Scene | None, overlay: Overlay, follow: Point | None = None) -> None:
        """Draw a scene, or nothing for None. `follow` is scrolled into view when it changes."""
        self._scene, self._overlay = scene, overlay
        self._lay_out()
        if follow and follow != self._followed:
            self._followed = follow
            self._scroll_to_followed()

    def offset_of(self, at: Point) -> tuple[int, int]:
        """The cell at which a tile starts, counted from the widget's top left corner."""
        left, top = self.scroll_offset
        return _GUTTER + at[0] * self._tile.width - left, 1 + at[1] * self._tile.height - top

    def on_resize(self) -> None:
        self._lay_out()
        self.call_after_refresh(self._scroll_to_followed)

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if (at := self._tile_under(event)) and at != self._hovered:
            self._hovered = at
            self.post_message(self.Pointed(at, clicked=False))

    def on_click(self, event: events.Click) -> None:
        if event.button == 1 and (at := self._tile_under(event)):
            self.post_message(self.Pointed(at, clicked=True))

    def render_line(self, y: int) -> Strip:
        width, base_style = self.scrollable_content_region.width, self.rich_style
        if self._scene is None:
            return Strip.blank(width, base_style)
        grid, (left, top) = self._scene.state.board.grid, self.scroll_offset
        row, line = divmod(y - 1 + top, self._tile.height)
        faint = base_style + Style(dim=True)
        first, cropped = divmod(left, self._tile.width)
        columns = range(first, min(grid.width, first + width // self._tile.width + 2))
        if y == 0:
            segments = [Segment(f"{x:^{self._tile.width}}", faint) for x in columns]
        elif row < grid.height:
            segments = [
                part for x in columns for part in self._tile_lines(self._scene, (x, row))[line]
            ]
        else:
            return Strip.blank(width, base_style)
        number = Segment(f"{row if y and line == 0 else '':>2} ", faint)
        tiles = Strip(segments).crop_extend(cropped, cropped + width - _GUTTER, base_style)
        return Strip([number, *tiles])

    def _tile_lines(self, scene: Scene, at: Point) -> list[list[Segment]]:
        if at not in self._tiles:
            colour = not self.app.no_color
            self._tiles[at] = draw_tile(scene, at, self._overlay, self._tile, colour=colour)
        return self._tiles[at]

    def _lay_out(self) -> None:
        self._tiles.clear()
        if self._scene:
            grid, room = self._scene.state.board.grid, self.outer_size
            large, small = (
                Size(_GUTTER + grid.width * tile.width, 1 + grid.height * tile.height)
                for tile in (LARGE, SMALL)
            )
            fits = large.width <= room.width and large.height <= room.height
            self._tile, self.virtual_size = (LARGE, large) if fits else (SMALL, small)
        self.refresh()

    def _scroll_to_followed(self) -> None:
        if self._followed:
            (x, y), (width, height) = self._followed, self._tile
            tile = Region(x * width, y * height, _GUTTER + width, 1 + height)
            around = tile.grow((_MARGIN * height, _MARGIN * width) * 2)
            self.scroll_to_region(around, animate=False, immediate=True, force=True)

    def _tile_under(self, event: events.MouseEvent) -> Point | None:
        if self._scene is None or event.x < _GUTTER or event.y < 1:
            return None
        left, top = self.offset_of((0, 0))
        at = (event.x - left) // self._tile.width, (event.y - top) // self._tile.height
        return at if at in self._scene.state.board.grid.tiles else None
