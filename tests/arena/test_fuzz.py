"""A reader reads what it is given, or says what is wrong. `PROPERTY_SCALE` searches longer."""

import io
import os
import re
import shutil
from contextlib import suppress
from pathlib import Path
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from llm_arena import InputError, verify
from llm_arena.match.tools import TOOLS
from llm_arena.players.spec import parse_player
from llm_arena.providers.base import Settings
from llm_arena.records.handwritten import read_handwritten
from llm_arena.runs.maps_and_rules import load_rules
from llm_arena.terminal.commands import SHORT_FORMS
from tactics_engine import EngineError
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
    words(
        "starting_gold", "extends", "unit_data.W.cost", "mechanics.facing", "name", "[mechanics]"
    ),
    words('"march"', "{ back_percent = 2 }", "[1, 2,]", "1979-05-27", "TRUE", '"1/0"'),
).map(" = ".join)


@settings(max_examples=200 * SCALE)
@given(st.lists(assignments, max_size=3))
def test_rules_files(tmp_path, lines):
    path = tmp_path / "rules.toml"
    path.write_bytes("\n".join(lines).encode(errors="surrogatepass"))
    with suppress(InputError, EngineError):
        rules = load_rules(str(path))
        assert rules.starting_gold == read_handwritten(path, ()).get("starting_gold", 250)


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


@pytest.mark.parametrize("seed", range(4 * SCALE))
@pytest.mark.parametrize(
    "file",
    [
        *(f"{name}.json" for name in ("tournament", "leaderboard")),
        *(
            f"games/0001-bot_greedy-bot_random/{name}"
            for name in ("replay.json", "transcript.jsonl", "result.json")
        ),
    ],
)
def test_damaged_records(file, seed, cli):
    shutil.copytree(EXAMPLES / "tournament", "r")
    done = damage(Path("r", file), Random(seed))
    for command in ("verify r", "leaderboard r --html site", "export r", f"replay r/{file}"):
        _, out, err = cli(*command.split())
        assert "A bug" not in out + err, done
        assert is_inert(out + err), done


@pytest.mark.parametrize("seed", range(20 * SCALE))
def test_damaged_saves(seed, cli):
    done = damage(Path(shutil.copy(EXAMPLES / "save.json", ".")), Random(seed))
    status, out, err = cli("match", "bot:greedy", "bot:random", "--from", "save.json")
    assert status in (0, 2), (done, out, err)
    assert "A bug" not in err, done
