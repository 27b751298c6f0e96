"""How a player spends its time and uses the ground under `initiative`."""

from collections import Counter
from collections.abc import Iterator, Sequence

from llm_arena.support.text import count, listed
from tactics_engine import Action, State
from tactics_engine.actions import END_TURN
from tactics_engine.events import Died, Event, Hurt
from tactics_engine.mechanics.initiative.action_points import action_points, is_active, points_left
from tactics_engine.mechanics.initiative.countdown import LeftBattle, Revived
from tactics_engine.mechanics.initiative.zones import TrapSprung

_SKILLS = ("blast", "ignite", "spring", "trap", "wall", "barrel", "smash")


def counts(
    before: State, action: Action, events: Sequence[Event]
) -> Iterator[tuple[int, str, int]]:
    seat = before.mover
    if action.kind in _SKILLS:
        yield seat, action.kind, 1
    for unit in filter(is_active, before.army(seat)) if action == END_TURN else ():
        yield seat, "activations", 1
        yield seat, "ap", action_points(before.rules).full(before.rules, unit.kind)
        yield seat, "ap_unspent", points_left(unit)
    for event in events:
        if isinstance(event, Hurt) and action.kind in _SKILLS:
            side = "own" if event.unit.owner in before.teams[seat] else "enemy"
            yield seat, f"damage_to_{side}", event.damage
        elif isinstance(event, TrapSprung):
            yield event.owner, "traps_sprung", 1
        elif isinstance(event, Died | Revived):
            yield event.unit.owner, "fallen" if isinstance(event, Died) else "revived", 1
        elif isinstance(event, LeftBattle):
            yield event.owner, "left_battle", 1


def sentences(totals: Counter[str]) -> list[str]:
    lines = []
    if activations := totals["activations"]:
        spent = 1 - totals["ap_unspent"] / totals["ap"]
        lines.append(f"It spent {spent:.0%} of its AP in {count(activations, 'activation')}.")
    if used := [f"{skill} {totals[skill]:,}" for skill in _SKILLS if totals[skill]]:
        lines.append(f"It used these skills: {listed(used, most=len(_SKILLS))}.")
    enemy, own = totals["damage_to_enemy"], totals["damage_to_own"]
    if enemy or own:
        lines.append(
            f"Its blasts and explosions dealt {enemy:,} to enemies and {own:,} to its side."
        )
    if traps := totals["trap"]:
        lines.append(f"Of its {count(traps, 'trap')}, {totals['traps_sprung']:,} caught an enemy.")
    if fallen := totals["fallen"]:
        lines.append(
            f"Its units fell {count(fallen, 'time')}. It revived {totals['revived']:,}, and ran "
            f"out of time for {totals['left_battle']:,}."
        )
    return lines
