"""A quick guess at the next two turns of fighting: the enemy's reply, and the answer to it.

Playing them on the engine would leave time for a tenth as many plans. Here a unit is a tile and
its HP, and each strikes once where that pays most, with damage that the engine has supplied.
"""

from llm_arena.players.bots.arms import CHARGE, FLANK
from llm_arena.players.bots.situation import Fighter, Situation
from tactics_engine import State
from tactics_engine.board import MOUNTAIN
from tactics_engine.grid import tiles_in
from tactics_engine.movement import reach

WIPEOUT = 20_000  # losing the last unit loses the game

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
        self.mask ^= 1 << tile | 1 << stand


class Skirmish:
    def __init__(self, situation: Situation) -> None:
        self._situation = situation
        self._spans: dict[tuple[str, int, int], int] = {}
        self._beside = situation.grid.rings[1, 1]
        self.positions = 0  # stepped so far

    def turn(self, state: State, us: Side, them: Side) -> None:
        """`us` takes its turn."""
        plans, pressure = [], dict.fromkeys(them.fighters, 0)
        for tile, fighter in us.fighters.items():
            if not us.stunned >> tile & 1:
                blows = self._blows(tile, fighter, us, them)
                hardest = {target: damage for target, _, damage, _ in reversed(blows)}
                for target, damage in hardest.items():
                    pressure[target] += damage
                plans.append((-fighter.arm.range, len(hardest), tile, blows, hardest))
        # Ranged units go first, so that the killing blow is one that spares a counter.
        plans.sort(key=lambda plan: plan[:2])
        open_prizes = sum([1 << tile for tile in us.prizes])
        for _, _, tile, blows, hardest in plans:
            self.positions += 1
            if blows or us.fighters[tile].arm.walk[tile] & open_prizes:
                self._act(state, tile, blows, pressure, open_prizes, us, them)
            for target, damage in hardest.items():
                pressure[target] -= damage

    def _span(self, tile: int, fighter: Fighter, them: Side) -> int:
        key = fighter.unit.kind, tile, them.mask & fighter.arm.walk[tile]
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
                    if needs == CHARGE:
                        spots &= ~self._situation.armoury.short_of_charge[tile]
                    elif needs != FLANK:
                        spots &= self._situation.board.masks[MOUNTAIN]
                    elif not self._beside[target] & (us.mask ^ 1 << tile):
                        continue
                if spots:
                    blows.append((target, spots, damage, counter))
        return blows

    def _act(
        self,
        state: State,
        tile: int,
        blows: list[Blow],
        pressure: dict[int, int],
        prizes: int,
        us: Side,
        them: Side,
    ) -> None:
        situation, fighter, hp = self._situation, us.fighters[tile], us.hp[tile]
        own, free = fighter.values, ~(us.mask | them.mask) | 1 << tile
        holding = own[hp] - fighter.bare[hp]
        best, choice, stun = 0, None, 0
        may_stun = fighter.arm.stuns and not fighter.unit.cooldowns
        for blow in blows:
            target, spots, damage, counter = blow
            theirs = them.hp.get(target)
            if not theirs or not spots & free:
                continue
            values = them.fighters[target].values
            gain = values[theirs]
            leaving = holding if holding and not spots >> tile & 1 else 0
            if damage < theirs:
                left = values[theirs - damage]
                gain -= left
                stunned = them.stunned >> target & 1
                if counter and not stunned:
                    gain -= own[hp] - own[max(0, hp - counter)]
                if pressure[target] >= theirs:
                    gain += left * damage // theirs
                elif may_stun and not stunned:
                    worth = situation.stunning(them.fighters[target], theirs)
                    if worth - leaving > max(gain - leaving, best):
                        best, choice, stun = worth - leaving, blow, worth
            if gain - leaving > best:
                best, choice, stun = gain - leaving, blow, 0

        if prizes := prizes & free & fighter.arm.walk[tile]:
            seized = None
            for site in tiles_in(prizes & self._span(tile, fighter, them)):
                worth, left = us.prizes[site], situation.hp_left(state, site) - hp
                promise = situation.promise(worth, left, hp)
                # Part of a fresh start was there for the taking anyway.
                gain = (promise if site == tile else promise // 2) - holding
                if gain > best:
                    best, seized = gain, (site, worth, left, promise)
            if seized:
                site, worth, left, promise = seized
                us.move(tile, site) if site != tile else None
                us.won += promise - (holding if site == tile else 0)
                values = situation.values(fighter.unit.kind, worth, left) if left > 0 else fighter.bare
                us.fighters[site] = Fighter(fighter.unit, fighter.arm, values, fighter.bare)
                return
        if choice:
            target, spots, damage, counter = choice
            spots &= free
            if not spots >> tile & 1:
                stand = (spots if tile > target else spots & -spots).bit_length() - 1
                us.move(tile, stand)
                tile = stand
            if stun:
                them.stunned |= 1 << target
                them.lost += stun * situation.weights.lasting // 100
            elif them.wound(target, damage) and counter and not them.stunned >> target & 1:
                us.wound(tile, counter)
