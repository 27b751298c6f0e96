"""`bot:tactician` under `initiative`.

It scores an action together with the tile that the unit can then step away to: what enemies could
do to it there before it is next active, and how near that is to its goal. Each AP has a price,
since a unit that spends fewer is back sooner. AP that are left go on traps, springs and walls.
"""

from collections.abc import Iterator
from functools import cached_property
from random import Random

from llm_arena.players.bots.initiative.plays import (
    Play,
    enlist,
    held,
    loss,
    objectives,
    plays,
    ready_units,
    steps_towards,
    worth,
)
from llm_arena.players.bots.movement import next_facing
from tactics_engine import Action, View
from tactics_engine.actions import END_TURN
from tactics_engine.board import HQ
from tactics_engine.combat import fixed_damage
from tactics_engine.grid import distance, tiles_in
from tactics_engine.mechanic import Hit
from tactics_engine.mechanics.facing import FACING
from tactics_engine.mechanics.initiative.action_points import (
    USED,
    action_points,
    points_left,
    stands,
)
from tactics_engine.mechanics.initiative.charge_time import charge_time
from tactics_engine.mechanics.initiative.objects import SMASH, Blow, FieldObjects, harm_to_units
from tactics_engine.mechanics.initiative.things import (
    BARREL,
    FIRE,
    SPRING,
    TRAP,
    WALL,
    Thing,
    known_things,
    mask_of,
)
from tactics_engine.threats import threatened
from tactics_engine.units import Unit, UnitRef

_LIKED = "BBBBMMMMKKKRRC"  # drawn from
_COUNTER_WEIGHT = 0.9
_DANGER = 0.45  # of what enemies could do, since each can strike only one unit
_LATE = 0.4  # of the threat of an enemy that acts only after the unit is active again
_TURNED = 1.15  # an enemy often gets round to the side
_STEP = 0.025  # for each step nearer to its goal
_AP = 0.008
_BARREL_RISK = 1.5  # HP, for each barrel within its reach while enemies are about
_ALERT = 8  # the distance at which an enemy counts as near
_TURNS_AHEAD = 8


class Tactician:
    """Plays out one active unit after another, the one with the best action first."""

    def __init__(self, random: Random) -> None:
        self._random = random
        self._waiting: list[int] | None = None  # unit numbers, in this turn

    def next_action(self, view: View) -> Action:
        plans = {unit.number: _Plan(view, unit) for unit in ready_units(view)}
        if self._waiting is None:
            self._waiting = sorted(plans, key=lambda number: -plans[number].best_gain)
        while self._waiting:
            plan = plans.get(self._waiting[0])
            if plan and (action := plan.next_action()):
                return action
            del self._waiting[0]
        if action := enlist(view, _LIKED, self._random) or next_facing(view):
            return action
        self._waiting = None
        return END_TURN


class _Plan:
    """The rest of one unit's activation."""

    def __init__(self, view: View, unit: Unit) -> None:
        self.view, self.state, self.unit = view, view.position, unit
        self.grid = view.position.board.grid
        self._places: dict[frozenset[int], dict[int, float]] = {}

    @cached_property
    def plays(self) -> list[Play]:
        return [*plays(self.view, self.unit, _COUNTER_WEIGHT), *self._bombs()]

    @property
    def best_gain(self) -> float:
        return max((play.value for play in self.plays), default=0)

    @cached_property
    def stands(self) -> dict[int, int]:
        return stands(self.state, self.unit)

    def next_action(self) -> Action | None:
        unit, places = self.unit, self._place_scores(frozenset())
        ends = [unit.tile] if self._is_seizing() else list(self.stands)
        end = max(ends, key=lambda tile: places[tile] + _AP * self.stands[tile])
        open_plays = [play for play in self.plays if play.stand in ends]
        best = max(open_plays, key=self._score, default=None)
        if best and self._score(best) > places[end] + _AP * self.stands[end]:
            return best.first_step(unit)
        if end != unit.tile:
            return Action("move", unit.at, self.grid.points[end])
        return next((each for each in self._precautions() if not self.view.check(each)), None)

    def _is_seizing(self) -> bool:
        """Whether it has begun on a structure in this turn, which leaving would undo."""
        has_seized = "seize" in (self.unit.tag(USED) or "")
        return has_seized and not held(self.view) >> self.unit.tile & 1

    def _score(self, play: Play) -> float:
        places, start = self._place_scores(play.kills), self.grid.points[play.stand]
        reach = 0 if play.action.kind == "seize" else play.left
        walks = ((tile, distance(start, self.grid.points[tile])) for tile in places)
        return play.value + max(
            places[tile] + _AP * (play.left - steps) for tile, steps in walks if steps <= reach
        )

    def _place_scores(self, dead: frozenset[int]) -> dict[int, float]:
        """The worth of ending on each tile within reach, once the units on `dead` have fallen."""
        if dead not in self._places:
            threats = [each for tile, each in self._threats.items() if tile not in dead]
            self._places[dead] = {
                tile: -_STEP * self._steps[tile]
                - _DANGER * loss(self.state, self.unit, sum(n for m, n in threats if m >> tile & 1))
                - loss(self.state, self.unit, self._ground_harm(tile))
                for tile in self.stands
            }
        return self._places[dead]

    @cached_property
    def _steps(self) -> list[int]:
        """Towards an enemy on its side's HQ if there is one, or else the nearest objective."""
        view, state = self.view, self.state
        raiders = held(view) & state.board.masks[HQ] & sum(state.armies) & ~state.friends(view.seat)
        prize = state.board.structures & ~held(view) & 1 << self.unit.tile
        return steps_towards(view, self.unit, raiders or objectives(view) | prize)

    @cached_property
    def _threats(self) -> dict[int, tuple[int, float]]:
        """By each enemy's tile, the tiles that it could attack and the damage to expect."""
        state, early, found = self.state, set[UnitRef](), {}
        for turn in charge_time(state.rules).turns_ahead(state, _TURNS_AHEAD):
            if self.unit.ref in turn.units:
                break
            early.update(turn.units)
        for enemy in self.view.enemy_units:
            apart = state.rules.units[enemy.kind].far
            damage, _ = fixed_damage(
                Hit(state, enemy, self.unit.tagged(FACING, None), apart, False)
            )
            share = _TURNED * (1 if enemy.ref in early else _LATE)
            found[enemy.tile] = threatened(state, enemy), damage * share
        return found

    @cached_property
    def _things(self) -> dict[str, int]:
        things = known_things(self.state, self.view.seat)
        return {kind: mask_of(things, kind) for kind in (FIRE, SPRING, BARREL, TRAP)}

    def _ground_harm(self, tile: int) -> float:
        """The HP that standing on a tile is likely to cost. A spring's is below 0."""
        rules, things, unit = self.state.rules, self._things, self.unit
        harm = 0.0
        if things[FIRE] >> tile & 1:
            harm += 3
        if things[SPRING] >> tile & 1:
            harm -= min(3, rules.units[unit.kind].health - unit.hp)
        if self._nearest_enemy:
            harm += _BARREL_RISK * bool(things[BARREL] & self.grid.ring(tile, 1, 2))
        return harm

    @cached_property
    def _nearest_enemy(self) -> Unit | None:
        near = (e for e in self.view.enemy_units if distance(e.at, self.unit.at) <= _ALERT)
        return min(near, key=lambda enemy: distance(enemy.at, self.unit.at), default=None)

    def _bombs(self) -> Iterator[Play]:
        """Placing a barrel that it can then smash from where it stands."""
        state, unit, costs = self.state, self.unit, action_points(self.state.rules)
        objects = state.rules.tool_owners.get(BARREL)
        left = points_left(unit) - costs.cost(BARREL) - costs.cost(SMASH)
        if not isinstance(objects, FieldObjects) or left < 0 or not self._nearest_enemy:
            return
        for aim in tiles_in(self.view.masks(unit).get(BARREL, 0)):
            there, at = state.copy(), self.grid.points[aim]
            objects.store(there, (*objects.things(state), Thing(BARREL, aim, unit.owner)))
            value = worth(state, unit.owner, harm_to_units(there, [Blow(aim, 1, objects.name)]))
            if value > 0 and not View(unit.owner, there).check(Action(SMASH, unit.at, at)):
                yield Play(value, Action(BARREL, unit.at, at), unit.tile, left)

    def _precautions(self) -> Iterator[Action]:
        """What it would spend its last AP on, the best first. Not all of them are legal."""
        unit, things, enemy = self.unit, self._things, self._nearest_enemy
        is_hurt = 3 * unit.hp <= 2 * self.state.rules.units[unit.kind].health
        if is_hurt and not things[SPRING] >> unit.tile & 1:
            yield Action(SPRING, unit.at, unit.at)
        if not enemy:
            return
        around = self.grid.points_in(self.grid.ring(unit.tile, 1, 1) & ~things[TRAP])
        ahead = [at for at in around if distance(at, enemy.at) < distance(unit.at, enemy.at)]
        yield from (Action(TRAP, unit.at, at) for at in ahead)
        is_shooter = self.state.rules.units[enemy.kind].far > 1
        if is_shooter and len(ahead) == 1 and self._is_seizing():
            yield Action(WALL, unit.at, ahead[0])
