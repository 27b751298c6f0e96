import json
import os
import pickle
from collections import Counter
from fractions import Fraction
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tactics_engine import (
    Action,
    Game,
    IllegalActionError,
    SeededDice,
    apply,
    legal_actions,
    load_state,
    save_state,
)
from tactics_engine import events as ev
from tactics_engine.action_filters import FILTERS
from tactics_engine.dice import LoadedDice, MedianDice
from tactics_engine.events import Event
from tactics_engine.legality import check
from tactics_engine.mechanics.catalog import MECHANICS
from tactics_engine.units import Phase
from tests.support.random_games import (
    CLASSIC_TURNS,
    MIXTURE,
    VARIANTS,
    opening,
    random_game,
    some_action,
)

IDLE = {"move", "wait", "cancel"}
UNPLANNED = {"ambushed", "halted"}  # after these, the goal of a move cannot be read from its events
SCALE = int(os.environ.get("PROPERTY_SCALE", "1"))  # for a longer search than CI has time for
seeds = st.integers(0, 10**6)


def under_all_rules(classic, each, variants=VARIANTS):
    """That many seeds under the classic rules and under each variant, and more of mixtures."""
    counts = {"classic": classic} | dict.fromkeys(variants, each) | {MIXTURE: 3 * each}
    cases = [
        pytest.param(rules, seed, marks=[pytest.mark.slow] if seed >= count // 2 else [])
        for rules, count in counts.items()
        for seed in range(count * SCALE)
    ]
    return pytest.mark.parametrize(("rules", "seed"), cases)


def candidates(state, random):
    """Actions near the legal ones, and some nonsense."""
    grid = state.board.grid
    units = [unit.at for unit in state.units.values()]
    tiles = [*random.sample(list(grid.tiles), 12), (-1, 0), (grid.width, 0), *units]
    for source in [*random.sample(units, min(4, len(units))), tiles[0], None]:
        for kind in [*FILTERS, *state.rules.own_tools, "end_turn", "resign", "fly"]:
            yield from (Action(kind, source, target) for target in [None, *tiles])
        for kind in ("wait", "face", "explore", "defend"):
            yield from (Action(kind, source, None, choice) for choice in (None, "W", "up", "left"))
            yield Action(kind, source, tiles[0], "up")
    for target in [None, *tiles, *grid.points_in(state.board.structures)]:
        for tool in ("create_unit", *state.rules.own_tools):
            yield from (Action(tool, None, target, kind) for kind in ["W", "B", "X", None])


@pytest.mark.sample(1)
@under_all_rules(10, 2)
def test_listed_actions_are_accepted_and_all_others_are_refused_without_a_change(rules, seed):
    random = Random(seed)
    for index, game in enumerate(random_game(seed, 300, rules=rules)):
        if index % 23:
            continue
        state, view = game.state.copy(), game.view(game.state.mover)
        legal = legal_actions(state)
        assert len(set(legal)) == len(legal)
        for action in legal:
            apply(state.copy(), action, SeededDice(0))
        for action in set(candidates(state, random)) - set(legal):
            with pytest.raises(IllegalActionError) as refused:
                apply(state, action, SeededDice(0))
            assert view.check(action) == refused.value.refusal
        assert state == game.state


@pytest.mark.sample(2)
@under_all_rules(16, 3)
def test_a_view_lists_what_the_game_accepts_and_a_save_rebuilds_the_state(rules, seed):
    for index, game in enumerate(random_game(seed, 300, rules=rules)):
        assert game.view(game.state.mover).legal_actions() == legal_actions(game.state)
        if index % 5 == 0:
            assert load_state(json.loads(json.dumps(save_state(game.state)))) == game.state


@pytest.mark.slow
@settings(max_examples=25)
@given(seeds, st.sampled_from([1, 3, 17]))
def test_a_listing_that_is_brought_up_to_date_equals_one_made_from_nothing(seed, every):
    random, dice, state = Random(seed), SeededDice(seed), opening(seed)
    for index in range(400):
        if state.result:
            break
        if index % every == 0:
            assert legal_actions(state) == legal_actions(state.copy())
        apply(state, some_action(state.copy(), random), dice)


def test_a_listing_follows_edits_to_the_position_and_stays_out_of_pickles():
    state = opening(3, fog=False)
    apply(state, legal_actions(state)[0], LoadedDice())
    (unit,) = state.units.values()
    assert all(action.source is None for action in legal_actions(state))
    state.place(unit._replace(phase=Phase.READY))
    state.gold[1] = 0
    legal_actions(state).clear()
    assert {action.kind for action in legal_actions(state)} >= {"move", "wait"}
    assert legal_actions(state) == legal_actions(state.copy())
    assert pickle.dumps(state) == pickle.dumps(state.copy())


@pytest.mark.sample(3)
@under_all_rules(16, 3)
def test_the_steps_rebuild_the_state_and_everyones_knowledge(rules, seed):
    *_, game = random_game(seed, 400, rules=rules)
    again, bare = Game(game.start), game.start.copy()
    for step in game.steps:
        assert again.play(step.action, LoadedDice(step.rolls)) == step
        assert tuple(apply(bare, step.action, LoadedDice(step.rolls))) == step.events
    # An erased move leaves an earlier one the latest.
    again.state.undo = bare.undo = game.state.undo = None
    assert again.state == bare == game.state


def every_way(state, actions):
    """The chance, the events and the final position of each way in which the dice can fall."""
    pending = [((), Fraction(1))]
    while pending:
        rolls, chance = pending.pop()
        after, dice, events = state.copy(), Forking(rolls), []
        try:
            for action in actions:
                if check(after, action) is None:  # its unit may have died on the way
                    events += apply(after, action, dice)
        except Fork as fork:
            pending += [((*rolls, n), chance * odds) for n, odds in enumerate(fork.args[0])]
        else:
            yield chance, events, after


class Fork(Exception):  # noqa: N818
    pass


class Forking:
    def __init__(self, rolls):
        self.rolls = list(rolls)

    def roll(self, chances):
        if not self.rolls:
            raise Fork(chances)
        return self.rolls.pop(0)


def assert_is_exact(forecast, state, unit, option):
    move = [Action("move", unit.at, option.stand)] * (option.stand != unit.at)
    outcomes, routs = Counter(), Counter()
    for chance, events, _ in every_way(state, [*move, option.action]):
        hit = next((event for event in events if event.type == "attacked"), None)
        fallen = (0, option.target.hp, 0, 0, False)
        outcomes[
            (hit.damage, hit.target_hp, hit.counter, hit.unit_hp, hit.evaded) if hit else fallen
        ] += chance
        for event in events:
            if event.type == "took_test" and not event.passed:
                routs["attacker_routed" if event.unit == unit.ref else "target_routed"] += chance
    assert {each[1:]: each.chance for each in forecast.outcomes} == outcomes
    assert dict(forecast.sequels) == routs


@pytest.mark.sample(5)
@under_all_rules(15, 2, CLASSIC_TURNS)
def test_options_are_what_moving_and_acting_really_allow_and_do(rules, seed):
    checked = 0
    for index, game in enumerate(random_game(seed, 300, fog=False, rules=rules)):
        view = game.view(game.state.mover)
        for unit in view.own_units if index % 29 == 0 else []:
            options = {option.action: option for option in view.options(unit)}
            real = set()
            for stand in [unit.at, *view.destinations(unit)]:
                there = game.state.copy()
                if stand != unit.at:
                    apply(there, Action("move", unit.at, stand), MedianDice())
                real |= {
                    action
                    for action in legal_actions(there)
                    if action.source == stand and action.kind in FILTERS.keys() - IDLE
                }
            assert real == set(options)
            checked += len(real)
            for option in [each for each in options.values() if each.forecast][
                :: 1 if rules == "classic" else 3
            ]:
                assert_is_exact(option.forecast, game.state, unit, option)
                assert view.forecast(unit.at, option.stand, option.target.at) == option.forecast
    assert checked


@pytest.mark.sample(3)
@under_all_rules(15, 3, CLASSIC_TURNS)
def test_unaided_threats_name_exactly_the_units_that_the_next_player_can_hit(rules, seed):
    checked = 0
    for game in random_game(seed, 400, fog=False, rules=rules):
        if not game.steps or game.steps[-1].action.kind != "end_turn":
            continue
        seat, mover = game.steps[-1].seat, game.state.mover
        before = game.state.copy()
        for unit in before.army(mover):  # as it was before its owner's turn began
            unit = unit.tagged("routed", unit.tag("routed") and "next turn")
            before.place(unit._replace(paralysis=unit.paralysis and unit.paralysis + 1))
        own = {unit.at for unit in before.army(seat)}
        attacker = game.view(mover)
        for enemy, threat in Game(before).view(seat).threat_masks().of_units.items():
            tiles = before.board.grid.points_in(threat.alone)
            if enemy.owner == mover:
                options = attacker.options(attacker.unit_at(enemy.at))
                targets = {o.target.at for o in options if o.kind == "attack"}
                assert targets & own == own & set(tiles)
                checked += 1
    assert checked


@pytest.mark.slow
def test_the_random_games_reach_every_kind_of_action_and_event():
    seen = Counter()
    for seed in range(30):
        *_, game = random_game(seed, 400)
        seen.update(step.action.kind for step in game.steps)
        seen.update(event.type for step in game.steps for event in step.events)
    rare = {"ambushed", "refreshed", "eliminated", "recovered", "auto_healed", "game_ended"}
    assert {*FILTERS, *rare} <= set(seen)


@pytest.mark.slow
def test_the_random_games_of_variants_reach_all_that_those_add():
    seen = Counter()
    for rules, seed in [(rules, seed) for rules in VARIANTS for seed in range(8)]:
        *_, game = random_game(seed, 400, rules=rules)
        events = [event for step in game.steps for event in step.events]
        seen.update(getattr(e, name, None) for e in events for name in ("type", "cause", "order"))
    causes = {"dangerous_terrain", "pass_through", "garrison", "explore", "defend", "retreat"}
    classes = {
        each.type for each in vars(ev).values() if type(each) is type and Event in each.__bases__
    }
    classes |= {each.type for mechanic in MECHANICS.values() for each in mechanic.events}
    classes -= {"sighted"}
    assert causes | classes <= set(seen)


@pytest.mark.slow
def test_what_units_do_by_themselves_is_seen_just_as_if_it_had_been_ordered():
    compared = 0
    for rules, seed in [
        (rules, seed) for rules in ("march", "wartiles", MIXTURE) for seed in range(6)
    ]:
        *_, game = random_game(seed, 400, fog=True, rules=rules)
        again = Game(game.start)
        for step in game.steps:
            by_hand = Game(again.state)
            again.play(step.action, LoadedDice(step.rolls))
            kinds = {event.type for event in step.events}
            if step.action.kind != "end_turn" or "obeyed" not in kinds or kinds & UNPLANNED:
                continue
            dice = LoadedDice(step.rolls)
            for event in step.events:
                if event.type == "moved":
                    by_hand.play(Action("move", event.start, event.end), dice)
                elif event.type == "attacked":
                    places = (by_hand.state.find(ref).at for ref in (event.unit, event.target))
                    by_hand.play(Action("attack", *places), dice)
            for seat in set(step.told) - {step.seat}:
                seen = by_hand.told(seat)
                assert list(step.told[seat][: len(seen)]) == seen
                assert not {"moved", "attacked", "hurt"} & {
                    e.type for e in step.told[seat][len(seen) :]
                }
                compared += bool(seen)
    assert compared >= 20
