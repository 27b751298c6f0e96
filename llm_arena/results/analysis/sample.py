"""Judging a few of a run's games, for the report that ends it."""

from collections.abc import Sequence

from llm_arena.results.analysis.games import games_of
from llm_arena.results.analysis.profiles import Profile, loss_difference, profiles_of
from llm_arena.results.analysis.running import Progress, silently, with_habits, with_judgements
from llm_arena.results.ratings.gather import Source

# How many of a run's seeds are judged unasked, as it ends. `analyse` does the rest.
JUDGED_SEEDS = 4


def sampled_profiles(
    sources: Sequence[Source],
    names: Sequence[str],
    *,
    last: bool = False,
    workers: int | None = None,
    progress: Progress = silently,
) -> list[Profile]:
    """Judge some players' turns on a run's first or last few seeds, and give their profiles.

    These cover all of the run's games, with any that were judged before.
    """
    games = sorted(games_of(sources), key=lambda game: game.path)
    games = [game for game in games if game.summary and game.summary.finished]
    seeds = [*dict.fromkeys(game.pair_id for game in games)][:: -1 if last else 1][:JUDGED_SEEDS]
    sample = [game for game in games if game.pair_id in seeds]
    with_judgements(sample, workers=workers, progress=progress, players=names)
    players = {each.name: each for each in profiles_of(with_habits(games, keep=True))}
    return [players[name] for name in names if name in players]


def difference_figures(players: Sequence[Profile]) -> dict[str, object]:
    """What the review adds to the figures of a comparison."""
    gap = loss_difference(*players) if len(players) == 2 else None
    return {"loss_difference": gap and gap._asdict()}
