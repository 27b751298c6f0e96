"""What a turn and its reply come to: who dies and at whose hands, and what changes owner."""

from collections import Counter
from collections.abc import Sequence
from math import ceil

from llm_arena.results.analysis.judgements import Consequences
from llm_arena.support.text import listed, spaced, where
from tactics_engine import View
from tactics_engine import events as ev
from tactics_engine.grid import Point, distance
from tactics_engine.units import UnitRef


def consequences(
    view: View,
    turn: Sequence[ev.Event],
    reply: Sequence[ev.Event],
    worlds: Sequence[Sequence[ev.Event]] = (),
) -> Consequences:
    """If `reply` has only the events that most guesses share, `worlds` has each guess's in full."""
    found = Consequences(places={view.name(unit): unit.at for unit in view.own_units})

    def structure(event: ev.Seized) -> str:
        return f"the {view.rules.structures[event.structure].name} at {where(event.at)}"

    for event in turn:
        match event:
            case ev.Built():
                found.buys.append(view.rules.units[event.unit.kind].name)
            case ev.Moved(end=(_, _) as end) if view.name(event.unit) in found.places:
                found.places[view.name(event.unit)] = end
            case ev.Attacked(target=UnitRef() as target):
                found.attacks.append(view.name(target))
            case ev.UsedAbility(target=UnitRef() as target):
                found.spells.append(f"{spaced(event.ability)} on {view.name(target)}")
            case ev.Died() if event.unit.owner != view.seat:
                found.kills.append(view.name(event.unit))
            case ev.Seized():
                (found.captures if event.captured else found.seizes).append(structure(event))
            case ev.GameEnded():
                found.wins = view.seat in event.winners
                found.resigns = event.reason == "resignation"
    found.seizes = [each for each in dict.fromkeys(found.seizes) if each not in found.captures]
    for event in (*turn, *reply):
        match event:
            case ev.Died() if event.unit.owner == view.seat:
                found.loses.append(view.name(event.unit))
                killers = (_killers(view, event.unit, each) for each in worlds or [reply])
                if words := next(filter(None, killers), ""):
                    found.killers[view.name(event.unit)] = words
            case ev.Seized(captured=True) if event.unit.owner != view.seat:
                found.loses.append(structure(event))
            case ev.GameEnded(winners=(winner,)) if winner != view.seat:
                found.loses_game = True
    found.wounds = wounds(view, worlds)
    return found


def wounds(view: View, replies: Sequence[Sequence[ev.Event]]) -> dict[str, int]:
    """The HP that each unit loses to a reply, on average."""
    damage = Counter[str]()
    for event in (event for reply in replies for event in reply):
        if isinstance(event, ev.Attacked) and event.target:
            damage[view.name(event.target)] += event.damage or 0
    return {name: ceil(total / len(replies)) for name, total in damage.items()}


def _killers(view: View, victim: UnitRef, reply: Sequence[ev.Event]) -> str:
    """As in `a hasted Warrior and a Mage`. Empty if the reply does not kill the unit."""
    hasted, attackers = set[UnitRef | None](), dict[UnitRef, str]()
    for event in reply:
        match event:
            case ev.UsedAbility(ability="haste"):
                hasted.add(event.target)
            case ev.Attacked(unit=UnitRef() as unit) if event.target == victim:
                # Guessed units have the number 0.
                words = "unseen " * (not unit.number) + "hasted " * (unit in hasted)
                attackers[unit] = words + view.rules.units[unit.kind].name
            case ev.Died() if event.unit == victim:
                return some([*attackers.values()])
    return ""


def some(nouns: Sequence[str]) -> str:
    """As in `2 Warriors and an Archer`."""
    return listed([
        f"{n} {noun}s" if n > 1 else f"{'an' if noun[0] in 'AEIOUaeiou' else 'a'} {noun}"
        for noun, n in Counter(nouns).items()
    ])  # fmt: skip


def sheltered(view: View, places: dict[str, Point]) -> dict[str, str]:
    """For each unit that has one, a neighbour that stands nearer to the nearest enemy in sight."""
    behind = {}
    for name, at in places.items() if view.enemy_units else ():
        enemy = min((unit.at for unit in view.enemy_units), key=lambda p: distance(p, at))
        for other, place in places.items():
            if distance(at, place) == 1 and distance(place, enemy) < distance(at, enemy):
                behind[name] = other
    return behind
