"""Whether a game is over: by the rules, or because the harness stops it before they would."""

from collections.abc import Mapping

from llm_arena.match.outcome import Adjudication, Outcome, decide
from tactics_engine import Game
from tactics_engine.actions import END_TURN
from tactics_engine.state import Result

ONE_TURN = "one_turn"  # why a game ends that was to last for one seat's turn


def outcome_of(
    game: Game, adjudication: Adjudication | None, forced_by: Mapping[int, str], *, one_turn: bool
) -> Outcome | None:
    """How the game came out, or None if it goes on. Stopping it leaves the position as it is."""
    if game.state.result:
        return decide(game.state, adjudication, forced_by.get(len(game.steps) - 1))
    if one_turn and game.steps and game.steps[-1].action == END_TURN:
        return Outcome((), ONE_TURN, game.start.turn + 1, Result((), ONE_TURN), None)
    return None
