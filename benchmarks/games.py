"""Many games between bots, on every core and without records.

A game has the map, dice and bots' streams that `llm-arena match` gives it, so any of them can be
played again, and watched, from its seed.
"""

import json
import sys
from argparse import ArgumentParser, ArgumentTypeError
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from dataclasses import asdict, dataclass, replace
from functools import cache, partial
from math import sqrt
from pathlib import Path
from random import Random
from statistics import fmean, stdev
from time import process_time
from typing import Any

from benchmarks.flaws import BY_CAUSE, FLAWED
from benchmarks.legions import LEGIONS_TRICKS
from benchmarks.orders import ORDERS_TRICKS
from benchmarks.shirkers import RUSHES, SHIRKERS
from llm_arena.game.entries import ActionEntry
from llm_arena.game.maps_and_rules import GENERATED
from llm_arena.game.outcome import Adjudication, Outcome
from llm_arena.game.turns.surprises import is_unforeseen
from llm_arena.game.turns.turn import Limits
from llm_arena.game_loop import GameLoop
from llm_arena.players.bots import BOTS, Strategy, bot_stream
from llm_arena.players.bots.champion import Champion, Skill
from llm_arena.players.bots.master import Master
from llm_arena.results.analysis.games import Record
from llm_arena.runs.match.setup import set_up
from llm_arena.runs.planning.tournament_file import UNTUNED_SEED
from llm_arena.search import EFFORT, best_turn, prepare_kernel
from tactics_engine import Action, Game, SeededDice, State, View, generate_map, new_state
from tactics_engine.opening import with_odds
from tactics_engine.turns import start_turn


class HastyMaster(Master):
    """Stands in for master where a figure needs more games than master has time for."""

    effort = Master.effort // 25


PLAYERS: dict[str, Callable[[Random], Strategy]] = {
    **{name: bot.strategy for name, bot in BOTS.items()},
    "hasty": HastyMaster,
}
# For each rule set that has a turn of its own, the players with one trick under it.
TRICKS = {"legions": LEGIONS_TRICKS, "orders": ORDERS_TRICKS, "initiative": {}}


@dataclass(frozen=True)
class Pairing:
    players: tuple[str, ...]
    seed: int
    fog: bool
    map: str = GENERATED
    teams: str | None = None
    rules: str | None = None
    play_on_to: int | None = None  # a later turn limit, for a game that reaches the default one
    max_turns: int | None = None


@dataclass(frozen=True)
class Played:
    winners: Sequence[int]
    at_limit: bool
    turns: int
    seconds: Sequence[float]  # of processor time, for each seat
    orders: Sequence[dict[str, int]]  # for each seat, by kind of action or of unit built
    later_winners: Sequence[int] = ()  # if it was played on, and ended
    longest: Sequence[float] = ()  # each seat's seconds in its slowest turn
    replies: Sequence[int] = ()  # for each seat, the requests that a model would need

    def score(self, seat: int) -> float:
        return float(seat in self.winners) if self.winners else 0.5


def play_for_review(pairing: Pairing) -> tuple[Record, tuple[int, ...]]:
    """A game's record, and its winners."""
    loop, outcome = _play_out(*_set_up(pairing))
    actions = [ActionEntry.of(index, step, None) for index, step in enumerate(loop.game.steps)]
    return Record(loop.game.start, actions, Adjudication()), outcome.winners


def play(pairing: Pairing) -> Played:
    start, dice, bots = _set_up(pairing)
    loop, outcome = _play_out(start, dice, bots)
    at_limit = outcome.engine == ((), "turn_limit")
    seconds = [sum(bot.seconds.values()) for bot in bots]
    longest = [max(bot.seconds.values(), default=0) for bot in bots]
    orders = [dict(bot.orders) for bot in bots]
    replies = [_replies(loop.game, seat) for seat in start.seats]
    later: Sequence[int] = ()
    if at_limit and pairing.play_on_to:
        state = replace(loop.game.state.copy(), result=None, max_turns=pairing.play_on_to)
        start_turn(state, state.mover)
        later = (_play_out(state, dice, bots)[1].engine or outcome).winners
    return Played(
        outcome.winners, at_limit, outcome.turns, seconds, orders, later, longest, replies
    )


def _replies(game: Game, seat: int) -> int:
    """The replies of a model that sends whole turns, but stops to look at each surprise."""
    rules = game.state.rules
    return sum(
        step.action.kind == "end_turn" or any(is_unforeseen(e, rules) for e in step.told[seat])
        for step in game.steps
        if step.seat == seat
    )


def _set_up(pairing: Pairing) -> tuple[State, SeededDice, list["_Timed"]]:
    state = set_up(
        ["bot:random"] * len(pairing.players), map=pairing.map, seed=pairing.seed, fog=pairing.fog,
        teams=pairing.teams, rules=pairing.rules, max_turns=pairing.max_turns,
    ).opening()  # fmt: skip
    players = dict(enumerate(map(_player, pairing.players), 1))
    bots = [_Timed(make(bot_stream(pairing.seed, seat))) for seat, (make, _) in players.items()]
    odds = {seat: percent for seat, (_, percent) in players.items()}
    return with_odds(state, odds), SeededDice(pairing.seed), bots


def _play_out(start: State, dice: SeededDice, bots: Sequence["_Timed"]) -> tuple[GameLoop, Outcome]:
    loop = GameLoop(
        start, dice, lambda entry: None, limits=Limits(), adjudication=Adjudication(), prompters={}
    )
    while seat := loop.advance():
        loop.game.act(bots[seat.number - 1].next_action(seat.view))  # `seat.act` checks it twice
    assert loop.outcome
    return loop, loop.outcome


def _player(text: str) -> tuple[Callable[[Random], Strategy], int]:
    """The strategy and the odds of a name such as `master`, `master,odds=150` or `champion*4`."""
    name, _, odds = text.partition(",odds=")
    given = int(odds or 100)
    percent = BOTS[name].odds_with(given) if name in BOTS else given
    if name.startswith("champion*"):
        effort = int(EFFORT * float(name.partition("*")[2]))
        return partial(Champion, skill=Skill(effort)), percent
    planted = {flaw: strategy for flaw, (strategy, _) in BY_CAUSE.items()}
    tricks = {name: trick for each in TRICKS.values() for name, trick in each.items()}
    return (PLAYERS | SHIRKERS | RUSHES | tricks | FLAWED | planted)[name], percent


@cache
def _load_kernel() -> None:
    """Or the first turn in each process would be timed with the loading."""
    prepare_kernel()
    best_turn(Game(new_state(generate_map(0))).view(1), 1)


class _Timed:
    """A bot whose processor time and orders are counted."""

    def __init__(self, bot: Strategy) -> None:
        if isinstance(bot, Champion):
            _load_kernel()
        self._bot = bot
        self.seconds = defaultdict[int, float](float)  # by turn
        self.orders: Counter[str] = Counter()

    def next_action(self, view: View) -> Action:
        began = process_time()
        action = self._bot.next_action(view)
        self.seconds[view.position.turn] += process_time() - began
        self.orders[action.choice or action.kind] += 1
        return action


def play_all(pairings: Sequence[Pairing], journal: Path | None) -> list[Played]:
    return [Played(**each) for each in run_all(_play_as_data, pairings, journal)]


def _play_as_data(pairing: Pairing) -> dict[str, Any]:
    return asdict(play(pairing))


def run_all(
    work: Callable[[Pairing], Any], pairings: Sequence[Pairing], journal: Path | None
) -> list[Any]:
    """Results are added to the journal as they come, and games already in it are not played."""
    done: dict[str, Any] = {}
    if journal and journal.exists():
        done = dict(map(json.loads, journal.read_text(encoding="utf-8").splitlines()))
    with ProcessPoolExecutor() as pool:
        waiting = {pool.submit(work, each): each for each in pairings if repr(each) not in done}
        try:
            for count, future in enumerate(as_completed(waiting), 1):
                key = repr(waiting[future])
                done[key] = future.result()
                if journal:
                    with journal.open("a", encoding="utf-8") as file:
                        print(json.dumps([key, done[key]]), file=file)
                if sys.stderr.isatty():
                    print(f"{count} of {len(waiting)} games", end="\r", file=sys.stderr)
        finally:
            pool.shutdown(cancel_futures=True)
    return [done[repr(each)] for each in pairings]


def paired(first: str, second: str, games: int, fog: bool, map: str = GENERATED) -> list[Pairing]:
    """Each seed twice in a row: with `first` in the first seat, then in the second."""
    return [
        Pairing(players, UNTUNED_SEED + pair, fog, map)
        for pair in range(games // 2)
        for players in ((first, second), (second, first))
    ]


def half_in_fog(first: str, second: str, games: int) -> list[Pairing]:
    """As `paired`, with fog on every other seed."""
    return [replace(game, fog=game.seed % 2 == 0) for game in paired(first, second, games, True)]


def pair_scores(games: Sequence[Played]) -> list[float]:
    """The mean score of `paired`'s first player on each seed."""
    return [(a.score(1) + b.score(2)) / 2 for a, b in zip(games[::2], games[1::2], strict=True)]


def seconds_a_turn(games: Sequence[Played], *, second: bool = False) -> float:
    """What `paired`'s first player takes, or its second."""
    seconds = sum(game.seconds[(index + second) % 2] for index, game in enumerate(games))
    return seconds / sum(game.turns for game in games)


def percent(scores: Sequence[float]) -> str:
    """The mean and its 95% margin, from independent scores."""
    spread = stdev(scores) if len(scores) > 1 else 0
    margin = f" ± {196 * spread / sqrt(len(scores)):.0f}" if spread else ""
    return f"{100 * fmean(scores):.1f}%{margin}"


def bot_name(text: str) -> str:
    """For an option that names a player."""
    try:
        _player(text)
    except (KeyError, ValueError):
        raise ArgumentTypeError(f"no bot is called {text!r}") from None
    return text


def _games(text: str) -> int:
    if not text.isdecimal() or int(text) < 2:
        raise ArgumentTypeError("give a whole number, at least 2")
    return int(text)


def arguments(description: str | None, checks: Sequence[str] = (), *, games: int) -> ArgumentParser:
    parser = ArgumentParser(description=description)
    if checks:
        parser.add_argument("check", choices=checks)
    parser.add_argument("--games", type=_games, default=games, help="for each figure")
    parser.add_argument(
        "--journal",
        type=Path,
        help="a file that keeps results, so that a run resumes; delete it when the code changes",
    )
    return parser
