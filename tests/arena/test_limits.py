"""Past a limit the refusal is one clear line, in a process that has little memory."""

import json
import os
import resource
import shutil
import sys
from pathlib import Path

import pytest

from tests.support.examples import EXAMPLES
from tests.support.runs import run

MATCH = "match bot:random bot:random"
MEMORY = 400 * 2**20


def sparse(path):
    with path.open("wb") as file:
        file.truncate(50 * 2**30)


def endless(path):
    path.symlink_to("/dev/zero")


def field(players, *more):
    listed = [f"bot:random,name=p{number}" for number in range(players)]
    return "\n".join([f"players = {json.dumps(listed)}", *more])


def swollen_plan(path):
    shutil.copytree(EXAMPLES / "tournament", path)
    plan = json.loads((path / "tournament.json").read_text())
    plan["stages"][0] = {"meetings": [[[0], [1]]] * 1000, "blocks": 1_000_000}
    (path / "tournament.json").write_text(json.dumps(plan))


CASES = {
    "wide map": ("maps show f", "p," * 1_000_000, "128 tiles a side"),
    "tall map": ("maps show f", "p,p\n" * 900_000, "128 tiles a side"),
    "huge map": ("maps show f", sparse, "4 MB"),
    "endless map": ("maps show f", endless, "4 MB"),
    "generated map": ("maps generate --size 1000000", "", "128"),
    "deep rules": (f"{MATCH} --rules f", "a = " + "[" * 1_000_000, "20 levels"),
    "dotted rules": (f"{MATCH} --rules f", "a." * 1_000_000 + "a = 1", "20 levels"),
    "huge number": (f"{MATCH} --rules f", "starting_gold = 10_000_000", "to 1000000"),
    "turns": (f"{MATCH} --max-turns 10001", "", "10,000"),
    "seats": (MATCH + " bot:random" * 3, "", "2 to 4 players"),
    "huge record": ("verify f", sparse, "1,000 MB"),
    "endless record": ("verify f", endless, "ordinary file"),
    "deep record": ("verify f", "[" * 1_000_000, "300 levels"),
    "players": ("tournament f", field(501, "seeds = 1"), "500 players"),
    "games": ("tournament f", field(500, "seeds = 100"), "1,000,000"),
    "meetings": ("tournament f", field(500, "seeds = 1", 'mode = "free-for-all"'), "1,000,000"),
    "planned games": ("leaderboard f", swollen_plan, "1,000,000"),
}


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
@pytest.mark.parametrize("case", CASES)
def test_refused(case, tmp_path):
    command, content, limit = CASES[case]
    content(tmp_path / "f") if callable(content) else (tmp_path / "f").write_text(content)
    done = run(
        *command.split(),
        cwd=tmp_path,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY)),
    )
    assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stderr
    assert limit in done.stderr


@pytest.mark.parametrize(
    ("source", "problem"),
    [("{{ " + "(" * 5000 + "1" + ")" * 5000 + " }}", "deeply"), ("x" * 1_000_001, "characters")],
    ids=["deep", "long"],
)
def test_a_pack_has_limits_too(source, problem, cli):
    cli("prompts", "new", "mine")
    Path("mine/turn.jinja").write_text(source)
    status, _, err = cli("prompts", "show", EXAMPLES / "all-variants", "--prompt", "mine")
    assert (status, problem in err) == (2, True)
