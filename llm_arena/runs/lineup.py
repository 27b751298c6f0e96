"""Seating the entrants of a header as players."""

import math
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from llm_arena.errors import InputError
from llm_arena.match.orchestrator import Player
from llm_arena.players.agent import Agent
from llm_arena.players.bots import BOTS, BotPlayer, bot_stream
from llm_arena.players.budget import Budget
from llm_arena.players.line import Line
from llm_arena.players.model import ModelPlayer
from llm_arena.players.person import Person
from llm_arena.players.recorded import RecordedPlayer
from llm_arena.players.spec import check_settings
from llm_arena.prompting.packs import DEFAULT_PACK, load_pack
from llm_arena.prompting.prompter import Prompter
from llm_arena.providers.registry import HOSTED, connect
from llm_arena.runs.header import Entrant, Header
from tactics_engine.view import view_of


def recorded_players(header: Header) -> list[Player]:
    """Players that need no key, because all that they do is on record."""
    return [
        ModelPlayer(_prompter(header, entrant), None, constrained=entrant.constrained)
        if entrant.settings
        else RecordedPlayer()
        for entrant in header.players
    ]


def idle_agent(header: Header) -> Agent | None:
    """The agent of a game that is over, for a client that has yet to be told so."""
    for seat, entrant in enumerate(header.players, 1):
        if entrant.kind == "mcp":
            return Agent(_prompter(header, entrant), view_of(header.opening(), seat))
    return None


@asynccontextmanager
async def live_players(header: Header, budget: Budget) -> AsyncIterator[list[Player]]:
    """Finds every fault that can be found without a request, before anything is spent."""
    if budget.dollars is not None:
        _check_budget(header, budget.dollars)
    async with AsyncExitStack() as lines:
        players: list[Player] = []
        for seat, entrant in enumerate(header.players, 1):
            if entrant.kind == "bot":
                players.append(_bot(entrant, header.seed, seat))
                continue
            if entrant.kind == "human":
                unlimited = Prompter(load_pack(DEFAULT_PACK), None, header.adjudication)
                players.append(Person(entrant.name, unlimited))
                continue
            prompter = _prompter(header, entrant)
            view = view_of(header.opening(), seat)
            prompter.system(view), prompter.tools(view), prompter.turn(view, [])
            if entrant.kind == "mcp":
                players.append(Agent(prompter, view))
                continue
            line = open_line(entrant, budget, header.seed)
            lines.push_async_callback(line.aclose)
            players.append(ModelPlayer(prompter, line, constrained=entrant.constrained))
        yield players


def open_line(entrant: Entrant, budget: Budget, seed: int) -> Line:
    settings = entrant.settings
    if settings is None or entrant.kind not in (*HOSTED, "local"):
        raise InputError(f"This release cannot seat a player of kind {entrant.kind!r}.")
    check_settings(settings)
    provider = connect(entrant.kind, entrant.model, settings, seed)
    return Line(
        entrant.name, provider, settings, entrant.price, budget, timed=entrant.kind in HOSTED
    )


def _prompter(header: Header, entrant: Entrant) -> Prompter:
    return Prompter(entrant.recorded_pack(), header.limits, header.adjudication)


def _bot(entrant: Entrant, seed: int, seat: int) -> BotPlayer:
    bot = BOTS.get(entrant.model)
    if bot is None or bot.version != entrant.bot_version:
        raise InputError(
            f"This release has no bot {entrant.model!r} of version {entrant.bot_version}. Use the "
            "release that began the match."
        )
    return BotPlayer(bot, bot_stream(seed, seat))


def _check_budget(header: Header, dollars: float) -> None:
    if not math.isfinite(dollars) or dollars < 0:
        raise InputError(f"--budget takes an amount in dollars, such as 2.50, not {dollars}.")
    for entrant in header.players:
        if entrant.kind not in HOSTED or entrant.settings is None:
            continue
        wanted = (
            [] if entrant.price else ["price_in= and price_out= (dollars for a million tokens)"]
        )
        if not entrant.settings.max_tokens:
            wanted.append("max_tokens= (the most output in one reply)")
        if wanted:
            raise InputError(
                f"--budget needs to know what {entrant.name} can cost. Start the match with "
                f"{', and '.join(wanted)}."
            )
