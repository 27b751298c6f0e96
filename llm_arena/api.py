"""What the commands do, as Python functions."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from functools import cached_property, partial
from os import fspath
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import InstanceOf

from llm_arena.game.puzzles.making import DEFAULT_PUZZLES
from llm_arena.players.own import OwnPlayer
from llm_arena.prompting.packs import DEFAULT_PACK
from llm_arena.records.checks import Verified
from llm_arena.records.header import Entrant
from llm_arena.results.analysis.games import leaderboard_of
from llm_arena.results.analysis.results import Analysis
from llm_arena.results.analysis.running import EFFORT, review_paths
from llm_arena.results.analysis.sample import difference_figures, sampled_profiles
from llm_arena.results.export import exporting
from llm_arena.results.export.figures import Tables
from llm_arena.results.export.rows import Refusals
from llm_arena.results.ratings.board import Leaderboard
from llm_arena.results.ratings.gather import gather
from llm_arena.runs.kinds.comparison import SAME_PROMPTS, are_alike, comparison_plan
from llm_arena.runs.kinds.positions import position_plan
from llm_arena.runs.kinds.puzzles import puzzle_plan
from llm_arena.runs.kinds.rating import DEFAULT_MARGIN, rating_plan
from llm_arena.runs.match.amendments import Amendments
from llm_arena.runs.match.blocking import run_blocking
from llm_arena.runs.match.session import MatchResult, MatchSession, begin, reopen
from llm_arena.runs.match.setup import set_up
from llm_arena.runs.planning.roster import told_apart
from llm_arena.runs.planning.tournament_file import UNTUNED_SEED
from llm_arena.runs.positions.sets import DEFAULT_POSITIONS
from llm_arena.runs.scheduling.prepare import (
    TournamentSetup,
    check_new_run,
    prepare,
    prepare_plan,
    prepare_resume,
)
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
from llm_arena.support.errors import ArenaError, InputError, InputWarning

Players = Annotated[
    Sequence[str | InstanceOf[OwnPlayer]], 'a list of players, such as "bot:greedy" or an OwnPlayer'
]
Player = Annotated[str | InstanceOf[OwnPlayer], 'a player, such as "bot:greedy" or an OwnPlayer']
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
    If `out` holds the same tournament already, that is continued.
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
    player: Player,
    *,
    margin: Number = DEFAULT_MARGIN,
    budget: Number | None = None,
    seed: WholeNumber = UNTUNED_SEED,
    out: FilePath | None = None,
    concurrency: WholeNumber | None = None,
    workers: WholeNumber | None = None,
) -> TournamentResult:
    """Find one player's rating. The arguments are those of `llm-arena rate`."""
    folder = _run_folder(out, budget)
    plan = rating_plan(player, margin=margin, seed=seed, budget=budget)
    return _play(prepare_plan(plan, folder, [player]), concurrency, workers)


@validated
def positions(
    players: Players,
    *,
    count: WholeNumber = DEFAULT_POSITIONS,
    seed: WholeNumber = UNTUNED_SEED,
    budget: Number | None = None,
    out: FilePath | None = None,
    concurrency: WholeNumber | None = None,
    workers: WholeNumber | None = None,
) -> TournamentResult:
    """Score players on single turns from real games, as `llm-arena positions` does."""
    folder = _run_folder(out, budget)
    plan = position_plan(_entrants(players), how_many=count, seed=seed, budget=budget)
    return _play(prepare_plan(plan, folder, players), concurrency, workers)


@validated
def puzzles(
    players: Players,
    *,
    count: WholeNumber = DEFAULT_PUZZLES,
    seed: WholeNumber = UNTUNED_SEED,
    budget: Number | None = None,
    out: FilePath | None = None,
    concurrency: WholeNumber | None = None,
    workers: WholeNumber | None = None,
) -> TournamentResult:
    """Score players on one-turn puzzles, as `llm-arena puzzles` does."""
    folder = _run_folder(out, budget)
    plan = puzzle_plan(_entrants(players), how_many=count, seed=seed, budget=budget)
    return _play(prepare_plan(plan, folder, players), concurrency, workers)


@validated
def compare(
    a: Player,
    b: Player,
    *,
    against: Player | None = None,
    positions: Flag = False,
    puzzles: Flag = False,
    min_effect: Number | None = None,
    max_pairs: WholeNumber | None = None,
    budget: Number | None = None,
    seed: WholeNumber = UNTUNED_SEED,
    map: NameOrFile | None = None,
    fog: Flag | None = None,
    max_turns: WholeNumber | None = None,
    settle: Flag = False,
    rules: NameOrFile | None = None,
    out: FilePath | None = None,
    concurrency: WholeNumber | None = None,
    workers: WholeNumber | None = None,
) -> TournamentResult:
    """Play pairs of games until it is clear which player is better, as `llm-arena compare` does."""
    folder = _run_folder(out, budget)
    conditions = {
        "maps": map and [fspath(map)],
        "fog": fog,
        "max_turns": max_turns,
        "rules": rules and fspath(rules),
        "settle": settle or None,
    }
    plan = comparison_plan(
        a, b, against=against, puzzles=puzzles, positions=positions, conditions=conditions,
        seed=seed, pairs=max_pairs, min_effect=min_effect, budget=budget,
    )  # fmt: skip
    if are_alike(plan):
        warnings.warn(SAME_PROMPTS, InputWarning, stacklevel=2)
    players = [a, b] if against is None else [a, b, against]
    return _play(prepare_plan(plan, folder, players), concurrency, workers)


def _run_folder(out: FilePath | None, budget: float | None) -> Path | None:
    check_new_run(folder := None if out is None else Path(out), budget)
    return folder


def _entrants(players: Players) -> list[Entrant]:
    if not players:
        raise InputError('Name at least one player, as in ["bot:greedy"].')
    return told_apart(players)


def _play(setup: TournamentSetup, concurrency: int | None, workers: int | None) -> TournamentResult:
    setup.set_pace(concurrency, workers)
    return _reviewed(run_blocking(run(setup, confirm=lambda question: False)), workers)


def _reviewed(result: TournamentResult, workers: int | None) -> TournamentResult:
    """Add to a comparison the difference in its players' loss."""
    if (report := result.report) and report.review == "difference":
        players = []
        try:
            if result.status == "finished":
                players = sampled_profiles(gather([result.dir]), report.habits_of, workers=workers)
        except ArenaError as error:  # the result stands without it
            warnings.warn(f"No turns were judged. {error}", InputWarning, stacklevel=2)
        report.figures |= difference_figures(players)
    return result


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
    result = run_blocking(run(setup, confirm=lambda question: yes, cluster=cluster))
    return _reviewed(result, workers)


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


@dataclass(frozen=True)
class Export:
    """The tables of some games: `games`, `turns`, `calls`, `events` and `chat`."""

    files: dict[str, Path]  # by table; empty unless `out` was given
    _read: Callable[[], Tables] = field(repr=False)

    @cached_property
    def tables(self) -> Tables:
        """Each as a list of rows for `pandas.DataFrame`."""
        return self._read()


@validated
def export(
    *folders: FilePath,
    out: FilePath | None = None,
    format: Annotated[Literal["csv", "jsonl", "parquet"], "csv, jsonl or parquet"] = "csv",
    player: Annotated[str | Sequence[str], "a name or a list of names"] = (),
    winners: Flag = False,
    refusals: Annotated[Refusals, "any, none or some"] = "any",
    max_loss: Number | None = None,
    prompt: NameOrFile = DEFAULT_PACK,
) -> Export:
    """The tables of `llm-arena export`. They are written to files only if `out` is given."""
    if not folders:
        raise InputError("Name a match or a run to export.")
    paths, names = [*map(Path, folders)], [player] if isinstance(player, str) else player
    selection = exporting.select(names, winners, refusals, max_loss, fspath(prompt))
    if out is None:
        tables = exporting.read_tables(paths, selection)
        return Export({}, lambda: tables)
    written = exporting.export(paths, Path(out), format, selection)
    # Files may be for more rows than fit in memory, so those are read only when asked for.
    later = partial(exporting.read_tables, paths, selection)
    return Export({path.stem: path for path in written}, later)


@validated
def verify(path: FilePath, *, bots: Flag = False) -> Verified:
    """Check a replay (ours or upstream's), a transcript, a match, a tournament or a site.

    With `bots`, each bot thinks again, and must choose its recorded actions. Raises MismatchError
    at the first difference, and InputError if the path is not such a record.
    """
    return verify_record(Path(path), bots=bots)
