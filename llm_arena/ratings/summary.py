"""`result.json`: what a leaderboard needs of a game, so that it need not read the transcript."""

import json
from collections.abc import Iterable, Sequence
from hashlib import sha256
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ConfigDict, model_validator

from llm_arena.errors import InputError
from llm_arena.match.outcome import Goal
from llm_arena.players.budget import Charges
from llm_arena.records.fingerprint import fingerprint
from llm_arena.records.journal import TRANSCRIPT, Entry
from llm_arena.records.reading import blaming, check_version, read_json
from llm_arena.records.writing import write_whole
from llm_arena.runs.entrant import Entrant
from llm_arena.runs.header import Header, read_match
from llm_arena.runs.tally import Tally

RESULT = "result.json"
RESULT_FORMAT = "llm-arena-result"
RESULT_VERSION = 1
_LONGER_THAN_A_TORN_HEADER = 50_000_000  # bytes


class Summary(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    format: str = RESULT_FORMAT
    version: int = RESULT_VERSION
    release: str
    began: str
    ended: str  # the latest time on record
    fingerprint: str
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


class Summariser:
    """Follows a journal. It reads the entries and plays nothing."""

    def __init__(self, header: Header, entries: Iterable[Entry] = ()) -> None:
        self.charges = Charges()
        self.mover = 1
        self._header = header
        self._tallies = [Tally() for _ in header.players]
        self._play = sha256()
        self._eliminated: list[int] = []
        self._latest, self._turn, self._cause = header.time, 0, "Stopped without a word."
        self._end: Entry | None = None
        for entry in entries:
            self.hear(entry)

    @property
    def finished(self) -> bool:
        return self._end is not None

    def hear(self, entry: Entry) -> None:
        self._latest = entry.get("time", self._latest)
        match entry["type"]:
            case "turn":
                self.mover, self._turn = entry["seat"], entry["turn"]
            case "action":
                self._play.update(json.dumps([entry["action"], entry["rolls"]]).encode())
                self._eliminated += [
                    e["seat"] for e in entry["events"] if e["type"] == "eliminated"
                ]
            case "pause":
                self._cause = entry["cause"]
            case "end":
                self._end = entry
            case "request" | "reply" | "failure" | "result" | "fault":
                self._tallies[entry["seat"] - 1].add(entry)
                self.charges.hear(entry)

    def summary(self) -> Summary:
        header, end = self._header, self._end
        start = header.start
        sides = sorted(map(list, {tuple(player["side"]) for player in start["players"]}))
        fog = "fog" if start["fog"] else "no fog"
        return Summary(
            release=header.release,
            began=header.time,
            ended=self._latest,
            fingerprint=header.fingerprint,
            conditions=f"{start['rules']['name']} rules, {fog}, {start['max_turns']} turns",
            goal=header.adjudication.goal,
            map=header.map,
            seed=header.seed,
            start=fingerprint({**start, "rules": None}),
            play=self._play.hexdigest()[:16],
            sides=sides,
            finished=self.finished,
            winners=end["winners"] if end else [],
            reason=end["reason"] if end else self._cause,
            turns=end["turns"] if end else self._turn + 1,
            places=self._places(sides, end["scores"] if end else None),
            unadjudicated_places=self._places(sides, None),
            charged=round(self.charges.charged, 10),
            dearest=self.charges.dearest,
            players=[each.model_copy(update={"templates": {}}) for each in header.players],
            tallies=self._tallies,
        )

    def _places(self, sides: list[list[int]], scores: Sequence[float] | None) -> list[float]:
        """Winners, then survivors by any adjudication, then the rest by how long they lasted."""
        out, end = self._eliminated, self._end
        winners = (end["engine"] if end["scores"] and not scores else end)["winners"] if end else []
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


def summarise(path: Path, header: Header, entries: Iterable[Entry]) -> Summary:
    try:
        return Summariser(header, entries).summary()
    except (LookupError, TypeError, ValueError) as error:
        raise InputError(f"{path} is damaged. `llm-arena verify` shows where.") from error


def read_summary(folder: Path) -> Summary:
    """Only a tournament's finished games have a result file. The others' transcripts are read."""
    path = folder / TRANSCRIPT
    try:
        return stored_summary(folder) or summarise(path, *read_match(path))
    except InputError as error:
        raise InputError(f"{error} Move {folder} away to go on without that game.") from error


def stored_summary(folder: Path) -> Summary | None:
    """None if there is no result file, or a damaged one that the transcript can stand in for."""
    if not (folder / RESULT).is_file():
        return None
    try:
        return read_result(folder / RESULT)
    except InputError:
        if (folder / TRANSCRIPT).is_file():
            return None
        raise


def read_result(path: Path) -> Summary:
    data = read_json(path)
    check_version(path, data, RESULT_VERSION)
    with blaming(path):
        return Summary.model_validate(data)


def has_begun(folder: Path) -> bool:
    """A process that was killed in writing the header leaves a folder without a game."""
    if (folder / RESULT).is_file():
        return True
    if not (folder / TRANSCRIPT).is_file():
        return False
    with (folder / TRANSCRIPT).open("rb") as file:
        line = file.readline(_LONGER_THAN_A_TORN_HEADER)
    return line.endswith(b"\n") or len(line) == _LONGER_THAN_A_TORN_HEADER


def write_summary(folder: Path, summary: Summary) -> None:
    write_whole(folder / RESULT, json.dumps(summary.model_dump(mode="json")) + "\n")
