"""A reader reads what it is given, or says what is wrong. `PROPERTY_SCALE` searches longer."""

import io
import os
import re
import shutil
from pathlib import Path
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from llm_arena import InputError, run_tournament, verify
from llm_arena.game.maps_and_rules import load_rules
from llm_arena.game.turns.tools import TOOLS
from llm_arena.players.spec import parse_player
from llm_arena.providers.base import Settings
from llm_arena.ui.terminal.commands import SHORT_FORMS
from tests.support.examples import EXAMPLES, damage
from tests.support.hostile import HOSTILE, is_inert

SCALE = int(os.environ.get("PROPERTY_SCALE", "1"))
scraps = st.text(st.characters(), max_size=4) | st.sampled_from(
    ["", "0", "1", "-1", "0.5", "nan", "1e999", "9" * 5000, "²", "true", "[", "{}", HOSTILE]
)


def words(*known):
    return st.sampled_from(known) | scraps


options = st.tuples(
    words("name", "prompt", *Settings.model_fields),
    words("http://h:1/v1", "http://[", "http://h:99999", '{"a":[1]}', '{"n":1}', "notes"),
).map("=".join)


@pytest.mark.slow
@settings(max_examples=300 * SCALE)
@given(
    words("chat:m", "bot:greedy", "litellm:a/b", "local", "human"), st.lists(options, max_size=3)
)
def test_player_specs(head, options):
    try:
        spec = parse_player(",".join([head, *options]))
    except InputError as error:
        assert 0 < len(str(error)) < 1000
    else:
        assert spec.name
        assert Settings.model_validate_json(spec.settings.model_dump_json()) == spec.settings


assignments = st.tuples(
    words("extends", "unit_data.W.cost", "mechanics.facing", "name", "[mechanics]"),
    words('"march"', "{ back_percent = 2 }", "[1, 2,]", "1979-05-27", "TRUE", '"1/0"'),
).map(" = ".join)
spaces = st.text(" \t", max_size=2)
spellings = st.tuples(
    spaces, st.sampled_from(["starting_gold", "Starting_Gold", '"starting_gold"']), spaces
).map("".join)


def load_lines(folder, lines, ending="\n"):
    (folder / "rules.toml").write_bytes(ending.join(lines).encode(errors="surrogatepass"))
    return load_rules(str(folder / "rules.toml"))


@settings(max_examples=60 * SCALE)
@given(spellings, st.integers(0, 9999), st.sampled_from(["", ",", " # gold"]), st.booleans())
def test_a_rule_is_read_however_it_is_written(tmp_path, key, gold, tail, is_windows):
    lines = ["", f"{key}= {gold}{tail}", 'extends = "march"', ""]
    rules = load_lines(tmp_path, lines, "\r\n" if is_windows else "\n")
    assert (rules.starting_gold, bool(rules.mechanics)) == (gold, True)


@settings(max_examples=140 * SCALE)
@given(st.integers(251, 9999), st.lists(assignments, min_size=1, max_size=2))
def test_rules_files_are_refused_in_words_or_read_whole(tmp_path, gold, junk):
    try:
        rules = load_lines(tmp_path, [f"starting_gold = {gold}", *junk])
    except InputError as error:
        assert "rules.toml" in str(error) and len(str(error)) < 1000
    else:
        assert rules.starting_gold == gold


commands = st.tuples(
    words(*sorted({*TOOLS, *SHORT_FORMS, "look", "tile"})),
    st.lists(words("W", "W1", "eW1", "1", "2", "north"), max_size=3).map(" ".join),
).map(" ".join)


def stays(line):
    return not re.search("quit|exit|resign", line, re.IGNORECASE)


@settings(max_examples=15 * SCALE)
@given(st.lists(commands.filter(stays), min_size=20, max_size=30))
def test_typed_commands(cli, monkeypatch, lines):
    shutil.rmtree("game", ignore_errors=True)
    monkeypatch.setattr("sys.stdin", io.StringIO("\n".join(["build W 1 1", "end", *lines])))
    arguments = "match human bot:random --map ford --seed 1 --rules march+heights --out game"
    status, out, err = cli(*arguments.split())
    assert (status, "The input ended" in out + err) == (3, True), out + err
    assert is_inert(out + err)
    assert verify("game").actions >= 2


GAME = "games/0001-bot_greedy-bot_random"
FILES = ["tournament.json", "leaderboard.json"]
FILES += (f"{GAME}/{name}" for name in ("replay.json", "transcript.jsonl", "result.json"))
# What nothing else in these records bears on, so that `verify` cannot tell a change in it.
UNCHECKED = {
    "tournament.json": "name|budget|until_spent|pace|min_effect|entrants.1: repeated",
    "leaderboard.json": "warnings|method: '",
    "result.json": "inputs|method: '",
    "transcript.jsonl": "id: '|protocol: '|full_screen|budget",
}
# A setting that is dropped takes its default, which is the value that it had.
DEFAULTS = r".*(rules|limits|adjudication).*( dropped|: \{\})|.*: (None|False|\{\}|\[\]) dropped"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    file = {"players": ["bot:greedy", "bot:random"], "seeds": 1, "max_turns": 4, "maps": ["small"]}
    return run_tournament(file, out=tmp_path_factory.mktemp("run"), workers=1).dir


@pytest.mark.parametrize("seed", range(8 * SCALE))
@pytest.mark.parametrize("file", FILES)
def test_verify_rejects_damaged_records(file, seed, run, cli):
    shutil.copytree(run, "r")
    place = damage(Path("r", file), Random(seed))
    status, out, err = cli("verify", "r")
    assert "A bug" not in out + err and is_inert(out + err), place
    harmless = f"{DEFAULTS}|{UNCHECKED.get(Path(file).name, DEFAULTS)}"
    assert status in (1, 2) or re.match(harmless, place), place


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4 * SCALE))
@pytest.mark.parametrize("file", FILES)
@pytest.mark.parametrize("is_old", [False, True])
def test_damaged_records_are_read_or_refused_in_words(is_old, file, seed, run, cli):
    shutil.copytree(EXAMPLES / "tournament" if is_old else run, "r")
    place = damage(Path("r", file), Random(seed))
    for command in ("verify r", "leaderboard r --html site", "export r", f"replay r/{file}"):
        _, out, err = cli(*command.split())
        assert "A bug" not in out + err and is_inert(out + err), place


@pytest.mark.parametrize("seed", range(20 * SCALE))
def test_damaged_saves(seed, cli):
    done = damage(Path(shutil.copy(EXAMPLES / "save.json", ".")), Random(seed))
    status, out, err = cli("match", "bot:greedy", "bot:random", "--from", "save.json")
    assert status in (0, 2), (done, out, err)
    assert "A bug" not in err, done
