"""The experiments as functions, crossed tournaments, and running a script again."""

import asyncio
import json
import math
from random import Random

import pandas as pd
import pytest

import llm_arena
from llm_arena import InputError, OwnPlayer
from llm_arena.players.bots.greedy import Greedy
from llm_arena.records.plans.plan import Cell
from llm_arena.results.ratings.effects import Played, effects
from llm_arena.runs.scheduling.prepare import prepare
from tests.support.examples import EXAMPLES
from tests.support.server import Say, error


def frames(result):
    tables = {name: pd.DataFrame(rows) for name, rows in result.tables.items()}
    assert not any(isinstance(x, list | dict) for each in tables.values() for x in each.values.flat)
    return tables


@pytest.mark.slow
def test_the_functions_work_in_a_running_loop_and_give_flat_tables(model, server, tmp_path):
    players = [model("m"), OwnPlayer("mine", Greedy)]

    async def cell():
        return llm_arena.compare(*players, puzzles=True, max_pairs=2, out=tmp_path, workers=1)

    tables, requests = frames(asyncio.run(cell())), len(server.requests)
    assert tables["summary"].loc[0, ["verdict", "pairs"]].tolist() == ["inconclusive", 2]
    assert tables["players"]["name"].tolist() == ["m", "mine"]
    assert tables["by_theme"].groupby("name")["puzzles"].sum().tolist() == [2, 2]
    assert asyncio.run(cell()).tables["summary"] == tables["summary"].to_dict("records")
    assert len(server.requests) == requests


def test_more_puzzles_are_added_to_a_run_and_fewer_are_refused(model, tmp_path):
    for count in (1, 2):
        result = llm_arena.puzzles([model("m")], count=count, out=tmp_path, workers=1)
        assert frames(result)["players"]["puzzles"].tolist() == [count]
    with pytest.raises(InputError, match="has begun 2"):
        llm_arena.puzzles([model("m")], count=1, out=tmp_path)


def test_export_gives_the_rows_that_it_writes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    game = llm_arena.play_match(["bot:greedy", "bot:random"], map="small", max_turns=2, out="game")
    unwritten = llm_arena.export(game.dir, player="bot:greedy")
    assert (unwritten.files, [each.name for each in tmp_path.iterdir()]) == ({}, ["game"])
    assert pd.DataFrame(unwritten.tables["games"])["player"].tolist() == ["bot:greedy"]
    written = llm_arena.export(game.dir, player=["bot:greedy"], out="tables", format="jsonl")
    assert written.tables == unwritten.tables
    for name, path in written.files.items():
        rows = [*map(json.loads, path.read_text().splitlines())]
        assert rows == json.loads(json.dumps(written.tables[name])) != []


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: llm_arena.positions([]), "at least one player"),
        (lambda: llm_arena.puzzles("bot:greedy"), "players takes a list"),
        (lambda: llm_arena.compare("bot:greedy", "bot:random", max_turns=0), "max_turns"),
        (lambda: llm_arena.compare("bot:greedy", "bot:random", against=1), "against takes"),
        (lambda: llm_arena.export(), "Name a match"),
        (lambda: llm_arena.export(EXAMPLES, format="xls"), "format takes csv"),
    ],
)
def test_bad_input_is_named(call, cause):
    with pytest.raises(InputError, match=cause):
        call()


def test_the_same_script_continues_its_run_and_buys_nothing_twice(tourney, model, server, tmp_path):
    def the_script(seeds):
        return tourney([model("a"), "bot:random"], {"out": tmp_path / "run"}, seeds=seeds)

    server.queue += [Say([("end_turn", {})]), error(401)]
    assert the_script(1).status == "paused"
    assert (the_script(1).games, the_script(1).status) == (2, "finished")
    requests = len(server.requests)
    assert (the_script(1).games, len(server.requests)) == (2, requests)
    assert the_script(2).games == 4
    assert llm_arena.verify(tmp_path / "run").finished


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"max_turns": 3}, "another value of max_turns"),
        ({"first_seed": 5}, "another value of first_seed"),
        ({"players": ["bot:greedy,odds=150,name=a", "bot:random"]}, "a does not play, or has"),
        ({"players": ["bot:greedy,name=a", "bot:random", "bot:greedy"]}, "other players"),
        ({"seeds": 1}, "has begun 2 seeds"),
    ],
)
def test_a_changed_script_is_refused_and_changes_nothing(change, cause, tourney):
    settings = {"players": ["bot:greedy,name=a", "bot:random"], "max_turns": 1, "seeds": 2}
    folder = tourney(**settings).dir
    plan = (folder / "tournament.json").read_text()
    with pytest.raises(InputError, match=cause):
        tourney(options={"out": folder}, **settings | change)
    assert (folder / "tournament.json").read_text() == plan


@pytest.mark.slow
def test_a_crossed_tournament_finds_the_option_that_matters(cli, model, server, tmp_path):
    server.hook = lambda body: Say([("resign", {})]) if body.get("temperature") == 1 else None
    (tmp_path / "grid.toml").write_text(f"""
players = {[model("a"), model("b")]}
opponents = ["bot:random"]
seeds = 3
maps = ["small"]
max_turns = 1
[cross]
prompt = ["standard", "terse"]
temperature = [0, 1]
""")
    status, out, err = cli("tournament", "grid.toml", "--out", "run", "--workers", 1, "--yes")
    assert status == 0, err
    assert "standard to terse" in out
    tables = frames(llm_arena.run_tournament("grid.toml", out="run", yes=True))
    cells, found = tables["cells"], tables["effects"].set_index("factor")
    assert cells["name"][1] == "a prompt=standard temperature=1"
    scores = cells.groupby("temperature")["score"].mean()
    assert scores["1"] == 0 < scores["0"]
    assert found["effect"].tolist() == [0, 0, pytest.approx(-scores["0"], abs=0.1)]
    assert found["low"]["prompt"] < 0 < found["high"]["prompt"]
    assert llm_arena.verify("run").finished


class Passing:
    async def play_turn(self, turn):
        turn.step({"tool_calls": [{"function": {"name": "end_turn", "arguments": "{}"}}]})


def test_an_agent_is_crossed_as_its_model_is(tourney, server):
    agent = llm_arena.Agent("mine", Passing, model=server.player("chat"))
    result = tourney([agent], cross={"prompt": ["standard", "terse"]}, max_turns=1)
    assert [(row["name"], row["games"]) for row in result.tables["cells"]] == [
        ("mine prompt=standard", 2),
        ("mine prompt=terse", 2),
    ]


@pytest.mark.parametrize(
    ("players", "cross", "cause"),
    [
        (["bot:greedy"], {"prompt": ["terse"]}, "players has none"),
        (["openai:m"], {"promt": ["terse"]}, "Did you mean prompt"),
        (["openai:m"], {"prompt": "terse"}, "a list of values"),
        (["openai:m"], {"prompt": ["terse", "terse"]}, "twice"),
        (["openai:m,prompt=terse"], {"prompt": ["standard"]}, "given twice"),
        (["openai:m"], {"memory": ["none,prompt=terse"]}, "comma"),
        (["openai:m"], {"name": ["a"]}, "names its players itself"),
    ],
)
def test_a_wrong_cross_is_named(players, cross, cause):
    with pytest.raises(InputError, match=cause):
        prepare({"players": players, "opponents": ["bot:random"], "seeds": 1, "cross": cross})


CELLS = [Cell(entrant=n, levels={"model": "m", "prompt": str(n)}) for n in (0, 1)]


@pytest.mark.parametrize(
    ("chances", "maps"), [((0.5, 0.7), 10), ((0.0, 0.1), 5), ((0.02, 0.95), 8)]
)
def test_an_effects_interval_covers_the_truth(chances, maps):
    random, truth, covered = Random(1), 100 * (chances[1] - chances[0]), 0
    for _ in range(400):
        played = [
            Played(n, str(terrain), 100 * (random.random() < chance), True, None)
            for terrain in range(maps)
            for n, chance in [*enumerate(chances)] * 2
        ]
        (effect,) = effects(CELLS, played)
        covered += effect.low <= truth <= effect.high
    assert covered / 400 >= 0.95 - 2 * math.sqrt(0.05 * 0.95 / 400)


def test_an_effects_interval_covers_both_outcomes_of_a_stalled_game():
    played = [Played(n, str(t), 100 - 100 * n, not n, None) for t in range(30) for n in (0, 1)]
    (effect,) = effects(CELLS, played)
    assert (effect.effect, effect.low) == (-100, -100)
    assert effect.high > 0
