"""Building a whole turn greedily, from the best order for one unit at a time."""

from collections.abc import Iterator
from random import Random

from llm_arena.players.bots.combat import AttackPattern
from llm_arena.players.bots.context import Fighter, TurnContext
from llm_arena.players.bots.influence import InfluenceMap
from llm_arena.players.bots.plan import Order, TurnPlan
from llm_arena.players.bots.recruiting import Recruiter
from tactics_engine.action_filters import restricted
from tactics_engine.grid import tiles_in
from tactics_engine.structures import seizure
from tactics_engine.units import Unit

_TIE_BREAK = 4  # noise, in gold
_PLAYED_FIRST = ("cure", "attack_buff", "defence_buff")  # these serve the orders that follow

# What an action gains, its kind, its target's tile, and the tiles from which it can be done.
_Candidate = tuple[int, str, int, int]

_BUFF_POWER = 150  # the attack times HP from which a unit makes full use of a buff
_BUFFED_WORTH = 300  # what the rates of buffs are taken of
_CLOSE = 6  # tiles, within which a fight is likely to come


class TurnPlanner:
    """Extends plans for one turn. The tactician uses it once, and the master's search often."""

    def __init__(self, context: TurnContext, random: Random) -> None:
        self.context = context
        self.influence = InfluenceMap(context)
        self.start = TurnPlan.begin(context.start)
        self.chooser = _OrderChooser(context, self.influence, self.start, random)
        self.recruiter = Recruiter(context, self.influence.unclaimed, random)
        self.positions = 0  # stepped so far

    def order_unit(self, plan: TurnPlan, number: int, noise: int, caution: int) -> TurnPlan:
        """Extend the plan by one unit's best order. See `_OrderChooser.best` for the rest."""
        _, order = self.chooser.best(plan, number, noise, caution)
        # A unit can always stay, should the rules in play refuse what the chooser expects.
        after = plan.then(order) or plan.then(Order(number, plan.waiting[number]))
        assert after
        self.positions += 1
        return after

    def follow(self, plan: TurnPlan, orders: list[Order]) -> TurnPlan:
        """Extend the plan by these orders, leaving out those that are no longer legal."""
        for order in orders:
            if order.number in plan.waiting:
                plan = plan.then(order) or plan
                self.positions += 1
        return plan

    def complete(self, plan: TurnPlan, caution: int = 100) -> TurnPlan:
        """Give every waiting unit its order: first those with the most to gain."""
        while plan.waiting:
            ranks = {}
            for number in plan.waiting:
                gain, order = self.chooser.best(plan, number, _TIE_BREAK, caution)
                ranks[number] = order.kind in _PLAYED_FIRST, order.kind != "heal", gain
            for number in sorted(ranks, key=ranks.__getitem__, reverse=True):
                if number in plan.waiting:
                    plan = self.order_unit(plan, number, _TIE_BREAK, caution)
        return plan


class _OrderChooser:
    """Scores a unit's candidate orders by heuristics: the gain, the tile reached and the risk."""

    def __init__(
        self, context: TurnContext, influence: InfluenceMap, start: TurnPlan, random: Random
    ) -> None:
        self._context, self._influence, self._random = context, influence, random
        self._weights = context.weights
        # For each enemy's tile, the most that each unit can do to it this turn.
        self._pressure: dict[int, dict[int, int]] = {each.tile: {} for each in context.enemies}
        for number in start.waiting:
            unit = start.unit(number)
            for target, strike, _ in self._strikes(start, unit, start.stands(unit)):
                damages = self._pressure[target.unit.tile]
                damages[number] = max(damages.get(number, 0), strike.damage)
        self._engaged = {number for damages in self._pressure.values() for number in damages}

    def best(self, plan: TurnPlan, number: int, noise: int, caution: int) -> tuple[int, Order]:
        """A unit's best order, preceded by how much it gains over the best move with no action.

        Up to `noise` gold is added at random to each candidate. `caution` scales the risk of the
        enemy's reply, in percent.
        """
        unit, draw = plan.unit(number), self._random.random
        stands, tile_scores = plan.stands(unit), self._influence.tile_scores(number)
        scores = {}
        for tile in tiles_in(stands):
            pull, holding, risk = tile_scores[tile]
            scores[tile] = pull + holding - risk * caution // 100 + int(draw() * noise) // 2
        if forecasts := self._context.forecasts:
            values = self._context.values(unit.kind)
            for tile, damage in forecasts.route_damage(plan.state, unit).items():
                if tile in scores:
                    scores[tile] -= values[unit.hp] - values[max(0, unit.hp - damage)]
        stand = max(scores, key=scores.__getitem__)
        move_only = best = scores[stand]
        order = Order(number, stand)
        if forecasts and type(restricted(plan.action_context, "attack", unit, 1)) is not int:
            return 0, order  # all that it can do is move
        sites = plan.state.board.structures & ~plan.action_context.held & ~self._context.dormant
        for tile in tiles_in(stands & sites):
            score = scores[tile] + self._seize_gain(plan, unit, tile) + int(draw() * noise)
            if score > best:
                best, order = score, Order(number, tile, "seize")
        for gain, kind, target, spots in self._candidates(plan, unit, stands):
            stand = max(tiles_in(spots), key=scores.__getitem__)
            score = scores[stand] + gain + int(draw() * noise)
            if score > best:
                aim = stand if target == unit.tile else target
                best, order = score, Order(number, stand, kind, aim)
        return best - move_only, order

    def _seize_gain(self, plan: TurnPlan, unit: Unit, tile: int) -> int:
        context = self._context
        worth, left = context.capture_gains[tile], context.hp_left(plan.state, tile)
        hp = self._influence.hp_after_reply(unit, tile)
        force, shields = seizure(plan.state, unit.moved(tile, unit.at, None))
        before = context.capture_value(worth, left, hp)
        gain = context.capture_value(worth, left - force, hp) - before
        for guard, damage in shields:
            values = context.values(guard.kind)
            gain += values[guard.hp] - values[guard.hp - damage]
        return max(gain, worth // 50)

    def _candidates(self, plan: TurnPlan, unit: Unit, stands: int) -> Iterator[_Candidate]:
        """The attacks and abilities that a unit can use from any of `stands`."""
        context, weights = self._context, self._weights
        own = context.values(unit.kind)
        for target, strike, spots in self._strikes(plan, unit, stands):
            hp, tile, values = target.unit.hp, target.unit.tile, target.values
            left = max(0, hp - strike.damage)
            gain = values[hp] - values[left]
            if left:
                if strike.counter and not target.unit.paralysis:
                    loss = own[unit.hp] - own[max(0, unit.hp - strike.counter)]
                    gain -= loss * weights.counter // 100
                if self._follow_up_damage(plan, unit, tile) >= left:
                    gain += values[left] * strike.damage * weights.focus_fire // (100 * hp)
            elif plan.state.armies[target.unit.owner] == 1 << tile:
                gain += weights.hq  # its owner's last unit
            yield gain, "attack", tile, spots
        for kind in context.rules.units[unit.kind].abilities:
            if not unit.cooldown(kind):
                yield from self._ability_candidates(plan, unit, kind, stands)

    def _follow_up_damage(self, plan: TurnPlan, unit: Unit, tile: int) -> int:
        """The damage that the other waiting units could add to the enemy on this tile."""
        damages = self._pressure[tile].items()
        return sum(
            [hit for other, hit in damages if other != unit.number and other in plan.waiting]
        )

    def _targets(self, plan: TurnPlan, unit: Unit) -> int:
        enemies = plan.action_context.enemies
        return enemies & unit.trip.enemies_in_view if unit.trip else enemies

    def _strikes(
        self, plan: TurnPlan, unit: Unit, stands: int
    ) -> Iterator[tuple[Fighter, AttackPattern, int]]:
        """Each enemy that the unit can attack, how, and from which tiles."""
        context, state = self._context, plan.state
        if context.forecasts:
            for tile in tiles_in(context.grid.everywhere & self._targets(plan, unit)):
                enemy = state.units[tile]
                for stand, *result in context.forecasts.attacks(state, unit, stands, enemy):
                    strike = AttackPattern(context.grid.rings[0, 0], 0, *result)
                    yield context.fighter(state, enemy), strike, 1 << stand
            return
        profile = context.tables.profile(unit)
        for tile in tiles_in(profile.zone[unit.tile] & self._targets(plan, unit)):
            target = context.fighter(state, state.units[tile])
            for strike in profile.strikes[target.profile]:
                spots = strike.stands[tile] & stands
                if spots and strike.needs:
                    origin = unit.trip.origin if unit.trip else unit.tile
                    helpers = plan.action_context.friends ^ 1 << unit.tile
                    spots &= context.tiles_meeting(strike.needs, origin, tile, helpers)
                if spots:
                    yield target, strike, spots

    def _ability_candidates(
        self, plan: TurnPlan, unit: Unit, kind: str, stands: int
    ) -> Iterator[_Candidate]:
        context = self._context
        ability, grid = context.rules.abilities[kind], context.grid
        near = grid.ring(unit.tile, 0, context.rules.most_steps[unit.kind] + ability.far)
        whom = self._targets(plan, unit) if kind == "paralyze" else plan.action_context.friends
        for tile in tiles_in(near & whom):
            if tile == unit.tile:
                spots = 0 if ability.near else stands
            else:
                spots = stands & grid.ring(tile, ability.near, ability.far)
            if context.forecasts and kind == "paralyze":
                spots = context.forecasts.in_sight(plan.state, unit.kind, spots, tile)
            if spots and (gain := self._ability_gain(plan, unit, kind, plan.state.units[tile])):
                yield gain, kind, tile, spots

    def _ability_gain(self, plan: TurnPlan, caster: Unit, kind: str, target: Unit) -> int:
        """What an ability gains, or 0 where it cannot be used."""
        context, weights = self._context, self._weights
        ability, fighter = context.rules.abilities[kind], context.fighter(plan.state, target)
        worth, values = context.tables.worth[target.kind], fighter.values
        holding = values[target.hp] - fighter.base_values[target.hp]
        match kind:
            case "heal":
                hp = min(context.rules.units[target.kind].health, target.hp + ability.amount)
                return (values[hp] - values[target.hp]) * weights.healing // 100
            case "cure":
                return context.lost_turn_value(fighter, target.hp) * target.paralysis
            case "paralyze" if not target.paralysis:
                gain = context.paralysis_value(fighter, target.hp)
                can_be_killed = self._follow_up_damage(plan, caster, target.tile) >= target.hp
                return gain // 2 if can_be_killed else gain
            case "haste" if target.owner == caster.owner and not target.hasted:
                fights = worth * weights.haste // 100 if target.number in self._engaged else 0
                return 0 if target.paralysis else 3 * weights.to_front + max(fights, holding // 3)
            case "attack_buff" | "defence_buff" if not getattr(target, kind):
                rate: int = getattr(weights, kind) * ability.duration
                power = context.rules.units[target.kind].attack * target.hp
                full = _BUFFED_WORTH * min(_BUFF_POWER, power) // _BUFF_POWER
                return 1 + full * rate * self._combat_chance(plan, target) // 10_000
        return 0

    def _combat_chance(self, plan: TurnPlan, unit: Unit) -> int:
        """How likely a unit is to fight soon, in percent."""
        if unit.paralysis:
            return 0
        if unit.owner == self._context.seat and unit.number in self._engaged:
            return 100 if unit.number in plan.waiting else 70
        return 60 if self._context.grid.ring(unit.tile, 0, _CLOSE) & self._context.hostile else 5
