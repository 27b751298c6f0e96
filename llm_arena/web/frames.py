"""What one viewer sees at each moment, as the changes since the moment before.

A frame maps keys to things to draw: `u...` for a unit, `s...` for a structure, `sight` for the
fog and `gold`. The page only copies these, so it needs to know no rule.
"""

from collections.abc import Callable
from typing import Any

from llm_arena.review.moments import Review
from llm_arena.review.scene import Scene
from llm_arena.review.story import focus
from llm_arena.text import capital
from tactics_engine.grid import tiles_in
from tactics_engine.mechanics.comeback import comeback_bonus
from tactics_engine.mechanics.dormancy import dormant
from tactics_engine.structures import structure_hp
from tactics_engine.units import Unit

Frame = dict[str, Any]


def frames(review: Review, viewer: int, text_number: Callable[[str], int]) -> list[list[Any]]:
    """For each moment: the changed keys (None for one that is gone), the story, and its places."""
    painter, earlier = _Painter(text_number), Frame()
    rows: list[list[Any]] = []
    for moment in review.moments:
        if rows and moment.step is None:
            rows.append([{}, text_number(""), None, None])
            continue
        scene = Scene.seen_by(viewer, moment.state)
        frame = painter.frame(scene)
        changes = {key: value for key, value in frame.items() if earlier.get(key) != value}
        changes |= dict.fromkeys(sorted(earlier.keys() - frame.keys()))
        story = text_number(" ".join(moment.story(scene)))
        rows.append([changes, story, *focus(moment.events(viewer), scene)])
        earlier = frame
    return rows


class _Painter:
    """Little changes in one step, so each part of a frame is kept for as long as it holds."""

    def __init__(self, text_number: Callable[[str], int]) -> None:
        self._text_number = text_number
        self._units: dict[tuple[Unit, bool, int], tuple[str, list[Any]]] = {}
        self._structures: dict[tuple[object, ...], Frame] = {}
        self._sights: dict[tuple[int, int], int] = {}

    def frame(self, scene: Scene) -> Frame:
        state = scene.state
        frame = dict(self._unit(scene, unit) for unit in state.units.values())
        held = (
            state.board.structures,
            *state.holdings,
            *state.structure_hp.items(),
            *dormant(state).values(),
        )
        if held not in self._structures:
            self._structures[held] = _structures(scene)
        gold = [scene.gold(seat) for seat in state.seats]
        return frame | self._structures[held] | {"sight": self._sight(scene), "gold": gold}

    def _unit(self, scene: Scene, unit: Unit) -> tuple[str, list[Any]]:
        key = unit, unit.owner == scene.state.mover, comeback_bonus(scene.state, unit.owner)
        if key not in self._units:
            code, conditions = scene.code(unit), ", ".join(scene.conditions(unit))
            title = self._text_number(capital(scene.full_title(unit)))
            look = [*unit.at, unit.owner, unit.kind, code, unit.hp, int(scene.is_spent(unit))]
            marks = [title, self._text_number(conditions), scene.marks(unit)]
            self._units[key] = f"u{unit.owner}{code}", look + marks
        return self._units[key]

    def _sight(self, scene: Scene) -> int:
        """A digit for each tile: 0 in sight, 1 seen before, 2 unexplored."""
        board = scene.state.board
        key = visible, explored = scene.visible, sum(board.masks.values())
        if key not in self._sights:
            tiles = board.grid.tiles.values()
            digits = (2 - (visible >> tile & 1) - (explored >> tile & 1) for tile in tiles)
            self._sights[key] = self._text_number("".join(map(str, digits)))
        return self._sights[key]


def _structures(scene: Scene) -> Frame:
    state, board = scene.state, scene.state.board
    levels = {board.grid.tiles[at]: [site.level] for at, site in dormant(state).items()}
    return {
        f"s{tile}": [
            *board.grid.points[tile], state.owner(tile), board.terrain(tile),
            structure_hp(state, tile), *levels.get(tile, ()),
        ]
        for tile in tiles_in(board.structures)
    }  # fmt: skip
