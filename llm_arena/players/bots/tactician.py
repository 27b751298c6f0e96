"""`bot:tactician`: plans unit by unit, with focused fire and an eye on what could hit back."""

from collections import deque
from random import Random

from llm_arena.players.bots.draft import Draft
from llm_arena.players.bots.intel import Intel
from llm_arena.players.bots.planner import Planner
from llm_arena.players.bots.situation import Situation
from llm_arena.players.bots.stances import next_facing
from llm_arena.players.bots.weights import TACTICIAN
from tactics_engine import Action, State, View
from tactics_engine.actions import END_TURN
from tactics_engine.dice import MedianDice
from tactics_engine.mechanics.discipline import ROUTED
from tactics_engine.step import perform


class Tactician:
    """Follows its plan for as long as the game goes as foreseen, and then makes another."""

    weights = TACTICIAN

    def __init__(self, random: Random) -> None:
        self._random = random
        self._intel = Intel()
        self._plan: deque[Action] = deque()
        self._foreseen: State | None = None

    def next_action(self, view: View) -> Action:
        self._intel.observe(view)
        if not self._plan or self._surprised(view) or view.check(self._plan[0]):
            situation = Situation(view, self._intel.guess(view, self.weights), self.weights)
            planner = Planner(situation, self._random)
            draft = self._choose(planner)
            self._plan = deque(action for each in draft.history() for action in each.actions)
            self._plan += [*planner.recruiter.builds(draft.outlook), END_TURN]
            self._foreseen = situation.start.copy()
        if self._plan[0] == END_TURN and (facing := next_facing(view)):
            return facing
        action = self._plan.popleft()
        assert self._foreseen
        perform(self._foreseen, action, MedianDice())
        return action

    def _choose(self, planner: Planner) -> Draft:
        return planner.complete(planner.start)

    def _surprised(self, view: View) -> bool:
        assert self._foreseen
        foreseen = self._foreseen.units
        return self._foreseen.turn != view.position.turn or any(
            tile not in foreseen
            or foreseen[tile].hp != unit.hp
            or foreseen[tile].tag(ROUTED) != unit.tag(ROUTED)
            for tile, unit in view.position.units.items()
        )
