"""How far ahead a player plans under `legions`, and what its paths cost it."""

from collections import Counter
from collections.abc import Iterator, Sequence

from llm_arena.support.text import count
from tactics_engine import Action, State
from tactics_engine.actions import END_TURN
from tactics_engine.events import Died, Event, Hurt
from tactics_engine.mechanics.hazards import PassThrough
from tactics_engine.mechanics.legions.marches import PathSet
from tactics_engine.mechanics.legions.marching import path_of
from tactics_engine.mechanics.legions.stacks import is_scout


def counts(
    before: State, action: Action, events: Sequence[Event]
) -> Iterator[tuple[int, str, int]]:
    seat = before.mover
    if action == END_TURN:
        armies = [unit for unit in before.army(seat) if not is_scout(before.rules, unit.kind)]
        yield seat, "army_turns", len(armies)
        yield seat, "standing", sum(not path_of(unit) for unit in armies)
    for event in events:
        if isinstance(event, PathSet):
            yield seat, "waypoints", 1
            yield seat, "paths", len(event.path) == 1
            yield seat, "waits", len(event.path) == 1 and event.waits
        elif isinstance(event, Hurt) and event.cause == PassThrough.name:
            yield event.unit.owner, "hp_passing", event.damage
        elif isinstance(event, Died) and is_scout(before.rules, event.unit.kind):
            yield event.unit.owner, "scouts_lost", 1


def sentences(totals: Counter[str]) -> list[str]:
    lines = []
    if paths := totals["paths"]:
        lines.append(
            f"It set {count(paths, 'path')}, of {totals['waypoints'] / paths:.1f} waypoints on "
            f"average. {totals['waits']:,} of them cost a turn, since the army was away from home."
        )
    if turns := totals["army_turns"]:
        lines.append(f"Its armies had no path in {totals['standing'] / turns:.0%} of their turns.")
    if hp := totals["hp_passing"]:
        lines.append(f"It lost {hp:,} HP by marching through enemies.")
    if scouts := totals["scouts_lost"]:
        lines.append(f"It lost {count(scouts, 'scout')}.")
    return lines
