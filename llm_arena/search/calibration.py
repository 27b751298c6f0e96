"""From the search's log-odds, which fit its own games, to the chance between any players."""

from math import copysign, exp
from typing import NamedTuple

PROVEN = 35  # log-odds, which only a game that ends within the search reaches
_SURE = 3  # training mostly stops a game here, so the evaluation understates a greater lead
_OPENING = 8  # turns


class Calibration(NamedTuple):
    slope: float  # below 1, since weaker players throw away more of a lead
    steepening: float  # added to the slope beyond _SURE
    first_seat: float  # added to its log-odds in the opening

    def chance(self, log_odds: float, seat: int, turn: int) -> float:
        if abs(log_odds) > PROVEN:
            return float(log_odds > 0)
        lead = log_odds + self.first_seat * exp(-turn / _OPENING) * (1 if seat == 1 else -1)
        beyond = copysign(max(0, abs(lead) - _SURE), lead)
        return 1 / (1 + exp(-self.slope * lead - self.steepening * beyond))


# By `python -m benchmarks.calibration`.
SEEN = Calibration(0.53, 1.12, 0.7)  # for the true position
GUESSED = Calibration(0.26, 1.89, 0.25)  # for a guess at what fog hides
