"""Tournaments and leaderboards from Python."""

from collections.abc import Sequence
from os import PathLike, fspath
from pathlib import Path

from llm_arena.players.own import OwnPlayer
from llm_arena.ratings.board import Leaderboard
from llm_arena.ratings.gather import gather
from llm_arena.runs.arguments import checked
from llm_arena.runs.blocking import run_blocking
from llm_arena.tournament.preparing import Source, prepare, prepare_resume
from llm_arena.tournament.runner import run
from llm_arena.tournament.tracking import TournamentResult


@checked
def run_tournament(
    source: Source,
    *,
    out: str | PathLike[str] | None = None,
    add: Sequence[str | OwnPlayer] = (),
    bots_only: bool = False,
    budget: float | None = None,
    rules: str | PathLike[str] | None = None,
    concurrency: int | None = None,
    workers: int | None = None,
    cluster: str | None = None,
    yes: bool = False,
) -> TournamentResult:
    """Play a tournament. The arguments are those of `llm-arena tournament`.

    `source` is a tournament file, a dictionary with a file's keys, or with `add` a run's folder.
    Bad input raises InputError before anything is spent. A run with games left comes back with the
    status "paused". Ctrl-C pauses it too, and then raises KeyboardInterrupt as usual.
    """
    folder = None if out is None else Path(out)
    chosen = None if rules is None else fspath(rules)
    prepared = prepare(
        source, out=folder, add=add, bots_only=bots_only, budget=budget, rules=chosen
    )
    prepared.set_pace(concurrency, workers)
    return run_blocking(run(prepared, confirm=lambda question: yes, cluster=cluster))


@checked
def resume_tournament(
    folder: str | PathLike[str],
    *,
    players: Sequence[OwnPlayer] = (),
    budget: float | None = None,
    timeout: float | None = None,
    concurrency: int | None = None,
    workers: int | None = None,
    cluster: str | None = None,
    yes: bool = False,
) -> TournamentResult:
    """Continue a tournament. Records hold no code, so pass any `players` of your own again."""
    prepared = prepare_resume(Path(folder), budget=budget, timeout=timeout, own=players)
    prepared.set_pace(concurrency, workers)
    return run_blocking(run(prepared, confirm=lambda question: yes, cluster=cluster))


@checked
def leaderboard(*folders: str | PathLike[str], pool: bool = False) -> Leaderboard:
    """Rate the games under the folders. `pool` rates those of different fingerprints together."""
    from llm_arena.ratings.assemble import assemble  # NumPy and SciPy are needed only now

    return assemble(gather([Path(folder) for folder in folders]), pool=pool)
