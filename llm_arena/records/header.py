"""A transcript's first line: all that is needed to play the game, or to play it again."""

from collections.abc import Sequence
from functools import cache
from importlib.metadata import version
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, StrictBool, StrictInt, model_validator

from llm_arena.game.entries import Amount, ResumeEntry, now
from llm_arena.game.journal import Write
from llm_arena.game.lead_in import NO_LEAD_IN, LeadIn
from llm_arena.game.outcome import Adjudication
from llm_arena.game.settling import SettleRule
from llm_arena.game.turns.turn import Limits
from llm_arena.game_loop import GameLoop
from llm_arena.players.kinds import kind_of
from llm_arena.players.kinds.base import PlayerKind
from llm_arena.prompting.folders import make_pack
from llm_arena.prompting.packs import Pack
from llm_arena.prompting.prompter import Prompter
from llm_arena.providers.base import Settings
from llm_arena.providers.prices import Price, find_price
from llm_arena.records.identity.fingerprints import (
    Lineage,
    game_fingerprint,
    protocol,
    variant_fingerprint,
    variant_of,
)
from llm_arena.records.migrations import TRANSCRIPT_FORMAT, current_version
from llm_arena.support.errors import InputError
from llm_arena.support.text import fingerprint, plain
from tactics_engine import Action, SeededDice, State, load_state, save_state
from tactics_engine.opening import MAX_ODDS, with_odds
from tactics_engine.ruleset import GAME, Ruleset


class AgentCode(BaseModel):
    """Which code an Agent is. A record never holds the code, nor says where to load it from."""

    model_config = ConfigDict(frozen=True)

    label: str
    version: int
    digest: str


class Entrant(BaseModel):
    """A player as the records hold it, with its defaults, price and prompts filled in."""

    model_config = ConfigDict(frozen=True)

    name: str
    kind: str
    model: str
    fingerprint: str
    bot_version: int | None = None
    odds: int = Field(default=100, ge=1, le=MAX_ODDS, exclude_if=lambda odds: odds == 100)
    # Whether it is a bot that `rate` is rating, so that its games count and not the bots' table.
    unrated: bool = Field(default=False, exclude_if=lambda unrated: not unrated)
    # The rest are for a player that is prompted.
    lineage: Lineage | None = Field(default=None, exclude_if=lambda lineage: not lineage)
    agent: AgentCode | None = Field(default=None, exclude_if=lambda agent: not agent)
    constrained: bool = False  # whether decoding was limited to the legal calls
    settings: Settings | None = None
    price: Price | None = None
    protocol: str | None = None  # under which it was entered, as are the limits
    limits: Limits | None = None
    pack: str | None = None
    pack_folder: str | None = None  # from the working folder, if it lay within that
    templates: dict[str, str] = {}
    # Later versions of the pack, which word what `templates` fail to.
    corrections: tuple[dict[str, str], ...] = ()
    server: str | None = None  # at its entry, if it was given no name; part of its identity

    @property
    def traits(self) -> PlayerKind:
        """What follows from its kind."""
        return kind_of(self.kind)

    @property
    def is_model(self) -> bool:
        """Whether the harness sends it requests."""
        return self.traits.is_model

    @property
    def needs_code(self) -> bool:
        """Whether it plays only when the user hands over its code."""
        return self.traits.is_users_code or bool(self.agent)

    @property
    def short_name(self) -> str:
        """Its name, without a server that was added to tell it from a namesake."""
        return self.name.removesuffix(f" @{self.server}")

    @property
    def name_and_server(self) -> str:
        return f"{self.short_name} @{self.server}" if self.server else self.name

    @property
    def is_free(self) -> bool:
        settings, price = self.settings, self.price
        return settings is None or (price is not None and not price.most(1, 1, settings)[0])

    def with_service_tiers(self) -> "Entrant":
        """The same, with the tiers that a price recorded in format 1 or 2 lacks."""
        if not (self.price and self.settings) or self.price.service_tiers or self.is_free:
            return self
        today = find_price(self.kind, self.model, self.settings)
        return self.model_copy(update={"price": self.price.with_service_tiers(today)})

    def under(self, rules: Ruleset) -> "Entrant":
        """The same with its fingerprint for those rules, unless it was entered with another."""
        if not self.lineage or self.lineage.variant or not (variant := variant_of(rules)):
            return self
        digest = variant_fingerprint(self.lineage.classic, self.kind, self.templates, rules)
        lineage = self.lineage.model_copy(update={"variant": variant})
        return self.model_copy(update={"fingerprint": digest, "lineage": lineage})

    def plays_as(self, stored: "Entrant") -> bool:
        """Whether it has the fingerprint of a stored entrant, in the form that that one has it."""
        whole = self.lineage.whole if self.lineage and not stored.lineage else None
        return stored.fingerprint == (whole or self.fingerprint)

    def recorded_pack(self) -> Pack:
        return make_pack(self.pack or "", self.templates)

    def prompter(
        self, limits: Limits, adjudication: Adjudication, symmetry: str | None = None
    ) -> Prompter:
        settings = self.settings or Settings()
        corrections = [Pack(self.pack or "", templates) for templates in self.corrections]
        return Prompter(
            self.recorded_pack(),
            limits,
            adjudication,
            settings.memory,
            corrections,
            symmetry,
            text_calls=settings.tools == "text",
        )

    def with_settings(self, **changes: object) -> "Entrant":
        """The same with other options, if it has any."""
        settings = self.settings and self.settings.model_copy(update=changes)
        return self.model_copy(update={"settings": settings})


class Header(BaseModel):
    """A game's starting position, seed, conditions and players."""

    model_config = ConfigDict(frozen=True)

    format: str = TRANSCRIPT_FORMAT
    version: int = current_version(TRANSCRIPT_FORMAT)
    game: str = GAME
    time: str
    release: str
    fingerprint: str
    protocol: str  # under which the game began
    map: str
    seed: StrictInt
    budget: Amount | None
    full_screen: bool = False  # how its people began playing, and so how they resume
    run: str | None = None  # the name of the tournament that it is a game of
    limits: Limits
    adjudication: Adjudication
    players: tuple[Entrant, ...]
    start: dict[str, Any]  # of the game itself, after any lead-in
    lead_in: LeadIn = Field(default=NO_LEAD_IN, exclude_if=lambda lead_in: not lead_in)
    # Whether it stops, with no winner, once the seat to move has ended its turn. None is told so.
    one_turn: StrictBool = Field(default=False, exclude_if=lambda one_turn: not one_turn)
    settle: SettleRule | None = Field(default=None, exclude_if=lambda settle: not settle)
    # The game's and each player's, as a migrated record holds them. Its id is made from these.
    stored_fingerprints: tuple[str, ...] | None = Field(default=None, exclude=True)

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if self.game != GAME:
            raise ValueError(f"it is not a game of {GAME}")
        if self.stored_fingerprints and len(self.stored_fingerprints) != len(self.players) + 1:
            raise ValueError("its fingerprints do not match its players")
        return self

    @property
    def has_guests(self) -> bool:
        """Whether someone who could read the screen or the records is playing."""
        return any(player.traits.is_guest for player in self.players)

    @property
    def shown_names(self) -> list[str]:
        return [plain(player.name) for player in self.players]

    def opening(self) -> State:
        return load_state(self.start)

    def new_loop(self, write: Write) -> GameLoop:
        """The game at its start."""
        prompted = {n: each for n, each in enumerate(self.players, 1) if each.settings}
        start = self.opening()
        conditions = self.limits, self.adjudication, start.board.symmetry() if prompted else None
        return GameLoop(
            start,
            SeededDice(self.seed),
            write,
            limits=self.limits,
            adjudication=self.adjudication,
            prompters={n: each.prompter(*conditions) for n, each in prompted.items()},
            constrained={n for n, each in prompted.items() if each.constrained},
            lead_in=self.lead_in,
            one_turn=self.one_turn,
            settle=self.settle,
        )

    def with_timeout(self, timeout: float | None) -> "Header":
        """The same, with that many seconds allowed for every model's requests."""
        if timeout is None:
            return self
        players = tuple(each.with_settings(timeout=timeout) for each in self.players)
        return self.model_copy(update={"players": players})

    def resumed(self, entry: ResumeEntry) -> "Header":
        """The same, with the addresses, prices and corrected packs under which the game went on."""
        players = []
        for seat, each in enumerate(self.players, 1):
            if url := entry.base_urls.get(seat):
                each = each.with_settings(base_url=url)
            corrections = entry.corrections.get(seat, each.corrections)
            given = entry.prices.get(seat, each.price)
            try:
                price = None if given is None else Price.model_validate(given)
            except ValueError as error:
                raise InputError(
                    f"The price of {each.name} in a resume line is damaged."
                ) from error
            players.append(each.model_copy(update={"corrections": corrections, "price": price}))
        return self.model_copy(update={"players": tuple(players)})

    def is_same_game(self, other: "Header") -> bool:
        """Whether the two set up the same game, whatever the dates and the players' addresses."""

        def essence(header: Header) -> str:
            players = [(e.name, e.kind, e.model, e.fingerprint) for e in header.players]
            start, limits = save_state(header.opening()), header.limits.model_dump()
            return fingerprint([header.fingerprint, header.seed, start, limits, players])

        same_ends = (self.lead_in, self.settle) == (other.lead_in, other.settle)
        return same_ends and essence(self) == essence(other)


@cache
def release() -> str:
    return version("llm-arena")


def odds_of(players: Sequence[Entrant]) -> dict[int, int]:
    return {seat: each.odds for seat, each in enumerate(players, 1) if each.odds != 100}


def new_header(
    players: Sequence[Entrant],
    start: State,
    *,
    map_name: str,
    seed: int,
    budget: float | None,
    limits: Limits | None = None,
    adjudication: Adjudication | None = None,
    earlier: LeadIn = NO_LEAD_IN,
    lead_in: Sequence[Action] = (),
    one_turn: bool = False,
    settle: SettleRule | None = None,
) -> Header:
    """The header of a game that begins once `lead_in` has been played from `start`.

    Those actions get the seed's dice. `earlier` is what led to `start` itself.
    """
    whole_lead_in, start = earlier.play_on(start, lead_in, SeededDice(seed))
    if lead_in and start.result:
        raise InputError("The lead-in ends the game, so nothing is left to play.")
    if settle and len(start.sides) != 2:
        raise InputError("Only a game of two sides can be stopped once it is settled.")
    if settle and any(each.traits.is_guest for each in players):
        raise InputError("A game with a person or an agent is played to its end. Drop --settle.")
    start = with_odds(start, odds_of(players))
    save, adjudication = save_state(start), adjudication or Adjudication()
    return Header(
        time=now(),
        release=release(),
        fingerprint=game_fingerprint(save, adjudication, one_turn=one_turn),
        protocol=protocol(),
        map=map_name,
        seed=seed,
        budget=budget,
        limits=limits or Limits(),
        adjudication=adjudication,
        players=tuple(each.under(start.rules) for each in players),
        start=save,
        lead_in=whole_lead_in,
        one_turn=one_turn,
        settle=settle,
    )
