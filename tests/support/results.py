"""Invented results, for leaderboards whose right answer is known."""

from itertools import count
from pathlib import Path

from llm_arena.records.header import Entrant
from llm_arena.records.summary import Summary
from llm_arena.records.tally import Tally
from llm_arena.results.ratings.assemble import assemble
from llm_arena.results.ratings.gather import PAUSED, Found, Source

_numbers = count()


def entrant(name):
    """`name@x` is another version of `name`."""
    kind, model = name.split(":") if name.startswith("bot:") else ("chat", name)
    version = 1 if kind == "bot" else None
    return Entrant(
        name=name.partition("@")[0], kind=kind, model=model, fingerprint=name[::-1],
        bot_version=version,
    )  # fmt: skip


def game(names, places, seed, **facts):
    winners = [seat for seat, place in enumerate(places, 1) if place == 1]
    summary = Summary(**{
        "id": f"g{next(_numbers)}", "protocols": ["p"], "changed_protocol": [],
        "release": "0", "began": "2026-01-01", "ended": "2026-01-02", "fingerprint": "f",
        "conditions": "classic", "map": "generated", "seed": seed, "start": str(seed),
        "terrain": str(seed),
        "play": str(next(_numbers)), "sides": [[n + 1] for n in range(len(names))],
        "finished": True, "winners": winners, "reason": "elimination", "turns": 9,
        "places": places, "unadjudicated_places": places, "charged": 0, "dearest": 0,
        "players": [entrant(name) for name in names], "tallies": [Tally() for _ in names], **facts,
    })  # fmt: skip
    return Found(Path(summary.play), summary, None if summary.finished else PAUSED)


def rotations(a, b, results, **facts):
    """`results` has two letters for each seed: how `a` did from the first seat and the second."""
    places = {"W": [1, 2], "D": [1.5, 1.5], "L": [2, 1]}
    games = []
    for seed, (first, second) in enumerate(results.split()):
        games.append(game([a, b], places[first], seed, **facts))
        games.append(game([b, a], places[second][::-1], seed, **facts))
    return games


def rated(games, **options):
    return assemble([Source(Path(), None, list(games))], **options)


def warned(leaderboard, words):
    return any(words in warning for warning in leaderboard.warnings)
