"""What a plan is likely to take, worked out without a request."""

import json
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from llm_arena.game.ending import Referee
from llm_arena.game.journal import news
from llm_arena.game.messages import Usage
from llm_arena.players.bots import BOTS, bot_stream
from llm_arena.prompting.tokens import CHARACTERS_A_TOKEN
from llm_arena.providers.prices import catalog_entry
from llm_arena.records.header import Entrant
from llm_arena.records.plans.plan import GameConfig, Plan, Seating
from tactics_engine import Game, SeededDice, View
from tactics_engine.events import Event
from tactics_engine.opening import with_odds

# Assumptions, since no model is asked. `docs/tournaments.md` states them.
REPLIES_A_TURN = 3
THINKING = 2000  # tokens a reply, for a model that reasons
_TALK = 100  # for one that does not
_CALL, _RESULT = 30, 25  # tokens
_SAMPLE_GAMES = 4
_SAMPLE_TURNS = 40  # a longer game is taken to go on as it was


class _SampleTurn(NamedTuple):
    view: View
    news: list[Event]
    calls: int
    weight: float


class Spend(NamedTuple):
    """What one entrant takes in one seat of one game."""

    input_tokens: float
    output_tokens: float
    cost: float | None


@dataclass(frozen=True)
class Range:
    """What an entrant may take in a game, depending on how it replies."""

    low: Spend  # a whole turn in each reply, with little thinking
    likely: Spend
    high: Spend  # one call a reply
    reserve: float = 0  # the worst case of its largest request


_FREE = Spend(0, 0, 0.0)
_NOTHING = Range(_FREE, _FREE, _FREE)


def estimate(plan: Plan) -> list[Range]:
    """A Range for each entrant, from its own prompts in some games between greedy bots."""
    if not any(entrant.settings for entrant in plan.entrants):
        return [_NOTHING] * len(plan.entrants)
    config = plan.config
    blocks = len(config.single_turns) or plan.blocks
    odds = sorted(each.odds for each in plan.entrants if not each.settings) or [100]
    turns = [
        turn
        for n in range(_SAMPLE_GAMES)
        for turn in _sample(
            config, n % blocks, odds[(2 * n + 1) * len(odds) // (2 * _SAMPLE_GAMES)]
        )
    ]
    sizes: dict[str, tuple[float, list[float]]] = {}

    def spend(entrant: Entrant) -> Range:
        if (pack := json.dumps(entrant.templates)) not in sizes:
            sizes[pack] = _prompt_tokens(entrant, config, turns)
        return _range(entrant, turns, *sizes[pack])

    return [spend(entrant) if entrant.settings else _NOTHING for entrant in plan.entrants]


def likely_cost(ranges: Sequence[Range], seatings: Iterable[Seating]) -> float:
    return sum(ranges[each].likely.cost or 0 for seating in seatings for each in seating)


def paid_games(plan: Plan, seatings: Iterable[Seating]) -> int:
    return sum(not all(plan.entrants[each].is_free for each in seating) for seating in seatings)


def _sample(config: GameConfig, block: int, odds: int) -> list[_SampleTurn]:
    """The turns of one game. If one seat has odds, it is a bot's, and its turns are left out."""
    favoured = {} if odds == 100 or config.single_turns else {1 + block % 2: odds}
    start = with_odds(config.opening(block), favoured)
    game = config.positions[block].game() if config.positions else Game(start)
    dice = SeededDice(block)
    referee = Referee(game.start, config.adjudication, settle=config.settle)
    bots = {seat: BOTS["greedy"].strategy(bot_stream(block, seat)) for seat in game.state.seats}
    turns, share = [], 1 / (_SAMPLE_GAMES * (config.games_a_meeting - len(favoured)))
    while not referee.outcome(game, {}) and game.state.turn < _SAMPLE_TURNS:
        seat, began, ply = game.state.mover, len(game.steps), game.ply
        last = game.state.turn == _SAMPLE_TURNS - 1
        view, seen = game.view(seat), news(game, seat, forced_by={})
        while not game.state.result and game.ply == ply:
            game.play(bots[seat].next_action(game.view(seat)), dice)
        repeats = config.max_turns - _SAMPLE_TURNS + 1 if last else 1
        turns.append(_SampleTurn(view, seen, len(game.steps) - began, share * repeats))
        if config.single_turns:
            break
    return [turn for turn in turns if turn.view.seat not in favoured]


def _prompt_tokens(
    entrant: Entrant, config: GameConfig, turns: Sequence[_SampleTurn]
) -> tuple[float, list[float]]:
    """The tokens of the system prompt with the tools, and of each turn's message."""
    prompter = entrant.prompter(config.limits, config.adjudication)
    tools = json.dumps([vars(tool) for tool in prompter.tools(turns[0].view)])
    preamble = len(prompter.system(turns[0].view)) + len(tools)
    messages = [len(prompter.turn(turn.view, turn.news)) / CHARACTERS_A_TOKEN for turn in turns]
    return preamble / CHARACTERS_A_TOKEN, messages


def _range(
    entrant: Entrant, turns: Sequence[_SampleTurn], preamble: float, messages: Sequence[float]
) -> Range:
    settings, price = entrant.settings, entrant.price
    assert settings is not None
    reasons = settings.effort or catalog_entry(entrant.kind, entrant.model).get(
        "supports_reasoning"
    )
    thinking = min(THINKING if reasons else _TALK, settings.max_tokens or THINKING)

    def spend(most_replies: float, words: float) -> Spend:
        requests = sent = cached = written = 0.0
        for turn, message in zip(turns, messages, strict=True):
            replies = min(turn.calls, most_replies)
            said = words + _CALL * turn.calls / replies
            added = said + _RESULT * turn.calls / replies  # to the conversation, by each reply
            whole = replies * (preamble + message) + added * replies * (replies - 1) / 2
            requests += turn.weight * replies
            sent += turn.weight * whole
            cached += turn.weight * (whole - message - added * (replies - 1))
            written += turn.weight * replies * said
        mean = Usage(
            input_tokens=round(sent / requests),
            output_tokens=round(written / requests),
            cached_tokens=round(cached / requests),
            cache_write_tokens=round((sent - cached) / requests),
        )
        return Spend(sent, written, price.cost(mean) * requests if price else None)

    likely = math.inf if entrant.constrained else REPLIES_A_TURN
    largest = round((preamble + max(messages)) * CHARACTERS_A_TOKEN)
    most = settings.max_tokens
    reserve = price.most(largest, most, settings)[0] if price and most else 0
    spends = spend(1, thinking / 4), spend(likely, thinking), spend(math.inf, thinking)
    return Range(*spends, reserve)
