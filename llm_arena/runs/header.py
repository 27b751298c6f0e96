"""A transcript's first line: all that is needed to play the match, or to play it again."""

from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict

from llm_arena.errors import InputError
from llm_arena.match.limits import Limits
from llm_arena.match.outcome import Adjudication
from llm_arena.match.tools import schema
from llm_arena.players.bots import BOTS
from llm_arena.players.spec import GUESTS, PlayerSpec
from llm_arena.prompting.folders import load_pack
from llm_arena.prompting.packs import Pack
from llm_arena.prompting.prompter import Prompter
from llm_arena.providers.base import Settings
from llm_arena.providers.prices import Price, Rates, find_price
from llm_arena.providers.registry import with_defaults
from llm_arena.records.fingerprint import fingerprint
from llm_arena.records.journal import TRANSCRIPT_FORMAT, TRANSCRIPT_VERSION, Entry, now
from llm_arena.records.reading import blaming
from llm_arena.text import plain
from tactics_engine import State, load_state, save_state
from tactics_engine.overrides import DRAWN, rules_to_dict
from tactics_engine.ruleset import GAME

_FREE = Price(tiers=(Rates(input=0, output=0, cached=0, cache_write=0),))


class Entrant(BaseModel):
    """A player with everything resolved."""

    model_config = ConfigDict(frozen=True)

    name: str
    kind: str
    model: str
    fingerprint: str
    bot_version: int | None = None
    constrained: bool = False  # whether decoding was limited to the legal calls
    settings: Settings | None = None
    price: Price | None = None
    pack: str | None = None
    templates: dict[str, str] = {}

    @property
    def is_free(self) -> bool:
        return self.settings is None or (self.price is not None and not self.price.most(1, 1))

    def recorded_pack(self) -> Pack:
        return Pack(self.pack or "", self.templates)

    def prompter(self, limits: Limits, adjudication: Adjudication) -> Prompter:
        memory = (self.settings or Settings()).memory
        return Prompter(self.recorded_pack(), limits, adjudication, memory)


def resolve(spec: PlayerSpec) -> Entrant:
    known: dict[str, Any] = {"name": spec.name, "kind": spec.kind, "model": spec.model}
    if spec.kind == "bot":
        number = BOTS[spec.model].version
        return Entrant(**known, bot_version=number, fingerprint=fingerprint([spec.model, number]))
    if spec.kind == "human":
        return Entrant(**known, fingerprint=fingerprint([spec.kind, spec.name]))
    pack, local = load_pack(spec.prompt), spec.kind == "local"
    settings = with_defaults(spec.kind, spec.model, spec.settings)
    return Entrant(
        **known,
        fingerprint=fingerprint([spec.kind, spec.model, settings.affecting_play(), pack.sources]),
        constrained=local,
        settings=settings,
        price=_FREE if local else find_price(spec.kind, spec.model, settings),
        pack=pack.name,
        templates=pack.sources,
    )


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


def game_fingerprint(start: State, limits: Limits, adjudication: Adjudication) -> str:
    """Games that share it were played under the same conditions, and may be pooled."""
    rules = start.rules
    settings = rules_to_dict(rules) | {"name": None}
    settings.pop(DRAWN, None)  # like the map, the shuffled units are the seed's
    return fingerprint(
        {
            "game": GAME,
            "rules": settings,
            "fog": start.fog,
            "max_turns": start.max_turns,
            "adjudication": adjudication.model_dump(),
            "tools": {name: schema(name, rules) for name in rules.tools},
            "limits": limits.model_dump(),
        }
    )


class Conditions(BaseModel):
    """The arena's own settings, as a replay holds them. Upstream's replays get the defaults."""

    limits: Limits = Limits()
    adjudication: Adjudication = Adjudication()


def read_conditions(path: Path, replay: dict[str, Any]) -> Conditions:
    with blaming(path):
        return Conditions.model_validate(replay)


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


def read_header(path: Path, entry: Entry) -> Header:
    with blaming(path):
        header = Header.model_validate(entry)
        seats = header.opening().seats
    if len(seats) != len(header.players):
        raise InputError(f"{path} has a damaged header: the players do not match the seats.")
    return header
