"""Reviewing many games: from their caches where that can be done, and else over the cores."""

import warnings
from collections import Counter, deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from llm_arena.game.outcome import Adjudication
from llm_arena.results.analysis.caches import Habits, Judgements, read_cache, write_cache
from llm_arena.results.analysis.games import GameFile, find_games
from llm_arena.results.analysis.habits import SeatHabits, count_habits
from llm_arena.results.analysis.judgements import Judgement
from llm_arena.results.analysis.segments import PlayedTurn, played_turns
from llm_arena.search import prepare_kernel
from llm_arena.search.cache import loading_the_kernel
from llm_arena.support.errors import InputError, InputWarning, MismatchError
from llm_arena.support.processes import (
    default_workers,
    map_in_workers,
    process_pool,
    reporting_lost_workers,
)
from llm_arena.support.text import count

EFFORT = 120_000  # positions in the search for a turn
_LEAST_EFFORT, _MOST_EFFORT = 100, 10**9
SAMPLE = 50  # games of each player's on a board
_WORTH_WORKERS = 40  # games whose habits are to be counted
_TURNS_AHEAD = 50  # for each worker

Progress = Callable[[float, int], None]  # is told the games judged, and how many there are to judge


@dataclass
class ReviewedGame:
    file: GameFile
    habits: list[SeatHabits]
    turns: list[Judgement] | None  # None unless the search has judged them
    unjudgeable: str | None  # why it cannot


def silently(done: float, games: int) -> None:
    pass


def review_paths(
    paths: Sequence[Path],
    habits_only: bool,
    effort: int,
    workers: int | None,
    progress: Progress = silently,
) -> tuple[list[ReviewedGame], list[str]]:
    """What `analyse` does. It gives the games, and notes on what it left out."""
    if not paths:
        raise InputError("Name a match, a run or a replay to analyse.")
    if not _LEAST_EFFORT <= effort <= _MOST_EFFORT:
        raise InputError(f"effort takes {_LEAST_EFFORT:,} to {_MOST_EFFORT:,}, not {effort}.")
    if workers is not None and workers < 1:
        raise InputError(f"workers takes a number from 1, not {workers}.")
    games, notes = find_games(paths)
    if habits_only:
        return with_habits(games, keep=True), notes
    reviewed = with_judgements(games, effort, workers, progress)
    lacking = Counter(game.unjudgeable for game in reviewed if game.unjudgeable)
    return reviewed, notes + [
        f"Only habits are counted in {count(games, 'game')}: the search has no model of {what}."
        for what, games in lacking.items()
    ]


def sample_of(games: Sequence[GameFile]) -> list[GameFile]:
    """Enough games to show each player's habits unasked, and not hold up a large run's report."""
    taken, kept = Counter[tuple[str, object]](), []
    for game in sorted(games, key=lambda game: game.id):  # a digest, so the order is as if random
        places = {(name, game.board) for name in game.players}
        if any(taken[each] < SAMPLE for each in places):
            taken.update(places)
            kept.append(game)
    return kept


def with_habits(
    games: Sequence[GameFile], *, keep: bool, fresh: bool = False
) -> list[ReviewedGame]:
    """Count the games' habits, and add any judgements that are cached. Nothing is searched.

    With `keep` the counts are cached, and with `fresh` no cached count is trusted.
    """
    counts = {game: None if fresh else read_cache(game, Habits) for game in games}
    stale = [game for game, cached in counts.items() if not cached]
    counted = map_in_workers(partial(_count, keep), stale, least=_WORTH_WORKERS)
    for game, habits in zip(stale, counted, strict=True):
        if isinstance(habits, InputError | MismatchError):
            raise habits
        counts[game] = habits
    # A greater effort finds greater losses, so only the analyses of one are set side by side.
    judged = [read_cache(game, Judgements) for game in games]
    effort = max((each.effort for each in judged if each), default=0)
    judged = [each if each and each.effort == effort else None for each in judged]
    return [
        ReviewedGame(game, habits.seats, cache.turns if cache else None, habits.unjudgeable)
        for (game, habits), cache in zip(counts.items(), judged, strict=True)
        if habits
    ]


def _count(keep: bool, game: GameFile) -> Habits | InputError | MismatchError:
    try:
        with _naming(game):
            record = game.read()
            habits = Habits(seats=count_habits(record), unjudgeable=record.unjudgeable)
    except (InputError, MismatchError) as error:  # an executor would wrap it in a traceback
        return error
    if keep:
        write_cache(game, habits)
    return habits


def with_judgements(
    games: Sequence[GameFile],
    effort: int = EFFORT,
    workers: int | None = None,
    progress: Progress = silently,
    *,
    caches: bool = True,
) -> list[ReviewedGame]:
    """Review the games in full. Each is cached as it is done, so a run that is stopped resumes.

    Without `caches`, none is trusted and none is written.
    """
    reviewed, waiting = with_habits(games, keep=caches, fresh=not caches), []
    for game in reviewed:
        cached = read_cache(game.file, Judgements) if caches else None
        game.turns = cached.turns if cached and cached.effort == effort else None
        if game.turns is None and not game.unjudgeable:
            waiting.append(game)
    unkept = 0
    searches = _searches(waiting, effort, workers or default_workers())
    with reporting_lost_workers(), closing(searches):
        for done, (game, futures) in enumerate(searches):
            game.turns = []
            for future in futures:
                game.turns.append(future.result())
                progress(done + len(game.turns) / len(futures), len(waiting))
            judged = Judgements(effort=effort, turns=game.turns)
            unkept += caches and not write_cache(game.file, judged)
    if unkept:
        warning = f"The analysis of {count(unkept, 'game')} could not be saved beside the records."
        warnings.warn(warning, InputWarning, stacklevel=2)
    return reviewed


def _searches(
    games: Sequence[ReviewedGame], effort: int, workers: int
) -> Generator[tuple[ReviewedGame, list[Future[Judgement]]]]:
    """Each game with its turns, while enough of the next are queued to keep the workers busy."""
    if not games:
        return
    prepare_kernel()
    queued: deque[tuple[ReviewedGame, list[Future[Judgement]]]] = deque()
    with process_pool(workers) as pool:
        for game in games:
            with _naming(game.file):
                record = game.file.read()
                turns = list(played_turns(record))
            queued.append(
                (game, [pool.submit(_judge, t, effort, record.adjudication) for t in turns])
            )
            while (
                sum(len(futures) for _, futures in queued)
                > len(queued[0][1]) + _TURNS_AHEAD * workers
            ):
                yield queued.popleft()
        yield from queued


def _judge(turn: PlayedTurn, effort: int, adjudication: Adjudication) -> Judgement:
    with loading_the_kernel():
        from llm_arena.results.analysis.judging import judge  # only the workers load Numba

    return judge(turn, effort, adjudication)


@contextmanager
def _naming(game: GameFile) -> Iterator[None]:
    try:
        yield
    except MismatchError as error:
        raise MismatchError(f"{game.path}: {error}") from error
