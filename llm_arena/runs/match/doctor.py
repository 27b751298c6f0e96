"""Two small requests that show whether a player's key, model and tool calling work."""

from contextlib import aclosing
from dataclasses import dataclass, replace

from llm_arena.game.messages import Reply, Request, UserMessage
from llm_arena.game.turns.tools import parse
from llm_arena.game_loop import GameLoop
from llm_arena.providers.client import TOOLS_CURE, ModelClient
from llm_arena.providers.failures import Failure, ProviderError
from llm_arena.records.header import Entrant, new_header
from llm_arena.records.recorder import NoRecorder
from llm_arena.runs.match.lineup import Connections, resolve
from llm_arena.runs.spending.budget import Budget
from llm_arena.runs.spending.limiter import RequestLimiter
from llm_arena.support.errors import InputError, PausedError
from tactics_engine import Ruleset, new_state, parse_map

_KEY_WORKS: dict[str, bool] = {Failure.BAD_KEY: False, Failure.NO_MONEY: True}
_PROBLEMS = {
    "cut_off": "the reply hit its output limit; raise max_tokens=",
    "declined": "the model declined, or its reply was filtered",
    "malformed": "the provider could not read the model's call",
    "context_full": "the reply filled the model's context",
}


@dataclass(frozen=True)
class Checkup:
    """What `doctor` found: True for working, False for failing, None for what was not tried."""

    entrant: Entrant
    key: bool | None
    model: bool | None
    tools: bool | None
    problem: str | None = None
    reply: Reply | None = None


async def examine(player: str) -> Checkup:
    entrant = resolve(player)
    if entrant.settings is None or not entrant.is_model:
        raise InputError(f"{player} is not a model, so there is nothing to check.")
    once = entrant.settings.model_copy(update={"retries": 0})
    entrant = entrant.model_copy(update={"settings": once})
    start = new_state(parse_map("h_1,b_1,p,h_2"))
    header = new_header([entrant] * 2, start, map_name="", seed=0, budget=None)
    limiter = RequestLimiter(NoRecorder(header), Budget(None))
    async with (
        aclosing(Connections()) as connections,
        connections.client(entrant, 1, 0, limiter, limiter.write) as client,
    ):
        client.may_drop_reasoning = False  # a game would go on, but the user should know
        return await _round_trips(entrant, client, header.new_loop(limiter.write))


async def _round_trips(entrant: Entrant, client: ModelClient, loop: GameLoop) -> Checkup:
    """Ask for one call with every tool on offer, and then send the call back with its result."""
    loop.advance()
    view = loop.game.view(1)
    system, order = loop.conversation.prompter.checkup(view)
    request = replace(loop.request, system=system, messages=(UserMessage(order),))
    try:
        reply = await client.ask(request)
    except PausedError as error:
        if error.code == Failure.NO_TOOLS:
            return Checkup(entrant, True, True, False, str(error))
        model = False if error.code in (Failure.REJECTED, Failure.CONTEXT_FULL) else None
        return Checkup(entrant, _KEY_WORKS.get(error.code), model, None, str(error))
    problem = _problem(reply, view.rules)
    if not problem:
        request = replace(request, messages=(*request.messages, reply, *loop.step(reply)))
        problem = None if entrant.constrained else await _problem_going_on(client, request)
    return Checkup(entrant, True, True, not problem, problem and f"Tool calling: {problem}", reply)


def _problem(reply: Reply, rules: Ruleset) -> str | None:
    if reply.stop in _PROBLEMS:
        return f"{_PROBLEMS[reply.stop]}."
    if not reply.calls:
        return f"the reply has no tool call. The server may be dropping the tools. {TOOLS_CURE}"
    code = parse(reply.calls[0], rules.tools, rules).problem
    return code and f"the call is malformed ({code}): {reply.calls[0].arguments[:100]}."


async def _problem_going_on(client: ModelClient, request: Request) -> str | None:
    try:
        reply = await client.ask(request)
    except PausedError as error:
        cause = error.__cause__
        if isinstance(cause, ProviderError) and cause.reply and cause.kind is Failure.OUTAGE:
            return None  # an empty reply, from a model that has done all that it was asked
        return f"the second request, with the call's result, failed. {error}"
    problem = _PROBLEMS.get(reply.stop)
    return problem and f"after the call's result, {problem}."
