"""`bot:tactician`: plans a turn unit by unit, with focused fire and an eye on what could hit back."""

from collections import deque
from random import Random

from llm_arena.players.bots.choices import Chooser
from llm_arena.players.bots.draft import Draft, Order
from llm_arena.players.bots.ground import Ground
from llm_arena.players.bots.intel import Intel
from llm_arena.players.bots.recruiting import Recruiter
from llm_arena.players.bots.situation import Situation
from llm_arena.players.bots.weights import TACTICIAN
from tactics_engine import Action, State, View
from tactics_engine.actions import END_TURN
from tactics_engine.dice import LikeliestDice
from tactics_engine.step import perform

_TIE_BREAK = 4  # noise, in gold
_FIRST = ("cure", "attack_buff", "defence_buff")  # these serve the orders that follow


class Planner:
    """All that is worked out for one plan."""

    def __init__(self, situation: Situation, random: Random) -> None:
        self.situation = situation
        self.ground = Ground(situation)
        self.chooser = Chooser(situation, self.ground, random)
        self.recruiter = Recruiter(situation, self.ground.unclaimed, random)
        self.start = Draft.begin(situation.start)

    def give(self, draft: Draft, number: int, noise: int, caution: int) -> Draft:
        _, order = self.chooser.best(draft, number, noise, caution)
        # A unit can always stay, should the rules in play refuse what the chooser expects.
        after = draft.then(order) or draft.then(Order(number, draft.waiting[number]))
        assert after
        return after

    def complete(self, draft: Draft, noise: int = _TIE_BREAK, caution: int = 100) -> Draft:
        """Give every waiting unit its order: first those with the most to gain."""
        while draft.waiting:
            ranks = {}
            for number in draft.waiting:
                gain, order = self.chooser.best(draft, number, noise, caution)
                ranks[number] = order.kind in _FIRST, order.kind != "heal", gain
            for number in sorted(ranks, key=ranks.__getitem__, reverse=True):
                if number in draft.waiting:
                    draft = self.give(draft, number, noise, caution)
        return draft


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
        action = self._plan.popleft()
        assert self._foreseen
        perform(self._foreseen, action, LikeliestDice())
        return action

    def _choose(self, planner: Planner) -> Draft:
        return planner.complete(planner.start)

    def _surprised(self, view: View) -> bool:
        assert self._foreseen
        foreseen = self._foreseen.units
        return any(
            tile not in foreseen or foreseen[tile].hp != unit.hp
            for tile, unit in view.position.units.items()
        )
