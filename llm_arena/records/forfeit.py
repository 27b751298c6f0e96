"""Settling a game that a player has stalled, by resigning for that player's side."""

from pathlib import Path

from llm_arena.game.entries import TurnEntry
from llm_arena.game.journal import STALLED
from llm_arena.game_loop import GameLoop
from llm_arena.records.playback import restore_game
from llm_arena.records.recorder import Recorder
from tactics_engine.actions import END_TURN, RESIGN


def forfeit_game(folder: Path, *, in_run: bool = False) -> bool:
    """Forfeit the game in a folder if it is stalled in the staller's turn. Gives whether it was.

    It needs no key, code or pack. With more than two sides, the others can then play on.
    """
    with Recorder.reopen(folder, in_run=in_run) as (recorder, transcript):
        seat = recorder.summariser.stalled_by
        loop = transcript.header.new_loop(recorder.write)
        restore_game(loop, transcript)
        if not (loop.seat and loop.seat.number == seat and loop.seat.to_move):
            return False
        recorder.resume(transcript, budget=None)
        _resign_side(loop)
        if loop.decide():
            loop.advance()
            recorder.finish()
        return True


def _resign_side(loop: GameLoop) -> None:
    """Resign for the mover. A seat resigns only in its turn, so turns pass until its partners'."""
    game, state = loop.game, loop.game.state
    side = state.teams[state.mover]
    game.act(RESIGN, forced_by=STALLED)
    while not loop.decide() and set(side) - set(state.eliminated):
        game.act(END_TURN, forced_by=STALLED)
        if not loop.decide():
            loop.journal.record(TurnEntry(state.mover, state.turn))
            if state.mover in side:
                game.act(RESIGN, forced_by=STALLED)
