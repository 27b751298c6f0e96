"""A reply is a bill and a play is a move. Formats 1 and 2 had one line for both."""

import json

import pytest

from llm_arena import MismatchError, export, play_match, resume_match, verify
from llm_arena.game.entries import PlayEntry, ReplyEntry
from llm_arena.records.transcript import read_transcript
from tests.support import script
from tests.support.records import VERSION_1, VERSION_2, copy_for
from tests.support.runs import entries, replay
from tests.support.server import ADAPTERS

each_release = pytest.mark.parametrize("stored", [VERSION_1, VERSION_2], ids=["1", "2"])


def rewrite(folder, lines):
    (folder / "transcript.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    for name in ("replay.json", "result.json"):
        (folder / name).unlink(missing_ok=True)


def places(lines, kind):
    return [index for index, line in enumerate(lines) if line["type"] == kind]


def actions(replay):
    return [each["action"] for each in replay["actions"]]


@each_release
def test_each_stored_reply_is_read_as_a_bill_and_a_move(stored):
    transcript = read_transcript(stored / "paused-match/transcript.jsonl")
    bills, moves = ([e.reply for e in transcript.of(kind)] for kind in (ReplyEntry, PlayEntry))
    assert bills == moves and len(bills) == len(entries(stored / "paused-match", "reply")) > 0


@each_release
def test_an_error_names_the_line_of_the_stored_file(stored, tmp_path):
    lines = entries(stored / "paused-match")
    lines[last := places(lines, "action")[-1]]["rolls"] = [1]
    rewrite(tmp_path, lines)
    with pytest.raises(MismatchError, match=f"line {last + 1}: "):
        verify(tmp_path)


@each_release
def test_a_stored_game_goes_on_with_lines_for_its_plays(stored, server, tmp_path):
    folder = copy_for(server.url, stored / "paused-match", tmp_path / "game")
    server.brain, bought = script.one_at_a_time, len(entries(folder, "reply"))
    assert resume_match(folder).players[0].requests == bought + len(server.requests)
    unbroken = json.loads((stored / "unbroken-replay.json").read_text())
    assert actions(replay(folder)) == actions(unbroken)
    assert len(entries(folder, "play")) == len(server.requests) and verify(folder).finished


@pytest.mark.parametrize("kind", ADAPTERS)
def test_a_reply_that_was_never_played_is_not_bought_again(kind, server, tmp_path):
    server.brain = script.one_at_a_time
    play_match([server.player(kind), "bot:greedy"], seed=1, max_turns=2, out=tmp_path)
    lines, whole, requests = entries(tmp_path), replay(tmp_path), server.requests.copy()
    rewrite(tmp_path, lines[: places(lines, "play")[1]])
    server.requests.clear()
    assert not verify(tmp_path).finished and resume_match(tmp_path).status == "finished"
    assert server.requests == requests[2:] and replay(tmp_path) == whole
    assert verify(tmp_path).finished


def test_a_plain_model_has_no_second_try(server, tmp_path):
    play_match([server.player("chat"), "bot:greedy"], max_turns=1, out=tmp_path)
    lines = entries(tmp_path)
    request, reply, play = lines[(first := places(lines, "request")[0]) :][:3]
    second = [request | {"id": 2}, reply | {"request": 2}, play | {"request": 2}]
    rewrite(tmp_path, [*lines[: first + 2], *second])
    with pytest.raises(MismatchError, match="this reply does not follow"):
        verify(tmp_path)


def test_a_play_is_read_with_the_thinking_of_its_reply(server, tmp_path):
    play_match([server.player("chat"), "bot:greedy"], max_turns=1, out=tmp_path)
    assert "thinking" not in entries(tmp_path, "play")[0]
    (example,) = export(tmp_path, player="chat:scripted").tables["chat"]
    assert example["messages"][2]["thinking"] == "A thought."
