"""Small edits of the source, after each of which stored records must open, verify and resume."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from llm_arena import play_match, run_tournament
from llm_arena.runs.match.lineup import resolve
from tests.support import script
from tests.support.examples import EXAMPLES
from tests.support.records import VERSION_1, copy_for
from tests.support.server import Server, error

ROOT = Path(__file__).parents[2]
PACKAGES = {
    "llm_arena": "llm_arena",
    "tactics_engine": "engine/tactics_engine",
    "llm_arena_prompts": "prompts",
}
# The file, a pattern, what replaces it, and whether models become new entrants.
EDITS = {
    "descriptions of tool fields": (
        "llm_arena/game/turns/tools.py", r'\{"type": kind\}', '{"type": kind, "description": key}',
        True,
    ),
    "a limit with a default": (
        "llm_arena/game/turns/turn.py", r"(    refusals: .*\n)", r"\1    questions: int = 50\n",
        True,
    ),
    "a field in an event": (
        "tactics_engine/events.py",
        r"(?s)(class Moved\(.*?    end: [^\n]*\n)", r"\1    tiles: int = 0\n", False,
    ),
    "a counter in the tally": (
        "llm_arena/records/tally.py", r"(    slips: .*\n)", r"\1    questions: int = 0\n", False,
    ),
    "the rating prior": (
        "llm_arena/results/stats/bradley_terry.py", r"FIRTH = [\d.]+", "FIRTH = 2", False,
    ),
    "the order of rectangles": (
        "llm_arena/prompting/facts.py", r"for area in joined\]", "for area in joined[::-1]]", True,
    ),
    "a tool that no classic game has": (
        "llm_arena/game/turns/tools.py", r'(    "resign": .*\n)', r'\1    "deploy": Purchase,\n',
        False,
    ),
    "a comment in a template": (
        "llm_arena_prompts/standard/turn.jinja", r"\A", "{# A comment. #}\n", False,
    ),
}  # fmt: skip
USE = """
import json, sys
from pathlib import Path
import llm_arena
from llm_arena.ui.replay.loading import load_review
from llm_arena.runs.match.lineup import resolve
from llm_arena.runs.planning.suites import load_suite
from llm_arena.runs.verification import find_records

assert Path(llm_arena.__file__).is_relative_to(Path.cwd())
load_suite("standard-v1")
for record in find_records(Path("stored")):
    llm_arena.verify(record)
for record in (*Path("stored").rglob("transcript.jsonl"), *Path("stored").rglob("*replay.json")):
    load_review(record)
for match in Path("stored").glob("*/paused-match"):
    assert llm_arena.resume_match(match).status == "finished"
    assert llm_arena.verify(match).finished
for run in Path("stored").glob("*/paused-run"):
    assert llm_arena.resume_tournament(run, workers=1).status == "finished"
    (board,) = llm_arena.run_tournament(run, add=[sys.argv[1]], workers=1).leaderboard.boards
    assert len(board.players) == 3 and llm_arena.verify(run).finished
print(json.dumps(resolve("chat:m").fingerprint))
"""
PRICED = ("price_in=3", "price_out=15", "max_tokens=1000")


@pytest.fixture(scope="module")
def todays(tmp_path_factory):
    folder = tmp_path_factory.mktemp("today")
    with Server() as server:
        server.brain, players = (
            script.ending_separately,
            [server.player("chat", *PRICED), "bot:greedy"],
        )
        run = {"players": players, "seeds": 1, "max_turns": 3, "maps": ["small"]}
        run_tournament(run, out=folder / "finished-run", workers=1)
        server.hook = lambda body: (
            "Turn 3" in str(body) and len(body["messages"]) > 2 and error(401)
        )
        paused = (
            play_match(players, map="courtyard", seed=2, max_turns=5, out=folder / "paused-match"),
            run_tournament(run, out=folder / "paused-run", workers=1),
        )
    assert [each.status for each in paused] == ["paused"] * 2
    return folder


@pytest.mark.slow
@pytest.mark.parametrize("edit", EDITS)
def test_stored_records_survive(edit, todays, server, tmp_path):
    for package, folder in PACKAGES.items():
        shutil.copytree(ROOT / folder, tmp_path / package, ignore=shutil.ignore_patterns("*.pyc"))
    file, pattern, replacement, is_new_entrant = EDITS[edit]
    edited, made = re.subn(pattern, replacement, (tmp_path / file).read_text(), count=1)
    assert made == 1
    (tmp_path / file).write_text(edited)
    server.brain = script.ending_separately
    for source in (EXAMPLES, VERSION_1, todays):
        copy_for(server.url, source, tmp_path / "stored" / source.name)
    late = server.player("chat", "name=late", *PRICED)
    done = subprocess.run(
        [sys.executable, "-c", USE, late], cwd=tmp_path, capture_output=True, text=True,
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
    )  # fmt: skip
    assert done.returncode == 0, done.stderr
    assert (json.loads(done.stdout) != resolve("chat:m").fingerprint) == is_new_entrant
