"""`bot:tactician`: plans unit by unit, with focused fire and an eye on what could hit back."""

from collections import deque
from random import Random

from llm_arena.players.bots.belief import BeliefTracker
from llm_arena.players.bots.context import TurnContext
from llm_arena.players.bots.movement import next_facing
from llm_arena.players.bots.plan import TurnPlan
from llm_arena.players.bots.planner import TurnPlanner
from llm_arena.players.bots.weights import TACTICIAN
from tactics_engine import Action, State, View
from tactics_engine.actions import END_TURN
from tactics_engine.dice import MedianDice
from tactics_engine.mechanics.discipline import ROUTED
from tactics_engine.step import perform


class Tactician:
    """Plans a whole turn, plays it out, and plans again if the game departs from the plan."""

    weights = TACTICIAN

    def __init__(self, random: Random) -> None:
        self._random = random
        self._tracker = BeliefTracker()
        self._actions: deque[Action] = deque()
        self._predicted: State | None = None

    def recall_view(self, view: View) -> None:
        self._tracker.observe(view)

    def next_action(self, view: View) -> Action:
        self._tracker.observe(view)
        if not self._actions or self._prediction_failed(view) or view.check(self._actions[0]):
            context = TurnContext(view, self._tracker.belief(view, self.weights), self.weights)
            planner = TurnPlanner(context, self._random)
            plan = self._choose(planner)
            self._actions = deque(action for each in plan.history() for action in each.actions)
            self._actions += [*planner.recruiter.builds(plan.action_context), END_TURN]
            self._predicted = context.start.copy()
        if self._actions[0] == END_TURN and (facing := next_facing(view)):
            return facing
        action = self._actions.popleft()
        assert self._predicted
        perform(self._predicted, action, MedianDice())
        return action

    def _choose(self, planner: TurnPlanner) -> TurnPlan:
        """The plan to play. The master overrides this with a search."""
        return planner.complete(planner.start)

    def _prediction_failed(self, view: View) -> bool:
        assert self._predicted
        predicted = self._predicted.units
        return self._predicted.turn != view.position.turn or any(
            tile not in predicted
            or predicted[tile].hp != unit.hp
            or predicted[tile].tag(ROUTED) != unit.tag(ROUTED)
            for tile, unit in view.position.units.items()
        )
