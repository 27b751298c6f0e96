"""What a finished plan is worth, once the enemy has answered it."""

from llm_arena.players.bots.draft import Draft
from llm_arena.players.bots.planner import Planner
from llm_arena.players.bots.situation import Fighter
from llm_arena.players.bots.skirmish import Side, Skirmish
from tactics_engine.grid import tiles_in
from tactics_engine.units import BUILT, Unit

_WIN = 1_000_000
_WIPEOUT = 20_000  # for a reply that could take the last unit, and so the game
_COOLDOWN = 10  # against an ability that is spent for nothing
_BYSTANDER = 15  # percent off an enemy's losses for each third party, which profits from them too


class Appraiser:
    def __init__(self, planner: Planner) -> None:
        self._planner = planner
        self._situation = situation = planner.situation
        self.skirmish = Skirmish(situation)
        state = situation.start
        self._ghosts = {each.tile: situation.fighter(state, each) for each in situation.ghosts}
        self._known: dict[Unit, tuple[Fighter, int]] = {}
        self._recruits: dict[tuple[int, int], tuple[dict[int, Fighter], int]] = {}
        ours, theirs = situation.material(situation.friends), situation.material(situation.feared)
        lead = max(-50, min(100, 100 * (ours - theirs) // max(1, theirs)))
        sides = {state.teams[seat] for seat in state.seats if seat not in state.eliminated}
        # What the enemy's units count for against the bot's own, in percent.
        self._hunger = 100 + lead * situation.weights.boldness // 100
        self._hunger -= _BYSTANDER * max(0, len(sides) - 2)

    def score(self, draft: Draft) -> int:
        situation, state, weights = self._situation, draft.state, self._situation.weights
        if state.result or situation.seat in state.eliminated:
            return _WIN if state.result and situation.seat in state.result.winners else -_WIN
        recruits, score = self._builds(draft)
        ours = recruits.copy()
        theirs: dict[int, Fighter] = {}
        for tile, unit in state.units.items():
            known = self._known.get(unit)
            if known is None or tile in situation.full_hp:
                known = self._known[unit] = self._standing(draft, unit)
            (ours if unit.owner in situation.side else theirs)[tile] = known[0]
            score += known[1]
        for tile, ghost in self._ghosts.items():
            if tile in ours:
                score -= ghost.bare[ghost.unit.hp] // 4  # an ambush is likelier than empty ground
            else:
                theirs[tile] = ghost
        prizes, stakes = situation.prizes, situation.stakes
        if taken := draft.outlook.held & ~situation.ours:
            score += sum(prizes[tile] for tile in tiles_in(taken))
            prizes = {tile: worth for tile, worth in prizes.items() if not taken >> tile & 1}

        us, them = Side(ours, prizes), Side(theirs, stakes)
        had_units = bool(ours)
        self.skirmish.turn(state, them, us)
        if had_units and not us.mask:
            score -= _WIPEOUT
        reply = self._balance(us, them)
        self.skirmish.turn(state, us, them)
        riposte = self._balance(us, them) - reply
        return score + (reply * weights.reply + riposte * weights.riposte) // 100

    def _balance(self, us: Side, them: Side) -> int:
        return us.won - us.lost - them.won + them.lost * self._hunger // 100

    def _standing(self, draft: Draft, unit: Unit) -> tuple[Fighter, int]:
        """The unit as a fighter, and what it adds to the score where it stands."""
        situation, weights = self._situation, self._situation.weights
        fighter = situation.fighter(draft.state, unit)
        effects = weights.attack_buff * unit.attack_buff + weights.defence_buff * unit.defence_buff
        effects -= weights.paralysis * max(0, unit.paralysis - 1)
        value = fighter.values[unit.hp]
        value += fighter.bare[unit.hp] * effects * weights.lasting // 10_000
        if unit.paralysis > 1:
            value -= (fighter.values[unit.hp] - fighter.bare[unit.hp]) // 2
        if unit.owner not in situation.side:
            return fighter, -value * self._hunger // 100
        if unit.owner == situation.seat:
            pull, _, risk = self._planner.ground.appeal(unit.number)[unit.tile]
            value += (pull * weights.drive - risk * weights.wariness) // 100
            value -= _COOLDOWN * len(unit.cooldowns)
        return fighter, value

    def _builds(self, draft: Draft) -> tuple[dict[int, Fighter], int]:
        situation, state = self._situation, draft.state
        seat = situation.seat
        key = state.holdings[seat] & draft.outlook.free, state.armies[seat].bit_count()
        if key not in self._recruits:
            fighters, gain = {}, 0
            for _, _, at, kind in self._planner.recruiter.builds(draft.outlook):
                assert at and kind
                stats, tile = situation.rules.units[kind], situation.grid.tiles[at]
                unit = Unit(seat, kind, 0, tile, at, stats.health, BUILT)
                fighters[tile] = situation.fighter(state, unit)
                gain += situation.armoury.worth[kind] - stats.cost * situation.weights.hoard // 100
            self._recruits[key] = fighters, gain
        return self._recruits[key]
