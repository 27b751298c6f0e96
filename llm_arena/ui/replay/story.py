"""Events and results in sentences."""

from collections.abc import Callable, Iterable, Sequence

from llm_arena.game.ending import ONE_TURN, SETTLED
from llm_arena.support.text import capital, count, spaced, where
from llm_arena.ui.replay.scene import Scene
from tactics_engine import events as ev
from tactics_engine.grid import Point
from tactics_engine.units import UnitRef

_REASONS = {"hq_capture": "capturing an HQ"}


def tell(
    events: Iterable[ev.Event], scene: Scene, name: Callable[[UnitRef], str] | None = None
) -> list[str]:
    """The events must be those that the scene's viewer was told."""

    def who(unit: UnitRef | None) -> str:
        return (name or scene.title)(unit) if unit else "something unseen"

    return [f"{capital(text)}." for event in events if (text := _clause(event, scene, who))]


def _clause(event: ev.Event, scene: Scene, who: Callable[[UnitRef | None], str]) -> str | None:
    structures, kinds = scene.state.rules.structures, scene.state.rules.units
    names = ev.Names(who, where, lambda code: kinds[code].name, lambda code: structures[code].name)
    if words := event.words(names):
        return words
    match event:
        case ev.Built():
            return f"{who(event.unit)} is built at {where(event.at)}"
        case ev.Moved(start=(_, _) as start, end=(_, _) as end):
            return f"{who(event.unit)} moves from {where(start)} to {where(end)}"
        case ev.Moved(end=(_, _) as end):
            return f"{who(event.unit)} comes into sight at {where(end)}"
        case ev.Moved(start=(_, _) as start):
            return f"{who(event.unit)} leaves {where(start)} and goes out of sight"
        case ev.Ambushed():
            return f"{who(event.unit)} is stopped by an ambush: {who(event.by)} {where(event.at)}"
        case ev.Cancelled():
            return f"{who(event.unit)} goes back to {where(event.at)}"
        case ev.Sighted():
            return f"{who(event.unit)} is sighted at {where(event.at)}"
        case ev.Attacked():
            damage = "" if event.damage is None else f" for {event.damage}"
            counter = f" and takes {event.counter}" if event.counter else ""
            evaded = " and evades the counter" if event.evaded else ""
            return f"{who(event.unit)} hits {who(event.target)}{damage}{counter}{evaded}"
        case ev.Died():
            return f"{who(event.unit)} dies"
        case ev.UsedAbility():
            healed = f" (+{event.healed} HP)" if event.healed else ""
            return f"{who(event.unit)} uses {spaced(event.ability)} on {who(event.target)}{healed}"
        case ev.Waited():
            return f"{who(event.unit)} waits"
        case ev.Refreshed():
            return f"{who(event.unit)} can move and act again"
        case ev.Seized():
            prize = f"the {structures[event.structure].name} at {where(event.at)}"
            verb = f"captures {prize}" if event.captured else f"seizes {prize}: {event.hp} HP left"
            return f"{who(event.unit)} {verb}"
        case ev.Recovered():
            name = structures[event.structure].name
            return f"the {name} at {where(event.at)} recovers to {event.hp} HP"
        case ev.Earned() if event.seat == scene.viewer:
            return f"you earn {event.gold} gold"
        case ev.AutoHealed():
            price = f" for {event.gold} gold" if event.gold else ""
            return f"{who(event.unit)} heals {event.healed} HP{price}"
        case ev.Eliminated():
            return "you are out" if event.seat == scene.viewer else f"player {event.seat} is out"
        case ev.Halted():
            return f"{who(event.unit)} is stopped short by something unseen"
        case ev.Hurt():
            harm = scene.state.rules.in_play[event.cause].harm
            return f"{who(event.unit)} loses {event.damage} HP {harm}"
    return None


def focus(events: Iterable[ev.Event], scene: Scene) -> tuple[Point | None, Point | None]:
    """Where an action came from and where it went, as far as the viewer was told."""
    events = list(events)
    places: dict[UnitRef | None, Point] = {u.ref: u.at for u in scene.state.units.values()}
    places |= {event.unit: event.at for event in events if isinstance(event, ev.Died)}
    for event in events:
        match event:
            case ev.Moved():
                return event.start, event.end
            case ev.Attacked() | ev.UsedAbility():
                return places.get(event.unit), places.get(event.target)
            case ev.Built() | ev.Seized() | ev.Cancelled() | ev.Waited() | ev.Hurt():
                return None, places.get(event.unit)
    if len(events) == 1 and (units := getattr(events[0], "units", None)):  # of a variant's group
        place, aim = places.get(units[0]), getattr(events[0], "at", None)
        return (place, aim) if aim else (None, place)
    return None, places.get(getattr(events[0], "unit", None)) if events else None


def headline(names: Sequence[str], winners: Sequence[int], reason: str, turns: int) -> str:
    after = f"after {count(turns, 'turn')}"
    if reason == ONE_TURN:
        return f"The game was stopped after one player's turn, in turn {turns}."
    if not winners:
        return f"A draw {after}: the turn limit came with no clear winner."
    side = " and ".join(f"{names[seat - 1]} (player {seat})" for seat in winners)
    verb = "wins" if len(winners) == 1 else "win"
    if reason == SETTLED:
        return f"{side} {verb} {after}: the game was stopped, since its lead was so large."
    return f"{side} {verb} by {_REASONS.get(reason, spaced(reason))} {after}."
