"""Playing records again, to check that they hold what the rules and the players gave."""

import json
from collections import deque
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from llm_arena.errors import MismatchError
from llm_arena.match.outcome import decide
from llm_arena.records.difference import first_difference
from llm_arena.records.journal import TRANSCRIPT, EndOfRecordError, Entry, Journal
from llm_arena.records.playback import is_ours, positions
from llm_arena.records.reading import blaming, read_json
from llm_arena.records.replay import REPLAY
from llm_arena.runs.blocking import run_blocking
from llm_arena.runs.conditions import game_fingerprint, read_conditions
from llm_arena.runs.header import Header, read_match
from llm_arena.runs.lineup import recorded_players
from llm_arena.runs.match import Match
from tactics_engine import load_state
from tactics_engine.saves import SAVE_FORMAT


@dataclass(frozen=True)
class Verified:
    actions: int
    finished: bool
    games: int = 1
    rated: bool = False  # whether ratings were worked out again too
    warnings: tuple[str, ...] = ()  # about those ratings


def verify_file(path: Path, *, bots: bool) -> Verified:
    """Check a replay (ours or upstream's), a transcript or a save. A folder stands for its replay.

    Raises MismatchError at the first difference, and InputError if it is not such a record.
    """
    if path.is_dir():
        return verify_file(path / REPLAY, bots=bots)
    if path.suffix == ".jsonl":
        return _summary(_transcript(path, *read_match(path), bots))
    data = read_json(path)
    return _save(path, data) if data.get("format") == SAVE_FORMAT else _replay(path, data)


def verify_match(folder: Path, header: Header, entries: list[Entry], *, bots: bool) -> Verified:
    """Check what the folder's transcript holds, and any replay beside it against that."""
    match = _transcript(folder / TRANSCRIPT, header, entries, bots)
    if (folder / REPLAY).exists():
        replay = read_json(folder / REPLAY)
        _replay(folder / REPLAY, replay)
        _compare(folder, replay, match)
    return _summary(match)


def _summary(match: Match) -> Verified:
    return Verified(len(match.table.game.steps), match.outcome is not None)


def _save(path: Path, save: dict[str, Any]) -> Verified:
    with blaming(path):
        return Verified(0, load_state(save).result is not None)


def _replay(path: Path, replay: dict[str, Any]) -> Verified:
    try:
        (game,) = deque(positions(path, replay), maxlen=1)
    except MismatchError as error:
        raise MismatchError(f"{path}: {error}") from error
    actions, finished = replay["actions"], game.state.result is not None
    if is_ours(replay):
        conditions = read_conditions(path, replay)
        adjudication = conditions.adjudication
        if replay.get("fingerprint") != game_fingerprint(
            game.start, conditions.limits, adjudication
        ):
            raise MismatchError(f"{path}: the fingerprint is not that of the recorded game.")
        forced_by = actions[-1].get("forced_by") if actions else None
        result = decide(game.state, adjudication, forced_by).to_dict() if finished else None
        if difference := first_difference(replay, {"result": result}):
            raise MismatchError(f"{path}: after action {len(actions) - 1}, the last: {difference}.")
    return Verified(len(actions), finished)


def _transcript(path: Path, header: Header, entries: list[Entry], bots: bool) -> Match:
    if header.fingerprint != game_fingerprint(header.opening(), header.limits, header.adjudication):
        raise MismatchError(f"{path}: line 1: the fingerprint is not that of the recorded game.")
    match = Match(header, Journal(None, entries))
    try:
        run_blocking(match.play(recorded_players(header, live_bots=bots)))
        if match.journal.upcoming():
            raise match.journal.mismatch("the record goes on after the game has ended")
    except EndOfRecordError:
        pass
    except MismatchError as error:
        raise MismatchError(f"{path}: {error}") from error
    return match


def _compare(folder: Path, replay: dict[str, Any], match: Match) -> None:
    rebuilt = json.loads(json.dumps({**match.replay_facts(), "actions": match.table.actions()}))
    if replay["result"] is None:  # written at a pause, and the transcript may have gone on since
        rebuilt |= {"result": None, "actions": rebuilt["actions"][: len(replay["actions"])]}
    if difference := first_difference(replay, rebuilt):
        raise MismatchError(f"{folder}: the replay disagrees with the transcript: {difference}.")
