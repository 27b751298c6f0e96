"""A failure of the harness or of its machine is nobody's loss, and is not called a bug."""

import asyncio
import errno
import os
import signal
import subprocess
import sys
from contextlib import ExitStack
from types import SimpleNamespace

import cloudpickle
import pytest

from llm_arena import OwnPlayer, play_match
from llm_arena.game.entries import PauseEntry
from llm_arena.players.bots import champion
from llm_arena.players.bots.greedy import Greedy
from llm_arena.records.summary import Summariser, read_summary
from llm_arena.results.analysis import running
from llm_arena.runs.match.setup import set_up
from llm_arena.runs.scheduling.cluster import GameWorker
from llm_arena.runs.scheduling.worker import ScriptCall, ScriptPool
from llm_arena.support.errors import MachineError
from llm_arena.support.processes import map_in_workers


def raising(error):
    def fail(*arguments, **options):
        raise error

    return fail


def pauses(run):
    """Each paused game's code, and the name of whoever stalled it."""
    games = [read_summary(folder) for folder in run.dir.glob("games/*")]
    return {
        (game.pause_code, game.stalled_by and game.players[game.stalled_by - 1].name)
        for game in games
        if not game.finished
    }


@pytest.mark.parametrize(
    ("error", "code"),
    [
        (MachineError("The search cannot be loaded."), "machine"),
        (MemoryError(), "machine"),
        (IndexError(), "player_error"),
    ],
)
def test_a_bot_stalls_no_game(error, code, tourney, monkeypatch):
    monkeypatch.setattr(champion, "best_turn", raising(error))
    assert pauses(tourney(["bot:level-5", "bot:greedy"])) == {(code, None)}


@pytest.mark.parametrize(
    ("error", "code", "staller"),
    [
        (MemoryError(), "machine", None),
        (OSError(errno.EMFILE, "Too many open files"), "machine", None),
        (MachineError("The search cannot be loaded."), "machine", None),
        (IndexError(), "player_error", 1),
    ],
)
def test_a_users_code_answers_only_for_its_own_errors(error, code, staller, tmp_path):
    class Failing(Greedy):
        next_action = raising(error)

    result = play_match([OwnPlayer("mine", Failing), "bot:greedy"], out=tmp_path)
    assert (result.code, read_summary(tmp_path).stalled_by) == (code, staller)


@pytest.mark.parametrize(
    ("code", "staller"), [("machine", None), ("bug", None), ("disk", None), ("interrupted", 2)]
)
def test_a_person_has_not_left_a_game_that_the_harness_stopped(code, staller):
    header = set_up(["bot:greedy", "human"])
    assert Summariser(header, [PauseEntry(code=code, cause="")]).stalled_by == staller


def test_a_machine_that_cannot_run_the_bots_finds_no_mismatch(tmp_path, monkeypatch, cli):
    play_match(["bot:greedy", "bot:random"], max_turns=1, out=tmp_path / "m")
    monkeypatch.setattr(Greedy, "next_action", raising(MemoryError()))
    status, printed, errors = cli("verify", "m", "--bots")
    assert (status, "FAILED" in printed, "ran out of memory" in errors) == (2, False, True)


def test_a_command_that_runs_out_of_memory_says_so(cli, monkeypatch):
    monkeypatch.setattr(running, "find_games", raising(MemoryError()))
    status, _, errors = cli("analyse", ".")
    assert status == 2 and errors.startswith("Error: This machine ran out of memory.")


def die(*arguments):
    os.kill(os.getpid(), signal.SIGKILL)


@pytest.mark.slow
def test_a_killed_worker_is_reported_as_such(tmp_path, monkeypatch, cli):
    with pytest.raises(MachineError, match="worker process was killed"):
        list(map_in_workers(die, [1], least=1))
    play_match(["bot:greedy", "bot:random"], max_turns=1, out=tmp_path / "m")
    monkeypatch.setattr(running, "_judge", die)
    status, _, errors = cli("analyse", "m")
    assert (status, "worker process was killed" in errors, "bug" in errors) == (2, True, False)


@pytest.mark.slow
def test_only_the_script_that_crashes_a_pool_is_charged():
    def script(name, method):
        return ScriptCall(name, cloudpickle.dumps(None), method)

    async def scene():
        with ExitStack() as pools:
            call = ScriptPool(1, pools)
            return await asyncio.gather(
                call(script("crashing", lambda _: os._exit(1))),
                call(script("killed", lambda _: os.kill(os.getpid(), signal.SIGKILL))),
                call(script("sound", lambda _: 7)),
            )

    crashing, killed, sound = asyncio.run(scene())
    assert (crashing.code, killed.code, sound[0]) == ("player_error", "worker_lost", 7)


KILLED_WITHOUT_FLOCK = """
import errno, fcntl, os, pathlib, sys
from llm_arena.records.folder import locked

def flock(*arguments):
    raise OSError(errno.ENOSYS, "Function not implemented")

fcntl.flock = flock
with locked(pathlib.Path(sys.argv[1])):
    os._exit(9)
"""


@pytest.mark.slow
def test_a_killed_match_holds_no_lock_where_the_file_system_has_none(tmp_path):
    command = [sys.executable, "-c", KILLED_WITHOUT_FLOCK, tmp_path]
    assert [subprocess.run(command).returncode for _ in range(2)] == [9, 9]


@pytest.mark.slow
def test_a_ray_task_that_is_killed_is_a_lost_worker(monkeypatch):
    import ray

    async def crash(call):
        raise ray.exceptions.WorkerCrashedError

    monkeypatch.setattr(ray, "remote", lambda **options: lambda _: SimpleNamespace(remote=crash))
    assert asyncio.run(GameWorker(None)._call(None)).code == "worker_lost"
