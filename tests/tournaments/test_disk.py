"""A renamed folder or a full disk loses no game, and nothing is paid for twice."""

import errno
import json
import os
import resource
import shutil
import threading
from pathlib import Path

import pytest

from llm_arena import play_match, resume_match, resume_tournament, verify
from llm_arena.records import recorder, transcript
from llm_arena.runs.scheduling import scheduler
from llm_arena.support import files
from llm_arena.support.errors import PausedError
from tests.support.runs import entries, run
from tests.support.tournaments import write_file

FULL = OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def at_request(server, number, act):
    """Do something once, while that request is on its way."""
    once = threading.Lock()
    server.hook = lambda body: (
        len(server.requests) >= number and once.acquire(blocking=False) and act() and None
    )


def names(folder):
    return [path.name for path in folder.iterdir()]


def replies(folder):
    return sum(len(entries(path.parent, "reply")) for path in folder.rglob("transcript.jsonl"))


@pytest.mark.parametrize("renamed", ["runs/cup", "runs"])
def test_a_run_goes_on_in_its_renamed_folder(renamed, tourney, model, server, tmp_path):
    at_request(server, 3, lambda: (tmp_path / renamed).rename(tmp_path / "new"))
    options = {"out": tmp_path / "runs/cup", "concurrency": 1}
    result = tourney([model("a"), "bot:greedy"], options, seeds=2)
    assert (result.status, result.games) == ("finished", 4)
    assert result.dir.is_relative_to(tmp_path / "new") and not (tmp_path / renamed).exists()
    assert resume_tournament(result.dir).games == verify(result.dir).games == 4
    assert replies(result.dir) == len(server.requests)


def test_even_if_it_is_renamed_as_a_game_is_opened(tourney, tmp_path, monkeypatch):
    def rename_first(folder):
        monkeypatch.undo()
        (tmp_path / "cup").rename(tmp_path / "new")
        return False

    monkeypatch.setattr(scheduler, "has_begun", rename_first)
    result = tourney(["bot:random", "bot:greedy"], {"out": tmp_path / "cup"})
    assert (result.status, result.games, names(tmp_path)) == ("finished", 2, ["new"])


def test_so_does_a_match(model, server, tmp_path):
    at_request(server, 1, lambda: (tmp_path / "game").rename(tmp_path / "new"))
    result = play_match([model("a"), "bot:greedy"], max_turns=2, out=tmp_path / "game")
    assert (result.status, result.dir) == ("finished", tmp_path / "new")
    assert names(tmp_path) == ["new"] and (result.dir / "result.json").is_file()


def test_nothing_more_is_bought_for_a_run_that_has_gone(tourney, model, server, tmp_path):
    at_request(server, 1, lambda: shutil.move(tmp_path / "cup", tmp_path / "new", shutil.copy))
    with pytest.MonkeyPatch.context() as patch, pytest.raises(PausedError, match="moved or del"):
        patch.setattr(os, "rename", full)  # so it is copied and deleted, as to another disk
        tourney([model("a"), "bot:greedy"], {"out": tmp_path / "cup", "concurrency": 1}, seeds=2)
    assert (len(server.requests), names(tmp_path)) == (1, ["new"])
    assert resume_tournament(tmp_path / "new").games == 4


def full(*arguments, **options):
    raise FULL


class Disk:
    """A disk that, once it is full, has only the room that reserves give back."""

    def __init__(self, monkeypatch):
        disk, self.free = self, None
        replacing, temporary = files.replacing, transcript.tempfile.TemporaryFile

        class File(recorder.FileIO):
            def write(self, data):
                if disk.free is not None:
                    data = data[: disk.free] or full()
                    disk.free -= len(data)
                return super().write(data)

        class Reserve:
            def __init__(self, **options):
                self.file, self.size = temporary(**options), 0
                self.seek, self.truncate = self.file.seek, self.file.truncate

            def write(self, data):
                self.size = self.file.write(data) if disk.free is None else full()
                return self.size

            def close(self):
                self.file.close()
                if disk.free is not None:
                    disk.free += self.size

        monkeypatch.setattr(recorder, "FileIO", File)
        monkeypatch.setattr(transcript.tempfile, "TemporaryFile", Reserve)
        monkeypatch.setattr(
            files, "replacing", lambda path: replacing(path) if disk.free is None else full()
        )

    def fill(self):
        self.free = 0


@pytest.mark.parametrize("request_number", [1, 5])
def test_a_full_disk_pauses_a_run(request_number, tourney, model, server, monkeypatch, cli):
    disk = Disk(monkeypatch)
    at_request(server, request_number, disk.fill)
    result = tourney([model("a"), model("b")], seeds=2)
    assert (result.status, set(result.codes)) == ("paused", {"disk"})
    status, out, err = cli("resume", result.dir, "--json", "--workers", 1)
    assert (status, json.loads(out)["status"]) == (3, "paused")
    assert "No space left" in err and "Errno" not in err
    disk.free = None
    assert resume_tournament(result.dir).games == verify(result.dir).games == 4
    assert replies(result.dir) == len(server.requests)


def test_and_a_match(model, server, monkeypatch, tmp_path):
    disk = Disk(monkeypatch)
    at_request(server, 2, disk.fill)
    assert play_match([model("a"), "bot:greedy"], max_turns=3, out=tmp_path).code == "disk"
    disk.free = None
    assert resume_match(tmp_path).status == "finished"
    assert replies(tmp_path) == len(server.requests)


def test_a_run_that_cannot_begin_says_why(cli, monkeypatch):
    Disk(monkeypatch).fill()
    write_file(Path("cup.toml"), players=["bot:greedy", "bot:random"], seeds=1)
    status, _, err = cli("tournament", "cup.toml", "--out", "cup", "--workers", 1)
    assert (status, "Cannot write to cup: No space left" in err) == (2, True)


@pytest.mark.slow
def test_a_real_limit_on_the_size_of_files(model, server, tmp_path):
    players = [model("a"), model("b")]
    cup = write_file(tmp_path / "cup.toml", players=players, seeds=1, max_turns=6, maps=["small"])
    # A limit that a game reaches halfway, whatever the size of the prompts in its header.
    whole = play_match(players, map="small", max_turns=6, out=tmp_path / "whole")
    header, rest = (whole.dir / "transcript.jsonl").read_bytes().split(b"\n", 1)
    limit = len(header) + len(rest) // 2 + transcript._ROOM_FOR_A_REPLY
    server.requests.clear()
    done = run(
        *("tournament", cup, "--out", tmp_path / "cup", "--yes", "--json"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
    )
    assert (done.returncode, json.loads(done.stdout)["codes"]) == (3, ["disk"]), done.stderr
    assert server.requests
    assert run("resume", tmp_path / "cup", "--yes").returncode == 0
    assert replies(tmp_path / "cup") == len(server.requests)
