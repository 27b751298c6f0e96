"""Choosing one unit's order by rules of thumb: what it gains, where it ends, and the risk."""

from collections.abc import Iterator
from random import Random

from llm_arena.players.bots.arms import Strike
from llm_arena.players.bots.draft import Draft, Order
from llm_arena.players.bots.ground import Ground
from llm_arena.players.bots.situation import Fighter, Situation
from tactics_engine.action_filters import restricted
from tactics_engine.grid import tiles_in
from tactics_engine.structures import seizure
from tactics_engine.units import Unit

# What an act gains, its kind, its target's tile, and the tiles from which it can be done.
Offer = tuple[int, str, int, int]

_BUFF_POWER = 150  # the attack times HP from which a unit makes full use of a buff
_BUFFED_WORTH = 300  # what the rates of buffs are taken of
_CLOSE = 6  # tiles, within which a fight is likely to come


class Chooser:
    def __init__(self, situation: Situation, ground: Ground, start: Draft, random: Random) -> None:
        self._situation, self._ground, self._random = situation, ground, random
        self._weights = situation.weights
        # For each enemy's tile, the most that each unit can do to it this turn.
        self._pressure: dict[int, dict[int, int]] = {each.tile: {} for each in situation.enemies}
        for number in start.waiting:
            unit = start.unit(number)
            for target, strike, _ in self._strikes(start, unit, start.stands(unit)):
                blows = self._pressure[target.unit.tile]
                blows[number] = max(blows.get(number, 0), strike.damage)
        self._engaged = {number for blows in self._pressure.values() for number in blows}

    def best(self, draft: Draft, number: int, noise: int, caution: int) -> tuple[int, Order]:
        """The best order after adding up to `noise` to each, and its gain over the best mere move.

        `caution` scales the fear of the enemy's reply, in percent.
        """
        unit, draw = draft.unit(number), self._random.random
        stands, appeal = draft.stands(unit), self._ground.appeal(number)
        scores = {}
        for tile in tiles_in(stands):
            pull, holding, risk = appeal[tile]
            scores[tile] = pull + holding - risk * caution // 100 + int(draw() * noise) // 2
        if prospects := self._situation.prospects:
            values = self._situation.values(unit.kind)
            for tile, toll in prospects.tolls(draft.state, unit).items():
                if tile in scores:
                    scores[tile] -= values[unit.hp] - values[max(0, unit.hp - toll)]
        stand = max(scores, key=scores.__getitem__)
        quiet = best = scores[stand]
        order = Order(number, stand)
        if prospects and type(restricted(draft.outlook, "attack", unit, 1)) is not int:
            return 0, order  # all that it can do is move
        sites = draft.state.board.structures & ~draft.outlook.held & ~self._situation.dormant
        for tile in tiles_in(stands & sites):
            score = scores[tile] + self._seizing(draft, unit, tile) + int(draw() * noise)
            if score > best:
                best, order = score, Order(number, tile, "seize")
        for gain, kind, target, spots in self._offers(draft, unit, stands):
            stand = max(tiles_in(spots), key=scores.__getitem__)
            score = scores[stand] + gain + int(draw() * noise)
            if score > best:
                aim = stand if target == unit.tile else target
                best, order = score, Order(number, stand, kind, aim)
        return best - quiet, order

    def _seizing(self, draft: Draft, unit: Unit, tile: int) -> int:
        situation = self._situation
        worth, left = situation.prizes[tile], situation.hp_left(draft.state, tile)
        hp = self._ground.hp_after_reply(unit, tile)
        force, shields = seizure(draft.state, unit.moved(tile, unit.at, None))
        gain = situation.promise(worth, left - force, hp) - situation.promise(worth, left, hp)
        for guard, damage in shields:
            values = situation.values(guard.kind)
            gain += values[guard.hp] - values[guard.hp - damage]
        return max(gain, worth // 50)

    def _offers(self, draft: Draft, unit: Unit, stands: int) -> Iterator[Offer]:
        situation, weights = self._situation, self._weights
        own = situation.values(unit.kind)
        for target, strike, spots in self._strikes(draft, unit, stands):
            hp, tile, values = target.unit.hp, target.unit.tile, target.values
            left = max(0, hp - strike.damage)
            gain = values[hp] - values[left]
            if left:
                if strike.counter and not target.unit.paralysis:
                    loss = own[unit.hp] - own[max(0, unit.hp - strike.counter)]
                    gain -= loss * weights.counter // 100
                if self._help(draft, unit, tile) >= left:
                    gain += values[left] * strike.damage * weights.focus // (100 * hp)
            elif draft.state.armies[target.unit.owner] == 1 << tile:
                gain += weights.hq  # its owner's last unit
            yield gain, "attack", tile, spots
        for kind in situation.rules.units[unit.kind].abilities:
            if not unit.cooldown(kind):
                yield from self._spells(draft, unit, kind, stands)

    def _help(self, draft: Draft, unit: Unit, tile: int) -> int:
        """The damage that the units still waiting could add."""
        blows = self._pressure[tile].items()
        return sum([hit for other, hit in blows if other != unit.number and other in draft.waiting])

    def _targets(self, draft: Draft, unit: Unit) -> int:
        enemies = draft.outlook.enemies
        return enemies & unit.trip.enemies_in_view if unit.trip else enemies

    def _strikes(
        self, draft: Draft, unit: Unit, stands: int
    ) -> Iterator[tuple[Fighter, Strike, int]]:
        situation, state = self._situation, draft.state
        if situation.prospects:
            for tile in tiles_in(situation.grid.everywhere & self._targets(draft, unit)):
                enemy = state.units[tile]
                for stand, *blow in situation.prospects.blows(state, unit, stands, enemy):
                    strike = Strike(situation.grid.rings[0, 0], 0, *blow)
                    yield situation.fighter(state, enemy), strike, 1 << stand
            return
        arm = situation.armoury.arm(unit)
        for tile in tiles_in(arm.zone[unit.tile] & self._targets(draft, unit)):
            target = situation.fighter(state, state.units[tile])
            for strike in arm.strikes[target.arm]:
                spots = strike.stands[tile] & stands
                if spots and strike.needs:
                    origin = unit.trip.origin if unit.trip else unit.tile
                    helpers = draft.outlook.friends ^ 1 << unit.tile
                    spots &= situation.meeting(strike.needs, origin, tile, helpers)
                if spots:
                    yield target, strike, spots

    def _spells(self, draft: Draft, unit: Unit, kind: str, stands: int) -> Iterator[Offer]:
        situation = self._situation
        ability, grid = situation.rules.abilities[kind], situation.grid
        near = grid.ring(unit.tile, 0, situation.rules.most_steps[unit.kind] + ability.far)
        whom = self._targets(draft, unit) if kind == "paralyze" else draft.outlook.friends
        for tile in tiles_in(near & whom):
            if tile == unit.tile:
                spots = 0 if ability.near else stands
            else:
                spots = stands & grid.ring(tile, ability.near, ability.far)
            if situation.prospects and kind == "paralyze":
                spots = situation.prospects.in_sight(draft.state, unit.kind, spots, tile)
            if spots and (gain := self._spell(draft, unit, kind, draft.state.units[tile])):
                yield gain, kind, tile, spots

    def _spell(self, draft: Draft, caster: Unit, kind: str, target: Unit) -> int:
        """What an ability gains, or 0 where it cannot be used."""
        situation, weights = self._situation, self._weights
        ability, fighter = situation.rules.abilities[kind], situation.fighter(draft.state, target)
        worth, values = situation.armoury.worth[target.kind], fighter.values
        holding = values[target.hp] - fighter.bare[target.hp]
        match kind:
            case "heal":
                hp = min(situation.rules.units[target.kind].health, target.hp + ability.amount)
                return (values[hp] - values[target.hp]) * weights.healing // 100
            case "cure":
                return situation.lost_turn(fighter, target.hp) * target.paralysis
            case "paralyze" if not target.paralysis:
                gain = situation.stunning(fighter, target.hp)
                return gain // 2 if self._help(draft, caster, target.tile) >= target.hp else gain
            case "haste" if target.owner == caster.owner and not target.hasted:
                fights = worth * weights.haste // 100 if target.number in self._engaged else 0
                return 0 if target.paralysis else 3 * weights.to_front + max(fights, holding // 3)
            case "attack_buff" | "defence_buff" if not getattr(target, kind):
                rate: int = getattr(weights, kind) * ability.duration
                power = situation.rules.units[target.kind].attack * target.hp
                full = _BUFFED_WORTH * min(_BUFF_POWER, power) // _BUFF_POWER
                return 1 + full * rate * self._heat(draft, target) // 10_000
        return 0

    def _heat(self, draft: Draft, unit: Unit) -> int:
        """How surely a unit is about to fight, in percent."""
        if unit.paralysis:
            return 0
        if unit.owner == self._situation.seat and unit.number in self._engaged:
            return 100 if unit.number in draft.waiting else 70
        return (
            60 if self._situation.grid.ring(unit.tile, 0, _CLOSE) & self._situation.hostile else 5
        )
