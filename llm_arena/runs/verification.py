"""Verifying any record: a file, a match, a tournament, or a published leaderboard."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from llm_arena.game.difference import first_difference
from llm_arena.game_loop import GameLoop
from llm_arena.records.checks import Verified, check_derived_files, check_json, check_transcript
from llm_arena.records.folder import GAMES, PLAN
from llm_arena.records.header import Header
from llm_arena.records.migrations import LEADERBOARD_FORMAT, REPORT_FORMAT, migrate
from llm_arena.records.plans.plan import Plan, header_for, scheduled_games
from llm_arena.records.private import STUB, records_of, refuse_if_elsewhere
from llm_arena.records.replay import REPLAY
from llm_arena.records.summary import RESULT
from llm_arena.records.transcript import TRANSCRIPT, has_begun, read_transcript
from llm_arena.results.analysis.checking import check_reviews
from llm_arena.results.analysis.games import GameFile, find_games
from llm_arena.results.ratings.board import LEADERBOARD, Leaderboard
from llm_arena.results.ratings.gather import Source, gather
from llm_arena.results.ratings.report import REPORT
from llm_arena.runs.kinds import run_of
from llm_arena.runs.match.lineup import new_script
from llm_arena.runs.match.runner import past_actions
from llm_arena.runs.planning.suites import load_suite
from llm_arena.support.errors import (
    ArenaError,
    ErrorCode,
    InputError,
    MachineError,
    MismatchError,
    PausedError,
)
from llm_arena.support.files import read_json
from llm_arena.support.processes import map_in_workers

_ROUNDING = 0.11  # figures have one decimal, and another machine may round the other way
_HEADLINES = ("verdict", "effect", "rating", "place", "score", "loss", "low", "high")


def verify_record(path: Path, *, bots: bool) -> Verified:
    """Check a record. Raises MismatchError at the first difference, or InputError."""
    if not _is_rated(path):
        refuse_if_elsewhere(path)
        verified = _check_game(records_of(path), None, bots=bots)
        if bots and not verified.secret:
            check_reviews(_reviewable(path))
        return verified
    sources = gather([path], single_turns=True)
    planned = [pair for source in sources for pair in _planned(source)]
    games = []
    for game in map_in_workers(partial(_check_or_fail, bots), planned):
        if isinstance(game, ArenaError):
            raise game
        games.append(game)
    if bots:
        check_reviews([GameFile.of_found(game) for source in sources for game in source.games])
    rated = [source for source in sources if not source.is_single_turns]
    changes = [change for source in sources for change in _check_report(source)]
    leaderboard, moved = _check_ratings(path / LEADERBOARD, rated)
    return Verified(
        actions=sum(game.actions for game in games),
        finished=all(game.finished for game in games) and not any(s.not_begun for s in sources),
        games=len(games),
        prompts_unchecked=sum(game.prompts_unchecked for game in games),
        rated=bool(rated),
        changes=(*changes, *moved),
        warnings=tuple(leaderboard.warnings),
    )


def find_records(path: Path) -> list[Path]:
    """The path itself if it is one record, or else the records below it."""
    own = (TRANSCRIPT, REPLAY, STUB)
    if not path.is_dir() or _is_rated(path) or any((path / name).exists() for name in own):
        return [path]
    inside = sorted(each for each in path.iterdir() if not each.name.startswith("."))
    folders = [each for each in inside if each.is_dir() and not each.is_symlink()]
    files = [each for each in inside if each.is_file() and each.suffix in (".json", ".jsonl")]
    return files + [record for folder in folders for record in find_records(folder)]


def _reviewable(path: Path) -> list[GameFile]:
    """The game at the path. A save or a puzzle has no review."""
    try:
        return find_games([path])[0]
    except InputError:
        return []


def _is_rated(path: Path) -> bool:
    return (path / PLAN).is_file() or (path / LEADERBOARD).is_file()


def _planned(source: Source) -> list[tuple[Path, Header | None]]:
    """Each game that has begun, with the header that it should have."""
    plan, games = source.plan, source.folder / GAMES
    if plan is None:
        return [(game.folder, None) for game in source.games]
    _check_suite(source.folder / PLAN, plan)
    run_of(plan).check(source)
    expected = {each.name: each for stage in plan.stages for each in scheduled_games(plan, stage)}
    for folder in sorted(games.glob("*")):
        if folder.name not in expected and has_begun(folder):
            raise MismatchError(f"{folder} is not a game of this tournament.")
        _refuse_bare_result(folder)
    return [(game.folder, header_for(plan, expected[game.folder.name])) for game in source.games]


def _check_suite(path: Path, plan: Plan) -> None:
    frozen = load_suite(plan.suite).config if plan.suite else plan.config
    if plan.config.model_dump(exclude={"limits"}) != frozen.model_dump(exclude={"limits"}):
        raise MismatchError(f"{path}: its conditions are not those of the suite {plan.suite}.")


def _check_or_fail(bots: bool, game: tuple[Path, Header | None]) -> Verified | ArenaError:
    try:
        return _check_game(*game, bots=bots)
    except ArenaError as error:  # an executor would wrap it in a traceback
        return error


def _check_game(path: Path, planned: Header | None, *, bots: bool) -> Verified:
    file = path if path.suffix == ".jsonl" and not path.is_dir() else path / TRANSCRIPT
    _refuse_bare_result(path)
    if file != path and not file.exists():
        return check_json(path / REPLAY if path.is_dir() else path)
    transcript = read_transcript(file)
    loop, verified = check_transcript(file, transcript)
    if bots:
        _check_bots(file, transcript.header, loop)
    if planned and not planned.is_same_game(transcript.header):
        raise MismatchError(f"{path} is not the game that the tournament has in that place.")
    if file != path:
        check_derived_files(file, transcript)
    return verified


def _refuse_bare_result(folder: Path) -> None:
    if (folder / RESULT).is_file() and not has_begun(folder):
        raise MismatchError(f"{folder} has a result, but no transcript to bear it out.")


def _check_bots(path: Path, header: Header, loop: GameLoop) -> None:
    for seat, entrant in enumerate(header.players, 1):
        try:
            if entrant.traits.is_bot:
                new_script(header, seat, {}).catch_up(loop.game.rewound(), past_actions(loop.game))
        except (MismatchError, PausedError) as error:
            if error.code == ErrorCode.MACHINE:  # which says nothing about the record
                raise MachineError(str(error)) from error
            raise MismatchError(f"{path}: {error}") from error


def _check_report(source: Source) -> list[str]:
    path, kind = source.folder / REPORT, source.plan and run_of(source.plan)
    if not kind or not path.is_file() or not (report := kind.report(source, caches=False)):
        return []
    stored = migrate(path, REPORT_FORMAT, read_json(path))
    return _check_cache(path, stored, kind.stored(source, report))


def _check_ratings(path: Path, sources: list[Source]) -> tuple[Leaderboard, list[str]]:
    from llm_arena.results.ratings.assemble import assemble  # NumPy and SciPy are needed only now

    if not path.is_file():  # a run that was killed has none
        return assemble(sources), []
    stored = migrate(path, LEADERBOARD_FORMAT, read_json(path))
    if not isinstance(stored.get("methods"), dict):
        raise InputError(f"{path} is not a leaderboard.")
    leaderboard = assemble(sources, pool=stored["methods"].get("pooled") is True)
    return leaderboard, _check_cache(path, stored, leaderboard.to_dict())


def _check_cache(path: Path, stored: dict[str, Any], actual: dict[str, Any]) -> list[str]:
    """Figures of today's method must match. Those of another are set beside today's."""
    if stored.get("method") == actual["method"]:
        # The wording of warnings may change between releases.
        was, now = (each | {"warnings": None} for each in (stored, actual))
        if difference := first_difference(was, now, close=_is_rounding, exact=True):
            raise MismatchError(f"{path}: {difference}.")
        return []
    was, now = dict(_headlines(stored)), dict(_headlines(actual))
    return [
        f"{path.name} has another method's figures: {name} is {was.get(name, 'missing')} there, "
        f"and {now.get(name, 'missing')} by today's."
        for name in {**was, **now}
        if was.get(name) != now.get(name)
    ]


def _headlines(figures: Any, place: str = "") -> Iterator[tuple[str, str]]:
    """The figures that people quote, in words, for the whole and for each player."""
    if not isinstance(figures, dict):
        return
    shown = [f"{key} {figures[key]}" for key in _HEADLINES if figures.get(key) is not None]
    if shown:
        yield f"{figures.get('name', 'the comparison')}{place}", f"({', '.join(shown)})"
    key = "boards" if figures.get("boards") else "players"
    parts = figures[key] if isinstance(figures.get(key), list) else []
    for number, part in enumerate(parts, 1):
        several = key == "boards" and len(parts) > 1
        yield from _headlines(part, f" on board {number}" if several else place)


def _is_rounding(place: str, recorded: float, actual: float) -> bool:
    in_points = place.endswith(("rating", "low", "high", "difference", "advantage"))
    return in_points and abs(recorded - actual) < _ROUNDING
