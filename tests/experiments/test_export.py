import json
import shutil
from collections import defaultdict, deque
from pathlib import Path

import pandas
import pytest

from llm_arena import leaderboard, play_match, run_tournament
from llm_arena.results.export.columns import TABLES
from tests.support import script
from tests.support.hostile import HOSTILE
from tests.support.runs import entries, replay
from tests.support.server import ADAPTERS, Say, Server

pytestmark = pytest.mark.xdist_group("export")
NAME = "=SUM(1)"


@pytest.fixture(scope="module")
def games(tmp_path_factory):
    """A tournament in which a script makes some mistakes, and one match that is not rated."""
    folder = tmp_path_factory.mktemp("games")

    def sloppy(prompt, replies):
        if prompt.startswith("Turn 2") and not replies:
            return [("seize", {"unit": HOSTILE + "\ud800"}), ("end_turn", {"notes": "@risk\nnow"})]
        return script.batching(prompt, replies)

    with Server() as server:
        server.brain = sloppy
        players = [
            server.player("chat", f"name={NAME}", "price_in=3", "price_out=15"),
            "bot:greedy",
        ]
        settings = {"seeds": 2, "max_turns": 6, "maps": ["small"]}
        run_tournament({"players": players, **settings}, out=folder / "run", workers=1)
        play_match(players, seed=5, max_turns=2, out=folder / "lone")
    return folder


def load(folder, table, form):
    path, types = (
        folder / f"{table}.{form}",
        json.loads((folder / "schema.json").read_text())[table],
    )
    if form == "csv":
        return pandas.read_csv(path, dtype=types, keep_default_na=False, na_values="")
    read = (
        pandas.read_parquet(path)
        if form == "parquet"
        else pandas.read_json(path, lines=True, dtype=False)
    )
    return read.astype(types)


def chats(folder):
    return [json.loads(line) for line in (folder / "chat.jsonl").read_text().splitlines()]


@pytest.mark.sample(1)
@pytest.mark.parametrize("form", ["csv", "jsonl", "parquet"])
def test_the_tables_load_with_their_types_and_add_up_to_the_leaderboard(form, games, cli, tmp_path):
    assert cli("export", games, "--format", form)[0] == 0
    seats, turns, calls, events = (load(tmp_path / "export", table, form) for table in TABLES)
    keys = (
        ["game_id", "seat"],
        ["game_id", "turn", "seat"],
        ["game_id", "call"],
        ["game_id", "event"],
    )
    for frame, table, key in zip((seats, turns, calls, events), TABLES, keys, strict=True):
        assert {name: str(kind) for name, kind in frame.dtypes.items()} == TABLES[table]
        assert not frame.duplicated(key).any() and frame[key].notna().all(axis=None)
    assert seats.rated.tolist().count(False) == 2
    rows = leaderboard(games).players
    assert any(row.calls and row.cost for row in rows)
    for row in rows:
        name = f"'{NAME}" if form == "csv" and row.name == NAME else row.name
        own = seats[seats.rated & (seats.player == name)]
        results = own.result.tolist()
        assert [results.count(each) for each in ("win", "draw", "loss")] == [
            row.wins,
            row.draws,
            row.losses,
        ]
        for frame in (own, turns.merge(own[["game_id", "seat"]])):
            for column in ("requests", "calls", "input_tokens", "output_tokens", "cost", "seconds"):
                assert frame[column].sum() == pytest.approx(getattr(row, column))
            assert frame.faults.sum() == sum(row.faults.values())
        made = calls.merge(own[["game_id", "seat"]])
        assert (len(made), (made.status == "refused").sum()) == (row.calls, own.refused.sum())


def test_parquet_has_its_types_without_the_schema(games, cli, tmp_path):
    cli("export", games, "--format", "parquet")
    seats = pandas.read_parquet(tmp_path / "export/games.parquet")
    assert [seats[name].dtype.kind for name in ("seed", "cost", "rated")] == ["i", "f", "b"]


def test_keys_are_the_same_in_a_copy_and_a_copy_adds_no_rows(games, cli, tmp_path):
    shutil.copytree(games, tmp_path / "copy")
    cli("export", games, "--out", "one"), cli("export", "copy", games, "--out", "both")
    for name in ("calls.csv", "turns.csv", "chat.jsonl"):
        assert (tmp_path / "one" / name).read_bytes() == (tmp_path / "both" / name).read_bytes()


def test_the_same_moves_reached_by_other_calls_are_another_game(server, cli, tmp_path):
    for out in ("clean", "sloppy"):
        play_match([server.player("chat"), "bot:random"], seed=1, max_turns=1, out=out)
        server.brain = lambda prompt, replies: script.whole_turn(prompt) if replies else [("x", {})]
    assert replay(tmp_path / "clean") == replay(tmp_path / "sloppy")
    cli("export", "clean", "sloppy", "--player", "chat:scripted")
    assert load(tmp_path / "export", "games", "csv").refused.tolist() == [0, 1]


@pytest.mark.slow
def test_filters(games, cli, tmp_path):
    def exported(*options):
        assert cli("export", games, "--format", "jsonl", *options)[0] == 0
        return [load(tmp_path / "export", table, "jsonl") for table in TABLES], chats(
            tmp_path / "export"
        )

    (seats, turns, *_), everything = exported()
    (own, *_), examples = exported("--player", "bot:greedy", "--winners")
    assert len(own) == ((seats.player == "bot:greedy") & (seats.result == "win")).sum() > 0
    assert {(e["game_id"], e["player"]) for e in examples} == set(
        zip(own.game_id, own.player, strict=True)
    )
    (_, faulty, calls, _), some = exported("--refusals", "some")
    assert len(some) == len(faulty) == (turns.faults > 0).sum() > 0 and "refused" in set(
        calls.status
    )
    clean = exported("--refusals", "none")[1]
    assert len(clean) + len(some) == len(everything) and "Refused" not in json.dumps(clean)
    assert "Did you mean 'bot:greedy'" in cli("export", games, "--player", "greedy")[2]


@pytest.mark.parametrize("kind", ADAPTERS)
@pytest.mark.slow
def test_a_models_turn_has_one_shape_whoever_served_it(kind, server, cli, tmp_path):
    server.brain = script.ending_separately
    play_match([server.player(kind), "bot:random"], seed=1, max_turns=1, out=tmp_path / "game")
    cli("export", "game")
    example = chats(tmp_path / "export")[0]
    system, user, reply, result, last = example["messages"]
    told = [entry["text"] for entry in entries(tmp_path / "game", "message")]
    assert [system["content"], user["content"], result["content"]] == told[:3]
    assert reply["tool_calls"][0]["id"] == result["tool_call_id"]
    assert set(last) <= {"role", "content", "tool_calls", "thinking"}
    assert last["tool_calls"][0]["function"]["name"] == "end_turn"
    assert example["tools"][0]["function"]["name"] == "create_unit"


@pytest.mark.slow
def test_a_bots_turn_is_what_a_model_making_its_calls_is_told(server, cli, tmp_path):
    """So it holds only what the seat knew, as every prompt does."""
    settings = {"seed": 4, "max_turns": 12, "map": "small"}
    play_match(["bot:tactician", "bot:greedy"], out=tmp_path / "bots", **settings)
    cli("export", "bots", "--player", "bot:tactician", "--prompt", "terse")
    examples, replies = chats(tmp_path / "export"), deque()
    for message in (m for e in examples for m in e["messages"] if m["role"] == "assistant"):
        replies.append([tuple(call["function"].values()) for call in message["tool_calls"]])
    assert len(replies) > len(examples) > 5 and max(map(len, replies)) > 3
    server.hook = lambda body: Say(replies.popleft())
    player = server.player("chat", "prompt=terse")
    play_match([player, "bot:greedy"], out=tmp_path / "model", **settings)
    assert replay(tmp_path / "model")["actions"] == replay(tmp_path / "bots")["actions"]
    sent = defaultdict(list)
    for body in server.requests:
        sent[body["messages"][1]["content"]] = body["messages"]

    def words(messages):
        return [m["content"] for m in messages if m["role"] != "assistant"]

    assert [words(each["messages"]) for each in examples] == list(map(words, sent.values()))


def test_other_files_are_not_replaced(games, cli, tmp_path):
    (tmp_path / "games.csv").write_text("mine")
    (tmp_path / "schema.json").write_text("{}")
    assert (
        cli("export", games, "--out", ".")[0] == 2
        and (tmp_path / "games.csv").read_text() == "mine"
    )


def test_the_manual_names_every_column():
    manual = (Path(__file__).parents[2] / "docs/export.md").read_text()
    assert [name for table in TABLES.values() for name in table if f"`{name}`" not in manual] == []


def test_notes_are_cut_as_the_model_got_them_back(cli, server):
    server.brain = lambda prompt, replies: [("end_turn", {"notes": "x" * 1000})]
    cli("match", server.player("chat"), "bot:greedy", "--max-turns", "1", "--out", "m")
    cli("export", "m", "--format", "jsonl")
    first = Path("export/turns.jsonl").read_text().splitlines()[0]
    assert json.loads(first)["notes"] == "x" * 800
