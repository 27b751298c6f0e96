"""`bot:champion` and the levels: players that follow the search, and look again when surprised."""

from dataclasses import dataclass, field
from random import Random

from llm_arena.search import EFFORT, History, Style, best_turn
from tactics_engine import Action, View
from tactics_engine.actions import END_TURN

_USUAL_AREA = 15 * 15


@dataclass(frozen=True)
class Skill:
    """How well one of them plays."""

    effort: int = EFFORT  # positions a turn
    style: Style = field(default_factory=Style)
    forgets: int = 0  # the percentage of its units and purchases that it overlooks in a turn


class Champion:
    """Plays the search's best turn. When fog lifts, it searches again for the rest of the turn."""

    def __init__(self, random: Random, skill: Skill = Skill()) -> None:
        self._random, self._skill = random, skill
        self._seed = int(random.random() * 2**53)
        self._history = History()
        self._turn, self._effort_left = -1, 0
        self._actions: list[Action] = []
        self._known: set[object] = set()
        self._forgotten: set[object] = set()

    def recall_view(self, view: View) -> None:
        self._history.observe(view)

    def next_action(self, view: View) -> Action:
        self._history.observe(view)
        if view.position.turn != self._turn:
            self._begin_turn(view)
        elif not self._known >= _facts(view):
            self._search(view)
        action = self._next_remembered(view)
        if action is None or (view.check(action) and not self._forgotten):
            self._search(view)
            action = self._next_remembered(view)
        self._actions = self._actions[1:]
        return action if action and not view.check(action) else END_TURN

    def _begin_turn(self, view: View) -> None:
        self._turn, self._effort_left, self._actions = view.position.turn, self._effort(view), []
        self._forgotten = set()
        if self._skill.forgets:
            sites = [each.at for each in view.structures if each.owner == view.seat]
            for each in (*(unit.ref for unit in view.own_units), *sites):
                if self._random.random() * 100 < self._skill.forgets:
                    self._forgotten.add(each)
        self._search(view)

    def _effort(self, view: View) -> int:
        """A position takes longer on a large map, so fewer are searched."""
        area = len(view.position.board.grid.points)
        return self._skill.effort * 2 * _USUAL_AREA // (_USUAL_AREA + max(_USUAL_AREA, area))

    def _search(self, view: View) -> None:
        # Under fog some effort is held back for what the turn's own moves reveal.
        share = self._effort_left * 5 // 8 if view.position.fog else self._effort_left
        effort = max(share, self._effort(view) // 16, 1)
        found = best_turn(
            view,
            effort,
            seed=self._seed,
            history=self._history,
            hint=self._actions,
            style=self._skill.style,
        )
        self._effort_left -= found.positions
        self._actions, self._known = list(found.actions), _facts(view)

    def _next_remembered(self, view: View) -> Action | None:
        """Drop the actions of what it has overlooked, and those that then cannot be played."""
        while self._actions and self._forgotten:
            action = self._actions[0]
            unit = action.source and view.unit_at(action.source)
            if (unit.ref if unit else action.target) not in self._forgotten and not view.check(
                action
            ):
                break
            del self._actions[0]
        return self._actions[0] if self._actions else None


def _facts(view: View) -> set[object]:
    """What a move can reveal. An entry that was not there before calls for a new search."""
    held = {(each.at, each.owner) for each in view.structures if each.owner != view.seat}
    return {*(unit.ref for unit in view.enemy_units), *held}
