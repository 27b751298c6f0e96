"""Tool calls written as text, for `tools=text`. The pack's `text_calls.jinja` states the form."""

import json
import re
from dataclasses import replace
from typing import Any

from llm_arena.game.messages import Message, Reply, Request, UserMessage
from llm_arena.providers.adapters.wire import read_calls, safe_arguments

_CALL = re.compile(r"<tool_call>(.*?)(?:</tool_call>|(?=<tool_call>)|\Z)", re.DOTALL)
_NAME = re.compile(r'"name"\s*:\s*"([^"]*)"')
_THINKING = re.compile(r"\A.*</think(?:ing)?>", re.DOTALL)


def without_tools(request: Request) -> Request:
    """The request as a server with no tool parser takes it: results are the user's messages."""
    messages: list[Message] = []
    for message in request.messages:
        if isinstance(message, Reply):
            text = message.text if message.raw or not message.calls else _written_out(message)
            messages.append(message.model_copy(update={"text": text, "calls": ()}))
        elif messages and isinstance(messages[-1], UserMessage):  # many templates demand turns
            messages[-1] = UserMessage(f"{messages[-1].text}\n\n{message.text}")
        else:
            messages.append(UserMessage(message.text))
    return replace(request, tools=(), messages=tuple(messages))


def with_calls(request: Request, reply: Reply) -> Reply:
    """The reply with the calls that its text holds. Any in its thinking are not meant."""
    if not (request.tools and reply.raw):
        return reply
    written = _CALL.findall(_THINKING.sub("", reply.text))
    return reply.model_copy(update={"calls": read_calls(request, map(_read, written))})


def _read(text: str) -> tuple[None, Any, str]:
    """A call's id, name and arguments. One that is not JSON is passed on, to be refused."""
    try:
        call = json.loads(text)
        name, arguments = call["name"], call.get("arguments", {})
        name.encode()
        return None, name, arguments if isinstance(arguments, str) else json.dumps(arguments)
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        named = _NAME.search(text)
        return None, named and named[1], text.strip()


def _written_out(reply: Reply) -> str:
    """A message that an agent's code made, as the model would have written it."""
    calls = ({"name": c.name, "arguments": json.loads(safe_arguments(c))} for c in reply.calls)
    lines = [_CALL.sub("", reply.text), *(f"<tool_call>{json.dumps(c)}</tool_call>" for c in calls)]
    return "\n".join(lines).strip()
