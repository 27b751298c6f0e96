"""The master's evaluation function: what a finished plan is worth once the enemy has answered.

The score is the position's static value plus the result of a two-turn rollout: the enemy's reply,
and the bot's follow-up.
"""

from llm_arena.players.bots.context import Fighter, TurnContext
from llm_arena.players.bots.plan import TurnPlan
from llm_arena.players.bots.planner import TurnPlanner
from tactics_engine import State
from tactics_engine.grid import tiles_in
from tactics_engine.movement import reach
from tactics_engine.units import BUILT, Unit

_WIN = 1_000_000
_WIPEOUT_PENALTY = 20_000  # for a reply that could take the last unit, and so the game
_COOLDOWN_PENALTY = 10  # against an ability that is spent for nothing
# Percent off an enemy's losses for each third party, which profits from them too.
_THIRD_PARTY_DISCOUNT = 15

# The target's tile, the tiles to strike from, the damage and the counter.
_Attack = tuple[int, int, int, int]


class Evaluator:
    """Scores the finished plans of one turn. Scores are comparable only within that turn."""

    def __init__(self, planner: TurnPlanner) -> None:
        self._planner = planner
        self._context = context = planner.context
        self.rollout = FightSimulation(context)
        state = context.start
        self._hidden_enemies = {
            each.tile: context.fighter(state, each) for each in context.hidden_enemies
        }
        self._unit_scores: dict[Unit, tuple[Fighter, int]] = {}
        self._recruits: dict[tuple[int, int], tuple[dict[int, Fighter], int]] = {}
        ours, theirs = context.material(context.friends), context.material(context.all_enemies)
        lead = max(-50, min(100, 100 * (ours - theirs) // max(1, theirs)))
        sides = {state.teams[seat] for seat in state.seats if seat not in state.eliminated}
        # What the enemy's units count for against the bot's own, in percent.
        self._enemy_weight = 100 + lead * context.weights.aggression // 100
        self._enemy_weight -= _THIRD_PARTY_DISCOUNT * max(0, len(sides) - 2)

    def score(self, plan: TurnPlan) -> int:
        """The plan's value to the bot, in gold. Higher is better."""
        context, state, weights = self._context, plan.state, self._context.weights
        if state.result or context.seat in state.eliminated:
            return _WIN if state.result and context.seat in state.result.winners else -_WIN
        recruits, score = self._builds(plan)
        ours = recruits.copy()
        theirs: dict[int, Fighter] = {}
        for tile, unit in state.units.items():
            known = self._unit_scores.get(unit)
            if known is None or tile in context.full_hp:
                known = self._unit_scores[unit] = self._unit_score(plan, unit)
            (ours if unit.owner in context.side else theirs)[tile] = known[0]
            score += known[1]
        for tile, hidden in self._hidden_enemies.items():
            if tile in ours:
                # An ambush is likelier than empty ground.
                score -= hidden.base_values[hidden.unit.hp] // 4
            else:
                theirs[tile] = hidden
        capture_gains, capture_losses = context.capture_gains, context.capture_losses
        if taken := plan.action_context.held & ~context.ours:
            score += sum(capture_gains[tile] for tile in tiles_in(taken))
            capture_gains = {
                tile: worth for tile, worth in capture_gains.items() if not taken >> tile & 1
            }

        us, them = _Army(ours, capture_gains), _Army(theirs, capture_losses)
        had_units = bool(ours)
        self.rollout.simulate_turn(state, them, us)
        if had_units and not us.mask:
            score -= _WIPEOUT_PENALTY
        reply = self._balance(us, them)
        self.rollout.simulate_turn(state, us, them)
        follow_up = self._balance(us, them) - reply
        return score + (reply * weights.reply + follow_up * weights.follow_up) // 100

    def _balance(self, us: "_Army", them: "_Army") -> int:
        return us.won - us.lost - them.won + them.lost * self._enemy_weight // 100

    def _unit_score(self, plan: TurnPlan, unit: Unit) -> tuple[Fighter, int]:
        """The unit as a fighter, and what it adds to the score where it stands."""
        context, weights = self._context, self._context.weights
        fighter = context.fighter(plan.state, unit)
        effects = weights.attack_buff * unit.attack_buff + weights.defence_buff * unit.defence_buff
        effects -= weights.paralysis * max(0, unit.paralysis - 1)
        value = fighter.values[unit.hp]
        value += fighter.base_values[unit.hp] * effects * weights.lasting_effects // 10_000
        if unit.paralysis > 1:
            value -= (fighter.values[unit.hp] - fighter.base_values[unit.hp]) // 2
        if unit.owner not in context.side:
            return fighter, -value * self._enemy_weight // 100
        if unit.owner == context.seat:
            pull, _, risk = self._planner.influence.tile_scores(unit.number)[unit.tile]
            value += (pull * weights.goal_pull - risk * weights.residual_risk) // 100
            value -= _COOLDOWN_PENALTY * len(unit.cooldowns)
        return fighter, value

    def _builds(self, plan: TurnPlan) -> tuple[dict[int, Fighter], int]:
        """The units that would be bought after this plan, by tile, and what buying them gains."""
        context, state = self._context, plan.state
        seat = context.seat
        key = state.holdings[seat] & plan.action_context.free, state.armies[seat].bit_count()
        if key not in self._recruits:
            fighters, gain = {}, 0
            for _, _, at, kind in self._planner.recruiter.builds(plan.action_context):
                assert at and kind
                stats, tile = context.rules.units[kind], context.grid.tiles[at]
                unit = Unit(seat, kind, 0, tile, at, stats.health, BUILT)
                fighters[tile] = context.fighter(state, unit)
                gain += (
                    context.tables.worth[kind] - stats.cost * context.weights.unspent_gold // 100
                )
            self._recruits[key] = fighters, gain
        return self._recruits[key]


class _Army:
    """One side's units during a rollout, by tile, and what it has won and lost so far."""

    __slots__ = ("capture_gains", "fighters", "hp", "lost", "mask", "stunned", "won")

    def __init__(self, fighters: dict[int, Fighter], capture_gains: dict[int, int]) -> None:
        self.fighters = fighters
        self.hp = {tile: each.unit.hp for tile, each in fighters.items()}
        self.mask = self.stunned = 0  # stunned: no turn, and no counter
        for tile, each in fighters.items():
            self.mask |= 1 << tile
            if each.unit.paralysis > 1:
                self.stunned |= 1 << tile
        self.capture_gains = capture_gains  # the structures that it could take
        self.lost = self.won = 0  # the value of units lost, and of structures won

    def take_damage(self, tile: int, damage: int) -> bool:
        """Damage the unit on a tile, and return whether it survives."""
        values, hp = self.fighters[tile].values, self.hp[tile]
        left = self.hp[tile] = max(0, hp - damage)
        self.lost += values[hp] - values[left]
        if not left:
            del self.fighters[tile], self.hp[tile]
            self.mask ^= 1 << tile
        return left > 0

    def move(self, tile: int, stand: int) -> None:
        fighter, hp = self.fighters.pop(tile), self.hp.pop(tile)
        if fighter.values is not fighter.base_values:
            self.won -= fighter.values[hp] - fighter.base_values[hp]
            fighter = Fighter(
                fighter.unit, fighter.profile, fighter.base_values, fighter.base_values
            )
        self.fighters[stand], self.hp[stand] = fighter, hp
        self.mask ^= 1 << tile ^ 1 << stand


_NO_UNITS = _Army({}, {})


class FightSimulation:
    """A fast, greedy simulation of fighting, far cheaper than planning the turns.

    A unit is only a tile and its HP. Each attacks, paralyzes or seizes once, where that pays most,
    with damage from the combat tables.
    """

    def __init__(self, context: TurnContext) -> None:
        self._context = context
        self._reach_cache: dict[tuple[str, int, int], int] = {}
        self.positions = 0  # stepped so far

    def simulate_turn(self, state: State, us: _Army, them: _Army) -> None:
        """Play one turn for `us`, changing both armies in place."""
        plans = []
        pressure = dict.fromkeys(them.fighters, 0)  # the damage still to come, for each target
        for tile, fighter in us.fighters.items():
            if not us.stunned >> tile & 1:
                attacks = self._attacks(tile, fighter, us, them)
                hardest = {target: damage for target, _, damage, _ in reversed(attacks)}
                for target, damage in hardest.items():
                    pressure[target] += damage
                plans.append((-fighter.profile.range, len(hardest), tile, attacks, hardest))
        # Ranged units go first, so that the killing blow is one that spares a counter.
        plans.sort(key=lambda plan: plan[:2])
        self.positions += len(plans)
        capture_gains = sum([1 << tile for tile in us.capture_gains])
        for _, _, tile, attacks, hardest in plans:
            free = ~(us.mask | them.mask) | 1 << tile
            gain, attack, stuns = 0, None, False
            if attacks:
                gain, attack, stuns = self._best_attack(tile, attacks, pressure, free, us, them)
            sites = capture_gains & free & us.fighters[tile].profile.walk[tile]
            if not (sites and self._seize(state, tile, sites, gain, us, them)) and attack:
                self._strike(tile, attack, stuns, free, us, them)
            for target, damage in hardest.items():
                pressure[target] -= damage

    def _reachable(self, tile: int, fighter: Fighter, them: _Army) -> int:
        """A mask of the tiles that a unit can walk to, with only enemies in its way."""
        near = fighter.profile.walk[tile]
        if them.mask and self._context.forecasts:  # roads make `walk` far wider than the truth
            near = self._reachable(tile, fighter, _NO_UNITS)
        key = fighter.unit.kind, tile, them.mask & near
        reachable = self._reach_cache.get(key)
        if reachable is None:
            board, unit = self._context.board, fighter.unit
            there = unit if tile == unit.tile else unit.moved(tile, unit.at, None)
            reachable = reach(self._context.rules, board, there, board.walkable & ~them.mask)
            self._reach_cache[key] = reachable
        return reachable

    def _attacks(self, tile: int, fighter: Fighter, us: _Army, them: _Army) -> list[_Attack]:
        targets = fighter.profile.zone[tile] & them.mask
        if not targets:
            return []
        reachable, strikes = self._reachable(tile, fighter, them), fighter.profile.strikes
        attacks = []
        for target in tiles_in(targets):
            for stands, needs, damage, counter in strikes[them.fighters[target].profile]:
                spots = stands[target] & reachable
                if needs and spots:
                    spots &= self._context.tiles_meeting(needs, tile, target, us.mask ^ 1 << tile)
                if spots:
                    attacks.append((target, spots, damage, counter))
        return attacks

    def _best_attack(
        self,
        tile: int,
        attacks: list[_Attack],
        pressure: dict[int, int],
        free: int,
        us: _Army,
        them: _Army,
    ) -> tuple[int, _Attack | None, bool]:
        """A unit's best attack: its gain, the attack, and whether to paralyze instead."""
        fighter, hp = us.fighters[tile], us.hp[tile]
        own, may_stun = fighter.values, fighter.profile.stuns and not fighter.unit.cooldowns
        holding = own[hp] - fighter.base_values[hp]
        best, choice, stuns = 0, None, False
        for attack in attacks:
            target, spots, damage, counter = attack
            theirs = them.hp.get(target)
            if not theirs or not spots & free:
                continue
            values, paralysis_value = them.fighters[target].values, 0
            gain = values[theirs]
            if damage < theirs:
                left, awake = values[theirs - damage], not them.stunned >> target & 1
                gain -= left
                if counter and awake:
                    gain -= own[hp] - own[max(0, hp - counter)]
                if pressure[target] >= theirs:
                    gain += left * damage // theirs
                elif may_stun and awake:
                    paralysis_value = self._context.paralysis_value(them.fighters[target], theirs)
            net = max(gain, paralysis_value) - (holding if holding and not spots >> tile & 1 else 0)
            if net > best:
                best, choice, stuns = net, attack, paralysis_value > gain
        return best, choice, stuns

    def _strike(
        self, tile: int, attack: _Attack, stuns: bool, free: int, us: _Army, them: _Army
    ) -> None:
        target, spots, damage, counter = attack
        spots &= free
        if not spots >> tile & 1:
            stand = (spots if tile > target else spots & -spots).bit_length() - 1  # on its own side
            us.move(tile, stand)
            tile = stand
        if stuns:
            worth = self._context.paralysis_value(them.fighters[target], them.hp[target])
            them.stunned |= 1 << target
            them.lost += worth * self._context.weights.lasting_effects // 100
        elif them.take_damage(target, damage) and counter and not them.stunned >> target & 1:
            us.take_damage(tile, counter)

    def _seize(
        self, state: State, tile: int, sites: int, least: int, us: _Army, them: _Army
    ) -> bool:
        """Seize the best of the sites, if that gains more than `least`."""
        context, fighter, hp = self._context, us.fighters[tile], us.hp[tile]
        holding, best = fighter.values[hp] - fighter.base_values[hp], None
        for site in tiles_in(sites & self._reachable(tile, fighter, them)):
            capture_value = context.capture_value(
                us.capture_gains[site], context.hp_left(state, site) - hp, hp
            )
            # Part of a fresh start was there for the taking anyway.
            gain = (capture_value if site == tile else capture_value // 2) - holding
            if gain > least:
                least, best = gain, site
        if best is None:
            return False
        worth, left = us.capture_gains[best], context.hp_left(state, best) - hp
        us.move(tile, best)
        us.won += context.capture_value(worth, left, hp)
        if left > 0:
            values = context.values(fighter.unit.kind, worth, left)
            us.fighters[best] = Fighter(fighter.unit, fighter.profile, values, fighter.base_values)
        return True
