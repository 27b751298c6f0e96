"""Files give the same result however they were saved, and an ambiguous one is refused."""

import json
import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from llm_arena.game.maps_and_rules import load_map, load_rules
from llm_arena.prompting.folders import load_pack
from llm_arena.runs.match.setup import set_up
from llm_arena.runs.scheduling.prepare import prepare
from llm_arena.support.errors import InputError, InputWarning
from llm_arena.support.files import read_text
from llm_arena.support.handwritten import read_handwritten
from tactics_engine import EngineError, legal_actions, parse_map, save_state
from tests.support.positions import position

MAP = "h_1,b_1,p,f\np,t,t,w\nm,p,b_2,h_2\n"
RULES = """extends = "march"
starting_gold = 600
damage_model = "hp_scaled"
forest_concealment = true
enabled_units = ["W", "M"]
unit_data = { M = { cost = 250 } }
"""
TOURNAMENT = """players = ["bot:greedy", "bot:random"]
maps = ["ford", "small"]
mode = "1v1"
rules = "classic"
seeds = 2
fog = false
"""
SAVE = {
    "current_player": 2, "num_players": 2, "player_gold": {"1": 10, "2": 300}, "turn_number": 4,
    "map_file": "maps/duel.csv",
    "units": [
        {"type": "W", "x": 11, "y": 11, "player": 1, "health": 9, "paralyzed_turns": 2},
        {"type": "K", "x": 12, "y": 11, "player": 2, "can_move": False, "original_x": 13,
         "original_y": 10, "distance_moved": 3},
        {"type": "M", "x": 11, "y": 12, "player": 2, "can_move": False, "can_attack": False,
         "paralyze_cooldown": 2},
    ],
    "tiles": [{"x": 11, "y": 11, "type": "t", "player": 2, "health": 21}],
}  # fmt: skip


def lines(change):
    return lambda text: "".join(change(line) + "\n" for line in text.splitlines())


ANY_FILE = {
    "a byte-order mark": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "upper case": str.upper,
    "empty rows": lambda text: "\n" + text.replace("\n", "\n\n"),
    "stray spaces": lines(lambda line: f"  {line.replace(',', ' , ')} \t"),
    "a title": lambda text: "Our friendly, second try\n" + text,
    "a code fence": lambda text: f"```text\n{text}\n```\n",
    "a dated title": lambda text: "Saved on 2026-03-01 at 10:30\n" + text,
    "Windows-1252": lambda text: ("Vall\xe9e d\u2019\xe9t\xe9\r\n" + text).encode("cp1252"),
}
A_MAP = ANY_FILE | {
    "semicolons": lambda text: text.replace(",", ";"),
    "Excel's first line": lambda text: "sep=;\n" + text.replace(",", ";"),
    "tabs": lambda text: text.replace(",", "\t"),
    "quotes": lambda text: re.sub(r"\w+", r'"\g<0>"', text),
    "trailing commas": lines(lambda line: line + ",,"),
    "a range of a sheet": lambda text: ",Map 1,,,\n,,,,\n" + lines(lambda row: "," + row)(text),
}
SETTINGS = ANY_FILE | {
    "single quotes": lambda text: text.replace('"', "'"),
    "curly quotes": lambda text: re.sub(r'"([^"]*)"', "\u201c\\1\u201d", text),
    "commas before brackets": lambda text: re.sub(r"(\s*[]}])", r",\1", text),
}
TOML = SETTINGS | {
    "trailing commas": lines(lambda line: line + ","),
    "semicolons": lines(lambda line: line + ";"),
    "tabs": lambda text: text.replace(" ", "\t"),
}


@pytest.fixture
def saved(tmp_path):
    def save(name, content):
        path = tmp_path / "mes cartes été" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.mark.parametrize("way", A_MAP)
def test_maps(way, saved):
    assert load_map(str(saved("map.csv", A_MAP[way](MAP)))).to_csv() == MAP


@pytest.mark.parametrize("way", TOML)
def test_rules(way, saved):
    expected = load_rules(str(saved("mine.toml", RULES)))
    assert load_rules(str(saved("mine.toml", TOML[way](RULES)))) == expected
    assert expected.units["M"].cost == 250


@pytest.mark.parametrize("way", TOML)
def test_tournaments(way, saved):
    expected = prepare(saved("cup.toml", TOURNAMENT)).plan
    assert prepare(saved("cup.toml", TOML[way](TOURNAMENT))).plan == expected


@pytest.mark.sample(1)
@pytest.mark.parametrize("way", TOML)
def test_packs(way, saved):
    template = '{% extends "terse/turn.jinja" %}\n{% block closing %}\nGo.\n{% endblock %}\n'
    saved("mine/turn.jinja", template)
    folder = str(saved("mine/pack.toml", 'extends = "terse"\n').parent)
    expected = load_pack(folder).sources
    saved("mine/pack.toml", TOML[way]('extends = "terse"\n'))
    if way in ("a byte-order mark", "UTF-16", "CRLF", "CR"):  # the rest would change its words
        saved("mine/turn.jinja", TOML[way](template))
    assert load_pack(folder).sources == expected


def start_of(path, **options):
    return set_up(["bot:greedy"] * 2, start_from=path, **options).opening()


@pytest.mark.parametrize("way", SETTINGS)
def test_upstreams_saves(way, saved):
    saved("maps/duel.csv", MAP), saved("MAPS/DUEL.CSV", MAP)
    text = json.dumps(SAVE, indent=1)
    expected = start_of(saved("saves/game.json", text))
    assert start_of(saved("saves/game.json", SETTINGS[way](text))) == expected


def test_a_save_keeps_its_turn_gold_structures_and_what_each_unit_has_done(saved):
    path = saved("game.json", json.dumps(SAVE))
    with pytest.raises(InputError, match="Give the map with --map FILE"):
        start_of(path)
    state = start_of(path, map=str(saved("other.csv", MAP)))
    tile = state.board.grid.tiles
    assert (state.turn, state.mover, state.gold, state.max_turns) == (4, 2, [0, 10, 300], 34)
    assert (state.owner(tile[1, 1]), state.structure_hp) == (2, {tile[1, 1]: 21})
    warrior, knight, mage = (state.units[tile[at]] for at in ((1, 1), (2, 1), (1, 2)))
    assert (warrior.hp, warrior.paralysis, mage.cooldowns) == (9, 2, (("paralyze", 2),))
    assert knight.trip.run_up == 3
    orders = {(action.source, action.kind) for action in legal_actions(state) if action.source}
    assert orders == {((2, 1), kind) for kind in ("attack", "seize", "wait", "cancel")}


@pytest.mark.parametrize(
    ("unit", "message"),
    [
        ({"type": "X"}, r"units\.0 has the type 'X'"),
        ({"health": 99}, "a Warrior has at most 15"),
        ({"x": 13}, r"\(13,11\), which is \(3,1\) on the map, and no free land"),
        ({"x": 12}, r"units\.1 is at \(12,11\)"),
        ({"player": 3}, "names player 3, of 2"),
        ({"y": "low"}, r"units\.0\.y is wrong"),
        ({"is_hastd": True}, r"no 'is_hastd' in units\.0\. Did you mean is_hasted"),
    ],
)
def test_a_save_that_does_not_fit_says_where(unit, message, saved):
    saved("maps/duel.csv", MAP)
    save = SAVE | {"units": [SAVE["units"][0] | unit, *SAVE["units"][1:]]}
    with pytest.raises(InputError, match=f"game.json: .*{message}"):
        start_of(saved("game.json", json.dumps(save)))


def test_a_save_names_the_keys_that_are_not_read(saved):
    saved("maps/duel.csv", MAP)
    with pytest.warns(InputWarning, match="not read: 'fog'"):
        start_of(saved("game.json", json.dumps(SAVE | {"fog": True, "timestamp": "noon"})))


def test_json_may_not_give_a_key_twice(saved):
    with pytest.raises(InputError, match="'starting_gold' twice"):
        load_rules(str(saved("mine.json", '{"starting_gold": 5, "starting_gold": 600}')))


@pytest.mark.parametrize(
    ("name", "cure"),
    [
        ("system.jinja.txt", "Name it system.jinja"),
        ("SYSTEM.JINJA", "Name it system.jinja"),
        ("sytem.jinja", "Did you mean system.jinja"),
        ("pack.toml.txt", "Name it pack.toml"),
    ],
)
def test_a_misnamed_file_of_a_pack_is_not_passed_over(name, cure, saved):
    saved("mine/pack.toml", 'extends = "standard"')
    path = saved(f"mine/{name}", '{% extends "standard/system.jinja" %}')
    with pytest.raises(InputError, match=cure):
        load_pack(str(path.parent))


def test_a_map_on_which_nobody_can_build_is_warned_of(saved):
    with pytest.warns(InputWarning, match="no Building"):
        set_up(["bot:greedy"] * 2, map=str(saved("bare.csv", "h_1,p,h_2")))


def test_our_own_save_starts_a_match(saved):
    state = position("W1 . K2", fog=True, max_turns=7, extends="attrition").state
    assert start_of(saved("mine.json", json.dumps(save_state(state)))) == state


@pytest.mark.slow
def test_upstreams_scenarios_can_be_played(shared, cli):
    paths = sorted((shared / "upstream/scenarios").glob("*.json"))
    assert len(paths) == 8
    for path in paths:
        units = json.loads(path.read_text())["units"]
        found = sorted((u.owner, u.kind, u.hp) for u in start_of(path).units.values())
        assert found == sorted((u["player"], u["type"], u["health"]) for u in units)
        game = ("bot:greedy", "bot:tactician", "--from", path, "--max-turns", 4, "--out", path.stem)
        assert cli("match", *game)[::2] == (0, "") and cli("verify", path.stem)[0] == 0
    assert "is a save" in "".join(cli("verify", paths[0])[1:])
    assert Path(paths[0].stem, "replay.json").exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Title\n\nh_1,p\np,lava\nh_2,p", "Row 4, column 2 holds 'lava'"),
        (",h_1,,h_2\n,p,p,p", "Row 1, column 3 is empty"),
        ("h_1,p,h_2\np,p,\n", "Row 2 has 2 cells and row 1 has 3"),
        ("plain,plain\nh_1,h_2", "Row 1, column 1 holds 'plain'"),
        ("p p p\nh_1,p,h_2", "row 1 has 1"),
        ("0,1,2\nh_1,p,h_2", "Row 1, column 1 holds '0'"),
        ("h_1,h_2\nThe end", "Row 2"),
    ],
)
def test_an_ambiguous_map_is_refused_with_its_place(text, message, saved):
    with pytest.raises(InputError, match=f"map.csv: .*{message}"):
        load_map(str(saved("map.csv", text)))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("starting_gold 500\ntower_income = 5", "not valid TOML.*line 1"),
        ("gold: 500\ntower_income = 5", "not valid TOML.*line 1"),
        ("A title\ntower_income = 5\ntower_health 5", "not valid TOML.*line 3"),
        ("Starting_Gold = 1\nstarting_gold = 2", "gives 'starting_gold' twice"),
        ("unit_data = { w = { cost = 1 }, W = { cost = 2 } }", "'W' is given twice"),
        ("damage_model = flat", "goes in quotes"),
        ('name = "C:\\Users"', "with / in place of"),
        ("Rules: mine\ntower_income = 5", "title or a note with #"),
        ("STARTING_GOLDD = 1", "Did you mean 'starting_gold'"),
    ],
)
def test_so_are_ambiguous_settings(text, message, saved):
    with pytest.raises(InputError, match=f"mine.toml.*{message}"):
        load_rules(str(saved("mine.toml", text)))


@pytest.mark.parametrize("rest", ["", "\ntower_income = 5"])
@pytest.mark.parametrize(
    "line",
    [
        *("Starting gold: 600", "Starting gold 600", "Starting-Gold,600", "Startng gold\t600"),
        *("Gold at the start is 600", "Initial money: 600", "Damage model: hp scaled"),
        *("Forest concealment", "Zone of control off", "Extends march", "Enabled units: W, M"),
    ],
)
def test_a_setting_on_the_first_line_is_no_title(line, rest, saved):
    with pytest.raises(InputError, match=r"mine\.toml is not valid TOML.*line 1.* = value"):
        load_rules(str(saved("mine.toml", f"{line}{rest}\n")))


def test_nor_in_a_tournament_a_pack_or_a_map(saved):
    with pytest.raises(InputError, match="as max_turns = value"):
        prepare(saved("cup.toml", "Max turns: 10\n" + TOURNAMENT))
    with pytest.raises(InputError, match="as key = value"):
        read_handwritten(saved("cup.toml", "No fog\nseeds = 1\n"), ["fog", "seeds"])
    with pytest.raises(InputError, match="as extends = value"):
        load_pack(str(saved("mine/pack.toml", "Extends the terse pack\n").parent))
    with pytest.raises(InputError, match="line 2: a map cannot set starting_gold"):
        load_map(str(saved("map.csv", "Fog valley\nStarting gold: 600,,,\n" + MAP)))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        *(("a.toml", text) for text in ("", "\ufeff\n", "# gold = 5", "My rules", "[mechanics]")),
        *(("a.json", text) for text in ("{}", '{"engine_overrides": {}}')),
    ],
)
def test_rules_that_set_nothing_are_refused(name, text, saved):
    with pytest.raises(InputError, match="sets no rule"):
        load_rules(str(saved(name, text)))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("text", ["\xd7", "\u20ac 5", "\xc0\xc9\xce", "# coding: cp1252 \xe9"])
def test_short_and_odd_texts_are_read_as_written(text, encoding, saved):
    assert read_text(saved("turn.jinja", text.encode(encoding))) == text


def test_a_number_in_quotes_is_named_as_the_cause(saved):
    with pytest.raises(InputError, match=r"seeds is wrong: '2' is text.*without quotes"):
        prepare(saved("cup.toml", TOURNAMENT.replace("2", '"2"')))


def test_a_workbook_is_not_text(saved):
    with pytest.raises(InputError, match="is not text"):
        load_map(str(saved("map.xlsx", b"PK\x03\x04\x14\x00\x06\x00")))


def test_mending_leaves_what_is_inside_quotes_alone(saved):
    assert (
        load_rules(str(saved("a.toml", 'name = "TRUE, ]; it\'s #1",'))).name == "TRUE, ]; it's #1"
    )


@settings(max_examples=400)
@given(st.lists(st.sampled_from([*"pwhb_12^,;\t\n\r\"' x\0", "h_1", "h_2", "\ufeff"])).map("".join))
def test_any_text_is_a_map_that_survives_saving_or_a_clear_error(text):
    try:
        game_map = parse_map(f"h_1,h_2{text}" if len(text) % 2 else text)
    except EngineError as error:
        assert str(error).endswith(".")
    else:
        assert parse_map(game_map.to_csv()) == game_map
