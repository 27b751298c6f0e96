import json
import resource
import shutil
import signal
import subprocess
import threading
from pathlib import Path
from random import Random

import pytest

from llm_arena import InputError, MismatchError, play_match, resume_match, verify
from tests.support import script
from tests.support.runs import command, entries, run
from tests.support.server import ADAPTERS, Http, Say, error

GAME = ["bot:greedy", "--map", "courtyard", "--seed", 2, "--max-turns", 5]


def same_replay(first, second):
    return (first / "replay.json").read_bytes() == (second / "replay.json").read_bytes()


def cut_copy(folder, size, to):
    to.mkdir()
    (to / "transcript.jsonl").write_bytes((folder / "transcript.jsonl").read_bytes()[:size])
    return to


@pytest.mark.sample(1)
@pytest.mark.parametrize("kind", ADAPTERS)
def test_a_transcript_cut_at_any_byte_resumes_to_the_same_replay(kind, play, server, tmp_path):
    whole = play(kind, max_turns=5).dir
    data, requests = (whole / "transcript.jsonl").read_bytes(), server.requests.copy()
    ends = [index + 1 for index, byte in enumerate(data) if byte == ord("\n")]
    random, many = Random(0), 24 if kind == "chat" else 4
    sizes = {
        ends[0],
        ends[-2],
        ends[-1] - 1,
        *random.sample(ends, many),
        *random.sample(range(ends[0], len(data)), many),
    }
    for size in sizes:
        folder = cut_copy(whole, size, tmp_path / f"cut{size}")
        kept = sum(
            b'"type":"reply"' in line and end - 1 <= size
            for line, end in zip(data.splitlines(), ends, strict=True)
        )
        server.requests.clear()
        assert resume_match(folder).status == "finished"
        assert server.requests == requests[kept:]
        assert same_replay(folder, whole)
    assert verify(folder).finished


@pytest.fixture
def unbroken(server, cli):
    server.brain = script.one_at_a_time
    cli("match", server.player("chat"), *GAME, "--out", "unbroken")
    requests = server.requests.copy()
    server.requests.clear()
    return requests


def start_and_wait(server, arguments, answered):
    """A process whose request after `answered` more replies is left hanging."""
    waiting, release, seen = threading.Event(), threading.Event(), len(server.requests)

    def hook(body):
        if len(server.requests) == seen + answered + 1:
            waiting.set()
            release.wait(60)

    server.hook = hook
    process = subprocess.Popen(
        command(*arguments), stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    )
    assert waiting.wait(120)
    return process, release


@pytest.mark.slow
def test_a_match_killed_again_and_again_asks_only_for_what_it_never_got(unbroken, server, cli):
    arguments, expected, done = ["match", server.player("chat"), *GAME, "--out", "m"], [], 0
    kills = [
        (0, signal.SIGKILL),
        (1, signal.SIGINT),
        (3, signal.SIGKILL),
        (2, signal.SIGTERM),
        (4, signal.SIGKILL),
    ]
    for answered, how in kills:
        process, release = start_and_wait(server, arguments, answered)
        process.send_signal(how)
        _, err = process.communicate(timeout=60)
        release.set()
        if how != signal.SIGKILL:
            assert (process.returncode, err.splitlines()[-1]) == (
                3,
                "Continue with: llm-arena resume m",
            )
        expected += unbroken[done : done + answered + 1]
        arguments, done = ["resume", "m"], done + answered
    server.hook = lambda body: None
    assert cli("resume", "m")[0] == 0
    assert server.requests == expected + unbroken[done:]
    assert same_replay(Path("m"), Path("unbroken"))
    assert verify("m").finished


def test_ctrl_c_in_a_program_pauses_the_match_and_stops_the_program(server, tmp_path):
    def hook(body):
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        return Http(None, delay=2)

    server.hook = hook
    with pytest.raises(KeyboardInterrupt):
        play_match([server.player("chat"), "bot:random"], out=tmp_path)
    assert entries(tmp_path)[-1]["cause"] == "Interrupted."


@pytest.mark.slow
def test_two_processes_cannot_write_one_run(unbroken, server, cli):
    process, release = start_and_wait(
        server, ["match", server.player("chat"), *GAME, "--out", "m"], 2
    )
    status, _, err = cli("resume", "m")
    assert (status, "Another process" in err) == (2, True)
    assert cli("match", "bot:random", "bot:random", "--out", "m")[0] == 2
    release.set()
    process.communicate(timeout=60)
    assert same_replay(Path("m"), Path("unbroken"))


@pytest.mark.slow
def test_a_full_disk_pauses_the_match(unbroken, server, cli):
    room = Path("unbroken/transcript.jsonl").stat().st_size * 2 // 3
    full = run(
        "match", server.player("chat"), *GAME, "--out", "m", "--json",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
    )  # fmt: skip
    assert (full.returncode, json.loads(full.stdout)["status"]) == (3, "paused")
    assert "Cannot write the transcript" in full.stderr
    assert cli("resume", "m")[0] == 0
    assert len(server.requests) <= len(unbroken) + 1
    assert same_replay(Path("m"), Path("unbroken"))


def test_resume_uses_the_pack_and_rules_that_the_run_began_with(server, cli):
    shutil.copytree(Path(__file__).parents[2] / "prompts/standard", "mine")
    Path("rules.toml").write_text("tower_income = 77")
    arguments = ["match", server.player("chat", "prompt=mine"), *GAME, "--rules", "rules.toml"]
    cli(*arguments, "--out", "unbroken")
    server.queue.extend([Say([("threats", {})]), error(401)])
    assert cli(*arguments, "--out", "m")[0] == 3
    Path("mine/turn.jinja").write_text("Changed.")
    Path("rules.toml").write_text("tower_income = 1")
    assert cli("resume", "m")[0] == 0
    assert "income 77" in server.requests[-1]["messages"][0]["content"]
    assert server.requests[-1]["messages"][1]["content"].startswith("Turn ")


def test_a_finished_match_resumes_to_its_result_without_a_key(play, server, monkeypatch):
    monkeypatch.setenv("MINE", "dummy")
    result = play("chat", "key_env=MINE")
    monkeypatch.delenv("MINE")
    before = entries(result.dir)
    assert resume_match(result.dir) == result
    assert (entries(result.dir), len(server.requests)) == (before, 1)


def test_damage_in_the_middle_is_named_and_nothing_is_changed(play):
    path = play("chat", max_turns=2).dir / "transcript.jsonl"
    lines = path.read_text().splitlines(keepends=True)[:-3]
    path.write_text(text := "".join([*lines[:5], "{broken\n", *lines[6:]]))
    with pytest.raises(InputError, match="line 6"):
        resume_match(path.parent)
    assert path.read_text() == text
    path.write_text(text := "".join(lines).replace('"gold":300', '"gold":999'))
    with pytest.raises(MismatchError, match="cannot be resumed"):
        resume_match(path.parent)
    assert path.read_text() == text
