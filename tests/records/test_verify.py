import asyncio
import json
import shutil

import pytest

from llm_arena import InputError, MismatchError, play_match, verify
from llm_arena.prompting.folders import load_pack
from tests.support.runs import entries, replay
from tests.support.server import Server


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    with Server() as server:
        players = [server.player("chat", "price_in=3", "price_out=15"), "bot:greedy"]
        return play_match(
            players, map="courtyard", seed=3, max_turns=6, out=tmp_path_factory.mktemp("m")
        ).dir


@pytest.fixture
def folder(original, tmp_path):
    return shutil.copytree(original, tmp_path / "copy")


def test_the_transcript_has_everything_in_the_order_that_it_happened(folder):
    header, *rest = entries(folder)
    assert (header["version"], replay(folder)["version"], header["game"]) == (
        3,
        3,
        "reinforce-tactics",
    )
    assert header["players"][0]["templates"] == load_pack("standard").sources
    assert [entry["type"] for entry in rest[:8]] == [
        "turn",
        "message",
        "message",
        "request",
        "reply",
        "play",
        "call",
        "action",
    ]
    reply = rest[4]
    assert (reply["thinking"], reply["usage"]["output_tokens"]) == ("A thought.", 200)
    assert reply["seconds"] > 0
    assert [entry["role"] for entry in entries(folder, "message")].count("system") == 1
    assert {entry["seat"] for entry in entries(folder, "call")} == {1, 2}
    assert rest[-1]["type"] == "end"


def test_a_replay_rebuilds_every_prompt_of_the_game(folder, cli):
    sent = [entry["text"] for entry in entries(folder, "message") if entry["role"] == "user"]
    seats = [action["seat"] for action in replay(folder)["actions"]]
    starts = [n for n, seat in enumerate(seats) if seat == 1 and seats[n - 1 : n] != [1]]
    rebuilt = [cli("prompts", "show", folder, "--at", n)[1].strip() for n in starts]
    assert rebuilt == sent


def test_each_form_of_a_record_verifies(folder):
    checks = {
        verify(path) for path in (folder, folder / "replay.json", folder / "transcript.jsonl")
    }
    assert [(each.actions, each.finished) for each in checks] == [
        (len(replay(folder)["actions"]), True)
    ]


def first(items, **wanted):
    return next(
        item for item in items if all(item.get(key) == value for key, value in wanted.items())
    )


def test_an_altered_replay_names_the_action(folder):
    def fails(change, message):
        data = replay(folder)
        change(data)
        (folder / "other.json").write_text(json.dumps(data))
        with pytest.raises(MismatchError, match=message):
            verify(folder / "other.json")

    kinds = [action["action"]["kind"] for action in replay(folder)["actions"]]
    hit, move = kinds.index("attack"), kinds.index("move")
    fails(
        lambda data: data["actions"][hit]["events"][0].update(damage=99), f"action {hit} .*damage"
    )
    fails(lambda data: data["actions"][hit].update(rolls=[1]), f"action {hit} .*rolls")
    fails(lambda data: data["actions"][move]["action"].update(target=[6, 6]), f"action {move}: ")
    fails(lambda data: data["actions"][move].pop("action"), f"action {move} ")
    fails(lambda data: data["result"].update(winners=[1, 2]), "winners")
    fails(lambda data: data["actions"].pop(), "result")
    fails(lambda data: data["adjudication"].update(lead_percent=90), "fingerprint")


@pytest.mark.parametrize(
    ("wanted", "change"),
    [
        (
            {"role": "user"},
            lambda entry: entry.update(text=entry["text"] + " The enemy is at (5,5)."),
        ),
        ({"type": "reply"}, lambda entry: entry["calls"].reverse()),
        ({"type": "reply"}, lambda entry: entry.update(calls=7)),
        ({"type": "play"}, lambda entry: entry["calls"].reverse()),
        ({"type": "play"}, lambda entry: entry.update(request=None)),
        ({"type": "play"}, lambda entry: entry.update(type="hold", held=0, time="")),
        ({"type": "result"}, lambda entry: entry.update(status="refused")),
        ({"type": "call", "seat": 2}, lambda entry: entry.update(name="resign")),
        ({"type": "reply"}, lambda entry: entry.update(cost=0.0)),
        ({"type": "reply"}, lambda entry: entry["usage"].update(output_tokens=1)),
        ({"type": "reply"}, lambda entry: entry.update(request=2)),
        ({"type": "request"}, lambda entry: entry.update(id=7)),
        ({"type": "end"}, lambda entry: entry.update(winners=[1, 2])),
        ({"type": "header"}, lambda entry: entry["start"]["rules"].update(tower_income=1)),
    ],
)
def test_an_altered_transcript_fails(folder, wanted, change):
    lines = entries(folder)
    change(first(lines, **wanted))
    (folder / "transcript.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    with pytest.raises(MismatchError):
        verify(folder)


def test_a_replay_from_another_game_fails_beside_the_transcript(folder, tmp_path):
    other = play_match(["bot:greedy", "bot:greedy"], max_turns=2, out=tmp_path / "other")
    shutil.copy(other.dir / "replay.json", folder)
    with pytest.raises(MismatchError, match="disagrees with the transcript"):
        verify(folder)


@pytest.mark.parametrize("name", ["replay.json", "transcript.jsonl"])
def test_a_newer_format_asks_for_an_upgrade(folder, name):
    text = (folder / name).read_text()
    (folder / name).write_text(
        text.replace('"version": 3', '"version": 9', 1).replace('"version":3', '"version":9', 1)
    )
    with pytest.raises(InputError, match="Upgrade"):
        verify(folder / name)


def test_fingerprints(tmp_path, server):
    def header(player, **options):
        out = tmp_path / str(len(list(tmp_path.iterdir())))
        return entries(
            play_match([player, "bot:random"], **{"max_turns": 1, **options}, out=out).dir
        )[0]

    plain, renamed, eager = (
        header(server.player("chat", *o)) for o in [(), ("name=b",), ("effort=high",)]
    )
    assert (
        plain["fingerprint"]
        == eager["fingerprint"]
        == header("bot:greedy", map="ford")["fingerprint"]
    )
    assert plain["fingerprint"] != header("bot:greedy", fog=False)["fingerprint"]
    assert plain["fingerprint"] != header("bot:greedy", max_turns=2)["fingerprint"]
    entrants = [each["players"][0]["fingerprint"] for each in (plain, renamed, eager)]
    assert entrants[0] == entrants[1] != entrants[2]


def test_the_api_works_inside_a_running_loop_as_in_a_notebook(tmp_path):
    async def cell():
        return verify(play_match(["bot:greedy", "bot:random"], max_turns=2, out=tmp_path).dir)

    assert asyncio.run(cell()).finished
