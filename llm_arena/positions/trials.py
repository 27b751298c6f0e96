"""Playing a game between bots, and trying other bots on its turns. Nothing is recorded."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from typing import NamedTuple

from llm_arena.analysis.stretches import PlayedTurn, stretches_of
from llm_arena.entries import ActionEntry
from llm_arena.match.calls import can_act
from llm_arena.match.lead_in import read_actions
from llm_arena.players.bots import Strategy
from llm_arena.schedule.experiments import rating_config
from llm_arena.schedule.positions import Position
from llm_arena.search import History
from tactics_engine import Action, Game, SeededDice, State
from tactics_engine.actions import END_TURN


class Trial(NamedTuple):
    """The start of a turn, with all that is needed to play it and to judge that."""

    game: Game
    dice: SeededDice
    history: History  # the mover's
    lead_in: list[Action]

    def attempt(self, player: Strategy) -> PlayedTurn:
        game, dice, state = self.game.fork(), deepcopy(self.dice), self.game.state
        while game.state.mover == state.mover and not game.state.result:
            game.play(player.next_action(game.view(state.mover)), dice)
        entries = [ActionEntry.of(index, step, None) for index, step in enumerate(game.steps)]
        stretches = stretches_of(self.game.fork(), entries, deepcopy(self.history))
        return PlayedTurn(state.mover, state.turn, stretches, False, game.state)


def trial_of(position: Position) -> Trial:
    config = rating_config(0).model_copy(update={"positions": (position,)})
    game, dice, history = Game(config.opening(0)), SeededDice(position.seed), History()
    for action in (lead_in := read_actions(position.lead_in)):
        if game.state.mover == position.seat:
            history.observe(game.view(position.seat))
        game.play(action, dice)
    return Trial(game, dice, history, lead_in)


def trials(start: State, seed: int, players: Sequence[Strategy]) -> Iterator[Trial]:
    """Each turn of a game between two players, as it comes."""
    game, dice, histories = Game(start), SeededDice(seed), [History(), History()]
    while not game.state.result:
        seat = game.state.mover
        if not can_act(game.view(seat)):
            game.play(END_TURN, dice)
            continue
        lead_in = [step.action for step in game.steps]
        yield Trial(game.fork(), deepcopy(dice), deepcopy(histories[seat - 1]), lead_in)
        while game.state.mover == seat and not game.state.result:
            histories[seat - 1].observe(view := game.view(seat))
            game.play(players[seat - 1].next_action(view), dice)
