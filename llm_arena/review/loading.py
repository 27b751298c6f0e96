"""Opening a record for review. Every position is rebuilt by the engine, and checked."""

from collections import deque
from pathlib import Path
from typing import Any

from llm_arena.errors import InputError, MismatchError
from llm_arena.match.outcome import decide
from llm_arena.players.spec import GUESTS
from llm_arena.records.journal import TRANSCRIPT
from llm_arena.records.playback import is_ours, positions
from llm_arena.records.reading import read_json
from llm_arena.records.replay import REPLAY, step_to_dict
from llm_arena.review.moments import Moment, Review, Spent
from llm_arena.review.transcripts import review_transcript
from llm_arena.runs.conditions import read_conditions
from llm_arena.runs.header import read_match
from llm_arena.runs.positions import still_being_played
from llm_arena.text import plain
from tactics_engine import Game
from tactics_engine.dice import LoadedDice


def load_review(path: Path) -> Review:
    """From a match's folder, a transcript or a replay, ours or upstream's.

    Only a transcript has prompts, thinking and refused calls, so one beside the replay is used.
    """
    if path.is_dir():
        path = path / TRANSCRIPT if (path / TRANSCRIPT).exists() else path / REPLAY
    try:
        if path.suffix == ".jsonl":
            return review_transcript(*read_match(path))
        review = _from_replay(path)
    except MismatchError as error:
        raise MismatchError(f"{path}: {error}") from error
    if path.name == REPLAY and path.with_name(TRANSCRIPT).exists():
        fuller = load_review(path.with_name(TRANSCRIPT))
        if fuller.start == review.start and _is_prefix(review, fuller):
            return fuller
    return review


def keep_secret(review: Review) -> None:
    if review.has_guests and review.outcome is None:
        raise still_being_played()


def _is_prefix(review: Review, fuller: Review) -> bool:
    """The fuller record may also hold moves that were taken back."""
    theirs = (step_to_dict(moment.step) for moment in fuller.moments if moment.step)
    return all(step_to_dict(moment.step) in theirs for moment in review.moments if moment.step)


def _from_replay(path: Path) -> Review:
    data = read_json(path)
    (played,) = deque(positions(path, data), maxlen=1)
    ours, seats = is_ours(data), played.start.seats
    info = data if ours else data["game_info"]
    players = _players(path, info.get("players" if ours else "player_configs"), len(seats))
    review = Review(
        names=[plain(each.get("name") or f"Player {n}") for n, each in enumerate(players, 1)],
        details=[""] * len(seats),
        map=plain(info.get("map") or Path(str(info.get("map_file") or "unnamed")).stem),
        seed=seed if isinstance(seed := info.get("seed"), int) else None,
        adjudication=read_conditions(path, data).adjudication,
        has_guests=any(each.get("kind") in GUESTS for each in players),
    )
    game, unspent, forced_by = Game(played.start), (Spent(),) * len(seats), None
    start = game.start
    review.moments.append(
        Moment(seat=start.mover, turn=start.turn, state=start, spent=unspent, status="start")
    )
    for index, recorded in enumerate(played.steps):
        step = game.play(recorded.action, LoadedDice(recorded.rolls))
        moment = Moment(
            seat=step.seat, turn=step.turn, state=game.state.copy(), spent=unspent, step=step
        )
        if forced_by := data["actions"][index].get("forced_by") if ours else None:
            moment.status, moment.code = "forced", str(forced_by)
        review.moments.append(moment)
    review.name_calls()
    if game.state.result:
        review.outcome = decide(game.state, review.adjudication if ours else None, forced_by)
    return review


def _players(path: Path, listed: Any, seats: int) -> list[dict[str, Any]]:
    listed = listed or [{}] * seats
    if not isinstance(listed, list) or [type(each) for each in listed] != [dict] * seats:
        raise InputError(f"{path} is damaged: its players do not match its {seats} seats.")
    return listed
