import json

PRICED = ("price_in=1000", "price_out=1000", "max_tokens=100")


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
