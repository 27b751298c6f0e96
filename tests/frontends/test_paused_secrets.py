"""No command tells a waiting person what the opponent has done out of sight, or in secret."""

import io
import json
import shutil

import pytest

from llm_arena import verify
from tests.support.orders import secret_options

COMMANDS = [
    "resume game --json",
    "resume game",
    "verify game",
    "verify game/replay.json",
    "verify game/transcript.jsonl --bots",
    "replay game",
    "prompts show game --at 999",
    "match bot:greedy bot:random --from game --at 999",
    "leaderboard game --json",
    "leaderboard game --html site",
    "export game --out data",
]


@pytest.fixture
def typed(cli, monkeypatch):
    def run(command):
        monkeypatch.setattr("sys.stdin", io.StringIO(""))
        return cli(*command.split())

    return run


@pytest.mark.filterwarnings("ignore:The map long-march lacks")
@pytest.mark.parametrize("secret", ["fog", "army", "orders"])
def test_commands_say_the_same_whatever_the_opponent_did(secret, typed, tmp_path):
    """The seed decides what the random bot does in its first turn, which is hidden."""
    options = secret_options(tmp_path)[secret]
    answers, played = [], []
    for seed in (1, 2):
        for name in ("game", "site", "data"):
            shutil.rmtree(tmp_path / name, ignore_errors=True)
        match = f"match bot:random human {options} --seed {seed} --out game --json"
        answers.append([typed(command) for command in (match, *COMMANDS)])
        answers[-1] += [verify("game"), verify("game/replay.json")]
        played.append(json.loads((tmp_path / "game/replay.json").read_text())["actions"])
    assert played[0] != played[1]
    assert secret == "orders" or len(played[0]) != len(played[1])
    assert answers[0] == answers[1]


@pytest.mark.parametrize(("players", "known"), [("bot:greedy human", [2]), ("human human", [])])
def test_json_keeps_the_counts_of_an_only_person(players, known, typed):
    status, out, _ = typed(f"match {players} --json")
    counts = [player["calls"] for player in json.loads(out)["players"]]
    assert (status, [n for n, each in enumerate(counts, 1) if each is not None]) == (3, known)
