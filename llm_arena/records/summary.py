"""What a leaderboard needs of a game, and `result.json`, which saves working that out again."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import fields
from hashlib import sha256
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, model_validator

from llm_arena.entries import (
    ActionEntry,
    EndEntry,
    Entry,
    PauseEntry,
    ResumeEntry,
    RunEntry,
    TurnEntry,
)
from llm_arena.errors import ArenaError, InputError
from llm_arena.files import errors_with_path, read_json, write_whole
from llm_arena.match.outcome import Goal
from llm_arena.match.turn import Limits
from llm_arena.providers.base import Settings
from llm_arena.providers.prices import Price, Rates
from llm_arena.records.header import Entrant, Header
from llm_arena.records.migrations import RESULT_FORMAT, current_version, migrate
from llm_arena.records.tally import Ledger, Tally
from llm_arena.records.transcript import TRANSCRIPT, read_transcript, transcript_digest
from llm_arena.text import fingerprint

RESULT = "result.json"
_METHOD_VERSION = 1  # raise it when a field of a Summary comes to be worked out otherwise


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
    map: str
    seed: int
    start: str  # a digest of the starting position
    play: str  # and one of the actions and their rolls
    sides: list[list[int]]
    finished: bool
    winners: list[int]
    reason: str
    turns: int
    # For each side, from 1; those that tie share the mean of their places. If the game is
    # unfinished, the side to move is put last.
    places: list[float]
    unadjudicated_places: list[float]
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
            or not set(self.winners) <= set(seats)
            or not 2 <= len(self.sides) == len(self.places) == len(self.unadjudicated_places)
            or not all(1 <= each <= len(seats) for each in self.places + self.unadjudicated_places)
        ):
            raise ValueError("its sides, places and players do not match")
        return self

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
    """Works out a Summary from entries, as they are written or read. It plays nothing."""

    def __init__(self, header: Header, entries: Iterable[Entry] = ()) -> None:
        self.ledger = Ledger()
        self.mover, self.turn = 1, 0
        self.end: EndEntry | None = None
        self._header = header
        self._play = sha256()
        self._eliminated: list[object] = []
        self._protocols = [header.protocol]
        self._latest, self._cause = header.time, "Stopped without a word."
        for entry in entries:
            self.add(entry)

    def add(self, entry: Entry) -> None:
        self.ledger.add(entry)
        match entry:
            case ActionEntry():
                self._play.update(json.dumps([entry.action.to_dict(), entry.rolls]).encode())
                out = (event for event in entry.events if event.get("type") == "eliminated")
                self._eliminated += [event.get("seat") for event in out]
            case TurnEntry():
                self.mover, self.turn = entry.seat, entry.turn
            case EndEntry():
                self.end = entry
            case RunEntry():
                self._latest = entry.time
                if isinstance(entry, PauseEntry):
                    self._cause = entry.cause
                if isinstance(entry, ResumeEntry) and entry.protocol != self._protocols[-1]:
                    self._protocols.append(entry.protocol)

    def summary(self) -> Summary:
        header, end = self._header, self.end
        start, play = header.start, self._play.hexdigest()[:16]
        sides = sorted(map(list, {tuple(player["side"]) for player in start["players"]}))
        fog = "fog" if start["fog"] else "no fog"
        position = fingerprint({**start, "rules": None})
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
            conditions=f"{start['rules']['name']} rules, {fog}, {start['max_turns']} turns",
            goal=header.adjudication.goal,
            map=header.map,
            seed=header.seed,
            start=position,
            play=play,
            sides=sides,
            finished=end is not None,
            winners=end.winners if end else [],
            reason=end.reason if end else self._cause,
            turns=end.turns if end else self.turn + 1,
            places=self._places(sides, end.scores if end else None),
            unadjudicated_places=self._places(sides, None),
            charged=round(self.ledger.charged, 10),
            dearest=self.ledger.dearest,
            players=[each.model_copy(update={"templates": {}}) for each in header.players],
            tallies=tallies,
        )

    def _places(self, sides: list[list[int]], scores: Sequence[float] | None) -> list[float]:
        """Each side's place: winners, then survivors by score, then by how long they lasted."""
        out, end = self._eliminated, self.end
        winners = (end.engine if end.scores and not scores else end).winners if end else []
        worth = [sum(scores[seat - 1] for seat in side) if scores else 0 for side in sides]
        if not winners:  # the recorded scores are rounded, and must not undo a draw
            worth = [min(each, sorted(worth)[-2]) for each in worth]
        tiers = _tiers(worth, self._header.adjudication.lead_percent)

        def standing(number: int, side: list[int]) -> tuple[bool, int, float]:
            lasted = max(out.index(seat) if seat in out else len(out) + 1 for seat in side)
            if end is None and self.mover in side:
                lasted = min(lasted, len(out))
            return side[0] in winners, lasted, tiers[number]

        standings = [standing(number, side) for number, side in enumerate(sides)]
        return [
            sum(other > own for other in standings) + (standings.count(own) + 1) / 2
            for own in standings
        ]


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
    except (LookupError, TypeError, ValueError) as error:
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
    """What the result file holds, if it was worked out from this transcript by today's method."""
    if not (folder / RESULT).is_file():
        return None
    try:
        stored = read_result(folder)
        if (stored.get("method"), stored.get("inputs")) != (METHOD, _inputs(folder)):
            return None
        with errors_with_path(folder / RESULT):
            return Summary.model_validate(stored)
    except InputError:
        return None


def read_result(folder: Path) -> dict[str, Any]:
    return migrate(folder / RESULT, RESULT_FORMAT, read_json(folder / RESULT))


def write_result(folder: Path, summary: Summary) -> None:
    head = {"format": RESULT_FORMAT, "version": current_version(RESULT_FORMAT)}
    whole = {**head, "method": METHOD, "inputs": _inputs(folder), **summary.model_dump(mode="json")}
    write_whole(folder / RESULT, json.dumps(whole) + "\n")


def _inputs(folder: Path) -> dict[str, str]:
    return {TRANSCRIPT: transcript_digest(folder)}
