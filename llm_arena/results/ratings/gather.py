"""Finding the games under some folders."""

import re
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from llm_arena.game.puzzles.making import Puzzle
from llm_arena.records.folder import ANALYSIS, GAMES, PLAN
from llm_arena.records.plans.plan import Plan, games_to_begin, read_plan, scheduled_games
from llm_arena.records.plans.positions import StoredPosition
from llm_arena.records.private import records_of
from llm_arena.records.replay import REPLAY
from llm_arena.records.summary import (
    RESULT,
    Summary,
    cached_summary,
    summarise_folder,
    write_result,
)
from llm_arena.records.transcript import TRANSCRIPT, has_begun
from llm_arena.support.collector import rare_collections
from llm_arena.support.errors import InputError
from llm_arena.support.files import copy_records, refuse_links
from llm_arena.support.processes import map_in_workers
from llm_arena.support.text import fingerprint

PAUSED = "paused"
CUT_SHORT = "in a block that the budget cut short"
_RUN_GAME = re.compile(r"\d{4,6}(-[\w.]*){2,4}$")
_WORTH_WORKERS = 100  # transcripts to read


@dataclass
class Found:
    """One recorded game."""

    folder: Path
    summary: Summary
    excluded: str | None = None  # why it is not rated
    labels: tuple[str, ...] = ()  # each seat's entrant, by a name that no other has
    puzzle: Puzzle | StoredPosition | None = None
    cached: bool = True  # whether its result file is up to date
    planned: bool = False  # whether it lies in its run, which will play the rest of its rotation
    in_suite: bool = False
    pending: bool = False  # whether it is unfinished, and a board's intervals allow for it
    board: int | None = None  # from 1, of the board whose wins, draws and losses count it

    @property
    def is_out_of_its_run(self) -> bool:
        """Headers of format version 1 name no run, so there the folder's name has to tell."""
        return not self.planned and bool(self.summary.run or _RUN_GAME.match(self.folder.name))

    @property
    def is_complete(self) -> bool:
        """Whether it is finished and its files were written. A kill can come between the two."""
        return self.summary.finished and (self.folder / RESULT).is_file()


@dataclass
class Source:
    """A tournament, or a single match."""

    folder: Path
    plan: Plan | None
    games: list[Found] = field(default_factory=list)
    not_begun: int = 0
    # Games that a person or agent has yet to finish. They bear on ratings, but are never shown.
    withheld: list[Found] = field(default_factory=list)

    @property
    def is_single_turns(self) -> bool:
        """Whether it holds attempts at puzzles or positions."""
        planned = self.plan and self.plan.config.single_turns
        return bool(planned) or any(game.summary.is_single_turn for game in self.games[:1])


@rare_collections()
def gather(
    folders: Sequence[Path],
    *,
    but: Path | None = None,
    single_turns: bool = False,
    caches: bool = True,
) -> list[Source]:
    """The tournaments and matches under the folders, apart from `but` and unwanted single turns.

    Without `caches`, every transcript is read, whatever the result files say.
    """
    sources: dict[Path, Source] = {}
    for folder in folders:
        if not folder.is_dir():
            raise InputError(
                f"{folder} is not a folder. Give one that a tournament or match named."
            )
        found = list(record_folders(folder, but and but.resolve()))
        if not found:
            raise InputError(f"No tournament or match is in {folder}.")
        new = (each for each in found if each.resolve() not in sources)
        sources |= {each.resolve(): _read(each, caches) for each in new}
    kept = [source for source in sources.values() if single_turns or not source.is_single_turns]
    if not kept:
        raise InputError(
            "Puzzles and positions give no ratings. `llm-arena resume DIR` shows their scores."
        )
    return [source for source in kept if source.plan or source.games or source.withheld]


def games_digest(sources: Sequence[Source]) -> str:
    """Names the games from which a leaderboard or a report was worked out."""
    return fingerprint(sorted(game.summary.id for source in sources for game in source.games))


def record_folders(folder: Path, but: Path | None = None) -> Iterator[Path]:
    if (folder / PLAN).exists() or (records_of(folder) / TRANSCRIPT).exists():
        yield folder
        return
    for each in sorted(folder.iterdir()):
        passed_over = each.is_symlink() or each.name.startswith(".") or each.resolve() == but
        if each.is_dir() and not passed_over:
            yield from record_folders(each, but)


def copy_source(source: Source, target: Path) -> None:
    """Copy its plan and its games' records, with their analysis."""
    if source.plan:
        copy_records(source.folder, target, [PLAN], within=source.folder)
    for game in source.games:
        place = target / game.folder.relative_to(source.folder)
        if place.resolve() != game.folder.resolve():
            refuse_links(target, place)
        copy_records(
            game.folder, place, [TRANSCRIPT, REPLAY, RESULT, ANALYSIS], within=source.folder
        )
        if not game.cached and (place / RESULT).is_file():
            write_result(place, game.summary)


def _read(folder: Path, caches: bool) -> Source:
    plan = read_plan(folder) if (folder / PLAN).exists() else None
    read = (
        (game, cached_summary(game) if caches else None) for game, _, _ in _places(folder, plan)
    )
    cached = {game: summary for game, summary in read if summary or has_begun(game)}
    stale = [game for game in cached if not cached[game]]
    fresh = dict(
        zip(stale, map_in_workers(summarise_folder, stale, least=_WORTH_WORKERS), strict=True)
    )
    return source_of(folder, plan, {game: cached[game] or fresh[game] for game in cached}, fresh)


def source_of(
    folder: Path, plan: Plan | None, summaries: Mapping[Path, Summary], stale: Container[Path] = ()
) -> Source:
    """A run or match, given its games' summaries, and those whose result files are out of date."""
    source, places = Source(folder, plan), list(_places(folder, plan))
    begun = [place for place in places if place[0] in summaries]
    source.not_begun = len(places) - len(begun)
    if plan:
        source.not_begun += sum(games_to_begin(plan, stage) for stage in plan.stages)
    for game, cut_short, puzzle in begun:
        summary = summaries[game]
        excluded = CUT_SHORT if cut_short else None if summary.finished else PAUSED
        home = game if plan else folder
        found = Found(
            home, summary, excluded, puzzle=puzzle, cached=game not in stale, planned=bool(plan)
        )
        found.in_suite = bool(plan and plan.suite)
        secret = not summary.finished and any(each.traits.is_guest for each in summary.players)
        (source.withheld if secret or home != game else source.games).append(found)
    return source


def _places(
    folder: Path, plan: Plan | None
) -> Iterator[tuple[Path, bool, Puzzle | StoredPosition | None]]:
    """Each game's folder, whether the budget cut its block short, and its puzzle or position."""
    if plan is None:
        yield records_of(folder), False, None
        return
    games = folder / GAMES
    for stage in plan.stages:
        for game in scheduled_games(plan, stage):
            puzzle = plan.config.single_turns[game.block] if plan.config.single_turns else None
            yield games / game.name, stage.is_cut_short(game.block), puzzle
