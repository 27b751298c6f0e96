"""Which of an action's events a player sees, and how much of each."""

from collections.abc import Iterable
from dataclasses import replace

from tactics_engine import events as ev
from tactics_engine.grid import Point, tiles_in
from tactics_engine.state import State, known_units
from tactics_engine.units import Unit, UnitRef


def visible_events(
    events: Iterable[ev.Event], before: State, after: State, seat: int
) -> list[ev.Event]:
    """The events of one action as `seat` saw them, with units numbered as in its View."""
    observer = _Observer(before, after, seat)
    told = []
    arrivals = set()  # units whose own event already tells how they came into view
    for event in events:
        if isinstance(event, ev.Built | ev.Moved | ev.Cancelled):
            arrivals.add(event.unit)
        elif isinstance(event, ev.Ambushed) and event.unit.owner == seat:
            arrivals.add(event.by)
        if (seen := observer.redact(event)) is not None:
            told.append(seen)
    for ref, unit in observer.sees.items():
        if ref not in observer.saw and ref not in arrivals:
            told.append(ev.Sighted(observer.renumbered(unit.ref), unit.at))
    return told


def _known(state: State, seat: int) -> dict[tuple[int, str, int], Unit]:
    """By plain tuples, which equal the units' refs and are quicker to make."""
    units = state.units
    return {units[tile][:3]: units[tile] for tile in tiles_in(known_units(state, seat))}


class _Observer:
    """One player's sight before and after an action, for deciding what it saw happen."""

    def __init__(self, before: State, after: State, seat: int) -> None:
        self.seat = seat
        self.fog = before.fog
        self.tiles = before.board.grid.tiles
        self.visible = before.knowledge[seat].visible
        self.met = after.knowledge[seat].met
        self.saw = _known(before, seat)
        self.sees = _known(after, seat)

    def renumbered(self, ref: UnitRef) -> UnitRef:
        return ref if ref.owner == self.seat else ref._replace(number=self.met[ref])

    def if_seen(self, ref: UnitRef | None) -> UnitRef | None:
        return self.renumbered(ref) if ref is not None and ref in self.saw else None

    def if_in_sight(self, ref: UnitRef) -> UnitRef | None:
        return self.renumbered(ref) if ref in self.sees else None

    def watches(self, point: Point) -> bool:
        return bool(self.visible >> self.tiles[point] & 1)

    def may_know_private(self, seat: int) -> bool:
        return seat == self.seat or not self.fog

    def redact(self, event: ev.Event) -> ev.Event | None:
        """The part of an event that the player saw, or None if it saw nothing.

        A mechanic's events decide that themselves. One that does not is hidden from everyone.
        """
        match event:
            case ev.TurnStarted() | ev.GameEnded():
                return event
            case ev.Eliminated():
                return event if self.may_know_private(event.seat) else replace(event, reason=None)
            case ev.Earned() if self.may_know_private(event.seat):
                return event
            case ev.Recovered() if self.watches(event.at):
                return event
            case ev.Waited() | ev.Refreshed() | ev.Halted() if event.unit.owner == self.seat:
                return event
            case ev.Ambushed() if event.unit.owner == self.seat:
                return replace(event, by=self.renumbered(event.by))
            case ev.Cancelled() if self.may_know_private(event.unit.owner):
                return replace(event, unit=self.renumbered(event.unit))
            case ev.Built() if event.unit in self.sees:
                return replace(event, unit=self.renumbered(event.unit))
            case ev.Died() if event.unit in self.saw:
                return replace(event, unit=self.renumbered(event.unit))
            case ev.Seized() if self.watches(event.at):
                return replace(event, unit=self.renumbered(event.unit))
            case ev.AutoHealed() if event.unit in self.sees:
                gold = event.gold if self.may_know_private(event.unit.owner) else None
                return ev.AutoHealed(self.renumbered(event.unit), event.healed, gold)
            case ev.Hurt() if event.unit in self.saw:
                return self._hurt(event)
            case ev.Moved():
                return self._move(event)
            case ev.Attacked():
                return self._attack(event)
            case ev.UsedAbility():
                unit, target = self.if_seen(event.unit), self.if_seen(event.target)
                if unit or target:
                    return ev.UsedAbility(event.ability, unit, target, target and event.healed)
        return event.seen_by(self)

    def _move(self, event: ev.Moved) -> ev.Event | None:
        start = event.start if event.unit in self.saw else None
        end = event.end if event.unit in self.sees else None
        if start == end:  # out of sight throughout, or ambushed before its first step
            return None
        return ev.Moved(self.renumbered(event.unit), start, end)

    def _hurt(self, event: ev.Hurt) -> ev.Event | None:
        by = self.if_seen(event.by)
        # Its cause and amount would tell an onlooker where a hidden unit is, and how strong.
        if event.by and not by and event.unit.owner != self.seat:
            return None
        return replace(event, unit=self.renumbered(event.unit), by=by)

    def _attack(self, event: ev.Attacked) -> ev.Event | None:
        unit, target = self.if_seen(event.unit), self.if_seen(event.target)
        if not unit and not target:
            return None
        told = replace(event, unit=unit, target=target)
        if not unit:  # the counter's damage would give away the attacker's type
            damage = self._hp_lost(event.target, event.damage)
            return replace(
                told, damage=damage, counter=None, unit_hp=None, evaded=False, modifiers=()
            )
        if not target:
            counter = self._hp_lost(event.unit, event.counter)
            return replace(told, damage=None, target_hp=None, counter=counter, modifiers=())
        return told

    def _hp_lost(self, ref: UnitRef | None, damage: int | None) -> int | None:
        """A hidden unit's damage to a seen one. Only the victim's owner learns of overkill."""
        if ref is None or damage is None or ref.owner == self.seat:
            return damage
        return min(damage, self.saw[ref].hp)
