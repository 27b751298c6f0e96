"""Letting bots play on a bare position, or a whole game without records."""

from llm_arena.players.bots import bot_stream
from llm_arena.runs.match.lineup import new_script
from llm_arena.runs.match.setup import set_up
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


def played(bots, write=lambda entry: None, **conditions):
    """The GameLoop of a finished match between the bots of those names."""
    header = set_up([f"bot:{name}" for name in bots], **conditions)
    loop = header.new_loop(write)
    scripts = {seat: new_script(header, seat, {}) for seat in loop.seats}
    while seat := loop.advance():
        scripts[seat.number].take_turn(seat)
    return loop


def wins_from_both_seats(upper, lower, **conditions):
    seatings = {(1,): (upper, lower), (2,): (lower, upper)}
    return all(
        played(bots, **conditions).outcome.winners == seat for seat, bots in seatings.items()
    )
