"""Taking signed or encrypted reasoning out of a history, for a provider that refuses it.

A provider can refuse what it issued a moment ago, as when a gateway moves to another account.
Sending it again can never work. Only the request changes: the transcript keeps the whole reply.
"""

import re
from dataclasses import replace
from typing import Any

from llm_arena.game.messages import Message, Reply, Request, ToolResult
from llm_arena.providers.failures import Failure, ProviderError

_MENTION = re.compile(r"signature|(en|de)crypt|thinking|thought|reasoning|\brs_", re.IGNORECASE)
_BLOCKS = ("reasoning", "thinking", "redacted_thinking")
_SIGNED_FIELD = re.compile(
    r"signature|encrypt|opaque|reasoning_(details|items)|thinking_blocks|provider_specific_fields",
    re.IGNORECASE,
)
# Gemini demands a signature on each call, and takes this in place of a real one.
_PLACEHOLDER = "skip_thought_signature_validator"
_SIGNATURE_IN_ID = "__thought__"  # LiteLLM appends Gemini's to the id of a call


def is_refusal(error: ProviderError) -> bool:
    """Whether a request may have been rejected for the reasoning in its history."""
    if error.kind is Failure.REJECTED:
        return error.status != 413  # a limit on size is for the user to raise
    may_pass_for = error.kind in (Failure.BAD_KEY, Failure.OUTAGE) and error.status != 200
    return may_pass_for and bool(_MENTION.search(error.body))


def without_reasoning(request: Request, last_request: int) -> Request:
    """The request without the signed reasoning of the replies up to the one with that id.

    Later replies keep theirs, which was signed for the history as it is now sent.
    """
    messages: list[Message] = []
    refused = False
    for message in request.messages:
        if isinstance(message, Reply):
            refused = 0 < (message.request or 0) <= last_request
        if refused and isinstance(message, Reply):
            messages.append(unsigned(message))
        elif refused and isinstance(message, ToolResult):
            messages.append(replace(message, call_id=_bare(message.call_id)))
        else:
            messages.append(message)
    return replace(request, messages=tuple(messages))


def unsigned(reply: Reply) -> Reply:
    """A reply without its signed reasoning, in any adapter's format. Plain reasoning stays."""
    raw = dict(reply.raw or {})
    if raw.get("choices"):
        raw["choices"] = [_stripped(raw["choices"][0])]
    if isinstance(raw.get("content"), list):
        raw["content"] = _stripped(raw["content"])
    if isinstance(output := raw.get("output"), list) and len(kept := _stripped(output)) < len(
        output
    ):
        # OpenAI refuses an item's id without the reasoning that led to it.
        raw["output"] = [{key: item[key] for key in item if key != "id"} for item in kept]
    calls = tuple(call.model_copy(update={"id": _bare(call.id)}) for call in reply.calls)
    return reply.model_copy(update={"raw": raw or reply.raw, "calls": calls})


def _stripped(value: Any) -> Any:
    if isinstance(value, list):
        kept = (e for e in value if not (isinstance(e, dict) and e.get("type") in _BLOCKS))
        return [_stripped(each) for each in kept]
    if not isinstance(value, dict) or value.get("type") == "tool_use":  # the model's own keys
        return value
    return {
        key: _PLACEHOLDER if key == "thought_signature" else _stripped(each)
        for key, each in value.items()
        if not (each and _SIGNED_FIELD.search(key)) or key == "thought_signature"
    }


def _bare(call_id: str) -> str:
    return call_id.partition(_SIGNATURE_IN_ID)[0]
