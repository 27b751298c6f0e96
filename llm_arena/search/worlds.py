"""Worlds: whole positions that fit a View, with a guess at all that fog hides.

A world depends on what the player knows and on the random generator alone. Its hidden army is the
enemies that have left sight, near where they were seen, and the recruits that the enemy has bought
with the rest of its income.
"""

from functools import partial, reduce
from operator import or_
from random import Random
from typing import NamedTuple

from llm_arena.search.history import REMEMBERED, Glimpse, History, income_from, turns_played
from llm_arena.search.limits import MAX_UNITS
from llm_arena.search.symmetry import mirrored
from tactics_engine import State, View
from tactics_engine.board import BUILDING, HQ, PLAIN, TOWER, Board
from tactics_engine.dice import pick
from tactics_engine.grid import distance, steps_to, tiles_in
from tactics_engine.memory import Sighting
from tactics_engine.opening import MAX_TURNS
from tactics_engine.units import Unit

_TILES_A_STRUCTURE = 28  # for each neutral one, as on generated maps
_MOST_GUESSED = 16  # structures. Each slows the search.
_PACE = 3  # tiles that an army covers in a turn
_TURNS_TO_CAPTURE = 3
_MOST_DELAY = 4  # turns by which a capture may have come later than it could
_TURNS_OF_PEACE = 5
_MOST_TURNS = 2 * MAX_TURNS  # whose income is counted. A save can be of any turn.
_HOME = 3  # tiles from the HQ
_USUAL_RECRUITS = "WWWWWWSSSSBCMAK"
_SCATTER = 7  # steps by which a hidden unit may be from its likeliest tile


class GuessedWorld(NamedTuple):
    state: State  # without fog
    hidden: int  # the tiles of the units that were guessed


def sample_worlds(
    view: View, history: History, random: Random, count: int, *, guesses: bool = True
) -> list[GuessedWorld]:
    """Some worlds, or just one if nothing is hidden or nothing is to be guessed."""
    state = view.hypothetical()
    for unit in view.enemy_units:
        state.place(_with_cooldowns(view, unit))
    if not (view.position.fog and guesses):
        return [GuessedWorld(state, 0)]
    guesser = _Guesser(view, history, state)
    # Each has its own stream, so that its unexplored structures stay put from turn to turn.
    return [guesser.world(Random(int(random.random() * 2**53))) for _ in range(count)]


def _counter(view: View, owner: int, turn: int) -> int:
    """The counter of an effect or a cooldown that ends as that turn of its owner's begins."""
    return max(0, turn - view.position.turn + (owner > view.position.mover))


def _with_cooldowns(view: View, unit: Unit) -> Unit:
    waits = view.ready_turns(unit).items()
    return unit._replace(cooldowns=tuple((n, _counter(view, unit.owner, t)) for n, t in waits))


class _Guesser:
    """What all the worlds of one View have in common."""

    def __init__(self, view: View, history: History, state: State) -> None:
        self._view, self._history, self._state = view, history, state
        (self._enemy,) = state.foes(view.seat)
        known, holdings = mirrored(view)
        self._unknown = known.grid.everywhere & ~known.explored
        state.board = board = known.filled()
        self._yards = holdings[self._enemy] & board.masks[BUILDING]
        hqs = board.masks[HQ] & holdings[self._enemy]
        self._home = hqs | self._yards & board.grid.around(hqs, _HOME)  # held from the start
        steps = partial(steps_to, board.grid, board.walkable)
        self._from_home = steps(self._yards or holdings[self._enemy])
        self._from_ours = steps(state.holdings[view.seat] & board.masks[HQ])
        self._to_us = steps(state.armies[view.seat] | state.holdings[view.seat])
        spotted = view.position.knowledge[view.seat].spotted
        self._cover = board.walkable & ~spotted & ~sum(state.armies)
        self._turns = turns_played(view)

    def world(self, random: Random) -> GuessedWorld:
        state = self._state.copy()
        self._add_structures(state, random)
        self._take_structures(state, random)
        for sighting in self._view.last_seen[: MAX_UNITS - len(state.units)]:
            self._place_again(state, sighting, random)
        self._recruit(state, random)
        return GuessedWorld(state, sum(state.armies) & ~sum(self._state.armies))

    def _add_structures(self, state: State, random: Random) -> None:
        """Where nothing is known of the map there may be some, which is the reason to explore."""
        board, masks = state.board, dict(state.board.masks)
        order = {tile: random.random() for tile in board.grid.points}
        expected = len(order) // _TILES_A_STRUCTURE + 5  # HQs, first Buildings and the centre
        count = min(expected - board.structures.bit_count(), self._unknown.bit_count() // 8)
        count = min(count, _MOST_GUESSED)
        last = max(order)  # less a tile, it gives that tile's image under a half turn
        firsts = [tile for tile in tiles_in(self._unknown) if 2 * tile < last]
        for tile in sorted(firsts, key=order.__getitem__)[: max(0, count) // 2]:
            pair = (1 << tile | 1 << last - tile) & self._unknown
            masks[PLAIN] ^= pair
            masks[BUILDING if int(order[tile] * 3000) % 3 == 0 else TOWER] |= pair
        state.board = Board(board.grid, masks, board.levels)

    def _take_structures(self, state: State, random: Random) -> None:
        """Give the enemy the neutral structures out of sight that it has had the time to take."""
        for tile in tiles_in(state.board.structures & ~sum(state.holdings) & ~self._view.visible):
            earliest = self._earliest_capture(tile, self._turns)
            percent = min(65, 20 * (self._turns - earliest) + 35) if earliest else 100
            if self._from_home[tile] > self._from_ours[tile]:
                percent //= 5
            if random.random() * 100 < percent:
                state.holdings[self._enemy] |= 1 << tile
                state.structure_hp.pop(tile, None)

    def _earliest_capture(self, tile: int, before: int) -> int:
        """The first turn in which the enemy can have held a structure. 0 is from the start."""
        looks = [n for n, each in self._history.glimpses.items() if each.visible >> tile & 1]
        looks = [turn for turn in looks if turn < before]
        if not looks and self._home >> tile & 1:
            return 0
        arrival = self._from_home[tile] // _PACE + _TURNS_TO_CAPTURE
        return max([arrival, *(turn + 2 for turn in looks)])

    def _free(self, state: State) -> int:
        return self._cover & ~sum(state.armies)

    def _place_again(self, state: State, sighting: Sighting, random: Random) -> None:
        view, grid = self._view, state.board.grid
        last, moves = grid.tiles[sighting.at], state.turn - sighting.turn
        span = max(moves, 1) * state.rules.most_steps[sighting.unit.kind]
        free = self._free(state)
        is_seizing = (
            state.board.structures & ~view.position.holdings[self._enemy] & free
        ) >> last & 1
        if is_seizing and moves <= _TURNS_TO_CAPTURE:
            free = 1 << last
        if not (tiles := tiles_in(free & grid.around(1 << last, span) or free)):
            return

        def unlikeliness(tile: int) -> int:
            walked = distance(grid.points[tile], sighting.at)
            return self._to_us[tile] + walked // (moves + 1) + int(random.random() * _SCATTER)

        tile = min(tiles, key=unlikeliness)
        counters = {name: _counter(view, self._enemy, turn) for name, turn in sighting.effects}
        health = state.rules.units[sighting.unit.kind].health
        unit = Unit(*sighting.unit, tile, grid.points[tile], min(health, sighting.hp + moves))
        state.place(_with_cooldowns(view, unit._replace(**counters)))  # type: ignore[arg-type]

    def _earnings(self, state: State, random: Random) -> list[int]:
        """What the enemy may have had to spend in each of its turns, the first first."""
        history, enemy = self._history, self._enemy
        counted = range(self._turns)[-_MOST_TURNS:]
        turns = [turn for turn in counted if turn not in history.incomes]
        seen = {turn: history.glimpses.get(turn, Glimpse(0, 0)).held for turn in turns}
        held = dict(seen)
        for tile in tiles_in(reduce(or_, seen.values(), state.holdings[enemy])):
            known = next((turn for turn in turns if seen[turn] >> tile & 1), self._turns)
            earliest = self._earliest_capture(tile, known)
            delay = int(random.random() * min(_MOST_DELAY, max(0, known - earliest) + 1))
            for turn in turns:
                held[turn] |= ((earliest and earliest + delay) <= turn < known) << tile
        incomes = {mask: income_from(state, enemy, mask) for mask in set(held.values())}
        earned = history.incomes | {turn: incomes[held[turn]] for turn in turns}
        earnings = [earned[turn] for turn in counted]
        if earnings:
            unpaid = enemy == 1 and not state.rules.begin_first_turn
            earnings[0] += state.rules.starting_gold
            earnings[0] -= unpaid * min(earnings[0], income_from(state, enemy, self._home))
        return earnings

    def _recruit(self, state: State, random: Random) -> None:
        """Add the units that have never been seen. The latest recruits are the likeliest to be."""
        rules, seat, grid = state.rules, self._view.seat, state.board.grid
        kinds = [kind for kind in _USUAL_RECRUITS if kind in rules.enabled_units]
        kinds += [ref.kind for ref in self._history.prices] or rules.enabled_units[:1]
        price = sum(rules.units[kind].cost for kind in kinds) // len(kinds)
        earnings, prices = self._earnings(state, random), self._history.prices
        spent = sum(prices.values()) + price * max(0, state.built[self._enemy] - len(prices))
        unspent = sum(earnings) - sum(earnings[_TURNS_OF_PEACE:]) // 25 - spent  # less healing
        # Recruits come into sight in the end, which keeps errors from adding up over a long game.
        sites = state.holdings[self._enemy] & state.board.masks[BUILDING]
        march = min([self._from_home[tile] for tile in tiles_in(state.armies[seat])] or [99])
        recent = earnings[-min(REMEMBERED - 1, march // _PACE + 3) :]
        unspent = max(0, min(unspent, sum(recent) + price // 2))
        budgets = []
        for earned in reversed(recent):
            budgets.append(min(earned, unspent))
            unspent -= budgets[-1]
        gold = max(0, unspent) if self._turns else rules.starting_gold
        for age, budget in reversed(list(enumerate(budgets))):
            gold += budget
            for _ in range(sites.bit_count() + 1):
                affordable = [kind for kind in kinds if rules.units[kind].cost <= gold]
                if (
                    not affordable
                    or state.armies[self._enemy].bit_count() >= rules.max_units_per_player
                ):
                    break
                # Players seldom leave much unspent.
                drawn = pick(random, affordable), pick(random, affordable)
                kind = max(drawn, key=lambda kind: rules.units[kind].cost)
                near = grid.around(sites, age * rules.most_steps[kind])
                if tiles := tiles_in(self._free(state) & near):
                    tile = min(
                        tiles, key=lambda t: self._to_us[t] + int(random.random() * _SCATTER)
                    )
                    stats = rules.units[kind]
                    state.place(Unit(self._enemy, kind, 0, tile, grid.points[tile], stats.health))
                    gold -= stats.cost
        state.gold[self._enemy] = min(gold, max(rules.starting_gold, price))
