"""How a player buys and orders its regiments under `orders`."""

from collections import Counter
from collections.abc import Iterator, Sequence

from llm_arena.support.text import count, listed
from tactics_engine import Action, State
from tactics_engine.actions import END_TURN
from tactics_engine.events import Attacked, Event
from tactics_engine.mechanics.discipline import ROUTED
from tactics_engine.mechanics.orders.battle import FellShort, RegimentTested
from tactics_engine.mechanics.orders.muster import roster
from tactics_engine.mechanics.orders.regiments import (
    CHARGE,
    ORDER,
    ORDERS,
    regiment_of,
    regiments,
)


def counts(
    before: State, action: Action, events: Sequence[Event]
) -> Iterator[tuple[int, str, int]]:
    seat = before.mover
    if action.kind in ORDERS:
        yield seat, action.kind, 1
    elif action == END_TURN and roster(before).recruiting:
        yield seat, "armies", 1
        yield seat, "points_unspent", before.gold[seat]
    elif action == END_TURN and before.turn:
        firsts = [units[0] for units in regiments(before, seat)]
        yield seat, "unordered", sum(not (u.tag(ORDER) or u.tag(ROUTED)) for u in firsts)
    for event in events:
        if isinstance(event, FellShort) and (unit := before.find(event.units[0])):
            # As a whole. Often a few units are left over when the target has no free side.
            strikers = {each.unit for each in events if isinstance(each, Attacked)}
            has_struck = any(each.ref in strikers for each in regiment_of(before, unit))
            yield unit.owner, "charges_short", not has_struck
        elif isinstance(event, RegimentTested):
            yield event.units[0].owner, "routs", not event.passed


def sentences(totals: Counter[str]) -> list[str]:
    lines, given = [], sum(totals[order] for order in ORDERS)
    if armies := totals["armies"]:
        unspent = count(round(totals["points_unspent"] / armies), "point")
        lines.append(f"It left {unspent} of its army unspent{', on average' * (armies > 1)}.")
    if given:
        shares = [f"{order} {totals[order] / given:.0%}" for order in ORDERS]
        lines.append(f"It gave {count(given, 'order')}: {listed(shares)}.")
    if unordered := totals["unordered"]:
        chances = count(given + unordered, "chance")
        lines.append(
            f"It left a regiment to support without an order in {unordered:,} of {chances}."
        )
    if charges := totals[CHARGE]:
        lines.append(f"Of its {count(charges, 'charge')}, {totals['charges_short']:,} fell short.")
    if routs := totals["routs"]:
        lines.append(f"A regiment of its was routed {count(routs, 'time')}.")
    return lines
