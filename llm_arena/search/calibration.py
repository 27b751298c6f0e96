"""From the search's log-odds, which fit its own games, to the chance between any players."""

from math import copysign, exp
from typing import NamedTuple

from tactics_engine import State

PROVEN = 35  # log-odds, which only a game that ends within the search reaches
_SURE = 3  # training mostly stops a game here, so the evaluation understates a greater lead
_OPENING = 8  # turns
_SHORT = 20  # turns at most
_USUAL_AREA = 13 * 13


class Calibration(NamedTuple):
    slope: float  # below 1, since weaker players throw away more of a lead
    steepening: float  # added to the slope beyond _SURE
    first_seat: float  # added to its log-odds in the opening
    # A guess at the hidden army can flatter whoever makes it. These are taken off its log-odds.
    early_optimism: float = 0
    optimism: float = 0

    def chance(self, log_odds: float, seat: int, turn: int) -> float:
        if abs(log_odds) > PROVEN:
            return float(log_odds > 0)
        opening = self.first_seat * (1 if seat == 1 else -1) - self.early_optimism
        lead = log_odds + opening * exp(-turn / _OPENING) - self.optimism
        beyond = copysign(max(0, abs(lead) - _SURE), lead)
        return 1 / (1 + exp(-self.slope * lead - self.steepening * beyond))


def game_type(state: State) -> str:
    """Which constants apply.

    In a short game the evaluation is too sure of a lead. On a large map more is hidden than the
    guess allows for.
    """
    if state.max_turns and state.max_turns <= _SHORT:
        return "short"
    return "large" if state.board.grid.width * state.board.grid.height > _USUAL_AREA else "usual"


# By `python -m benchmarks.calibration`.
SEEN = {  # for the true position
    "usual": Calibration(0.53, 1.12, 0.7),
    "short": Calibration(0.33, 0.69, 0.93),
    "large": Calibration(0.55, 2.88, 0.51),
}
GUESSED = {  # for a guess at what fog hides
    "usual": Calibration(0.26, 1.89, 0.25),
    "short": Calibration(0.28, 0.71, 0.92, 0.56, 0.24),
    "large": Calibration(0.73, 0.57, 0.49, -0.46, 1.87),
}
