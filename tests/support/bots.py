"""Letting bots play on a bare position."""

from llm_arena.players.bots import bot_stream
from tactics_engine import SeededDice, apply
from tactics_engine.actions import END_TURN
from tactics_engine.view import view_of


def actions_of(state, strategies, seed=0):
    """Plays on `state`, yielding each seat and action. `strategies` makes one bot for each seat."""
    bots = [make(bot_stream(seed, seat)) for seat, make in enumerate(strategies, 1)]
    dice = SeededDice(seed)
    while not state.result:
        seat = state.mover
        out = seat in state.eliminated
        action = END_TURN if out else bots[seat - 1].next_action(view_of(state, seat))
        apply(state, action, dice)
        yield seat, action


def one_turn(scene, strategy, seed=0):
    """The mover's actions up to the end of its turn, which is left unplayed."""
    seat, actions = scene.state.mover, []
    bot, dice = strategy(bot_stream(seed, seat)), SeededDice(seed)
    while not scene.state.result and (action := bot.next_action(scene.view(seat))) != END_TURN:
        scene.play(action, dice)
        actions.append(action)
    return actions
