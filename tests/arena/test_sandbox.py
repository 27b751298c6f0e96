"""The child process that renders a stranger's pack: its life, and whom its failures fall on."""

import multiprocessing
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import psutil
import pytest

from llm_arena import PausedError, play_match, resume_match, verify
from llm_arena.prompting import packs, sandbox
from llm_arena.prompting.folders import load_pack, start_pack
from llm_arena.prompting.packs import REQUIRED, Pack, PackError
from llm_arena.records.identity import fingerprints
from llm_arena.records.summary import read_summary
from llm_arena.runs.match.lineup import resolve
from llm_arena.runs.match.preflight import sample_texts
from llm_arena.runs.match.setup import set_up

ENDLESS = "{% for _ in range(99999) %}" * 2 + "{% endfor %}" * 2


def pack(turn="{{ n }}"):
    sources = dict.fromkeys((f"{name}.jinja" for name in REQUIRED), "x")
    return Pack("theirs", sources | {"turn.jinja": turn})


def child():
    return sandbox.run([sandbox.RenderJob(os.getpid, 1)])[0]


def count_to(last):
    """The numbers as rendered, and the process that rendered them."""
    theirs = pack()
    return [int(theirs.render("turn", n=n)) for n in range(last)], child()


@pytest.mark.sample(1)
@pytest.mark.parametrize("rules", ["classic", "march+wartiles+heights+attrition"])
def test_a_pack_says_in_the_child_what_it_says_outside(rules):
    header = set_up(["chat:m", "bot:greedy"], map="small", seed=1, rules=rules)
    bundled = header.players[0]
    same = bundled.model_copy(update={"templates": bundled.templates | {"unused.jinja": ""}})
    outside, inside = (
        sample_texts(
            e.prompter(header.limits, header.adjudication), header.opening(), constrained=True
        )
        for e in (bundled, same)
    )
    assert inside == outside and len(outside) > 50


def test_a_bundled_pack_needs_no_child(monkeypatch):
    monkeypatch.setattr(sandbox, "run", None)
    fingerprints._whole_digest.cache_clear()
    fingerprints._shown_digest.cache_clear()
    assert resolve("chat:m,prompt=terse").pack == "terse"
    assert resolve("chat:m,tools=text").pack == "standard"
    assert "board game" in load_pack("terse").render("checkup", role="system")


def test_threads_share_one_child_and_each_gets_its_own_answers():
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(count_to, [50] * 4))
    assert found == [(list(range(50)), child())] * 4 and child() != os.getpid()


@pytest.mark.slow
def test_a_forked_worker_has_a_child_of_its_own():
    ours = child()
    with sandbox._lock:  # as if another thread were rendering at the fork
        pool = multiprocessing.get_context("fork").Pool(1)
    with pool:
        numbers, theirs = pool.apply_async(count_to, [3]).get(60)
    assert (numbers, child()) == ([0, 1, 2], ours) and theirs != ours


@pytest.mark.slow
def test_a_runaway_harms_no_other_render(monkeypatch):
    monkeypatch.setattr(packs, "SECONDS_A_MESSAGE", 0.2)
    with ThreadPoolExecutor(2) as pool:
        runaway, other = pool.submit(pack(ENDLESS).render, "turn"), pool.submit(count_to, 200)
    assert isinstance(runaway.exception(), PackError) and other.result()[0] == list(range(200))


@pytest.mark.slow
def test_memory_that_others_left_in_use_is_not_held_against_a_pack():
    hoard = partial(exec, "import sys; sys.hoard = bytes(180 * 2**20)")
    sandbox.run([sandbox.RenderJob(hoard, 5)])
    assert pack("{{ ('x' * 10**8) | length }}").render("turn") == "100000000"


@pytest.mark.slow
def test_a_child_that_is_killed_once_is_replaced():
    theirs, first = pack(), child()
    os.kill(first, signal.SIGKILL)
    assert theirs.render("turn", n=1) == "1" and child() != first


@pytest.mark.slow
def test_a_child_that_is_killed_again_pauses_the_game_and_nobody_is_blamed(server, tmp_path):
    start_pack(tmp_path / "mine", "standard")
    players = [server.player("chat", f"prompt={tmp_path / 'mine'}"), "bot:random"]
    ask = sandbox._Child.ask

    def killed(self, request):
        if server.requests:
            self.process.kill()
        return ask(self, request)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sandbox._Child, "ask", killed)
        paused = play_match(players, map="ford", max_turns=2, out=tmp_path / "game")
        assert (paused.code, read_summary(paused.dir).stalled_by) == ("worker_lost", None)
        with pytest.raises(PausedError, match="The pack is not at fault"):
            verify(paused.dir)
    assert resume_match(paused.dir).status == "finished" and verify(paused.dir).finished


@pytest.mark.slow
def test_after_an_interruption_the_next_answer_is_the_right_one():
    interrupt = sandbox.RenderJob(partial(os.kill, os.getpid(), signal.SIGINT), 1)
    with pytest.raises(KeyboardInterrupt):
        sandbox.run([interrupt, sandbox.RenderJob(partial(sum, range(10**12)), 20)])
    assert pack().render("turn", n=7) == "7"


@pytest.mark.slow
def test_the_child_dies_with_its_parent_and_imports_nothing_from_the_working_folder(tmp_path):
    (tmp_path / "stranger").mkdir()
    (tmp_path / "stranger/jinja2.py").write_text("raise SystemExit")
    code = (
        "import os; from llm_arena.prompting.sandbox import RenderJob, run; "
        "os.chdir('stranger'); "
        "print(run([RenderJob(os.getpid, 1)])[0], flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code], cwd=tmp_path, **pipes) as parent:
        orphan = psutil.Process(int(parent.stdout.readline()))
        parent.kill()
    _, alive = psutil.wait_procs([orphan], timeout=10)
    assert all(each.status() == psutil.STATUS_ZOMBIE for each in alive)
