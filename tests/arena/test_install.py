"""The project as a user installs it, run away from the checkout."""

import json
import os
import shutil
import site
import subprocess
import sys
import tomllib
import venv
from importlib.metadata import distribution
from pathlib import Path

import pytest
import typer
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from llm_arena.cli.main import app
from tests.support.viewer import viewing

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
PIP = [sys.executable, "-m", "pip", "--quiet"]
OWN_FILES_ONLY = ["--no-deps", "--no-build-isolation", "--no-index"]
CLIENT = {"name": "test", "version": "1"}
SEARCHING = ("rate MODEL --margin 900", "positions MODEL --count 1")
HELLO = {
    "jsonrpc": "2.0",
    "id": 1,
    "method": "initialize",
    "params": {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": CLIENT},
}


def call(*command, cwd):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def link_dependencies(folder):
    """Fill a folder with the libraries that an install without extras would bring, and no more."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    waiting, seen = [Requirement(each) for each in project["dependencies"]], set()
    folder.mkdir()
    while waiting:
        wanted = waiting.pop()
        if (key := (canonicalize_name(wanted.name), *sorted(wanted.extras))) in seen:
            continue
        seen.add(key)
        library = distribution(wanted.name)
        for name in {file.parts[0] for file in library.files} - {"..", "__pycache__"}:
            if not (folder / name).is_symlink():
                (folder / name).symlink_to(library.locate_file(name))
        for each in map(Requirement, library.requires or ()):
            extras = ("", *wanted.extras)
            if not each.marker or any(each.marker.evaluate({"extra": extra}) for extra in extras):
                waiting.append(each)
    return folder


def commands(group, words=()):
    """Every command as it is typed."""
    if not hasattr(group, "commands"):
        return {words}
    return set().union(*(commands(each, (*words, name)) for name, each in group.commands.items()))


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_an_install_runs_every_command(route, tmp_path, server):
    """As in a slim container: no other program, no time zones, and for the wheel no extras."""
    source, home = tmp_path / "source", tmp_path / "home"
    skipped = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build", "transcripts")
    shutil.copytree(ROOT, source, ignore=skipped)
    if route == "wheel":
        call(*PIP, "wheel", *OWN_FILES_ONLY, ".", cwd=source)
        (package,) = source.glob("*.whl")
    else:
        shutil.copy(ROOT / ".gitignore", source)
        for step in (
            "init",
            "add .",
            "-c user.name=test -c user.email=test@localhost commit -m all",
        ):
            call("git", *step.split(), cwd=source)
        package = f"git+{source.as_uri()}"
    venv.create(home)
    (packages,) = home.glob("lib/*/site-packages")
    # The libraries are borrowed. A path named in a .pth file has its own .pth files ignored, so
    # the editable install of the checkout stays out of reach.
    (packages / "libraries.pth").write_text("\n".join(site.getsitepackages()))
    call(
        home / "bin/python",
        *PIP[1:],
        "install",
        "--ignore-installed",
        *OWN_FILES_ONLY,
        package,
        cwd=home,
    )
    shutil.rmtree(source)
    if route == "wheel":
        (packages / "libraries.pth").write_text(str(link_dependencies(tmp_path / "libraries")))
    slim = os.environ | {"PATH": "", "PYTHONTZPATH": "", "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    slim["XDG_CACHE_HOME"] = str(tmp_path / "cache")
    installed = {path.name for path in packages.iterdir() if not path.suffix}
    assert installed == {"llm_arena", "llm_arena_prompts", "tactics_engine"}

    def arena(line, status=0, typed=""):
        words = line.replace("MODEL", server.player("chat")).split()
        untried.difference_update({tuple(words[:1]), tuple(words[:2])})
        done = subprocess.run(
            [home / "bin/llm-arena", *words],
            cwd=tmp_path, input=typed, capture_output=True, text=True, env=slim, timeout=600,
        )  # fmt: skip
        assert done.returncode == status, (line, done.stderr)
        assert "Traceback" not in done.stderr, (line, done.stderr)
        return done.stderr if status == 2 else done.stdout

    untried = commands(typer.main.get_command(app))
    # With ten games, the commands that read a run start worker processes.
    run = 'players = ["bot:greedy", "bot:random"]\nseeds = 5\nmax_turns = 2'
    (tmp_path / "t.toml").write_text(run)
    (tmp_path / "suite.toml").write_text('suite = "standard-v1"\nplayers = ["chat:m"]')
    result = json.loads(arena("match MODEL bot:greedy --map ford --max-turns 3 --out m --json"))
    assert (result["status"], result["players"][0]["requests"] > 2) == ("finished", True)
    assert 'id="terrain-f"' in (tmp_path / result["page"]).read_text()
    assert arena("verify m").startswith("ok")
    arena("play --out p", status=3, typed="end\n")
    arena("resume p", typed="resign\n")
    if route == "wheel":
        assert "needs the mcp extra" in arena("mcp bot:random", status=2)
    else:
        assert '"serverInfo"' in arena("mcp bot:random", typed=json.dumps(HELLO) + "\n")
    untried.remove(("view",))
    with viewing(home / "bin/llm-arena", "view", "--no-open", cwd=tmp_path, env=slim) as viewer:
        assert 'href="/games/m?' in viewer.settled("/")
        assert 'id="terrain-f"' in viewer.get("/boards/m").text
    for line in (
        "doctor MODEL",
        "analyse m " + ("--effort 100" if route == "wheel" else "--habits-only"),  # compile once
        "replay m --html m.html",
        "tournament t.toml --out t",
        "tournament suite.toml --dry-run",
        "verify t",
        "replay t",
        "leaderboard t --html site",
        "export t",
        "maps list",
        "maps generate --out mine.csv",
        "maps show mine.csv",
        "prompts list",
        "prompts new mine --extends terse",
        "prompts show m --prompt mine",
        "puzzles bot:greedy --count 1",
        *(f"{line} {'' if route == 'wheel' else '--dry-run'}" for line in SEARCHING),
        "compare MODEL,prompt=mine MODEL --max-pairs 1 --max-turns 1",
    ):
        assert arena(line)
    assert not untried, "add a line above for each new command"
    zone = "import zoneinfo; zoneinfo.ZoneInfo('Asia/Shanghai')"  # as off-peak prices need
    subprocess.run([home / "bin/python", "-c", zone], env=slim, check=True)
    assert (packages / "llm_arena/ui/screens/style.tcss").exists()
    assert any(packages.glob("llm_arena-*/licenses/LICENSE"))
