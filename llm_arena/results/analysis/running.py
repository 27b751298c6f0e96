"""Reviewing many games: from their caches where that can be done, and else over the cores."""

import warnings
from collections import Counter, deque
from collections.abc import Callable, Collection, Generator, Iterator, Sequence
from concurrent.futures import Future
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

from llm_arena.game.outcome import Adjudication
from llm_arena.results.analysis.caches import (
    Habits,
    Judged,
    add_analyses,
    read_analyses,
    read_cache,
    write_cache,
)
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
_LEAST_EFFORT, MOST_EFFORT = 100, 10**9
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
    effort: int | None = None  # with which its turns were judged


class _Job(NamedTuple):
    game: ReviewedGame
    seats: list[int]  # that are to be judged
    done: list[int]  # and those that have been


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
    if not _LEAST_EFFORT <= effort <= MOST_EFFORT:
        raise InputError(f"effort takes {_LEAST_EFFORT:,} to {MOST_EFFORT:,}, not {effort}.")
    if workers is not None and workers < 1:
        raise InputError(f"workers takes a number from 1, not {workers}.")
    games, notes = find_games(paths)
    if habits_only:
        return with_habits(games, keep=True), notes
    reviewed = with_judgements(games, effort, workers, progress)
    lacking = Counter(game.unjudgeable for game in reviewed if game.unjudgeable)
    return reviewed, notes + [
        f"No turn is judged in {count(games, 'game')}: the search has no model of {what}."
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
    # A greater effort finds greater losses, so the games show the one that most of them have.
    analyses = [read_analyses(game) for game in counts]
    seats = Counter(each.effort for own in analyses for each in own for _ in each.seats)
    usual = max(seats, key=lambda effort: (seats[effort], effort), default=0)
    shown = [
        max(own, key=lambda each: (len(each.seats), each.effort == usual), default=None)
        for own in analyses
    ]
    return [
        ReviewedGame(
            game, habits.seats, judged.turns if judged else None, habits.unjudgeable,
            judged.effort if judged else None,
        )
        for (game, habits), judged in zip(counts.items(), shown, strict=True)
        if habits
    ]  # fmt: skip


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


def is_judged(game: GameFile) -> bool:
    """Whether `with_judgements` would by default find it all cached, and so write nothing."""
    in_full = (each.effort == EFFORT and {1, 2} <= {*each.seats} for each in read_analyses(game))
    return any(in_full) and read_cache(game, Habits) is not None


def with_judgements(
    games: Sequence[GameFile],
    effort: int = EFFORT,
    workers: int | None = None,
    progress: Progress = silently,
    *,
    caches: bool = True,
    players: Collection[str] = (),
    seats: Collection[int] = (1, 2),
) -> list[ReviewedGame]:
    """Review the games in full. Each is cached as it is done, so a run that is stopped resumes.

    Without `caches`, none is trusted and none is written. Only the turns of `seats` need be judged,
    and if `players` are named, only theirs.
    """
    reviewed, waiting = with_habits(games, keep=caches, fresh=not caches), list[_Job]()
    for game in reviewed:
        analyses = read_analyses(game.file) if caches else []
        cached = next((each for each in analyses if each.effort == effort), None)
        game.turns, game.effort = (cached.turns, effort) if cached else (None, None)
        done = cached.seats if cached else []
        wanted = [
            n for n, name in enumerate(game.file.players, 1) if name in players or not players
        ]
        if (due := [n for n in wanted if n in seats and n not in done]) and not game.unjudgeable:
            waiting.append(_Job(game, due, done))
    unkept = 0
    searches = _searches(waiting, effort, workers or default_workers())
    with reporting_lost_workers(), closing(searches):
        for number, ((game, due, done), futures) in enumerate(searches):
            turns = list(game.turns or ())
            for finished, future in enumerate(futures, 1):
                turns.append(future.result())
                progress(number + finished / len(futures), len(waiting))
            game.turns, game.effort = sorted(turns, key=lambda t: t.ply), effort
            judged = Judged(effort=effort, seats=sorted(due + done), turns=game.turns)
            unkept += caches and not add_analyses(game.file, [judged])
    if unkept:
        warning = f"The analysis of {count(unkept, 'game')} could not be saved beside the records."
        warnings.warn(warning, InputWarning, stacklevel=2)
    return reviewed


def _searches(
    jobs: Sequence[_Job], effort: int, workers: int
) -> Generator[tuple[_Job, list[Future[Judgement]]]]:
    """Each game with its turns, while enough of the next are queued to keep the workers busy."""
    if not jobs:
        return
    prepare_kernel()
    queued: deque[tuple[_Job, list[Future[Judgement]]]] = deque()
    with process_pool(workers) as pool:
        for job in jobs:
            with _naming(job.game.file):
                record = job.game.file.read()
                turns = [each for each in played_turns(record) if each.seat in job.seats]
            queued.append(
                (job, [pool.submit(_judge, t, effort, record.adjudication) for t in turns])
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
