"""A position in a recorded game, with the lead-in that gives each seat all that it knew there."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from llm_arena.game.entries import ActionEntry, CallEntry, Entry, PlayEntry, ResultEntry
from llm_arena.game.lead_in import NO_LEAD_IN, LeadIn
from llm_arena.game.messages import ToolCall
from llm_arena.game.outcome import Adjudication
from llm_arena.game.turns.tools import parse
from llm_arena.records.private import records_of, refuse_if_elsewhere
from llm_arena.records.replay import REPLAY, Replay, ReplayBuilder, parse_replay, read_replay
from llm_arena.records.transcript import TRANSCRIPT, read_transcript
from tactics_engine import Ruleset, State
from tactics_engine.actions import END_TURN


class Origin(NamedTuple):
    """The position that `--from` names."""

    start: State
    map_name: str
    adjudication: Adjudication = Adjudication()
    lead_in: LeadIn = NO_LEAD_IN


def recorded_origin(path: Path, at: int | None, *, reveal: bool) -> Origin:
    """The position before action `at` of a match's folder, a transcript or a replay."""
    replay, entries = _read(path)
    if not reveal:
        replay.keep_secret()
    game = replay.game_before(at)
    notes, replies = _notes_and_replies(replay, _up_to(entries, len(game.steps)), game.state.rules)
    lead_in = replay.lead_in.followed_by(game, replay.forced_by, notes, replies)
    return Origin(game.state.copy(), replay.map_name, replay.adjudication, lead_in)


def _read(path: Path) -> tuple[Replay, Sequence[Entry]]:
    """The replay, and the fullest account of its actions. Only a transcript holds notes."""
    folder = path.parent if path.name == TRANSCRIPT else path
    refuse_if_elsewhere(folder)
    transcript = records_of(folder) / TRANSCRIPT if folder.is_dir() else path
    if transcript.suffix == ".jsonl" and transcript.is_file():
        return _from_transcript(transcript)
    replay = read_replay(path)
    if path.name == REPLAY and path.with_name(TRANSCRIPT).is_file():
        fuller, entries = _from_transcript(path.with_name(TRANSCRIPT))
        if fuller.actions[: len(replay.actions)] == replay.actions:
            return replay, entries
    return replay, replay.actions


def _from_transcript(path: Path) -> tuple[Replay, Sequence[Entry]]:
    transcript = read_transcript(path)
    built = ReplayBuilder(transcript.header, transcript.entries)
    return parse_replay(path, json.loads(built.text())), transcript.entries


def _up_to(entries: Sequence[Entry], actions: int) -> Sequence[Entry]:
    """The entries up to the last of that many actions. Moves that were taken back do not count."""
    ends = (
        n for n, e in enumerate(entries, 1) if isinstance(e, ActionEntry) and e.index == actions - 1
    )
    return entries[: max(ends, default=0)]


def _notes_and_replies(
    replay: Replay, entries: Sequence[Entry], rules: Ruleset
) -> tuple[dict[int, str], dict[int, int]]:
    """Each seat's notes, and the index of the first action after its latest reply with calls."""
    notes, replies = dict(replay.lead_in.notes), dict(replay.lead_in.replies)
    most = replay.head.limits.notes_characters if replay.head else 0
    written, played, prompted = "", 0, set[int]()
    for entry in entries:
        match entry:
            case PlayEntry() if entry.reply.calls:
                replies[entry.seat] = played
                prompted.add(entry.seat)
            case CallEntry():
                call = ToolCall(name=entry.name, arguments=entry.arguments)
                written = parse(call, ["end_turn"], rules).values.get("notes", "")[:most]
            case ResultEntry(status="held"):
                notes[entry.seat] = written
            case ActionEntry():
                played = entry.index + 1
                if not entry.forced_by and entry.seat not in prompted:
                    replies.pop(entry.seat, None)
                if not entry.forced_by and entry.action == END_TURN:
                    notes[entry.seat] = written
    return notes, replies
