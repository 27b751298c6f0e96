"""Matches, tournaments, leaderboards, reviews and verifying, from Python."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from os import fspath
from pathlib import Path
from typing import Annotated, Any

from pydantic import InstanceOf

from llm_arena.players.own import OwnPlayer
from llm_arena.records.checks import Verified
from llm_arena.results.analysis.games import leaderboard_of
from llm_arena.results.analysis.results import Analysis
from llm_arena.results.analysis.running import EFFORT, review_paths
from llm_arena.results.ratings.board import Leaderboard
from llm_arena.results.ratings.gather import gather
from llm_arena.runs.kinds.rating import DEFAULT_MARGIN, rating_plan
from llm_arena.runs.match.amendments import Amendments
from llm_arena.runs.match.blocking import run_blocking
from llm_arena.runs.match.session import MatchResult, MatchSession, begin, reopen
from llm_arena.runs.match.setup import set_up
from llm_arena.runs.planning.tournament_file import UNTUNED_SEED
from llm_arena.runs.scheduling.prepare import check_new_run, prepare, prepare_plan, prepare_resume
from llm_arena.runs.scheduling.run import TournamentResult, run
from llm_arena.runs.verification import verify_record
from llm_arena.support.arguments import (
    FilePath,
    Flag,
    NameOrFile,
    Number,
    Start,
    Teams,
    Text,
    WholeNumber,
    validated,
)
from llm_arena.support.errors import InputError

Players = Annotated[
    Sequence[str | InstanceOf[OwnPlayer]], 'a list of players, such as "bot:greedy" or an OwnPlayer'
]
Moves = Annotated[Mapping[str, str], "a dictionary from old addresses to new ones"]


@validated
def play_match(
    players: Players,
    *,
    map: NameOrFile | None = None,
    seed: WholeNumber | None = None,
    fog: Flag | None = None,
    max_turns: WholeNumber | None = None,
    settle: Flag = False,
    rules: NameOrFile | None = None,
    teams: Teams | None = None,
    budget: Number | None = None,
    start_from: Start | None = None,
    at: WholeNumber | None = None,
    out: FilePath | None = None,
) -> MatchResult:
    """Play one game and record it. The arguments and defaults are those of `llm-arena match`.

    Bad input raises InputError before anything is spent. A game that cannot go on comes back with
    the status "paused". Ctrl-C pauses it too, and then raises KeyboardInterrupt as usual.
    """
    header = set_up(
        players, map=map, seed=seed, fog=fog, max_turns=max_turns, rules=rules, teams=teams,
        budget=budget, start_from=start_from, at=at, settle=settle,
    )  # fmt: skip
    return run_blocking(_unattended(begin(header, None if out is None else Path(out), players)))


@validated
def resume_match(
    folder: FilePath,
    *,
    players: Players = (),
    budget: Number | None = None,
    timeout: Number | None = None,
    forfeit: Flag = False,
    base_url: Moves | None = None,
    pack: FilePath | None = None,
) -> MatchResult:
    """Continue a match. Records hold no code, so pass any `players` of your own again.

    `budget` replaces the cap on the match's whole cost.
    """
    opened = reopen(
        Path(folder), players=players, budget=budget, timeout=timeout, forfeit=forfeit,
        amendments=Amendments(base_url or {}, Path(pack) if pack else None),
    )  # fmt: skip
    return run_blocking(_unattended(opened))


async def _unattended(opened: AbstractAsyncContextManager[MatchSession]) -> MatchResult:
    async with opened as session:
        if session.header.has_guests and not session.over:
            raise InputError("People and MCP agents play through the llm-arena command.")
        return await session.play()


@validated
def run_tournament(
    source: Annotated[FilePath | Mapping[str, Any], "a path or a dictionary"],
    *,
    out: FilePath | None = None,
    add: Players = (),
    bots_only: Flag = False,
    budget: Number | None = None,
    rules: NameOrFile | None = None,
    concurrency: WholeNumber | None = None,
    workers: WholeNumber | None = None,
    cluster: Text | None = None,
    yes: Flag = False,
) -> TournamentResult:
    """Play a tournament. The arguments are those of `llm-arena tournament`.

    `source` is a tournament file, a dictionary with a file's keys, or with `add` a run's folder.
    Bad input raises InputError before anything is spent. A run with games left comes back with the
    status "paused". Ctrl-C pauses it too, and then raises KeyboardInterrupt as usual.
    """
    folder = None if out is None else Path(out)
    chosen = None if rules is None else fspath(rules)
    setup = prepare(
        source,
        out=folder,
        add=add,
        bots_only=bots_only,
        budget=budget,
        rules=chosen,
        confirm=lambda question: yes,
    )
    setup.set_pace(concurrency, workers)
    return run_blocking(run(setup, confirm=lambda question: yes, cluster=cluster))


@validated
def rate(
    player: Annotated[
        str | InstanceOf[OwnPlayer], 'a player, such as "bot:greedy" or an OwnPlayer'
    ],
    *,
    margin: Number = DEFAULT_MARGIN,
    budget: Number | None = None,
    seed: WholeNumber = UNTUNED_SEED,
    out: FilePath | None = None,
    concurrency: WholeNumber | None = None,
    workers: WholeNumber | None = None,
) -> TournamentResult:
    """Find one player's rating. The arguments are those of `llm-arena rate`."""
    check_new_run(folder := None if out is None else Path(out), budget)
    setup = prepare_plan(rating_plan(player, margin=margin, seed=seed, budget=budget), folder)
    setup.own = [player]
    setup.set_pace(concurrency, workers)
    return run_blocking(run(setup, confirm=lambda question: False))


@validated
def resume_tournament(
    folder: FilePath,
    *,
    players: Players = (),
    budget: Number | None = None,
    timeout: Number | None = None,
    forfeit: Flag = False,
    base_url: Moves | None = None,
    pack: FilePath | None = None,
    concurrency: WholeNumber | None = None,
    workers: WholeNumber | None = None,
    cluster: Text | None = None,
    yes: Flag = False,
) -> TournamentResult:
    """Continue a tournament. Records hold no code, so pass any `players` of your own again."""
    setup = prepare_resume(
        Path(folder), budget=budget, timeout=timeout, own=players, forfeit=forfeit,
        amendments=Amendments(base_url or {}, Path(pack) if pack else None),
    )  # fmt: skip
    setup.set_pace(concurrency, workers)
    return run_blocking(run(setup, confirm=lambda question: yes, cluster=cluster))


@validated
def leaderboard(*folders: FilePath, pool: Flag = False) -> Leaderboard:
    """Rate the games under the folders. `pool` rates those of different fingerprints together."""
    from llm_arena.results.ratings.assemble import assemble  # NumPy and SciPy are needed only now

    return assemble(gather([Path(folder) for folder in folders]), pool=pool)


@validated
def analyse(
    *paths: FilePath,
    habits_only: Flag = False,
    effort: WholeNumber = EFFORT,
    workers: WholeNumber | None = None,
) -> Analysis:
    """Review every turn of some games. The arguments are those of `llm-arena analyse`."""
    places = [Path(each) for each in paths]
    games, notes = review_paths(places, habits_only, effort, workers)
    return Analysis.of(games, notes, leaderboard_of(places))


@validated
def verify(path: FilePath, *, bots: Flag = False) -> Verified:
    """Check a replay (ours or upstream's), a transcript, a match, a tournament or a site.

    With `bots`, each bot thinks again, and must choose its recorded actions. Raises MismatchError
    at the first difference, and InputError if the path is not such a record.
    """
    return verify_record(Path(path), bots=bots)
