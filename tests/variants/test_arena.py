"""Variants in prompts, whole games, tournaments and leaderboards."""

import json
from itertools import combinations
from pathlib import Path

import pytest

from llm_arena import play_match
from llm_arena.game.outcome import Adjudication
from llm_arena.prompting.folders import load_pack
from llm_arena.prompting.prompter import Prompter
from llm_arena.results.analysis.games import find_games
from llm_arena.results.analysis.profiles import profiles_of
from llm_arena.results.analysis.running import with_habits
from llm_arena.results.analysis.wording import purchases
from llm_arena.runs.match.setup import set_up
from llm_arena.runs.planning.tournament_file import UNTUNED_SEED
from llm_arena.support.errors import InputWarning
from tactics_engine import make_rules
from tactics_engine.errors import RulesError
from tactics_engine.mechanics.catalog import MECHANICS
from tactics_engine.mechanics.catalog import VARIANTS as NAMED
from tactics_engine.overrides import RULE_SETS, rules_to_dict
from tests.support import initiative, orders
from tests.support.bots import wins_from_both_seats
from tests.support.positions import position, under
from tests.support.random_games import ADDITIONS, MIXABLE, OWN_TURNS, VARIANTS, random_game
from tests.support.results import rated, rotations
from tests.support.tables import PROMPTER, Played

ALL = "+".join([*MIXABLE, "shuffled"])


def system(**rules):
    return PROMPTER.system(position("W1 W2 W3", fog=True, **rules).view(1))


@pytest.mark.parametrize("name", MECHANICS)
def test_the_prompt_states_each_mechanic_and_every_number_of_it(name):
    home = [each for each in OWN_TURNS if MECHANICS[name] in NAMED[each] and name not in ADDITIONS]
    base = {"extends": home} if home else {}
    stated = system(**base, **under(name))
    assert "This is a variant" in stated and "variant" not in system().lower()
    assert stated.partition("# Variant\n")[2].partition("\n\n")[0].strip()
    for key, value in rules_to_dict(make_rules(base | under(name)))["mechanics"][name].items():
        if isinstance(value, dict):
            other = {code: number + 1 for code, number in value.items()}
        else:
            other = (
                ["W"] if isinstance(value, list) else 2 if key == "most_repairers" else value + 1
            )
        assert system(**base, **under(**{name: {key: other}})) != stated, key


def test_base_rules_that_a_variant_replaces_are_not_stated():
    scene = position("W1 W2 W3", extends=MIXABLE)
    text = PROMPTER.system(scene.view(1)) + str(PROMPTER.tools(scene.view(1)))
    for phrase in (
        "per point of defence (at most",
        "+50%",
        "-50%",
        "but not enemies",
        "turn neutral",
    ):
        assert phrase not in text


def test_tools_are_added_and_none_is_changed():
    classic = {tool.name: tool.parameters for tool in PROMPTER.tools(position("W1").view(1))}
    view = position("W1", extends=MIXABLE).view(1)
    tools = {tool.name: tool.parameters for tool in PROMPTER.tools(view)}
    assert tools.items() >= classic.items() and tools.keys() - classic == {
        "face",
        "explore",
        "defend",
    }
    assert tools["face"]["properties"]["direction"]["enum"] == ["up", "down", "left", "right"]


def test_the_turn_message_shows_what_variants_add():
    scene = position(
        "W1/.^1 d W2/t2^1 W2 .\nw w w w t1",
        extends=["heights", "attrition"],
        **under("dangerous_terrain", "weakened"),
        gold=0,
    )
    scene.tag((2, 0), "facing", "up").set((3, 0), hp=7)
    text = PROMPTER.turn(scene.view(1), [])
    for phrase in [
        "Heights:\ny=0 1 0 1 0 0", "eW1 Warrior (2,0) 15 HP, height 1, facing up",
        "weakened, height 0",
        "on the way to (1,0): 1 roll for a wound", "(side hit, low ground, terrain defence)",
        "Comeback: no side is behind",
    ]:  # fmt: skip
        assert phrase in text
    siege = position("W1/t2 C2 t1 t1 t1", extends="attrition")
    text = PROMPTER.turn(siege.view(1), [])
    assert "player 2 takes 16% less" in text and "leaves 28 HP, eC1 takes 10" in text


def test_forecast_gives_every_chance():
    units = {"W": {"attack": 2, "defence": 1, "health": 6}}
    played = Played(
        position("W1 W2", **under("dice_pools"), unit_data=units), "forecast W1 0 0 eW1"
    )
    assert "deals 1.9 on average, kills 12%" in played.said("user")[0]
    assert "Damage: 0 50.00%, 3 37.50%, 6 12.50%" in played.said("tool")[0]


def test_a_plan_that_the_dice_spoil_is_no_fault_of_the_model():
    reply = "attack W1 eW1; move W2 1 0; move W3 5 1; end_turn"
    rows = "W1 W2 W1 . . .\nW1 . W2 . . ."
    assert Played(position(rows, **under("dice_pools")), reply).results == [
        "accepted", "overtaken", "out_of_reach", "react_first",
    ]  # fmt: skip
    assert Played(position(rows), reply).results[1] == "occupied"


def test_a_kill_by_luck_lets_the_next_attacker_choose_again():
    def results(**rules):
        scene = position("W1 W2 W1 W2", **rules).set((1, 0), hp=3)
        return Played(scene, "attack W1 eW1; attack W2 eW1; end_turn").results

    assert results(**under("dice_pools")) == ["accepted", "overtaken", "react_first"]
    assert results() == ["accepted", "overtaken", "accepted"]


def test_a_move_that_is_cut_short_holds_the_turn():
    scene = position(
        "B1 . . . . .\nw w w W2 w w", fog=True, explored=True, **under("zone_of_control")
    )
    played = Played(scene, "move B1 5 0; wait B1; end_turn")
    assert played.results == ["accepted", "overtaken", "accepted"]
    assert "stopped short" in played.said("tool")[0]


def test_a_model_faces_and_gives_orders():
    scene = position("W1 W2 W1 W1", extends=["march", "heights"])
    played = Played(scene, "attack W1 eW1; face W1 North; face W2 back; defend W3; end_turn")
    assert played.results[:4] == ["accepted", "accepted", "unknown_direction", "accepted"]
    assert played.state.units[0].tag("facing") == "up"


@pytest.mark.sample(1)
@pytest.mark.parametrize("rules", VARIANTS)
def test_every_position_and_event_can_be_put_into_words(rules):
    checked = 0
    for seed in range(3):
        for index, game in enumerate(random_game(seed, 300, rules=rules)):
            if index % 60 == 59:
                seat = game.state.mover
                view = game.view(seat)
                text = PROMPTER.turn(view, game.told(seat))
                assert "Since your last turn:" in text
                assert all(f"\n{view.name(unit)} " in text for unit in view.units)
                legal = [action for action in view.legal_actions() if action.kind != "cancel"]
                assert len(set(PROMPTER.menu(view).calls.values())) == len(legal)
                checked += 1
    assert checked > 3


@pytest.mark.sample(2)
@pytest.mark.parametrize("rules", RULE_SETS[1:])
def test_greedy_beats_random(rules):
    for seed in range(UNTUNED_SEED, UNTUNED_SEED + 3):
        conditions = {"seed": seed, "fog": bool(seed % 2), "map": "small", "rules": rules}
        assert wins_from_both_seats("greedy", "random", **conditions)


@pytest.mark.parametrize(
    "players",
    [("master", "random"), ("tactician", "random", "greedy"), ("random", "tactician") * 2],
)
@pytest.mark.slow
def test_a_game_under_all_the_rules_is_recorded_verified_and_shown(players, cli):
    turns = 3 if "master" in players else 9
    options = ("--rules", ALL, "--seed", 4, "--map", "small", "--max-turns", turns, "--out", "game")
    assert cli("match", *(f"bot:{name}" for name in players), *options)[0] == 0
    assert cli("verify", "game", "--bots")[0] == cli("export", "game", "--out", "tables")[0] == 0
    assert "# Variant" in cli("prompts", "show", "game", "--system")[1]
    assert cli("match", *["bot:greedy"] * len(players), "--from", "game", "--at", 6)[0] == 0


@pytest.mark.parametrize("pack", ["standard", "terse", "coached", "unaided"])
def test_a_model_plays_under_all_the_rules_with_each_pack(pack, cli, server):
    player = f"{server.player('chat')},prompt={pack}"
    options = ("--rules", ALL, "--seed", 4, "--map", "small", "--max-turns", 4, "--out", "game")
    assert cli("match", player, "bot:greedy", *options)[0] == cli("verify", "game")[0] == 0
    assert "Zone of control" in Path("game/transcript.jsonl").read_text().split("\n", 1)[1]


@pytest.mark.parametrize("fog", ["--fog", "--no-fog"])
@pytest.mark.parametrize("rules", OWN_TURNS)
def test_the_standard_wording_passes_the_check_that_an_export_makes(rules, fog, cli):
    options = ("--rules", rules, fog, "--seed", 4, "--map", "small", "--max-turns", 1)
    assert cli("match", "bot:greedy", "bot:random", *options, "--out", "game")[0] == 0
    status, _, errors = cli("export", "game", "--out", "tables")
    assert status == 0, errors


@pytest.mark.parametrize("pair", list(combinations(OWN_TURNS, 2)), ids="+".join)
def test_two_rule_sets_with_their_own_turns_are_refused_with_no_switch_to_try(pair):
    with pytest.raises(RulesError, match=r"each has a turn of its own\. Choose one"):
        make_rules({"extends": list(pair)})


def test_a_pack_that_would_keep_quiet_about_the_rules_is_refused(cli, server):
    Path("mine").mkdir()
    Path("mine/pack.toml").write_text('extends = "standard"')
    Path("mine/system.jinja").write_text("Play well.")
    game = ("match", f"{server.player('chat')},prompt=mine", "bot:greedy", "--max-turns", 1)
    assert cli(*game)[0] == 0
    status, _, errors = cli(*game, "--rules", "wartiles")
    assert status == 2 and "does not state the rule dice_pools" in errors
    Path("mine/system.jinja").write_text('Play well. {% include "variant.jinja" %}')
    assert cli(*game, "--rules", "wartiles")[0] == 0


@pytest.mark.sample(3)
@pytest.mark.parametrize(
    ("file", "old", "new", "lack"),
    [
        ("parts", "variant.standing(unit)", "''", "a unit's tag"),
        ("parts", "variant.odds(forecast)", "sure_effect(forecast)", "an attack's chance to kill"),
        ("turn", "in game.heights", "in []", "the tiles' heights"),
        ("variant_attrition", '"comeback" in rules.in_play', "false", "the comeback bonus"),
        ("variant_heights", 'tool == "face"', "false", "what the tool face does"),
    ],
)
def test_so_is_one_whose_own_templates_leave_facts_out(file, old, new, lack, cli, server):
    Path("mine").mkdir()
    Path("mine/pack.toml").write_text('extends = "standard"')
    source = load_pack("standard").sources[f"{file}.jinja"]
    Path(f"mine/{file}.jinja").write_text(source.replace(old, new))
    player = f"{server.player('chat')},prompt=mine"
    status, _, errors = cli("match", player, "bot:greedy", "--rules", ALL, "--seed", 1)
    assert status == 2 and lack in " ".join(errors.split())


def test_fingerprints_keep_rule_sets_apart_and_shuffled_seeds_together():
    def header(rules, seed):
        return set_up(["bot:greedy"] * 2, rules=rules, seed=seed)

    assert len({header(rules, 1).fingerprint for rules in RULE_SETS}) == len(RULE_SETS)
    first, second = header("shuffled", 1), header("shuffled", 2)
    assert first.fingerprint == second.fingerprint
    assert first.opening().rules.unit_types != second.opening().rules.unit_types


def test_a_map_that_does_not_go_with_the_rules_is_warned_of(tmp_path):
    (path := tmp_path / "wet.csv").write_text("h_1,b_1,v,b_2,h_2")
    with pytest.warns(InputWarning, match="play the rivers of the map .* as plain"):
        set_up(["bot:greedy"] * 2, map=str(path))
    with pytest.warns(InputWarning, match="ford lacks the heights"):
        set_up(["bot:greedy"] * 2, map="ford", rules="heights")


@pytest.mark.slow
def test_tournaments_under_several_rules_give_boards_and_a_table_across_them(cli):
    players = 'players = ["bot:greedy", "bot:random"]\nmaps = ["small"]\nseeds = 2\nmax_turns = 5'
    Path("t.toml").write_text(players)
    for rules in ("shuffled", "march"):
        assert cli("tournament", "t.toml", "--rules", rules, "--out", f"runs/{rules}")[0] == 0
    text = cli("leaderboard", "runs", "--html", "site")[1]
    assert "Across the boards" in text and "shuffled rules" in text.partition("Across")[2]
    assert "Across the boards" in Path("site/index.html").read_text()
    assert cli("verify", "site")[0] == 0
    data = json.loads(Path("site/leaderboard.json").read_text())
    assert [board["games"] for board in data["boards"]] == [4, 4]
    assert [len(row["ratings"]) for row in data["across"]] == [2, 2]


def test_the_table_across_holds_each_boards_own_rating():
    games = rotations("a", "bot:greedy", "WW WL WW", fingerprint="x", conditions="march rules")
    games += rotations("a", "bot:greedy", "LL WL", fingerprint="y", conditions="heights rules")
    games += rotations("b", "bot:greedy", "WL", fingerprint="y", conditions="heights rules")
    across = rated(games).across
    assert across.keys() == {"a", "bot:greedy"}
    low, high = sorted(row.rating for row in across["a"].values())
    assert low < 1000 < high


def test_purchases_are_told_apart_by_rule_set(tmp_path):
    alone = []
    for rules in ("classic", "initiative"):
        out = tmp_path / rules
        play_match(["bot:greedy", "bot:random"], rules=rules, seed=4, max_turns=3, out=out)
        alone.append(purchases_of_greedy(out).removeprefix("It "))
    assert alone[0].startswith("bought ") and alone[1].startswith("fielded 4 units")
    assert purchases_of_greedy(tmp_path) == (
        f"Under the classic rules it {alone[0]} Under the initiative rules it {alone[1]}"
    )


def purchases_of_greedy(folder):
    players = profiles_of(with_habits(find_games([folder])[0], keep=False))
    return purchases(next(each for each in players if "greedy" in each.name))


def test_the_terse_pack_lists_a_rule_sets_options_but_not_its_plain_moves():
    standard, terse = (
        Prompter(load_pack(name), None, Adjudication()) for name in ("standard", "terse")
    )
    fight = initiative.battle("h1 M1 . W2 h2").view(1)
    assert "blast" in standard.turn(fight, ()) and "blast" in terse.turn(fight, ())
    clash = orders.battle("h1 K1 . W2 h2").view(1)
    assert "a charge at" in standard.turn(clash, ()) and "a charge at" in terse.turn(clash, ())
    assert "can advance" in standard.turn(clash, ()) and "can advance" not in terse.turn(clash, ())
