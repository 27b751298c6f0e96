"""Rules files, saves, maps and shuffling."""

import json
import pickle

import pytest

from tactics_engine import (
    EngineError,
    generate_map,
    load_state,
    make_rules,
    new_state,
    parse_map,
    save_state,
    shuffled,
)
from tactics_engine.grid import tiles_in
from tactics_engine.mechanics.catalog import MECHANICS
from tactics_engine.movement import move_costs
from tactics_engine.overrides import rules_to_dict
from tactics_engine.ruleset import CLASSIC
from tests.support.positions import position, under
from tests.support.random_games import ADDITIONS, MIXABLE

EVERYTHING = make_rules({"extends": MIXABLE})
SHUFFLED = make_rules({"extends": "shuffled"})


@pytest.mark.parametrize("name", ADDITIONS)
def test_each_mechanic_is_a_switch_of_its_own(name):
    alone, rest = (
        make_rules(under(name)),
        make_rules({"extends": MIXABLE, "mechanics": {name: False}}),
    )
    assert list(alone.in_play) == [name] and rest.in_play.keys() == {*ADDITIONS} - {name}
    assert make_rules(json.loads(json.dumps(rules_to_dict(alone)))) == alone


def test_classic_records_hold_nothing_of_variants():
    save = save_state(position("W1 W2", fog=True).state)
    assert not {"mechanics", "shuffle", "tags", "ledger", "heights"} & set(
        json.dumps(save).split('"')
    )
    assert make_rules({"extends": "march", "mechanics": dict.fromkeys(MECHANICS, False)}) == CLASSIC


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ({"extends": "marsh"}, "extends must be one of classic, attrition"),
        ({"extends": [["march"]]}, "extends must be"),
        (under("faceing"), "Did you mean 'facing'"),
        ({"mechanics": ["facing"]}, "mechanics must be a table"),
        (under(facing="yes"), "mechanics.facing must be true, false or a table of side_percent"),
        (under(cover={"percent": 1}), "mechanics.cover must be true or false"),
        (under(facing={"back": 2}), "Did you mean 'back_percent'"),
        (under(height_range={"steps": 0}), "height_range.steps must be a whole number from 1 to 9"),
        (under(climbing={"jumps": {"X": 1}}), "Unknown key 'X' in mechanics.climbing.jumps"),
        (under(scout={"units": "A"}), "scout.units must be a list of unit codes"),
        ({"extends": "march", "terrain_move_cost": {"f": 3}}, "Set mechanics.eighths.costs"),
        ({"extends": "wartiles", "unit_data": {"W": {"attack": 41}}}, "would roll 41 dice"),
        ({"extends": ["wartiles", "shuffled"], "unit_data": {"W": {"attack": 30}}}, "42 dice"),
        ({"shuffle_percent": 100}, "from 0 to 90"),
    ],
)
def test_bad_settings_are_named(rules, message):
    with pytest.raises(EngineError, match=message):
        make_rules(rules)


@pytest.mark.parametrize(
    "damage",
    [
        lambda save: save["players"][0]["units"][0].update(tags={"facing": "inward"}),
        lambda save: save["players"][0]["units"][0].update(tags={"wings": "up"}),
        lambda save: save.update(heights=["1"]),
        lambda save: save.pop("ledger"),
        lambda save: save["ledger"].update(comeback=[0, 200, 0]),
        lambda save: save["ledger"].update(dormancy=[[0, 0, 6, 0, 0]]),
        lambda save: save["rules"]["mechanics"].pop("rivers"),
    ],
)
def test_a_damaged_save_is_refused(damage):
    save = save_state(position("W1 v .^3", extends=MIXABLE).state)
    load_state(save)
    damage(save)
    with pytest.raises(EngineError, match="damaged"):
        load_state(save)


def test_maps_hold_the_new_terrain_and_heights():
    text = "h_1^3,s,v,m\nd^1,m^0,b_2^9,h_2\n"
    game_map = parse_map(text)
    assert game_map.to_csv() == text and game_map.board.height_rows() == ["3002", "1090"]
    assert new_state(game_map, EVERYTHING).board == game_map.board
    assert new_state(game_map).board == parse_map("h_1,p,p,m\np,m,b_2,h_2").board
    with pytest.raises(EngineError, match="Row 1, column 2 holds 'p\\^10', but heights are 0 to 9"):
        parse_map("h_1,p^10,h_2")


@pytest.mark.parametrize(
    ("players", "size"), [(2, 7), (2, 9), (2, 14), (3, 13), (3, 17), (4, 10), (4, 15)]
)
def test_generated_maps_stay_fair_and_every_unit_can_reach_every_structure(players, size):
    features = set()
    for seed in range(12):
        game_map, plain = (
            generate_map(seed, players, size, EVERYTHING),
            generate_map(seed, players, size),
        )
        board = game_map.board
        features.update(board.features())
        assert game_map.holdings == plain.holdings and board.walkable == plain.board.walkable
        rows = [
            list(zip(*pair, strict=True))
            for pair in zip(board.rows(), board.height_rows(), strict=True)
        ]
        turned = {
            2: [row[::-1] for row in rows[::-1]],
            3: [row[::-1] for row in rows],
            4: [list(row) for row in zip(*rows[::-1], strict=True)],
        }
        assert rows == turned[players]
        rules = make_rules({"extends": "heights"})
        for kind in "KM":  # the poorest jump, and the fewest moves
            costs = move_costs(rules, board, kind, 0, 0)
            for held in game_map.holdings[1:]:
                reached = [tiles_in(held)[0]]
                for tile in reached:
                    exits = costs.exits[tile].items()
                    reached += [
                        t for t, cost in exits if costs.affords(0, cost) and t not in reached
                    ]
                assert set(tiles_in(board.structures)) <= set(reached)
    assert features == EVERYTHING.features


def test_shuffling_follows_the_seed_within_bounds_and_keeps_no_trace_of_it():
    games = [shuffled(SHUFFLED, seed) for seed in range(200)]
    assert shuffled(SHUFFLED, 7) == shuffled(games[3], 7) == games[7]
    assert len({rules.unit_types for rules in games}) == 200
    for field, low, high in [
        ("cost", 120, 280),
        ("health", 9, 21),
        ("attack", 6, 14),
        ("movement", 2, 4),
        ("defence", 4, 8),
    ]:
        values = [getattr(rules.units["W"], field) for rules in games]
        assert (min(values), max(values)) == (low, high)
    assert all(min(unit.cost for unit in rules.unit_types) <= 250 for rules in games)
    secret = shuffled(SHUFFLED, 987654321)
    assert make_rules(rules_to_dict(secret)) == secret
    assert (987654321).to_bytes(4, "little") not in pickle.dumps(secret)
    assert shuffled(CLASSIC, 1) is CLASSIC


def test_a_tools_name_has_the_same_fields_under_all_rules():
    forms = {(name, tool.fields) for m in MECHANICS.values() for name, tool in m.tools.items()}
    assert len(dict(forms)) == len(forms) and not dict(forms).keys() & {*CLASSIC.tools}


def test_no_two_mechanics_give_different_events_one_name():
    # Exports and templates know an event by its name alone.
    events = {event for mechanic in MECHANICS.values() for event in mechanic.events}
    names = [event.type for event in events]
    assert [name for name in names if names.count(name) > 1] == []
