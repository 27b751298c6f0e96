"""Seating the entrants of a header as players."""

import math
from collections.abc import AsyncIterator, Iterable
from contextlib import AsyncExitStack, asynccontextmanager

from llm_arena.errors import InputError
from llm_arena.match.orchestrator import Player
from llm_arena.players.agent import Agent
from llm_arena.players.bots import BOTS, Bot, BotPlayer, bot_stream
from llm_arena.players.budget import Budget, Gate
from llm_arena.players.line import Line
from llm_arena.players.model import ModelPlayer
from llm_arena.players.person import Person
from llm_arena.players.recorded import RecordedPlayer
from llm_arena.players.spec import check_settings
from llm_arena.prompting.folders import load_pack
from llm_arena.prompting.packs import DEFAULT_PACK
from llm_arena.prompting.prompter import Prompter
from llm_arena.providers.base import Provider
from llm_arena.providers.registry import HOSTED, connect
from llm_arena.runs.entrant import Entrant
from llm_arena.runs.header import Header
from llm_arena.runs.rehearsal import rehearse
from tactics_engine.view import view_of


def recorded_players(header: Header, *, live_bots: bool = False) -> list[Player]:
    """Players that need no key, because all that they do is on record or follows from the seed."""

    def player(seat: int, entrant: Entrant) -> Player:
        if entrant.settings:
            return model_player(header, entrant, None)
        if live_bots and entrant.kind == "bot":
            return _bot(header, entrant, seat)
        return RecordedPlayer()

    return [player(seat, entrant) for seat, entrant in enumerate(header.players, 1)]


def idle_agent(header: Header) -> Agent | None:
    """The agent of a game that is over, for a client that has yet to be told so."""
    for seat, entrant in enumerate(header.players, 1):
        if entrant.kind == "mcp":
            return _agent(header, entrant, seat)
    return None


@asynccontextmanager
async def live_players(header: Header, budget: Budget) -> AsyncIterator[list[Player]]:
    """Finds every fault that can be found without a request, before anything is spent."""
    if budget.dollars is not None:
        check_budget(header.players, budget.dollars)
    async with AsyncExitStack() as lines:
        players: list[Player] = []
        for seat, entrant in enumerate(header.players, 1):
            if entrant.kind == "bot":
                players.append(_bot(header, entrant, seat))
                continue
            if entrant.kind == "human":
                unlimited = Prompter(load_pack(DEFAULT_PACK), None, header.adjudication)
                players.append(Person(entrant.name, unlimited))
                continue
            rehearse(entrant, header.opening(), header.limits, header.adjudication)
            if entrant.kind == "mcp":
                players.append(_agent(header, entrant, seat))
                continue
            line = open_line(entrant, budget, header.seed)
            lines.push_async_callback(line.aclose)
            players.append(model_player(header, entrant, line))
        yield players


def open_line(entrant: Entrant, gate: Gate, seed: int, provider: Provider | None = None) -> Line:
    settings = entrant.settings
    if settings is None or entrant.kind not in (*HOSTED, "local"):
        raise InputError(f"This release cannot seat a player of kind {entrant.kind!r}.")
    check_settings(settings)
    provider = provider or connect(entrant.kind, entrant.model, settings, seed)
    return Line(entrant.name, provider, settings, entrant.price, gate, timed=entrant.kind in HOSTED)


def model_player(header: Header, entrant: Entrant, line: Line | None) -> ModelPlayer:
    prompter = entrant.prompter(header.limits, header.adjudication)
    return ModelPlayer(prompter, line, constrained=entrant.constrained)


def _agent(header: Header, entrant: Entrant, seat: int) -> Agent:
    prompter = entrant.prompter(header.limits, header.adjudication)
    return Agent(prompter, view_of(header.opening(), seat))


def _bot(header: Header, entrant: Entrant, seat: int) -> BotPlayer:
    return BotPlayer(find_bot(entrant), bot_stream(header.seed, seat))


def find_bot(entrant: Entrant) -> Bot:
    bot = BOTS.get(entrant.model)
    if bot is None or bot.version != entrant.bot_version:
        raise InputError(
            f"This release has no bot {entrant.model!r} of version {entrant.bot_version}. Use the "
            "release that began the match."
        )
    return bot


def check_timeout(seconds: float | None) -> None:
    if seconds is not None and not seconds > 0:
        raise InputError(f"--timeout takes a number of seconds above 0, not {seconds}.")


def check_budget(entrants: Iterable[Entrant], dollars: float) -> None:
    if not math.isfinite(dollars) or dollars < 0:
        raise InputError(f"--budget takes an amount in dollars, such as 2.50, not {dollars}.")
    for entrant in entrants:
        if entrant.kind not in HOSTED or entrant.settings is None:
            continue
        wanted = (
            [] if entrant.price else ["price_in= and price_out= (dollars for a million tokens)"]
        )
        if not entrant.settings.max_tokens:
            wanted.append("max_tokens= (the most output in one reply)")
        if wanted:
            raise InputError(
                f"--budget needs to know what {entrant.name} can cost. Enter it with "
                f"{', and '.join(wanted)}."
            )
