import os
import re
import signal
from collections import Counter
from itertools import count
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from llm_arena import run_tournament
from llm_arena.cli.main import main
from llm_arena.providers import client
from tests.support.server import Server

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# A shell's background jobs, and all that they start, ignore Ctrl-C until it is given a handler.
signal.signal(signal.SIGINT, signal.default_int_handler)

PROVIDER_VARIABLE = re.compile(r"^(OPENAI|ANTHROPIC|GEMINI|GOOGLE|AZURE|LITELLM)_|_API_KEY$")
for name in list(filter(PROVIDER_VARIABLE.search, os.environ)):
    del os.environ[name]
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"  # or TRL reports each trainer that is made


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Marks as slow the cases beyond a test's `sample`, and those that import LiteLLM."""
    seen = Counter()
    for item in items:
        sample, case = item.get_closest_marker("sample"), getattr(item, "callspec", None)
        if case and "litellm" in str(case.params):
            item.add_marker(pytest.mark.slow)
        elif sample:
            seen[item.function] += 1
            if seen[item.function] > sample.args[0]:
                item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session")
def shared():
    folder = Path(os.environ.get("LLM_ARENA_DATA") or Path(__file__).parents[2] / "shared")
    if not (folder / "upstream").is_dir():
        missing("upstream's data is not in LLM_ARENA_DATA or ../shared")
    return folder


def missing(what):
    """CI has everything, so there an absence is a failure."""
    if os.environ.get("CI"):
        pytest.fail(what)
    pytest.skip(what)


@pytest.fixture
def server():
    with Server() as running:
        yield running
    assert not running.rejections


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(client, "FIRST_WAIT", 0.0001)


@pytest.fixture(autouse=True)
def no_judging_unasked(monkeypatch):
    """`rate` and `compare` would search for seconds as they end."""
    monkeypatch.setattr("llm_arena.results.analysis.sample.JUDGED_SEEDS", 0)


@pytest.fixture(autouse=True)
def own_state_folder(monkeypatch, tmp_path_factory):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.getbasetemp() / "state"))


@pytest.fixture
def cli(monkeypatch, capsys, tmp_path):
    """Runs a command in this process, in an empty folder. Gives status, output and errors."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr("sys.argv", ["llm-arena", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        return stopped.value.code, *capsys.readouterr()

    return run


@pytest.fixture
def model(server):
    """A scripted player whose requests can be told from the others' by their `model`."""

    def spec(name, *options):
        return ",".join([f"chat:{name},base_url={server.url}/v1,name={name}", *options])

    return spec


@pytest.fixture
def tourney(tmp_path):
    numbers = count()

    def run(players, options=None, **settings):
        settings = {"players": players, "max_turns": 2, "maps": ["small"], **settings}
        settings |= {} if "budget" in settings else {"seeds": settings.get("seeds", 1)}
        options = {"out": tmp_path / f"run{next(numbers)}", "workers": 1, **(options or {})}
        return run_tournament(settings, **options)

    return run
