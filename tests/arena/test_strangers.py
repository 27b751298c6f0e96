"""A stranger's records run no code, and write nothing outside their run."""

import json
import shutil
from pathlib import Path

import pytest

from tests.support.examples import EXAMPLES

GAME = "games/0001-bot_greedy-bot_random"
MAKES_A_FOLDER = r"cos\nmkdir\n(Vran\ntR."  # a pickle


@pytest.fixture
def outside(tmp_path):
    folder = tmp_path / "outside"
    folder.mkdir()
    (folder / "private").write_text("mine")
    yield folder
    assert {path.name: path.read_text() for path in folder.iterdir()} == {"private": "mine"}


@pytest.mark.parametrize(
    "expression",
    [
        f"limits.parse_raw('{MAKES_A_FOLDER}'.encode(), proto='pickle', allow_pickle=true)",
        f"(adjudication|attr('parse_raw'))('{MAKES_A_FOLDER}', proto='pickle', allow_pickle=true)",
        f"limits['parse_raw']('{MAKES_A_FOLDER}', proto='pickle', allow_pickle=true)",
        "cycler.__init__.__globals__.os.mkdir('ran')",
        "'{0.__class__.__init__.__globals__}'.format(game)",
        "limits.parse_file('r/replay.json')",
    ],
)
def test_a_recorded_template_runs_no_code(expression, cli, server):
    cli(
        "match",
        server.player("chat"),
        "bot:random",
        "--map",
        "ford",
        "--max-turns",
        1,
        "--out",
        "r",
    )
    path = Path("r/transcript.jsonl")
    first, rest = path.read_text().split("\n", 1)
    header = json.loads(first)
    header["players"][0]["templates"]["system.jinja"] = f"{{{{ {expression} }}}}"
    path.write_text(f"{json.dumps(header)}\n{rest}")
    status, _, err = cli("verify", "r")
    assert not Path("ran").exists()
    assert (status, "SecurityError" in err) == (2, True)


@pytest.mark.parametrize("name", ["../../../outside/x", "/", "..", "C:\\x", "a\0b"])
def test_a_players_name_is_no_path(name, tourney, cli, outside, tmp_path):
    run = tourney([f"bot:greedy,name={name}", "bot:random"]).dir
    assert cli("leaderboard", run, "--html", "site")[0] == 0
    assert {path.name for path in tmp_path.iterdir()} == {"outside", "site", run.name}
    assert len(list(run.glob("games/*/replay.json"))) == 2


@pytest.mark.sample(3)
@pytest.mark.parametrize(
    "link",
    [
        *(".lock", "leaderboard.json", ".leaderboard.json.draft", "index.html", "leaderboard.csv"),
        *(f"{GAME}/{name}" for name in (".lock", "replay.html", "replay.json", "transcript.jsonl")),
    ],
)
def test_nothing_is_written_through_a_linked_file(link, cli, outside):
    shutil.copytree(EXAMPLES / "tournament", "r")
    Path("r", GAME, "result.json").unlink()
    Path("r", link).unlink(missing_ok=True)
    Path("r", link).symlink_to(outside / "private")
    for command in ("verify r", "leaderboard r --html r", "resume r --workers 1"):
        assert "A bug" not in cli(*command.split())[2]


@pytest.mark.parametrize("link", ["games", GAME])
def test_nor_through_a_linked_folder(link, cli, outside):
    shutil.copytree(EXAMPLES / "tournament", "r")
    shutil.rmtree(Path("r", link))
    Path("r", link).symlink_to(outside)
    status, out, err = cli("resume", "r", "--workers", "1")
    assert (status, "is a link" in out + err) == (3, True)
    shutil.rmtree("r")
    Path("site", link).parent.mkdir(parents=True)
    Path("site", link).symlink_to(outside)
    status, _, err = cli("leaderboard", EXAMPLES / "tournament", "--html", "site")
    assert (status, "is a link" in err) == (2, True)


def test_a_plan_that_names_code_does_not_import_it(cli, monkeypatch):
    shutil.copytree(EXAMPLES / "tournament", "r")
    Path("theirs.py").write_text("open('ran', 'w')\nclass Bot: ...")
    monkeypatch.syspath_prepend(".")
    plan = json.loads(Path("r/tournament.json").read_text())
    plan["entrants"][0] |= {"kind": "python", "model": "theirs.Bot"}
    Path("r/tournament.json").write_text(json.dumps(plan))
    shutil.rmtree(Path("r", GAME))
    for command in ("verify r --bots", "leaderboard r --html site", "resume r --workers 1"):
        assert "A bug" not in cli(*command.split())[2]
    assert not Path("ran").exists()
