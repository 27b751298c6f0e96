"""A transcript's first line: all that is needed to play the match, or to play it again."""

from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict

from llm_arena.errors import InputError
from llm_arena.match.limits import Limits
from llm_arena.match.outcome import Adjudication
from llm_arena.players.spec import GUESTS
from llm_arena.records.fingerprint import fingerprint
from llm_arena.records.journal import (
    TRANSCRIPT_FORMAT,
    TRANSCRIPT_VERSION,
    Entry,
    now,
    read_transcript,
)
from llm_arena.records.reading import blaming
from llm_arena.runs.conditions import game_fingerprint
from llm_arena.runs.entrant import Entrant
from llm_arena.text import plain
from tactics_engine import State, load_state, save_state
from tactics_engine.ruleset import GAME


class Header(BaseModel):
    model_config = ConfigDict(frozen=True)

    format: str = TRANSCRIPT_FORMAT
    version: int = TRANSCRIPT_VERSION
    game: str = GAME
    time: str
    release: str
    fingerprint: str
    map: str
    seed: int
    budget: float | None
    full_screen: bool = False  # how its people began playing, and so how they resume
    limits: Limits
    adjudication: Adjudication
    players: tuple[Entrant, ...]
    start: dict[str, Any]

    @property
    def has_guests(self) -> bool:
        """Whether someone who could read the screen or the records is playing."""
        return any(player.kind in GUESTS for player in self.players)

    @property
    def shown_names(self) -> list[str]:
        return [plain(player.name) for player in self.players]

    def opening(self) -> State:
        return load_state(self.start)

    def with_timeout(self, timeout: float | None) -> "Header":
        if timeout is None:
            return self
        patient = {"timeout": timeout}
        players = tuple(
            each.model_copy(update={"settings": each.settings.model_copy(update=patient)})
            if each.settings
            else each
            for each in self.players
        )
        return self.model_copy(update={"players": players})

    def is_same_game(self, other: "Header") -> bool:
        """Whatever the dates, and however its players are reached."""

        def essence(header: Header) -> str:
            players = [(each.name, each.fingerprint) for each in header.players]
            return fingerprint([header.fingerprint, header.seed, header.start, players])

        return essence(self) == essence(other)


@cache
def release() -> str:
    return version("llm-arena")


def new_header(
    players: list[Entrant],
    start: State,
    *,
    map_name: str,
    seed: int,
    budget: float | None,
    limits: Limits | None = None,
    adjudication: Adjudication | None = None,
) -> Header:
    limits, adjudication = limits or Limits(), adjudication or Adjudication()
    return Header(
        time=now(),
        release=release(),
        fingerprint=game_fingerprint(start, limits, adjudication),
        map=map_name,
        seed=seed,
        budget=budget,
        limits=limits,
        adjudication=adjudication,
        players=tuple(players),
        start=save_state(start),
    )


def read_match(path: Path) -> tuple[Header, list[Entry]]:
    """A transcript's header, and the entries after it."""
    transcript = read_transcript(path)
    return read_header(path, transcript.header), transcript.entries


def read_header(path: Path, entry: Entry) -> Header:
    with blaming(path):
        header = Header.model_validate(entry)
        seats = header.opening().seats
    if len(seats) != len(header.players):
        raise InputError(f"{path} has a damaged header: the players do not match the seats.")
    return header
