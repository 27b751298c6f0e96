"""Whether a game is over: by the rules, or because the harness stops it before they would."""

from collections.abc import Mapping

from llm_arena.game.outcome import Adjudication, Outcome, decide
from llm_arena.game.settling import Scorekeeper, SettleRule
from tactics_engine import Game, State
from tactics_engine.actions import END_TURN

ONE_TURN = "one_turn"  # why a game ends that was to last for one seat's turn
SETTLED = "settled"  # and one that a side led by so much that it was not played on


class Referee:
    """Says when one game is over. Stopping a game changes nothing in the engine."""

    def __init__(
        self,
        start: State,
        adjudication: Adjudication | None,
        *,
        one_turn: bool = False,
        settle: SettleRule | None = None,
    ) -> None:
        self._adjudication, self._one_turn = adjudication, one_turn
        self._scores = Scorekeeper(start, adjudication, settle) if settle and adjudication else None

    def outcome(self, game: Game, forced_by: Mapping[int, str]) -> Outcome | None:
        """How the game came out, or None if it goes on."""
        if game.state.result:
            return decide(game.state, self._adjudication, forced_by.get(len(game.steps) - 1))
        if not game.steps or game.steps[-1].action != END_TURN:
            return None
        turns = game.steps[-1].turn + 1
        if self._one_turn:
            return Outcome((), ONE_TURN, turns, None, None)
        if self._scores and self._adjudication and (winners := self._scores.settled_in(game)):
            scores = tuple(self._adjudication.score(game.state, n) for n in game.state.seats)
            return Outcome(winners, SETTLED, turns, None, scores)
        return None
