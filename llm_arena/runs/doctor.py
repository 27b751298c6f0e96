"""One small request that shows whether a player's key, model and tool calling work."""

from contextlib import aclosing
from dataclasses import dataclass

from llm_arena.conversation import Reply, Request, UserMessage
from llm_arena.errors import InputError, PausedError
from llm_arena.match.outcome import Adjudication
from llm_arena.match.tools import parse
from llm_arena.match.turn import Limits
from llm_arena.players.spec import GUESTS
from llm_arena.prompting.prompter import Prompter
from llm_arena.providers.failures import Failure
from llm_arena.records.header import Entrant, new_header
from llm_arena.records.recorder import NoRecorder
from llm_arena.runs.budget import Budget
from llm_arena.runs.limiter import RequestLimiter
from llm_arena.runs.lineup import Connections, resolve
from tactics_engine import Game, new_state, parse_map

_TOOL = "create_unit"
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
    if entrant.settings is None or entrant.kind in GUESTS:
        raise InputError(f"{player} is not a model, so there is nothing to check.")
    start = new_state(parse_map("h_1,b_1,p,h_2"))
    view = Game(start).view(1)
    prompter = Prompter(entrant.recorded_pack(), Limits(), Adjudication())
    system, order = prompter.checkup(view)
    request = Request(
        system=system,
        tools=tuple(tool for tool in prompter.tools(view) if tool.name == _TOOL),
        messages=(UserMessage(order),),
        menu=prompter.menu(view) if entrant.constrained else None,
    )
    once = entrant.settings.model_copy(update={"retries": 0})
    entrant = entrant.model_copy(update={"settings": once})
    header = new_header([entrant] * 2, start, map_name="", seed=0, budget=None)
    limiter = RequestLimiter(NoRecorder(header), Budget(None))
    async with (
        aclosing(Connections()) as connections,
        connections.client(entrant, 1, 0, limiter, limiter.write) as client,
    ):
        try:
            reply = await client.ask(request)
        except PausedError as error:
            key = _KEY_WORKS.get(error.code)
            model = False if error.code in (Failure.REJECTED, Failure.CONTEXT_FULL) else None
            return Checkup(entrant, key, model, None, str(error))
    problem = _PROBLEMS.get(reply.stop)
    if not problem and not reply.calls:
        problem = (
            "the reply has no tool call. The server may be dropping the tools: llama-server needs "
            "--jinja and a template with tools, vLLM --enable-auto-tool-choice --tool-call-parser"
        )
    elif not problem and (code := parse(reply.calls[0], view.rules.tools, view.rules).problem):
        problem = f"the call is malformed ({code}): {reply.calls[0].arguments[:100]}"
    return Checkup(entrant, True, True, not problem, problem and f"Tool calling: {problem}.", reply)
