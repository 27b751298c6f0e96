"""Verifying any record: one game, a tournament, or a published leaderboard."""

from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

from llm_arena.errors import InputError, MismatchError
from llm_arena.ratings.board import LEADERBOARD, LEADERBOARD_VERSION, Leaderboard
from llm_arena.ratings.gather import Source, gather
from llm_arena.ratings.report import REPORT, REPORT_VERSION, make_report
from llm_arena.ratings.summary import RESULT, has_begun, read_result, summarise
from llm_arena.records.difference import first_difference
from llm_arena.records.folder import GAMES, PLAN
from llm_arena.records.journal import TRANSCRIPT
from llm_arena.records.reading import check_version, read_json
from llm_arena.records.replay import REPLAY
from llm_arena.runs.arguments import checked
from llm_arena.runs.header import Header, read_match
from llm_arena.runs.verify import Verified, verify_file, verify_match
from llm_arena.schedule.fixtures import fixtures, header_for
from llm_arena.schedule.plan import Plan
from llm_arena.schedule.suites import load_suite
from llm_arena.workers import map_in_workers

_ROUNDING = 0.11  # figures have one decimal, and another machine may round the other way


@checked
def verify(path: str | PathLike[str], *, bots: bool = False) -> Verified:
    """Check a replay (ours or upstream's), a transcript, a match, a tournament or a site.

    With `bots`, each bot thinks again, and must choose its recorded actions. Raises MismatchError
    at the first difference, and InputError if the path is not such a record.
    """
    path = Path(path)
    if not _is_rated(path):
        return _game(bots, (path, None))
    sources = gather([path], puzzles=True)
    planned = [pair for source in sources for pair in _planned(source)]
    games = list(map_in_workers(partial(_game, bots), planned))
    for source in sources:
        _check_report(source)
    rated = [source for source in sources if not source.is_puzzles]
    warnings = tuple(_check_ratings(path / LEADERBOARD, rated).warnings)
    finished = all(game.finished for game in games) and not any(s.not_begun for s in sources)
    actions = sum(game.actions for game in games)
    return Verified(actions, finished, len(games), rated=bool(rated), warnings=warnings)


def find_records(path: Path) -> list[Path]:
    """The path itself if it is one record, or else the records below it."""
    own = (TRANSCRIPT, REPLAY)
    if not path.is_dir() or _is_rated(path) or any((path / name).exists() for name in own):
        return [path]
    inside = sorted(each for each in path.iterdir() if not each.name.startswith("."))
    folders = [each for each in inside if each.is_dir() and not each.is_symlink()]
    files = [each for each in inside if each.is_file() and each.suffix in (".json", ".jsonl")]
    return files + [record for folder in folders for record in find_records(folder)]


def _is_rated(path: Path) -> bool:
    return (path / PLAN).is_file() or (path / LEADERBOARD).is_file()


def _planned(source: Source) -> list[tuple[Path, Header | None]]:
    """Each game that has begun, with the header that it should have."""
    plan, games = source.plan, source.folder / GAMES
    if plan is None:
        return [(game.folder, None) for game in source.games]
    _check_suite(source.folder / PLAN, plan)
    expected = {each.name: each for stage in plan.stages for each in fixtures(plan, stage)}
    for stray in sorted(games.glob("*")):
        if stray.name not in expected and has_begun(stray):
            raise MismatchError(f"{stray} is not a game of this tournament.")
    return [(game.folder, header_for(plan, expected[game.folder.name])) for game in source.games]


def _check_suite(path: Path, plan: Plan) -> None:
    if plan.suite and plan.course.model_dump() != load_suite(plan.suite).course.model_dump():
        raise MismatchError(f"{path}: its conditions are not those of the suite {plan.suite}.")


def _game(bots: bool, game: tuple[Path, Header | None]) -> Verified:
    path, planned = game
    transcript = path / TRANSCRIPT
    if (path / RESULT).is_file() and not transcript.is_file():
        raise MismatchError(f"{path} has a result, but no transcript to bear it out.")
    if not transcript.exists():
        return verify_file(path, bots=bots)
    header, entries = read_match(transcript)
    verified = verify_match(path, header, entries, bots=bots)
    if planned and not planned.is_same_game(header):
        raise MismatchError(f"{path} is not the game that the tournament has in that place.")
    if (path / RESULT).is_file():
        stored, actual = read_result(path / RESULT), summarise(transcript, header, entries)
        if stored != actual:
            difference = first_difference(
                stored.model_dump(mode="json"), actual.model_dump(mode="json")
            )
            raise MismatchError(f"{path / RESULT}: {difference or 'it has counts too many'}.")
    return verified


def _check_report(source: Source) -> None:
    path, report = source.folder / REPORT, make_report(source)
    if report and path.is_file():
        stored, actual = read_json(path), report.to_dict()
        check_version(path, stored, REPORT_VERSION)
        actual.pop("warnings", None)  # their wording may change between releases
        if difference := first_difference(stored, actual, close=_is_rounding):
            raise MismatchError(f"{path}: {difference}.")


def _check_ratings(path: Path, sources: list[Source]) -> Leaderboard:
    from llm_arena.ratings.assemble import assemble  # NumPy and SciPy are needed only now

    if not path.is_file():  # a run that was killed has none
        return assemble(sources)
    stored = read_json(path)
    check_version(path, stored, LEADERBOARD_VERSION)
    if not isinstance(stored.get("methods"), dict):
        raise InputError(f"{path} is not a leaderboard.")
    leaderboard = assemble(sources, pool=stored["methods"].get("pooled") is True)
    actual = leaderboard.to_dict()
    figures: dict[str, Any] = {key: actual[key] for key in ("players", "boards")}
    figures["methods"] = {
        key: actual["methods"][key] for key in ("games", "exclusions", "entrants")
    }
    if difference := first_difference(stored, figures, close=_is_rounding):
        raise MismatchError(f"{path}: {difference}.")
    return leaderboard


def _is_rounding(place: str, recorded: float, actual: float) -> bool:
    in_points = place.endswith(("rating", "low", "high", "difference", "advantage"))
    return in_points and abs(recorded - actual) < _ROUNDING
