"""What a player has seen of the enemy's economy, from which its hidden army can be reckoned."""

from dataclasses import dataclass, field
from typing import NamedTuple

from tactics_engine import State, View
from tactics_engine.structures import income
from tactics_engine.units import UnitRef

REMEMBERED = 12  # turns of the enemy's. Of earlier ones only the income is kept.


class Glimpse(NamedTuple):
    """The structures as one of the enemy's turns began."""

    visible: int
    held: int  # by the enemy, as last seen


@dataclass
class History:
    """Give it every View that one player has in its turns, in order. A search can do without."""

    glimpses: dict[int, Glimpse] = field(default_factory=dict)  # by the enemy's turn
    incomes: dict[int, int] = field(default_factory=dict)  # of the turns watched before those
    prices: dict[UnitRef, int] = field(default_factory=dict)  # of the enemies seen

    def observe(self, view: View) -> None:
        state = view.position
        if not state.fog:
            return
        enemy = 3 - view.seat
        for ref in (*(u.ref for u in view.enemy_units), *(each.unit for each in view.last_seen)):
            self.prices[ref] = state.rules.units[ref.kind].cost
        self.glimpses[turns_played(view)] = Glimpse(view.visible, state.holdings[enemy])
        if len(self.glimpses) > REMEMBERED:
            oldest = min(self.glimpses)
            self.incomes[oldest] = income_from(state, enemy, self.glimpses.pop(oldest).held)


def turns_played(view: View) -> int:
    """By the enemy."""
    return view.position.turn + (view.seat == 2)


def income_from(state: State, seat: int, held: int) -> int:
    """Without odds. Few players can spend it all, and too large a guess makes the search timid."""
    state = state.copy()
    state.holdings[seat], state.odds = held, {}
    return income(state, seat)
