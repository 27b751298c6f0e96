"""Between an agent's messages, which are in the Chat Completions format, and the harness's own."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from llm_arena.game.messages import (
    Message,
    Reply,
    Request,
    ToolCall,
    ToolResult,
    ToolSpec,
    UserMessage,
)
from llm_arena.providers.adapters import chat_format
from llm_arena.providers.adapters.wire import Body, read_calls
from llm_arena.support.errors import InputError
from tactics_engine.errors import quote

_NO_PARAMETERS = {"type": "object", "properties": {}}


def assistant(reply: Reply) -> Body:
    calls = [chat_format.tool_call(call.id, call.name, call.arguments) for call in reply.calls]
    return {"role": "assistant", "content": reply.text} | ({"tool_calls": calls} if calls else {})


def as_messages(request: Request) -> list[Body]:
    return chat_format.messages(request, lambda reply: [assistant(reply)])


def read_request(
    messages: Iterable[object], tools: Iterable[object], usual: Sequence[ToolSpec]
) -> Request:
    """What `generate` was given. `usual` are the game's tools. Raises InputError."""
    if isinstance(messages, str | Mapping):
        raise InputError(f"generate takes a list of messages, not {quote(messages)}")
    system: list[str] = []
    history: list[Message] = []
    for message in map(_as_message, messages):
        match message.get("role"):
            case "system" | "developer":
                system.append(_text(message))
            case "user":
                history.append(UserMessage(_text(message)))
            case "assistant":
                history.append(read_assistant(message))
            case "tool":
                history.append(ToolResult(str(message.get("tool_call_id")), _text(message), False))
            case role:
                raise InputError(f"no message has the role {quote(role)}")
    if not history:
        raise InputError("generate needs a message besides the system prompt")
    known = list(zip(chat_format.tools_to_send(tuple(usual)), usual, strict=True))
    specs = (next((s for sent, s in known if sent == t), None) or _tool(t) for t in tools)
    return Request(system="\n\n".join(system), tools=tuple(specs), messages=tuple(history))


def read_assistant(given: object) -> Reply:
    message, calls = _as_message(given), []
    if message.get("role", "assistant") != "assistant":
        raise InputError(f"step takes an assistant message, not {quote(given)}")
    for call in message.get("tool_calls") or ():
        function = _function(call)
        arguments = function.get("arguments", "{}")
        text = arguments if isinstance(arguments, str) else json.dumps(arguments)
        calls.append(ToolCall(id=call.get("id") or "", name=function["name"], arguments=text))
    return Reply(text=_text(message), calls=tuple(calls))


def with_fresh_ids(reply: Reply, request: Request) -> Reply:
    """The reply with an id for each call that none before it in the conversation has."""
    fresh = read_calls(request, ((call.id, call.name, call.arguments) for call in reply.calls))
    calls = (c.model_copy(update={"id": f.id}) for c, f in zip(reply.calls, fresh, strict=True))
    return reply.model_copy(update={"calls": tuple(calls)})


def _as_message(message: object) -> Mapping[str, Any]:
    if not isinstance(message, Mapping):
        awaited = " Is an await missing?" if hasattr(message, "__await__") else ""
        raise InputError(
            f"a message is a dictionary with a role and content, not {quote(message)}.{awaited}"
        )
    return message


def _text(message: Mapping[str, Any]) -> str:
    match message.get("content"):
        case str(text):
            return text
        case None:
            return ""
        case list(parts) if all(isinstance(each, dict) and "text" in each for each in parts):
            return "\n".join(each["text"] for each in parts)
        case content:
            raise InputError(f"a message's content must be text, not {quote(content)}")


def _function(holder: object) -> Mapping[str, Any]:
    match holder:
        case {"function": {"name": str()} as function}:
            return dict(function)
    raise InputError(f'a tool or a call needs {{"function": {{"name": ...}}}}: {quote(holder)}')


def _tool(tool: object) -> ToolSpec:
    function = json.loads(json.dumps(_function(tool)))
    parameters = function.get("parameters") or _NO_PARAMETERS
    return ToolSpec(function["name"], function.get("description", ""), parameters)
