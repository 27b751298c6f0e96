"""The project as a user installs it, run away from the checkout."""

import json
import shutil
import site
import subprocess
import sys
import venv
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
PIP = [sys.executable, "-m", "pip", "--quiet"]
OWN_FILES_ONLY = ["--no-deps", "--no-build-isolation", "--no-index"]


def call(*command, cwd):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_an_install_plays_a_match(route, tmp_path, server):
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
    installed = {path.name for path in packages.iterdir() if not path.suffix}
    assert installed == {"llm_arena", "llm_arena_prompts", "tactics_engine"}

    players = [server.player("chat"), "bot:greedy"]
    options = ["--map", "ford", "--max-turns", "3", "--json"]
    result = json.loads(call(home / "bin/llm-arena", "match", *players, *options, cwd=tmp_path))
    assert (result["status"], result["players"][0]["requests"] > 2) == ("finished", True)
    assert 'id="terrain-f"' in (tmp_path / result["page"]).read_text()
    assert (packages / "llm_arena/screens/style.tcss").exists()
    assert (packages / "llm_arena/schedule/suites/standard-v1.json").exists()
    assert call(home / "bin/llm-arena", "verify", result["dir"], cwd=tmp_path).startswith("ok")
