"""From the players that a user names to entrants, and from entrants to what plays for them."""

from collections import defaultdict
from collections.abc import AsyncIterator, Iterable, Mapping
from contextlib import asynccontextmanager
from functools import partial
from inspect import iscoroutinefunction
from pathlib import Path

from llm_arena.game.journal import Write
from llm_arena.game.turns.turn import Limits
from llm_arena.players.bots.rule_sets import Maker
from llm_arena.players.kinds import kind_of
from llm_arena.players.kinds.scripted import JudgeKind, PythonKind
from llm_arena.players.own import Agent, OwnPlayer, own_player
from llm_arena.players.scripts import Script
from llm_arena.players.spec import PlayerSpec, check_settings, parse_player
from llm_arena.prompting.folders import find_pack, load_pack, pack_names
from llm_arena.providers.base import Provider, Settings
from llm_arena.providers.client import Limiter, ModelClient
from llm_arena.providers.context import ContextWindow
from llm_arena.providers.cost_bound import OutputSpeed
from llm_arena.providers.keys import is_loopback
from llm_arena.providers.prices import Price, Rates, find_price
from llm_arena.providers.registry import (
    HOSTED,
    address_cure,
    api_of,
    connect,
    is_unlisted,
    server_of,
)
from llm_arena.providers.reply_checks import ReplyChecks, ToolSupport
from llm_arena.records.header import AgentCode, Entrant, Header
from llm_arena.records.identity.fingerprints import (
    Lineage,
    model_fingerprint,
    protocol,
    whole_fingerprint,
)
from llm_arena.support.errors import InputError
from llm_arena.support.text import fingerprint

_JUDGE = JudgeKind.name
JUDGE_ENTRANT = Entrant(
    name=_JUDGE, kind=_JUDGE, model=_JUDGE, fingerprint=fingerprint([_JUDGE, 1])
)

_FREE = Price(tiers=(Rates(input=0, output=0, cached=0, cache_write=0),))
_GAMES_A_CLIENT = 16  # with each request, a client looks through all its connections


def resolve(player: str | PlayerSpec | OwnPlayer) -> Entrant:
    """A player with its defaults, price, templates and fingerprint filled in.

    The fingerprint is for the classic rules, until a header or a plan takes it `under` its own.
    """
    if own := own_player(player):
        return _resolve_own(own)
    assert not isinstance(player, OwnPlayer)
    spec = parse_player(player) if isinstance(player, str) else player
    entrant = partial(Entrant, name=spec.name, kind=spec.kind, model=spec.model)
    if not (kind := kind_of(spec.kind)).is_prompted:
        return entrant(**kind.identity(spec.name, spec.model, spec.odds))
    pack, local, limits = load_pack(spec.prompt), kind.is_in_process, Limits()
    settings = api_of(spec.kind).with_defaults(spec.kind, spec.model, spec.settings)
    model = spec.kind, spec.model, settings, pack.sources
    classic = model_fingerprint(*model, limits)
    whole = whole_fingerprint(*model, protocol(), limits.model_dump())
    return entrant(
        fingerprint=classic,
        lineage=Lineage(classic=classic, whole=whole),
        constrained=local,
        settings=settings,
        price=_FREE if local else price_of(spec.kind, spec.model, settings),
        protocol=protocol(),
        limits=limits,
        pack=pack.name,
        pack_folder=_from_working_folder(spec.prompt),
        templates=pack.sources,
        server=None if spec.named else server_of(spec.kind, settings),
    )


def price_of(kind: str, model: str, settings: Settings) -> Price | None:
    """A server on this machine is free, unless it has a listed model's name, as a proxy would."""
    is_here = settings.base_url and is_loopback(settings.base_url)
    if is_here and settings.price_in is None and is_unlisted(kind, model):
        return _FREE
    return find_price(kind, model, settings)


def _from_working_folder(pack: str) -> str | None:
    """Records get published, so they hold no path from outside the working folder."""
    folder, here = find_pack(pack), Path.cwd().resolve()
    inside = pack not in pack_names() and folder.is_relative_to(here)
    return folder.relative_to(here).as_posix() if inside else None


def _resolve_own(player: OwnPlayer) -> Entrant:
    if not isinstance(player.name, str) or not player.name or not callable(player.strategy):
        which = type(player).__name__
        raise InputError(f"{which} takes a name, and then a class: not an instance of it.")
    if isinstance(player, Agent):
        return _resolve_agent(player)
    return Entrant(
        name=player.name,
        kind=PythonKind.name,
        model=player.label,
        bot_version=player.version,
        fingerprint=player.digest,
    )


def _resolve_agent(agent: Agent) -> Entrant:
    """Its model's entrant, so that it is priced, limited and scheduled as that is."""
    spec = parse_player(agent.model) if isinstance(agent.model, str) and agent.model else None
    if not spec or spec.kind not in HOSTED:
        raise InputError(f"{agent.name} needs a model on a server, as in model=ollama:qwen3:8b.")
    if isinstance(agent.strategy, type) and not iscoroutinefunction(
        getattr(agent.strategy, "play_turn", None)
    ):
        raise InputError(f"{agent.label} needs a method `async def play_turn(self, turn)`.")
    plain, digest = resolve(spec), agent.digest
    classic = fingerprint([plain.fingerprint, digest])
    return plain.model_copy(update={
        "name": spec.name if spec.named else agent.name,
        "agent": AgentCode(label=agent.label, version=agent.version, digest=digest),
        "fingerprint": classic,
        "lineage": Lineage(classic=classic, whole=classic),
        "server": None,
    })  # fmt: skip


def find_own(entrant: Entrant, players: Iterable[object]) -> Maker:
    """The code of an entrant that is written in Python, from the players that the user gave."""
    given = list(filter(None, map(own_player, players)))
    # A run may have added to the name, to tell it from a namesake.
    named = [each for each in given if entrant.name in _names(each)] or [
        each for each in given if any(entrant.name.startswith(f"{n} ") for n in _names(each))
    ]
    if not named:
        raise InputError(
            "it is written in Python, which no record holds. Give it again, with "
            "`resume --player FILE.py:NAME` or as `players` in the Python API."
        )
    recorded = entrant.agent.digest if entrant.agent else entrant.fingerprint
    for player in named:
        # In formats 1 and 2, the fingerprint of a notebook's class covers none of its code.
        if recorded in (player.digest, player.digest_with(None)):
            return player.strategy
    raise InputError("its code or version has changed. Enter it again under another name.")


def _names(player: OwnPlayer) -> list[str]:
    """Its own, and any that an agent has from `name=` among its model's options."""
    spec = parse_player(player.model) if isinstance(player, Agent) and player.model else None
    return [player.name, *([spec.name] if spec and spec.named else [])]


def own_code(header: Header, players: Iterable[object]) -> dict[int, Maker]:
    """The code for each seat whose entrant is written in Python."""
    players, found = list(players), dict[int, Maker]()
    for seat, entrant in enumerate(header.players, 1):
        try:
            found |= {seat: find_own(entrant, players)} if entrant.needs_code else {}
        except InputError as error:
            raise InputError(f"{entrant.name}: {error}") from error
    return found


def new_script(header: Header, seat: int, own: Mapping[int, Maker]) -> Script:
    """The script that plays a seat whose kind `is_script`."""
    entrant, goal = header.players[seat - 1], header.adjudication.goal
    return Script(
        entrant.name,
        entrant.traits.strategy(entrant, goal, own.get(seat)),
        header.seed,
        seat,
        slow=entrant.traits.is_slow(entrant, goal),
        lead_in=header.lead_in,
    )


def model_settings(entrant: Entrant) -> Settings:
    """The checked settings of an entrant that is to be sent requests."""
    if entrant.settings is None or not entrant.is_model:
        raise InputError(f"This release cannot seat a player of kind {entrant.kind!r}.")
    check_settings(entrant.settings)
    return entrant.settings


class Connections:
    """Providers' clients, shared among games since making one costs more than a game's requests."""

    def __init__(self) -> None:
        self._made: list[Provider] = []
        self._free: defaultdict[str, list[Provider]] = defaultdict(list)  # once for each place
        self._speeds: defaultdict[str, OutputSpeed] = defaultdict(OutputSpeed)
        self._tools: defaultdict[str, ToolSupport] = defaultdict(ToolSupport)

    def prepare(self, entrant: Entrant, seed: int) -> list[Provider]:
        """Check the key and load the SDK or the weights, if no client has room. Sends nothing."""
        settings, hosted = model_settings(entrant), not entrant.traits.is_in_process
        # A local model keeps a cache and a seed for its game.
        free = self._free[repr((entrant.kind, entrant.model, settings, hosted or seed))]
        if not free:
            self._made.append(connect(entrant.kind, entrant.model, settings, seed))
            free += [self._made[-1]] * (_GAMES_A_CLIENT if hosted else 1)
        return free

    @asynccontextmanager
    async def client(
        self, entrant: Entrant, seat: int, seed: int, limiter: Limiter, write: Write
    ) -> AsyncIterator[ModelClient]:
        """A client for one seat of one game."""
        free, hosted = self.prepare(entrant, seed), not entrant.traits.is_in_process
        kind, model, settings = entrant.kind, entrant.model, model_settings(entrant)
        tools = self._tools[repr((kind, model, settings))]
        unlisted = is_unlisted(kind, model)
        checks = ReplyChecks(tools, may_truncate=unlisted)
        context = ContextWindow(settings.max_tokens, may_be_shared=unlisted)
        provider = free.pop()
        try:
            yield ModelClient(
                name=entrant.name, seat=seat, provider=provider, settings=settings,
                price=entrant.price, limiter=limiter, write=write, timed=hosted, checks=checks,
                speed=self._speeds[entrant.name], address_cure=address_cure(kind, model, settings),
                context=context,
            )  # fmt: skip
        finally:
            if hosted:
                free.append(provider)
            else:
                self._made.remove(provider)
                await provider.close()

    async def aclose(self) -> None:
        for provider in self._made:
            await provider.close()
