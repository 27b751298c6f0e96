"""A quick guess at the next two turns of fighting: the enemy's reply, and the answer to it.

It is far cheaper than planning both turns. A unit is a tile and its HP, and each strikes or seizes
once, where that pays most, with damage that the engine has supplied.
"""

from llm_arena.players.bots.situation import Fighter, Situation
from tactics_engine import State
from tactics_engine.grid import tiles_in
from tactics_engine.movement import reach

# The target's tile, the tiles to strike from, the damage and the counter.
Blow = tuple[int, int, int, int]


class Side:
    __slots__ = ("fighters", "hp", "lost", "mask", "prizes", "stunned", "won")

    def __init__(self, fighters: dict[int, Fighter], prizes: dict[int, int]) -> None:
        self.fighters = fighters
        self.hp = {tile: each.unit.hp for tile, each in fighters.items()}
        self.mask = self.stunned = 0  # stunned: no turn, and no counter
        for tile, each in fighters.items():
            self.mask |= 1 << tile
            if each.unit.paralysis > 1:
                self.stunned |= 1 << tile
        self.prizes = prizes  # the structures that it could take
        self.lost = self.won = 0  # in units, and in structures

    def wound(self, tile: int, damage: int) -> bool:
        """Whether the unit survives."""
        values, hp = self.fighters[tile].values, self.hp[tile]
        left = self.hp[tile] = max(0, hp - damage)
        self.lost += values[hp] - values[left]
        if not left:
            del self.fighters[tile], self.hp[tile]
            self.mask ^= 1 << tile
        return left > 0

    def move(self, tile: int, stand: int) -> None:
        fighter, hp = self.fighters.pop(tile), self.hp.pop(tile)
        if fighter.values is not fighter.bare:
            self.won -= fighter.values[hp] - fighter.bare[hp]
            fighter = Fighter(fighter.unit, fighter.arm, fighter.bare, fighter.bare)
        self.fighters[stand], self.hp[stand] = fighter, hp
        self.mask ^= 1 << tile ^ 1 << stand


_NOBODY = Side({}, {})


class Skirmish:
    def __init__(self, situation: Situation) -> None:
        self._situation = situation
        self._spans: dict[tuple[str, int, int], int] = {}
        self.positions = 0  # stepped so far

    def turn(self, state: State, us: Side, them: Side) -> None:
        """`us` takes its turn."""
        plans = []
        pressure = dict.fromkeys(them.fighters, 0)  # the damage still to come, for each target
        for tile, fighter in us.fighters.items():
            if not us.stunned >> tile & 1:
                blows = self._blows(tile, fighter, us, them)
                hardest = {target: damage for target, _, damage, _ in reversed(blows)}
                for target, damage in hardest.items():
                    pressure[target] += damage
                plans.append((-fighter.arm.range, len(hardest), tile, blows, hardest))
        # Ranged units go first, so that the killing blow is one that spares a counter.
        plans.sort(key=lambda plan: plan[:2])
        self.positions += len(plans)
        prizes = sum([1 << tile for tile in us.prizes])
        for _, _, tile, blows, hardest in plans:
            free = ~(us.mask | them.mask) | 1 << tile
            gain, blow, stuns = 0, None, False
            if blows:
                gain, blow, stuns = self._best_blow(tile, blows, pressure, free, us, them)
            sites = prizes & free & us.fighters[tile].arm.walk[tile]
            if not (sites and self._seize(state, tile, sites, gain, us, them)) and blow:
                self._strike(tile, blow, stuns, free, us, them)
            for target, damage in hardest.items():
                pressure[target] -= damage

    def _span(self, tile: int, fighter: Fighter, them: Side) -> int:
        near = fighter.arm.walk[tile]
        if them.mask and self._situation.prospects:  # roads make `walk` far wider than the truth
            near = self._span(tile, fighter, _NOBODY)
        key = fighter.unit.kind, tile, them.mask & near
        span = self._spans.get(key)
        if span is None:
            board, unit = self._situation.board, fighter.unit
            there = unit if tile == unit.tile else unit.moved(tile, unit.at, None)
            span = reach(self._situation.rules, board, there, board.walkable & ~them.mask)
            self._spans[key] = span
        return span

    def _blows(self, tile: int, fighter: Fighter, us: Side, them: Side) -> list[Blow]:
        targets = fighter.arm.zone[tile] & them.mask
        if not targets:
            return []
        span, strikes, blows = self._span(tile, fighter, them), fighter.arm.strikes, []
        for target in tiles_in(targets):
            for stands, needs, damage, counter in strikes[them.fighters[target].arm]:
                spots = stands[target] & span
                if needs and spots:
                    spots &= self._situation.meeting(needs, tile, target, us.mask ^ 1 << tile)
                if spots:
                    blows.append((target, spots, damage, counter))
        return blows

    def _best_blow(
        self,
        tile: int,
        blows: list[Blow],
        pressure: dict[int, int],
        free: int,
        us: Side,
        them: Side,
    ) -> tuple[int, Blow | None, bool]:
        """Its gain, the blow, and whether to paralyze the target instead."""
        fighter, hp = us.fighters[tile], us.hp[tile]
        own, may_stun = fighter.values, fighter.arm.stuns and not fighter.unit.cooldowns
        holding = own[hp] - fighter.bare[hp]
        best, choice, stuns = 0, None, False
        for blow in blows:
            target, spots, damage, counter = blow
            theirs = them.hp.get(target)
            if not theirs or not spots & free:
                continue
            values, stunning = them.fighters[target].values, 0
            gain = values[theirs]
            if damage < theirs:
                left, awake = values[theirs - damage], not them.stunned >> target & 1
                gain -= left
                if counter and awake:
                    gain -= own[hp] - own[max(0, hp - counter)]
                if pressure[target] >= theirs:
                    gain += left * damage // theirs
                elif may_stun and awake:
                    stunning = self._situation.stunning(them.fighters[target], theirs)
            net = max(gain, stunning) - (holding if holding and not spots >> tile & 1 else 0)
            if net > best:
                best, choice, stuns = net, blow, stunning > gain
        return best, choice, stuns

    def _strike(self, tile: int, blow: Blow, stuns: bool, free: int, us: Side, them: Side) -> None:
        target, spots, damage, counter = blow
        spots &= free
        if not spots >> tile & 1:
            stand = (spots if tile > target else spots & -spots).bit_length() - 1  # on its own side
            us.move(tile, stand)
            tile = stand
        if stuns:
            worth = self._situation.stunning(them.fighters[target], them.hp[target])
            them.stunned |= 1 << target
            them.lost += worth * self._situation.weights.lasting // 100
        elif them.wound(target, damage) and counter and not them.stunned >> target & 1:
            us.wound(tile, counter)

    def _seize(self, state: State, tile: int, sites: int, least: int, us: Side, them: Side) -> bool:
        """Seize the best of the sites, if that gains more than `least`."""
        situation, fighter, hp = self._situation, us.fighters[tile], us.hp[tile]
        holding, best = fighter.values[hp] - fighter.bare[hp], None
        for site in tiles_in(sites & self._span(tile, fighter, them)):
            promise = situation.promise(us.prizes[site], situation.hp_left(state, site) - hp, hp)
            # Part of a fresh start was there for the taking anyway.
            gain = (promise if site == tile else promise // 2) - holding
            if gain > least:
                least, best = gain, site
        if best is None:
            return False
        worth, left = us.prizes[best], situation.hp_left(state, best) - hp
        us.move(tile, best)
        us.won += situation.promise(worth, left, hp)
        if left > 0:
            values = situation.values(fighter.unit.kind, worth, left)
            us.fighters[best] = Fighter(fighter.unit, fighter.arm, values, fighter.bare)
        return True
