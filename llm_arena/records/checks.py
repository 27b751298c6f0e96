"""Checking one game's records against the rules, the dice, the prices and each other."""

import json
import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from llm_arena.game.difference import first_difference
from llm_arena.game.entries import (
    ActionEntry,
    EndEntry,
    FailureEntry,
    PlayEntry,
    PromptEntry,
    ReplyEntry,
    RequestEntry,
    ResumeEntry,
)
from llm_arena.game.messages import Reply
from llm_arena.game_loop import GameLoop
from llm_arena.players.kinds import kind_of
from llm_arena.providers.prices import reported_cost
from llm_arena.records.header import Entrant, Header, odds_of
from llm_arena.records.identity.fingerprints import game_fingerprint
from llm_arena.records.playback import check_game
from llm_arena.records.replay import (
    REPLAY,
    Replay,
    ReplayBuilder,
    ReplayHead,
    parse_replay,
    read_replay,
)
from llm_arena.records.summary import METHOD, RESULT, read_result, summarise
from llm_arena.records.tally import request_of
from llm_arena.records.transcript import Transcript
from llm_arena.support.errors import MismatchError
from llm_arena.support.files import errors_with_path, read_json
from llm_arena.support.text import fingerprint
from tactics_engine import load_state
from tactics_engine.actions import END_TURN
from tactics_engine.saves import SAVE_FORMAT

# What a result file says of a game, whatever the method by which the rest was worked out.
_PLAIN_FACTS = ("began", "map", "seed", "sides", "finished", "winners", "reason", "turns")


@dataclass(frozen=True)
class Verified:
    """What `verify` checked."""

    actions: int
    finished: bool
    games: int = 1
    prompts_unchecked: int = 0  # games whose prompts were not rendered again: another protocol's
    rated: bool = False  # whether ratings were worked out again too
    changes: tuple[str, ...] = ()  # stored figures of another method, beside today's
    warnings: tuple[str, ...] = ()  # about the ratings
    secret: bool = False  # a person or agent has it to finish, so `actions` omits the hidden ones


def check_json(path: Path) -> Verified:
    """Check a replay, ours or upstream's, or a save."""
    data = read_json(path)
    if data.get("format") != SAVE_FORMAT:
        return _check_replay(parse_replay(path, data))
    with errors_with_path(path):
        return Verified(0, load_state(data).result is not None)


def check_transcript(path: Path, transcript: Transcript) -> tuple[GameLoop, Verified]:
    """Check a transcript, and give the game that it holds."""
    header = transcript.header
    try:
        if not _has_its_fingerprint(header):
            raise MismatchError("line 1: the fingerprint is not that of the recorded game.")
        if header.opening().odds != odds_of(header.players):
            raise MismatchError("line 1: the game's odds are not those of its players.")
        loop, replayed = check_game(transcript)
        _check_requests(transcript)
        _check_plays(transcript)
    except MismatchError as error:
        raise MismatchError(f"{path}: {error}") from error
    for end in transcript.of(EndEntry):  # for the check of the result file
        end.margin = loop.margin(loop.outcome) if loop.outcome else None
    unchecked = not replayed and any(each.settings for each in header.players)
    actions = len(ReplayBuilder(header, transcript.entries).actions)
    verified = Verified(actions, transcript.finished, prompts_unchecked=int(unchecked))
    return loop, _without_secrets(
        verified, transcript.of(ActionEntry), [p.kind for p in header.players]
    )


def _has_its_fingerprint(game: Header | ReplayHead) -> bool:
    due = game_fingerprint(game.start, game.adjudication, one_turn=game.one_turn)
    return game.fingerprint == due


def _without_secrets(
    verified: Verified, actions: Sequence[ActionEntry], kinds: Sequence[str]
) -> Verified:
    """While guests play, count only what they all know: ends of turns, and a sole guest's own."""
    guests = [seat for seat, kind in enumerate(kinds, 1) if kind_of(kind).is_guest]
    if verified.finished or not guests:
        return verified
    known = sum(each.action == END_TURN or guests == [each.seat] for each in actions)
    return replace(verified, actions=known, secret=True)


def check_derived_files(path: Path, transcript: Transcript) -> None:
    """Check the replay and the result file that lie beside a transcript against it."""
    if path.with_name(REPLAY).exists():
        replay = read_replay(path.with_name(REPLAY))
        _check_replay(replay)
        _compare_replay(replay, transcript)
    if path.with_name(RESULT).is_file():
        stored = read_result(path.parent)
        actual = summarise(path, transcript.header, transcript.entries).model_dump(mode="json")
        if stored.get("method") != METHOD:
            actual = {key: actual[key] for key in _PLAIN_FACTS}
        compared = {key: value for key, value in stored.items() if key in actual}
        if difference := first_difference(compared, actual, exact=True):
            raise MismatchError(f"{path.with_name(RESULT)}: {difference}.")


def _check_requests(transcript: Transcript) -> None:
    """Each reply or failure answers an open request of its seat, and its cost is right."""
    unanswered: dict[tuple[int, int | None], str] = {}  # when each was sent
    latest, header = 0, transcript.header
    for number, entry in transcript.lines():
        if isinstance(entry, ResumeEntry):
            header = header.resumed(entry)
        elif isinstance(entry, RequestEntry):
            if entry.id != (latest := latest + 1):
                raise MismatchError(f"line {number}: this is request {latest}, not {entry.id}.")
            unanswered[entry.seat, entry.id] = entry.time
        elif isinstance(entry, ReplyEntry | FailureEntry):
            entrant, request = header.players[entry.seat - 1], request_of(entry)
            if (entrant.is_model or request is not None) and (
                entry.seat,
                request,
            ) not in unanswered:
                raise MismatchError(f"line {number}: this {entry.type} answers no request.")
            if isinstance(entry, ReplyEntry):  # it may follow a failure that was the model's fault
                _check_cost(number, entrant, entry, unanswered.pop((entry.seat, request), ""))


def _check_plays(transcript: Transcript) -> None:
    """A reply is played as it was given. Only an Agent has prompts, or may choose what to play."""
    known: set[str] = set()
    given: dict[tuple[int, int | None], object] = {}
    is_due = False  # whether a plain model's reply has yet to be played

    def essence(reply: Reply) -> object:
        text = reply.text if reply.stop == "complete" else ""
        return reply.stop, text, [call.written for call in reply.calls]

    for number, entry in transcript.lines():
        is_due &= not isinstance(entry, ResumeEntry)  # a forfeit or a new protocol drops it
        if not isinstance(entry, PromptEntry | ReplyEntry | PlayEntry):
            continue
        player = transcript.header.players[entry.seat - 1]
        if isinstance(entry, PromptEntry):
            known |= {key for key, part in entry.parts.items() if key == fingerprint(part)}
            fits = bool(player.agent) and known >= {*entry.messages, *entry.tools}
            known.add(entry.digest)
        elif isinstance(entry, ReplyEntry):
            is_plain = player.traits.is_prompted and entry.digest is None and not is_due
            fits = entry.digest in known if player.agent else is_plain
            given[entry.seat, entry.reply.request] = essence(entry.reply)
            is_due = not player.agent
        elif player.agent:
            request = entry.reply.request
            fits = request is None or given.get((entry.seat, request)) == essence(entry.reply)
        else:
            fits = given.pop((entry.seat, entry.reply.request), None) == essence(entry.reply)
            is_due = False
        if not fits:
            raise MismatchError(f"line {number}: this {entry.type} does not follow from the rest.")


def _check_cost(number: int, entrant: Entrant, entry: ReplyEntry, sent: str) -> None:
    usage, recorded = entry.reply.usage, entry.reply.cost
    if entry.reply.cost_reported:
        due = reported_cost(entry.reply.raw)
    elif usage is None:
        is_free = entry.reply.stop == "context_full" or entrant.is_free
        due = 0.0 if is_free and recorded is not None else None
    elif entrant.price:
        price = entrant.price.as_served(entry.reply.raw)
        costs = [price.cost(usage, at) for at in _times_of_sending(sent)]
        due = min(costs, key=lambda cost: abs(cost - (recorded or 0)))
    else:
        due = recorded
    if recorded != due and (None in (recorded, due) or not math.isclose(recorded or 0, due or 0)):
        raise MismatchError(
            f"line {number}: the cost is recorded as {recorded} but comes out as {due}."
        )


def _times_of_sending(recorded: str) -> list[datetime | None]:
    """The earliest and latest that a request can have left, by a worker's own clock."""
    try:
        sent = datetime.fromisoformat(recorded).astimezone(UTC)
        return [sent + timedelta(minutes=n) for n in (-1, 1)]
    except (ValueError, OverflowError):
        return [None]


def _check_replay(replay: Replay) -> Verified:
    path, head = replay.path, replay.head
    try:
        (game,) = deque(replay.positions(), maxlen=1)
    except MismatchError as error:
        raise MismatchError(f"{path}: {error}") from error
    outcome = replay.outcome(game)
    actions, finished = len(replay.data["actions"]), outcome is not None
    if head:
        if not _has_its_fingerprint(head):
            raise MismatchError(f"{path}: the fingerprint is not that of the recorded game.")
        result: dict[str, Any] | None = None
        if outcome:
            result = outcome.to_entry().to_dict()
            del result["type"]
        if difference := first_difference({"result": head.result}, {"result": result}):
            raise MismatchError(f"{path}: after action {actions - 1}, the last: {difference}.")
        return _without_secrets(
            Verified(actions, finished), replay.actions, [p.kind for p in head.players]
        )
    return Verified(actions, finished)


def _compare_replay(replay: Replay, transcript: Transcript) -> None:
    built = ReplayBuilder(transcript.header, transcript.entries)
    head = replay.head.model_dump(mode="json") if replay.head else {}
    stored, actual = head | {"actions": replay.data["actions"]}, json.loads(built.text())
    if not head.get("result"):  # written at a pause, and the transcript may have gone on since
        actual |= {"result": None, "actions": actual["actions"][: len(stored["actions"])]}
    for player, recorded in zip(actual["players"], head.get("players", ()), strict=False):
        player["fingerprint"] = recorded["fingerprint"] and player["fingerprint"]
    if difference := first_difference(stored, actual):
        problem = f"the replay disagrees with the transcript: {difference}"
        raise MismatchError(f"{replay.path.parent}: {problem}.")
