"""The manual's examples that need no key are run as written, with a script for `$MODEL`."""

import re
import shlex
import shutil
import tomllib
from pathlib import Path

import pytest

from llm_arena.tournament.preparing import prepare
from tactics_engine import make_rules, parse_map

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
NEEDS_MORE = re.compile(r"\[|openai:|transcripts/first|# slow")


def read_toml(code):
    if "players" in (settings := tomllib.loads(code)):
        prepare(settings)
        Path("first.toml").write_text(code)
    else:
        make_rules(settings)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_links_lead_somewhere(page, cli, server):
    shutil.copytree(ROOT / "transcripts/examples", "transcripts/examples")
    shutil.copytree(ROOT / "examples", "examples")
    text = page.read_text()
    for language, code in re.findall(r"```(\w+)\n(.*?)```", text, re.DOTALL):
        if language == "python":
            exec(code, {})
        elif language == "toml":
            read_toml(code)
        elif language == "csv":
            parse_map(code)
        elif language == "jinja":
            Path("mine/system.jinja").write_text(code)
        for line in code.replace("$MODEL", server.player("chat")).splitlines():
            if line.startswith("llm-arena") and not NEEDS_MORE.search(line):
                assert cli(*shlex.split(line, comments=True)[1:])[0] == 0, line
    for target in re.findall(r"\]\((?!https)([^)#]+)", text):
        assert (page.parent / target).exists(), target
