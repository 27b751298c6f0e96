"""Putting a whole turn together from single orders."""

from random import Random

from llm_arena.players.bots.choices import Chooser
from llm_arena.players.bots.draft import Draft, Order
from llm_arena.players.bots.ground import Ground
from llm_arena.players.bots.recruiting import Recruiter
from llm_arena.players.bots.situation import Situation

_TIE_BREAK = 4  # noise, in gold
_FIRST = ("cure", "attack_buff", "defence_buff")  # these serve the orders that follow


class Planner:
    """All that is worked out for one plan."""

    def __init__(self, situation: Situation, random: Random) -> None:
        self.situation = situation
        self.ground = Ground(situation)
        self.start = Draft.begin(situation.start)
        self.chooser = Chooser(situation, self.ground, self.start, random)
        self.recruiter = Recruiter(situation, self.ground.unclaimed, random)
        self.positions = 0  # stepped so far

    def give(self, draft: Draft, number: int, noise: int, caution: int) -> Draft:
        _, order = self.chooser.best(draft, number, noise, caution)
        # A unit can always stay, should the rules in play refuse what the chooser expects.
        after = draft.then(order) or draft.then(Order(number, draft.waiting[number]))
        assert after
        self.positions += 1
        return after

    def follow(self, draft: Draft, orders: list[Order]) -> Draft:
        """Give the orders, leaving out those that no longer fit."""
        for order in orders:
            if order.number in draft.waiting:
                draft = draft.then(order) or draft
                self.positions += 1
        return draft

    def complete(self, draft: Draft, caution: int = 100) -> Draft:
        """Give every waiting unit its order: first those with the most to gain."""
        while draft.waiting:
            ranks = {}
            for number in draft.waiting:
                gain, order = self.chooser.best(draft, number, _TIE_BREAK, caution)
                ranks[number] = order.kind in _FIRST, order.kind != "heal", gain
            for number in sorted(ranks, key=ranks.__getitem__, reverse=True):
                if number in draft.waiting:
                    draft = self.give(draft, number, _TIE_BREAK, caution)
        return draft
