"""The manual's examples are run as written, with a scripted server in place of every model."""

import io
import re
import shlex
import shutil
import tomllib
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import pytest

import llm_arena
import tactics_engine
from llm_arena.providers.registry import HOSTED, ChatServer
from llm_arena.runs.scheduling.prepare import prepare
from tests.conftest import missing

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
OWN_SERVER = "http://127.0.0.1:11434"
SHORTER = {
    "rate": ["--margin", "900"],
    "puzzles": ["--count", "1"],
    "positions": ["--count", "1"],
    "--positions": ["--max-pairs", "1"],
}
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def read_toml(code):
    if "players" in (settings := tomllib.loads(code)):
        prepare(settings)
        Path("first.toml").write_text(code)
    else:
        tactics_engine.make_rules(settings)


@pytest.fixture
def shell(cli, server, monkeypatch):
    """Runs a line beside a copy of the examples, whose tournaments are cut to one seed."""
    shutil.copytree(ROOT / "transcripts/examples", "transcripts/examples")
    for path in shutil.copytree(ROOT / "examples", Path("examples")).glob("*.toml"):
        text = path.read_text().replace(OWN_SERVER, server.url)
        path.write_text(re.sub(r"seeds = \d+", "seeds = 1", text))
    for provider, path in (("OPENAI", "/v1"), ("ANTHROPIC", "")):
        monkeypatch.setenv(f"{provider}_API_KEY", "dummy")
        monkeypatch.setenv(f"{provider}_BASE_URL", server.url + path)
    for name, api in HOSTED.items():
        if isinstance(api, ChatServer):
            monkeypatch.setitem(HOSTED, name, replace(api, url=f"{server.url}/v1"))

    def run(line):
        line = line.replace("$MODEL", server.player("chat")).replace(OWN_SERVER, server.url)
        words = shlex.split(line, comments=True)
        if words[:1] == ["printf"]:
            monkeypatch.setattr("sys.stdin", io.StringIO(words[1].replace("\\n", "\n")))
            words = words[3:]
        if words[:2] == ["python", "-m"]:  # benchmarks take too long
            assert find_spec(words[2]), line
        elif words[:1] == ["llm-arena"] and "[" in line:  # a synopsis
            usage = cli(words[1], "--help")[1]
            assert all(flag in usage for flag in re.findall(r"--[a-z-]+", line)), line
        elif words[:1] == ["llm-arena"]:
            if "local" in words and not find_spec("torch"):
                missing("the local extra is not installed")
            fewer = SHORTER.get("--positions" if "--positions" in words else words[1], [])
            status, out, err = cli(*words[1:], *fewer)
            assert status == 0, (line, out, err)

    return run


@pytest.mark.slow
@each_page
def test_examples_run(page, shell):
    for language, code in re.findall(r"```(\w+)\n(.*?)```", page.read_text(), re.DOTALL):
        if language == "python" and page.name == "integrations.md":
            compile(
                code, page.name, "exec"
            )  # they need a model or a server: see tests/integrations
        elif language == "python":
            exec(code, {})
        elif language == "toml":
            read_toml(code)
        elif language == "csv":
            tactics_engine.parse_map(code)
        elif language == "jinja":
            Path("mine/system.jinja").write_text(code)
        elif language == "sh":
            for line in code.splitlines():
                shell(line)


@each_page
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]


@pytest.mark.parametrize("name", [*llm_arena.__all__, *tactics_engine.__all__])
def test_every_public_name_is_in_the_manual(name):
    assert re.search(rf"`{name}\b", (ROOT / "docs/python.md").read_text())
