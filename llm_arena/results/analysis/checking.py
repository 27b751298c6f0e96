"""Checking the reviews that lie beside games, by working them out again."""

from collections import defaultdict
from collections.abc import Sequence

from pydantic import BaseModel

from llm_arena.game.difference import first_difference
from llm_arena.results.analysis.caches import (
    C,
    Habits,
    Judged,
    Judgements,
    cache_path,
    is_outdated,
    read_cache,
)
from llm_arena.results.analysis.games import GameFile
from llm_arena.results.analysis.running import MOST_EFFORT, with_habits, with_judgements
from llm_arena.support.errors import MismatchError


def check_reviews(games: Sequence[GameFile]) -> None:
    """Raises MismatchError at the first stored figure that today's method does not give."""
    habits = {game: stored for game in games if (stored := _stored(game, Habits))}
    for fresh in with_habits([*habits], keep=False, fresh=True):
        counted = Habits(seats=fresh.habits, unjudgeable=fresh.unjudgeable)
        _compare(fresh.file, Habits, habits[fresh.file], counted)
    batches: defaultdict[tuple[int, tuple[int, ...]], dict[GameFile, Judged]] = defaultdict(dict)
    for game in games:
        for each in cached.analyses if (cached := _stored(game, Judgements)) else ():
            batches[min(each.effort, MOST_EFFORT), tuple(each.seats)][game] = each
    for (effort, seats), analyses in batches.items():
        for fresh in with_judgements([*analyses], effort, caches=False, seats=seats):
            judged = Judged(effort=effort, seats=sorted(seats), turns=fresh.turns or [])
            _compare(fresh.file, Judgements, analyses[fresh.file], judged)


def _stored(game: GameFile, kind: type[C]) -> C | None:
    """None if there is no such file of today's method."""
    path, stored = cache_path(game, kind), read_cache(game, kind)
    if not stored and path.is_file() and not is_outdated(game, kind):
        raise MismatchError(f"{path} has been changed since it was written.")
    return stored


def _compare(game: GameFile, kind: type[C], stored: BaseModel, actual: BaseModel) -> None:
    was, now = (each.model_dump(mode="json") for each in (stored, actual))
    if difference := first_difference(was, now, exact=True):
        raise MismatchError(f"{cache_path(game, kind)}: {difference}.")
