import json
from itertools import count

import pytest

from llm_arena import run_tournament

PRICED = ("price_in=1000", "price_out=1000", "max_tokens=100")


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


def write_file(path, **settings):
    path.write_text("".join(f"{key} = {json.dumps(value)}\n" for key, value in settings.items()))
    return path


def replays(folder):
    return {path.parent.name: path.read_bytes() for path in folder.glob("games/*/replay.json")}


def ratings(folder):
    """All of the stored leaderboard's figures but the times."""
    boards = json.loads((folder / "leaderboard.json").read_text())["boards"]
    for row in (row for board in boards for row in board["players"]):
        del row["seconds"], row["seconds_a_game"]
    return boards
