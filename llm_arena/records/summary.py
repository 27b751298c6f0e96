"""What a leaderboard needs of a game, and `result.json`, which saves working that out again."""

import json
import pickle
from collections.abc import Iterable, Sequence
from dataclasses import fields
from functools import cached_property, lru_cache
from hashlib import sha256
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from llm_arena.game.entries import (
    ActionEntry,
    EndEntry,
    Entry,
    FailureEntry,
    PauseEntry,
    ReplyEntry,
    ResumeEntry,
    RunEntry,
    TurnEntry,
    standing_actions,
)
from llm_arena.game.outcome import Goal
from llm_arena.game.settling import USUAL_RULE, Scorekeeper
from llm_arena.game.turns.turn import Limits
from llm_arena.providers.base import Settings
from llm_arena.providers.context import ROOM_FOR_A_TURN
from llm_arena.providers.failures import Failure
from llm_arena.providers.prices import Price, Rates
from llm_arena.records.header import Entrant, Header, odds_of
from llm_arena.records.migrations import RESULT_FORMAT, current_version, migrate
from llm_arena.records.scouting import scouters
from llm_arena.records.tally import Ledger, Tally
from llm_arena.records.transcript import TRANSCRIPT, read_transcript, transcript_digest
from llm_arena.support.errors import ArenaError, ErrorCode, InputError
from llm_arena.support.files import parse_json, read_json, read_record, write_whole
from llm_arena.support.text import count, fingerprint
from tactics_engine import EngineError, save_state
from tactics_engine.opening import with_odds

RESULT = "result.json"
_METHOD_VERSION = 2  # raise it when a field of a Summary comes to be worked out otherwise
# The pauses that a player's own code, pack or server can bring about.
_STALLS = (*Failure, ErrorCode.PLAYER_ERROR, ErrorCode.BAD_PACK)
# Those of them that a server's settings cause, unless the model has written much in the turn.
_SETTINGS = (Failure.CACHE_FULL, Failure.CONTEXT_FULL, Failure.PROMPT_CUT)
_HARNESS_FAILURES = (ErrorCode.MACHINE, ErrorCode.WORKER_LOST, ErrorCode.DISK, ErrorCode.BUG)


class Summary(BaseModel):
    """A game's conditions, result and counts, all taken from its transcript."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    id: str  # the same wherever the game is copied
    release: str
    began: str
    ended: str  # the latest time on record
    fingerprint: str
    protocols: list[str]  # under which it was played, in order
    changed_protocol: list[int]  # the seats that played under another than they were entered with
    conditions: str  # the fingerprint's main parts, in words
    goal: Goal | None = None  # if it is a puzzle
    one_turn: bool = False  # whether it was to stop after one seat's turn, with no winner
    set_position: bool = False  # whether it began anywhere but at a map's opening
    run: str | None = None  # the tournament that it is a game of
    map: str
    terrain: str  # a digest of the map
    seed: int
    start: str  # a digest of the starting position, and of any lead-in
    play: str  # and one of the actions and their rolls
    sides: list[list[int]]
    finished: bool
    stalled_by: int | None = None  # the seat that an unfinished game is stuck on, if any
    pause_code: str | None = None
    scouted: list[int] = []  # the seats that took back a move that had shown something
    corrected: list[int] = []  # the seats that had a corrected pack
    winners: list[int]
    reason: str
    turns: int
    # For each side, from 1; those that tie share the mean of their places. If the game is
    # unfinished, the side that stalled it, or else the one to move, is put last.
    places: list[float]
    unadjudicated_places: list[float]
    margin: float | None = None  # the first side's, in a finished game of two sides
    charged: float  # to a budget, requests of unknown cost included
    dearest: float  # the greatest worst case of one request
    players: list[Entrant]  # without their templates
    tallies: list[Tally]

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        seats = list(range(1, len(self.players) + 1))
        if (
            sorted(seat for side in self.sides for seat in side) != seats
            or not all(self.sides)
            or len(self.tallies) != len(seats)
            or not {*self.winners, *self.corrected, *self.scouted, self.stalled_by or 1}
            <= set(seats)
            or not 2 <= len(self.sides) == len(self.places) == len(self.unadjudicated_places)
            or not all(1 <= each <= len(seats) for each in self.places + self.unadjudicated_places)
        ):
            raise ValueError("its sides, places and players do not match")
        return self

    @property
    def board(self) -> str:
        """Games with the same share a board. A set position may be won before it begins."""
        return fingerprint([self.fingerprint, "set"]) if self.set_position else self.fingerprint

    @property
    def is_single_turn(self) -> bool:
        """Whether it is an attempt at a puzzle or a position, and so is never rated."""
        return bool(self.goal) or self.one_turn

    def result(self, side: int) -> str:
        """A win, draw or loss for the side with that index."""
        if self.winners:
            return "win" if self.sides[side][0] in self.winners else "loss"
        return "draw" if self.places[side] == min(self.places) else "loss"


_MODELS = (Summary, Entrant, Limits, Settings, Price, Rates)
METHOD = fingerprint([
    _METHOD_VERSION, [each.name for each in fields(Tally)], *(list(m.model_fields) for m in _MODELS)
])  # fmt: skip


class Summariser:
    """Works out a Summary from entries, as they are written or read."""

    def __init__(self, header: Header, entries: Iterable[Entry] = ()) -> None:
        self.ledger = Ledger()
        for seat, player in enumerate(header.players, 1):
            if player.traits.is_users_code:  # which may call models where the harness cannot see
                self.ledger.players[seat].cost = None
        self.mover, self.turn = 1, 0
        self.end: EndEntry | None = None
        self._header = header
        self._play = sha256()
        self._eliminated: list[object] = []
        self._protocols = [header.protocol]
        self._latest, self._cause = header.time, "Stopped without a word."
        self._stalled_by: int | None = None
        self._pause_code: str | None = None
        self._nobodys_fault = False  # whether the harness or a server's settings paused the game
        self._written = 0  # the output tokens of this turn
        self._in_play = False  # whether a turn has begun since the game was last opened
        self._corrected = {n for n, each in enumerate(header.players, 1) if each.corrections}
        self._actions: list[ActionEntry] = []
        for entry in entries:
            self.add(entry)

    def add(self, entry: Entry) -> None:
        self.ledger.add(entry)
        match entry:
            case ActionEntry():
                self._play.update(json.dumps([entry.action.to_dict(), entry.rolls]).encode())
                out = (event for event in entry.events if event.get("type") == "eliminated")
                self._eliminated += [event.get("seat") for event in out]
                self._stalled_by = None
                self._actions.append(entry)
            case ReplyEntry(reply=reply):
                self._stalled_by = None
                self._written += reply.usage.output_tokens if reply.usage else 0
            case TurnEntry():
                self.mover, self.turn, self._in_play = entry.seat, entry.turn, True
                self._written = 0
            case EndEntry():
                self.end = entry
            case RunEntry():
                self._add_run_entry(entry)

    def _add_run_entry(self, entry: RunEntry) -> None:
        self._latest = entry.time
        match entry:
            case FailureEntry() if entry.may_be_billed or entry.wait is None:
                self._stalled_by = entry.seat
            case PauseEntry():
                self._cause = entry.cause
                # Any seat's code may fail as the game is set up, whoever is to move.
                setting_up = entry.code == ErrorCode.PLAYER_ERROR and not self._in_play
                is_users = self._header.players[self.mover - 1].needs_code
                # The bots and the puzzles' judge are part of the harness.
                in_a_bot = entry.code == ErrorCode.PLAYER_ERROR and not (is_users or setting_up)
                self._nobodys_fault = in_a_bot or entry.code in _HARNESS_FAILURES
                if entry.code in _SETTINGS and self._written < ROOM_FOR_A_TURN:
                    self._stalled_by, self._nobodys_fault = None, True
                elif entry.code in _STALLS and not (setting_up or in_a_bot):
                    self._stalled_by = self.mover
                if entry.code in _STALLS or self._pause_code not in _STALLS:
                    self._pause_code = entry.code
            case ResumeEntry():
                self._in_play = self._nobodys_fault = False
                self._corrected |= entry.corrections.keys()
                if entry.protocol != self._protocols[-1]:
                    self._protocols.append(entry.protocol)

    @property
    def stalled_by(self) -> int | None:
        """The seat whose requests, code or pack have failed, or else one played from outside."""
        seats = enumerate(self._header.players, 1)
        outside = [seat for seat, each in seats if each.traits.is_outside]
        left_by = self.mover if self.mover in outside else next(iter(outside), None)
        if self.end:
            return None
        return self._stalled_by or (None if self._nobodys_fault else left_by)

    def _scouters(self) -> list[int]:
        actions, header = [entry.action for entry in self._actions], self._header
        may_scout = header.start["fog"] and any(each.traits.is_person for each in header.players)
        cancelled = may_scout and any(action.kind == "cancel" for action in actions)
        return scouters(header.opening(), header.seed, actions) if cancelled else []

    @cached_property
    def _margin(self) -> float | None:
        """Of a finished game. Unless its end brings it, the actions are played again."""
        header = self._header
        if header.one_turn or header.adjudication.goal or not self.end:
            return None
        if self.end.margin is not None:
            return self.end.margin
        if len((start := header.opening()).sides) != 2 or not start.max_turns:
            return None
        scores = Scorekeeper(start, header.adjudication, USUAL_RULE)
        try:
            for entry in standing_actions(self._actions):
                scores.play(entry.action, entry.rolls)
        except EngineError:  # `verify` says where
            return None
        return scores.margin(self.end.winners)

    def summary(self, *, with_margin: bool = True) -> Summary:
        header, end = self._header, self.end
        start, play = header.start, self._play.hexdigest()[:16]
        turns = count(start["max_turns"], "turn") if start["max_turns"] else "no turn limit"
        sides = sorted(map(list, {tuple(player["side"]) for player in start["players"]}))
        fog = "fog" if start["fog"] else "no fog"
        set_position = not (header.adjudication.goal or _is_opening(start))
        length = ", one turn played" if header.one_turn else ", from set positions" * set_position
        # Odds change seats with their entrant, within one rotation.
        level = save_state(with_odds(header.opening(), {})) if odds_of(header.players) else start
        position = fingerprint({**level, "rules": None})
        if header.lead_in:
            position = fingerprint([position, header.lead_in.model_dump(mode="json")])
        tallies = [self.ledger.players[seat] for seat in range(1, len(header.players) + 1)]
        return Summary(
            id=_game_id(header, position, play, tallies),
            release=header.release,
            began=header.time,
            ended=self._latest,
            fingerprint=header.fingerprint,
            protocols=self._protocols,
            changed_protocol=[
                seat
                for seat, each in enumerate(header.players, 1)
                if each.settings
                and (self._protocols != [each.protocol] or each.limits != header.limits)
            ],
            conditions=f"{start['rules']['name']} rules, {fog}, {turns}{length}",
            goal=header.adjudication.goal,
            one_turn=header.one_turn,
            set_position=set_position,
            run=header.run,
            map=header.map,
            terrain=fingerprint(start["terrain"]),
            seed=header.seed,
            start=position,
            play=play,
            sides=sides,
            finished=end is not None,
            stalled_by=self.stalled_by,
            pause_code=None if end else self._pause_code,
            scouted=self._scouters(),
            corrected=sorted(self._corrected),
            winners=end.winners if end else [],
            reason=end.reason if end else self._cause,
            turns=end.turns if end else self.turn + 1,
            places=self._places(sides, end.scores if end else None),
            unadjudicated_places=self._places(sides, None),
            margin=self._margin if end and with_margin else None,
            charged=round(self.ledger.charged, 10),
            dearest=self.ledger.dearest,
            players=[
                each.model_copy(update={"templates": {}, "corrections": ()})
                for each in header.players
            ],
            tallies=tallies,
        )

    def _places(self, sides: list[list[int]], scores: Sequence[float] | None) -> list[float]:
        """Each side's place: winners, then survivors by score, then by how long they lasted."""
        out, end = self._eliminated, self.end
        winners = ((end.engine or end) if end.scores and not scores else end).winners if end else []
        worth = [sum(scores[seat - 1] for seat in side) if scores else 0 for side in sides]
        if not winners:  # the recorded scores are rounded, and must not undo a draw
            worth = [min(each, sorted(worth)[-2]) for each in worth]
        tiers = _tiers(worth, self._header.adjudication.lead_percent)

        def standing(number: int, side: list[int]) -> tuple[bool, int, float]:
            lasted = max(out.index(seat) if seat in out else len(out) + 1 for seat in side)
            if end is None and (self.stalled_by or self.mover) in side:
                lasted = min(lasted, len(out))
            return side[0] in winners, lasted, tiers[number]

        standings = [standing(number, side) for number, side in enumerate(sides)]
        return [
            sum(other > own for other in standings) + (standings.count(own) + 1) / 2
            for own in standings
        ]


def _is_opening(start: dict[str, Any]) -> bool:
    players, gold = start["players"], start["rules"]["starting_gold"]
    paid = start["rules"]["begin_first_turn"]  # the first seat has had its income
    untouched = all(not each["units"] and (paid or each["gold"] == gold) for each in players)
    return (start["turn"], start["mover"]) == (0, 1) and untouched and not start["structure_hp"]


def _tiers(scores: Sequence[float], lead_percent: int) -> list[float]:
    """Each score, raised to that of the best which does not lead it by enough to win."""
    raised: dict[float, float] = {}
    top = max(scores)
    for score in sorted(scores, reverse=True):
        top = score if (top - score) * 100 >= score * lead_percent else top
        raised[score] = top
    return [raised[score] for score in scores]


def _game_id(header: Header, position: str, play: str, tallies: Sequence[Tally]) -> str:
    """The letter in front keeps a spreadsheet from reading it as a number."""
    today = (header.fingerprint, *(each.fingerprint for each in header.players))
    game, *entrants = header.stored_fingerprints or today
    players = [(each.name, digest) for each, digest in zip(header.players, entrants, strict=True)]
    # Two runs can hold the same moves, reached by other calls and at another cost.
    run = [header.time, *((tally.calls, tally.seconds) for tally in tallies)]
    return "g" + fingerprint([game, header.seed, position, play, players, run])


def summarise(path: Path, header: Header, entries: Iterable[Entry]) -> Summary:
    try:
        return Summariser(header, entries).summary()
    except (LookupError, TypeError, ValueError, EngineError) as error:
        raise InputError(f"{path} is damaged. `llm-arena verify` shows where.") from error


def read_summary(folder: Path) -> Summary:
    """A game's summary: from its result file if that is up to date, or else from its transcript."""
    return cached_summary(folder) or summarise_folder(folder)


def summarise_folder(folder: Path) -> Summary:
    path = folder / TRANSCRIPT
    try:
        transcript = read_transcript(path)
        return summarise(path, transcript.header, transcript.entries)
    except ArenaError as error:
        raise InputError(f"{error} Move {folder} away to go on without that game.") from error


def cached_summary(folder: Path) -> Summary | None:
    """What the result file holds, if today's method wrote just that for this transcript."""
    if not (path := folder / RESULT).is_file():
        return None
    try:
        data = read_record(path)
        stored = migrate(path, RESULT_FORMAT, parse_json(path, data))
        if (stored.get("method"), stored.get("inputs")) != (METHOD, _inputs(folder)):
            return None
        if stored.get("checksum") != _checksum(data.rpartition(b', "checksum": ')[0] + b"}"):
            return None
        players = [_shared_entrant(pickle.dumps(each)) for each in stored["players"]]
        return Summary.model_validate(stored | {"players": players})
    except (InputError, KeyError, TypeError, ValidationError):
        return None


@lru_cache(maxsize=1024)
def _shared_entrant(pickled_fields: bytes) -> Entrant:
    """One object for all an entrant's games, since a copy each would be most of their memory."""
    return Entrant.model_validate(pickle.loads(pickled_fields))


def read_result(folder: Path) -> dict[str, Any]:
    return migrate(folder / RESULT, RESULT_FORMAT, read_json(folder / RESULT))


def write_result(folder: Path, summary: Summary) -> None:
    head = {"format": RESULT_FORMAT, "version": current_version(RESULT_FORMAT)}
    whole = {**head, "method": METHOD, "inputs": _inputs(folder), **summary.model_dump(mode="json")}
    checksum = _checksum(json.dumps(whole).encode())
    write_whole(folder / RESULT, json.dumps(whole | {"checksum": checksum}) + "\n")


def _checksum(rest_of_file: bytes) -> str:
    return sha256(rest_of_file).hexdigest()[:16]


def _inputs(folder: Path) -> dict[str, str]:
    return {TRANSCRIPT: transcript_digest(folder)}
