"""One small request that shows whether a player's key, model and tool calling work."""

from contextlib import aclosing
from dataclasses import dataclass
from typing import Any

from llm_arena.conversation import Reply, Request, UserMessage
from llm_arena.errors import InputError, PausedError
from llm_arena.match.limits import Limits
from llm_arena.match.outcome import Adjudication
from llm_arena.match.tools import parse
from llm_arena.players.budget import Budget
from llm_arena.players.spec import GUESTS, parse_player
from llm_arena.prompting.prompter import Prompter
from llm_arena.providers.failures import Failure
from llm_arena.runs.entrant import Entrant, resolve
from llm_arena.runs.lineup import open_line
from tactics_engine import Game, new_state, parse_map

_TOOL = "create_unit"
_PROBLEMS = {
    "cut_off": "the reply hit its output limit; raise max_tokens=",
    "declined": "the model declined, or its reply was filtered",
    "malformed": "the provider could not read the model's call",
    "context_full": "the reply filled the model's context",
}


@dataclass(frozen=True)
class Checkup:
    """Each finding is True for working, False for failing, or None if it could not be tried."""

    entrant: Entrant
    key: bool | None
    model: bool | None
    tools: bool | None
    problem: str | None = None
    reply: Reply | None = None


async def examine(player: str) -> Checkup:
    entrant = resolve(parse_player(player))
    if entrant.settings is None or entrant.kind in GUESTS:
        raise InputError(f"{player} is not a model, so there is nothing to check.")
    view = Game(new_state(parse_map("h_1,b_1,p,h_2"))).view(1)
    prompter = Prompter(entrant.recorded_pack(), Limits(), Adjudication())
    system, order = prompter.checkup(view)
    request = Request(
        system=system,
        tools=tuple(tool for tool in prompter.tools(view) if tool.name == _TOOL),
        messages=(UserMessage(order),),
        menu=prompter.menu(view) if entrant.constrained else None,
    )
    once = entrant.settings.model_copy(update={"retries": 0})
    line = open_line(entrant.model_copy(update={"settings": once}), Budget(None), seed=0)
    notes: list[dict[str, Any]] = []
    async with aclosing(line):
        try:
            reply = await line.ask(request, lambda kind, /, **fields: notes.append(fields))
        except PausedError as error:
            kind = notes[-1]["kind"]
            key = {Failure.BAD_KEY: False, Failure.NO_MONEY: True}.get(kind)
            model = False if kind in (Failure.REJECTED, Failure.CONTEXT_FULL) else None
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
