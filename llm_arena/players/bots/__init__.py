"""The built-in opponents. Each one's play follows from its Views and its own random stream.

Each bot has a module of its own, and `ladder` defines the levels as versions of the champion.
A rule set that replaces the classic turn has strategies of its own, which `rule_sets` lists.

`tactician` and `master` value everything in gold. An order scores what it gains, plus the progress
of the tile that it ends on, less what known enemies could do to the unit there. They follow a plan
until an enemy appears, a roll goes the other way or an order becomes illegal. `tactician` plays its
first plan. `master` keeps trying other orders for a few neighbouring units, and scores each whole
turn after a quick simulation of the enemy's reply and its own answer, in about 50,000 positions a
turn. That simulation has no healing, buffs, recruits, zones of control, facing or line of sight.

The two share these modules:

    belief          the guess at what fog hides
    context         what stays fixed while a turn is planned
    combat          damage tables, and forecasts under variants
    movement        distance maps and facing
    influence       each unit's goal, and the score of each tile for it
    plan, planner   a partly planned turn, and the heuristics that extend it
    recruiting      what to build
    evaluation      the score of a whole turn, by which `master` searches
    weights         the parameters, tuned by self-play on seeds below 1,000,000
"""

from dataclasses import dataclass
from functools import partial
from random import Random

from llm_arena.players.bots.champion import Champion
from llm_arena.players.bots.greedy import Greedy
from llm_arena.players.bots.ladder import LEVELS
from llm_arena.players.bots.master import Master
from llm_arena.players.bots.randomly import Randomly
from llm_arena.players.bots.rule_sets import ByRules, Maker, RecallingByRules, Strategy
from llm_arena.players.bots.tactician import Tactician
from tactics_engine.dice import stream
from tactics_engine.opening import MAX_ODDS

__all__ = ["BOTS", "Bot", "Strategy", "bot_stream"]

_QUICK = 10_000  # positions a turn


@dataclass(frozen=True)
class Bot:
    version: int  # ratings hang on a bot's play, so any change to it needs a new version
    strategy: Maker
    slow: bool = False  # enough to hold up a screen or other games
    searches: bool = False  # with the kernel, which plays only some games
    odds: int = 100  # the percentage of its income that it collects

    def odds_with(self, given: int) -> int:
        """The percentage once a user's `odds=` has multiplied it."""
        return min(MAX_ODDS, max(1, self.odds * given // 100))


BOTS = {
    "random": Bot(1, partial(ByRules, "random", Randomly)),
    "greedy": Bot(1, partial(ByRules, "greedy", Greedy)),
    "tactician": Bot(1, partial(RecallingByRules, "tactician", Tactician)),
    "master": Bot(1, Master, slow=True),
    "champion": Bot(1, Champion, slow=True, searches=True),
} | {
    name: Bot(1, partial(Champion, skill=skill), skill.effort > _QUICK, searches=True, odds=odds)
    for name, (skill, odds) in LEVELS.items()
}


def bot_stream(seed: int, seat: int) -> Random:
    return stream(seed, f"bot:{seat}")
