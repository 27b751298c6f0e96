"""What a reply's orders showed of the board, beyond what their events say."""

from collections.abc import Iterable
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from llm_arena.prompting.facts import SightingFacts
from tactics_engine import View
from tactics_engine.events import Event, Seized
from tactics_engine.view import Structure


class Strip(NamedTuple):
    """Neighbouring tiles of one row, with a code and a height for each."""

    y: int
    left: int
    right: int
    terrain: str
    heights: str  # empty where all heights are the usual ones


class Uncovered:
    """The difference between two Views of one player in one turn."""

    def __init__(self, before: View, after: View, events: Iterable[Event]) -> None:
        self._before, self._after = before, after
        self._seized = {event.at for event in events if isinstance(event, Seized)}
        self.sight_changed = before.visible != after.visible

    @cached_property
    def terrain(self) -> list[Strip]:
        """The tiles that were unexplored."""
        was, now = (v.position.knowledge[v.seat].explored for v in (self._before, self._after))
        board, strips = self._after.position.board, []
        points = enumerate(board.grid.points_in(now & ~was))
        for (y, _), run in groupby(points, key=lambda each: (each[1][1], each[1][0] - each[0])):
            left, *_ = columns = [x for _, (x, _) in run]
            span = slice(left, columns[-1] + 1)
            heights = board.height_rows()[y][span] if board.levels else ""
            strips.append(Strip(y, left, columns[-1], board.rows()[y][span], heights))
        return strips

    @cached_property
    def structures(self) -> list[Structure]:
        """Those that are new, or whose owner or HP is not what the player would think."""
        before = self._before.structures
        unchanged = {each[:4] for each in before}
        told = self._seized & {each.at for each in before if each.in_sight}
        return [s for s in self._after.structures if s[:4] not in unchanged and s.at not in told]

    @cached_property
    def lost(self) -> list[SightingFacts]:
        """The enemies that went out of sight."""
        after, before = self._after, self._before.memory.last_seen
        return [SightingFacts(after, each) for each in after.last_seen if each not in before]
