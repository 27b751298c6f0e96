"""Settling a game that a player has stalled, by resigning for that player."""

from pathlib import Path

from llm_arena.match.game import STALLED
from llm_arena.records.playback import restore_game
from llm_arena.records.recorder import Recorder
from tactics_engine.actions import RESIGN


def forfeit_game(folder: Path, *, in_run: bool = False) -> bool:
    """Forfeit the game in a folder if it is stalled in the staller's turn. Gives whether it was.

    It needs no key, code or pack. With more than two sides, the others can then play on.
    """
    with Recorder.reopen(folder, in_run=in_run) as (recorder, transcript):
        seat = recorder.summariser.stalled_by
        env = transcript.header.new_env(recorder.write)
        restore_game(env, transcript)
        if not (env.seat and env.seat.number == seat and env.seat.to_move):
            return False
        recorder.resume(transcript, budget=None)
        env.game.act(RESIGN, forced_by=STALLED)
        if env.game.state.result:
            env.advance()
            recorder.finish()
        return True
