"""A player as the records hold it, with its defaults, price and prompts filled in."""

from typing import Any

from pydantic import BaseModel, ConfigDict

from llm_arena.match.limits import Limits
from llm_arena.match.outcome import Adjudication
from llm_arena.players.bots import BOTS
from llm_arena.players.spec import PlayerSpec
from llm_arena.prompting.folders import load_pack
from llm_arena.prompting.packs import Pack
from llm_arena.prompting.prompter import Prompter
from llm_arena.providers.base import Settings
from llm_arena.providers.prices import Price, Rates, find_price
from llm_arena.providers.registry import with_defaults
from llm_arena.records.fingerprint import fingerprint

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
