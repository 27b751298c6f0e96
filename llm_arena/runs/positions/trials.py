"""Playing a game between bots, and trying other bots on its turns. Nothing is recorded."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from typing import NamedTuple

from llm_arena.game.entries import ActionEntry, Entry
from llm_arena.game.turns.calls import can_act
from llm_arena.players.bots import Strategy
from llm_arena.records.header import Header, new_header
from llm_arena.records.plans.positions import StoredPosition
from llm_arena.results.analysis.games import Record
from llm_arena.results.analysis.judgements import Judgement
from llm_arena.results.analysis.judging import judge
from llm_arena.results.analysis.running import EFFORT
from llm_arena.results.analysis.segments import PlayedTurn, played_turns, split_turn
from llm_arena.runs.match.lineup import new_script, resolve
from llm_arena.search import History
from tactics_engine import Action, Game, SeededDice, State
from tactics_engine.actions import END_TURN


class Trial(NamedTuple):
    """The start of a turn, with all that is needed to play it and to judge that."""

    game: Game
    dice: SeededDice
    history: History  # the mover's
    actions: list[Action]  # that led to it

    def attempt(self, player: Strategy) -> PlayedTurn:
        game, dice, state = self.game.fork(), deepcopy(self.dice), self.game.state
        while not game.ply and not game.state.result:
            game.play(player.next_action(game.view(state.mover)), dice)
        entries = [ActionEntry.of(index, step, None) for index, step in enumerate(game.steps)]
        segments = split_turn(self.game.fork(), entries, deepcopy(self.history))
        return PlayedTurn(state.mover, state.turn, segments, False, state, game.state)


def trials(start: State, seed: int, players: Sequence[Strategy]) -> Iterator[Trial]:
    """Each turn of a game between two players, as it comes."""
    game, dice, histories = Game(start), SeededDice(seed), [History(), History()]
    while not game.state.result:
        seat, ply = game.state.mover, game.ply
        if not can_act(game.view(seat)):
            game.play(END_TURN, dice)
            continue
        actions = [step.action for step in game.steps]
        yield Trial(game.fork(), deepcopy(dice), deepcopy(histories[seat - 1]), actions)
        while game.ply == ply and not game.state.result:
            histories[seat - 1].observe(view := game.view(seat))
            game.play(players[seat - 1].next_action(view), dice)


def judge_bot(position: StoredPosition, bot: str, luck: int = 0) -> Judgement:
    """A bot's turn on a position, just as a run plays and judges it unless `luck` is given."""
    entries: list[Entry] = []
    header = new_header(
        [resolve(f"bot:{bot}")] * 2, position.opening(), map_name="", seed=position.seed,
        budget=None, lead_in=position.actions, one_turn=True,
    )  # fmt: skip
    header = header.model_copy(update={"seed": position.seed + luck})
    loop, script = header.new_loop(entries.append), new_script(header, position.seat, {})
    while seat := loop.advance():
        script.take_turn(seat)
    return judge_attempt(header, [entry for entry in entries if isinstance(entry, ActionEntry)])


def judge_attempt(header: Header, actions: Sequence[ActionEntry]) -> Judgement:
    """The one turn that was played on a position."""
    (turn,) = played_turns(Record(header.opening(), actions, header.adjudication, header.lead_in))
    return judge(turn, EFFORT, header.adjudication)
