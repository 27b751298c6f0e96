"""Finding the games under some folders."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from llm_arena.collector import rare_collections
from llm_arena.errors import InputError
from llm_arena.players.spec import GUESTS
from llm_arena.puzzles.making import Puzzle
from llm_arena.ratings.summary import RESULT, Summary, has_begun, read_summary
from llm_arena.records.folder import GAMES, PLAN
from llm_arena.records.journal import TRANSCRIPT
from llm_arena.records.replay import REPLAY
from llm_arena.records.writing import copy_records, refuse_links
from llm_arena.schedule.fixtures import fixtures, games_to_begin
from llm_arena.schedule.plan import Plan, read_plan

PAUSED = "paused"
CUT_SHORT = "in a block that the budget cut short"


@dataclass
class Found:
    folder: Path
    summary: Summary
    excluded: str | None = None  # why it is not rated
    labels: tuple[str, ...] = ()  # each seat's entrant, by a name that no other has
    puzzle: Puzzle | None = None


@dataclass
class Source:
    """A tournament, or a single match."""

    folder: Path
    plan: Plan | None
    games: list[Found] = field(default_factory=list)
    not_begun: int = 0

    @property
    def is_puzzles(self) -> bool:
        planned = self.plan and self.plan.course.puzzles
        return bool(planned) or any(game.summary.goal for game in self.games[:1])


@rare_collections()
def gather(
    folders: Sequence[Path], *, but: Path | None = None, puzzles: bool = False
) -> list[Source]:
    """`but` is passed over if it is below one of the folders, as are puzzles unless wanted."""
    sources: dict[Path, Source] = {}
    for folder in folders:
        if not folder.is_dir():
            raise InputError(
                f"{folder} is not a folder. Give one that a tournament or match named."
            )
        found = list(record_folders(folder, but and but.resolve()))
        if not found:
            raise InputError(f"No tournament or match is in {folder}.")
        sources |= {each.resolve(): _read(each) for each in found if each.resolve() not in sources}
    kept = [source for source in sources.values() if puzzles or not source.is_puzzles]
    if not kept:
        raise InputError(
            "Puzzles give no ratings. `llm-arena resume DIR` shows their scores again."
        )
    return [source for source in kept if source.plan or source.games]


def record_folders(folder: Path, but: Path | None = None) -> Iterator[Path]:
    if (folder / PLAN).exists() or (folder / TRANSCRIPT).exists():
        yield folder
        return
    for each in sorted(folder.iterdir()):
        passed_over = each.is_symlink() or each.name.startswith(".") or each.resolve() == but
        if each.is_dir() and not passed_over:
            yield from record_folders(each, but)


def copy_source(source: Source, target: Path) -> None:
    """Copy its plan and its games' records."""
    if source.plan:
        copy_records(source.folder, target, [PLAN], within=source.folder)
    for game in source.games:
        place = target / game.folder.relative_to(source.folder)
        if place.resolve() != game.folder.resolve():
            refuse_links(target, place)
        copy_records(game.folder, place, [TRANSCRIPT, REPLAY, RESULT], within=source.folder)


def _read(folder: Path) -> Source:
    source = Source(folder, read_plan(folder) if (folder / PLAN).exists() else None)
    if source.plan is None:
        _add(source, folder, cut_short=False)
        return source
    games, puzzles = folder / GAMES, source.plan.course.puzzles
    for stage in source.plan.stages:
        source.not_begun += games_to_begin(source.plan, stage)
        for fixture in fixtures(source.plan, stage):
            _add(
                source,
                games / fixture.name,
                cut_short=stage.is_cut_short(fixture.block),
                puzzle=puzzles[fixture.block] if puzzles else None,
            )
    return source


def _add(source: Source, folder: Path, *, cut_short: bool, puzzle: Puzzle | None = None) -> None:
    if not has_begun(folder):
        source.not_begun += 1
        return
    summary = read_summary(folder)
    if not summary.finished and any(each.kind in GUESTS for each in summary.players):
        return  # a person or an agent is still playing it, and must not see it
    excluded = CUT_SHORT if cut_short else None if summary.finished else PAUSED
    source.games.append(Found(folder, summary, excluded, puzzle=puzzle))
