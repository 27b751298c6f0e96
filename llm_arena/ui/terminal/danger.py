"""How much damage the enemies in sight could do to a unit before its player moves again.

The turn is ended on a copy of what the player knows, and each enemy then moves and attacks by the
real rules. Enemies make way for each other, and one tile holds one attacker. They use no ability
and buy nothing, and the player's other units stay where they are.
"""

from collections.abc import Collection, Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

from llm_arena.support.text import percent
from tactics_engine import Action, State, View
from tactics_engine.actions import END_TURN
from tactics_engine.combat import forecast, in_range
from tactics_engine.dice import MedianDice
from tactics_engine.forecasts import Forecast, add_up
from tactics_engine.grid import Point, tiles_in
from tactics_engine.legality import act_masks, move_mask
from tactics_engine.lookahead import after_move
from tactics_engine.state import ActionContext
from tactics_engine.step import apply
from tactics_engine.units import Unit, UnitRef


class Attack(NamedTuple):
    """One enemy's attack, with the enemy on the tile from which it strikes."""

    enemy: Unit
    forecast: Forecast

    @property
    def damage(self) -> Fraction:
        return self.forecast.mean("damage")


class Danger(NamedTuple):
    """The attacks that together do a unit the most damage. There may be none."""

    hp: int  # the unit's, before them
    attacks: Sequence[Attack] = ()

    @property
    def damage(self) -> int:
        """On average, where dice decide it."""
        return round(sum(attack.damage for attack in self.attacks))

    @property
    def dies(self) -> Fraction:
        left = [(self.hp, Fraction(1))]
        for attack in self.attacks:
            odds = attack.forecast.odds("damage").items()
            left = add_up((max(0, hp - n), p * q) for hp, p in left for n, q in odds)
        return dict(left).get(0, Fraction(0))

    @property
    def is_deadly(self) -> bool:
        return self.dies >= Fraction(1, 2)

    def in_words(self, view: View) -> str:
        """As in `12 damage to its 15 HP (7 by eW1, 5 by eA2)`."""
        if not self.attacks:
            return "no damage"
        dice = any(len(attack.forecast.odds("damage")) > 1 for attack in self.attacks)
        fate = f", {percent(self.dies)} that it DIES" if dice else ", so it DIES"
        parts = ", ".join(
            f"{round(each.damage)} by {view.name(each.enemy)}" for each in self.attacks
        )
        return (
            f"{'about ' * dice}{self.damage} damage to its {self.hp} HP"
            f"{fate if self.dies else ''} ({parts})"
        )


def danger_after(
    view: View, unit: Unit, actions: Sequence[Action] = (), by: Collection[UnitRef] = ()
) -> Danger:
    """The danger to an own unit if those actions end the turn, from all enemies or just `by`."""
    known = view.position.copy()
    for action in actions:
        if not known.result and known.find(unit.ref):
            apply(known, action, MedianDice())
    state, attacks, hp = View(view.seat, known).hypothetical(), [], unit.hp
    while not state.result:
        apply(state, END_TURN, MedianDice())
        if state.result or state.mover == view.seat or not (target := state.find(unit.ref)):
            break
        hp = target.hp
        if view.is_enemy(state.mover):
            enemies = [each for each in state.army(state.mover) if not by or each.ref in by]
            attacks += _worst_attacks(state, enemies, target)
    return Danger(hp, attacks)


def dangers_in_reach(view: View, unit: Unit) -> dict[Point, Danger]:
    """The danger to a unit where it stands, and on each tile that it can move to."""
    moves = {at: [Action("move", unit.at, at)] for at in view.destinations(unit)}
    return {at: danger_after(view, unit, move) for at, move in {unit.at: [], **moves}.items()}


def indirect_threats(view: View) -> list[Point]:
    """The tiles that the enemies could hit if they also haste, cure or buy units."""
    of_units, mask = view.threat_masks()
    for threat in of_units.values():
        mask |= threat.with_help & ~threat.with_room
    return view.position.board.grid.points_in(mask)


def _worst_attacks(state: State, enemies: Sequence[Unit], target: Unit) -> list[Attack]:
    """Give the mover's units the tiles from which they do the most damage, and move them there."""
    open_to = {
        (enemy, attack.enemy.tile): attack
        for enemy in enemies
        for attack in _attacks_of(state, enemy, target)
    }
    if not open_to:
        return []
    from scipy.optimize import linear_sum_assignment  # which is slow to import

    stands = sorted({stand for _, stand in open_to})
    damage = [
        [float(open_to[enemy, at].damage) if (enemy, at) in open_to else 0 for at in stands]
        for enemy in enemies
    ]
    rows, columns = linear_sum_assignment(damage, maximize=True)
    pairs = [(enemies[int(row)], stands[column]) for row, column in zip(rows, columns, strict=True)]
    moved = {pair[0]: open_to[pair].enemy for pair in pairs if pair in open_to}
    taken = {there.tile for there in moved.values()}
    for each in state.army(state.mover):
        if each in moved or each.tile in taken:
            state.remove(each)
    for there in moved.values():
        state.place(there)
    # Again, since an attacker may now have a friend on the target's flank.
    return [Attack(there, forecast(state, there, target)) for there in moved.values()]


def _attacks_of(state: State, enemy: Unit, target: Unit) -> Iterator[Attack]:
    """An enemy's attack from each tile that it could have, if its friends made way."""
    alone, aim = state.copy(), 1 << target.tile
    for friend in state.army(enemy.owner):
        if friend != enemy and not friend.paralysis:
            alone.remove(friend)
    for tile in [enemy.tile, *tiles_in(move_mask(ActionContext(alone, enemy.owner), enemy))]:
        if in_range(state, enemy.kind, tile, aim):
            there = after_move(alone, enemy, state.board.grid.points[tile])
            moved = there.units.get(tile)
            if moved and act_masks(ActionContext(there, enemy.owner), moved).get("attack", 0) & aim:
                yield Attack(moved, forecast(there, moved, target))
