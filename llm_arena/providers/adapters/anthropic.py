"""Anthropic's Messages API."""

import json
from functools import partial
from typing import Any

import anthropic

from llm_arena.game.messages import Reply, Request, Stop, ToolResult, Usage, UserMessage
from llm_arena.providers import keys
from llm_arena.providers.adapters.wire import (
    CLAUDE_SUMMARIES,
    Body,
    extra_body,
    fetch,
    read_calls,
    read_reply,
    read_usage,
    safe_arguments,
    safe_name,
    timeouts,
)
from llm_arena.providers.base import Settings, dig, without_none
from llm_arena.providers.prices import catalog_entry, thinks_by_default
from llm_arena.providers.wordings import stop_verdict

_CACHED = {"cache_control": {"type": "ephemeral"}}
_STOPS: dict[str, Stop] = {"tool_use": "complete", "pause_turn": "continuing"}
# For models that take no effort. They are LiteLLM's, so both adapters send the same.
_THINKING_BUDGETS = {"low": 1024, "medium": 2048, "high": 4096}


class AnthropicAdapter:
    def __init__(self, model: str, settings: Settings) -> None:
        self._model = model
        access = keys.access(settings, keys.ANTHROPIC)
        with keys.sdk_variables(keys.ANTHROPIC, shown=access.is_official):
            self._client = anthropic.AsyncAnthropic(
                api_key=access.key,
                # The SDK adds the /v1.
                base_url=settings.base_url and settings.base_url.rstrip("/").removesuffix("/v1"),
                max_retries=0,
                # A redirect would carry the x-api-key header to wherever it points.
                http_client=anthropic.DefaultAsyncHttpxClient(follow_redirects=False),
            )

    async def close(self) -> None:
        await self._client.close()

    async def send(self, request: Request, settings: Settings) -> Reply:
        tools = [
            {"name": spec.name, "description": spec.description, "input_schema": spec.parameters}
            for spec in request.tools
        ]
        fields = without_none(
            model=self._model,
            max_tokens=settings.max_tokens,
            # Two cache points: tools and system for the game, and the newest message for the turn.
            system=[{"type": "text", "text": request.system, **_CACHED}]
            if request.system
            else None,
            **_CACHED,
            messages=[],
            extra_body=extra_body(
                settings,
                messages=_messages(request),
                tools=tools or None,
                temperature=settings.temperature,
                **_thinking(catalog_entry("anthropic", self._model), settings.effort),
            ),
            # Given with each request, or the SDK refuses a large max_tokens without streaming.
            timeout=timeouts(settings, anthropic),
        )
        text = await fetch(self._client.messages.with_raw_response.create(**fields), anthropic)
        return read_reply(text, settings.key_env, partial(_read, request))


def _thinking(known: dict[str, Any], effort: str | None) -> Body:
    """The fields that set the effort and ask for summaries, given what is known of the model."""
    if not effort:
        return {"thinking": CLAUDE_SUMMARIES} if thinks_by_default(known) else {}
    output = {"output_config": {"effort": effort}}
    if known and not known.get("supports_adaptive_thinking") and effort in _THINKING_BUDGETS:
        thinking = {"type": "enabled", "budget_tokens": _THINKING_BUDGETS[effort]}
        return {"thinking": thinking} | (output if known.get("supports_output_config") else {})
    return {"thinking": CLAUDE_SUMMARIES} | output


def _messages(request: Request) -> list[Body]:
    history: list[Body] = []
    previous = None
    for message in request.messages:
        if isinstance(message, UserMessage):
            history.append({"role": "user", "content": [{"type": "text", "text": message.text}]})
        elif isinstance(message, ToolResult):
            if not isinstance(previous, ToolResult):
                history.append({"role": "user", "content": []})
            result = {"tool_use_id": message.call_id, "content": message.text}
            failed = {"is_error": True} if message.is_error else {}
            history[-1]["content"].append({"type": "tool_result", **result, **failed})
        elif blocks := _echo(message):
            history.append({"role": "assistant", "content": blocks})
        previous = message
    return history


def _echo(reply: Reply) -> list[Body]:
    content = reply.raw["content"] if reply.raw else []
    if reply.is_from_code:
        content = [{"type": "text", "text": reply.text}, *[{"type": "tool_use"}] * len(reply.calls)]
    if not (reply.calls or reply.text.strip() or reply.stop == "continuing"):
        return []  # a message that is empty, or that ends in thinking, is rejected
    calls = iter(reply.calls)
    blocks = []
    for block in content:
        if block["type"] == "tool_use":
            call = next(calls)
            fixed = {
                "id": call.id,
                "name": safe_name(call),
                "input": json.loads(safe_arguments(call)),
            }
            blocks.append(block | fixed)
        elif block["type"] != "text" or block["text"].strip():  # blank text is rejected
            blocks.append(block)
    return blocks


def _read(request: Request, body: Body) -> Reply | None:
    blocks, reason = body["content"], body["stop_reason"]
    if reason is None:
        return None

    def joined(kind: str) -> str:
        return "\n\n".join(block[kind] for block in blocks if block["type"] == kind and block[kind])

    calls = [
        (block.get("id"), block.get("name"), json.dumps(block.get("input", {})))
        for block in blocks
        if block["type"] == "tool_use"
    ]
    return Reply(
        stop=_STOPS.get(reason) or stop_verdict(reason) or ("malformed" if calls else "complete"),
        text=joined("text"),
        thinking=joined("thinking"),
        calls=read_calls(request, calls),
        model=body.get("model"),
        usage=_usage(body.get("usage")),
        raw=body,
    )


def _usage(usage: Any) -> Usage | None:
    fresh = dig(usage, "input_tokens")
    read = dig(usage, "cache_read_input_tokens") or 0
    written = dig(usage, "cache_creation_input_tokens") or 0
    return read_usage(
        None if fresh is None else fresh + read + written,
        dig(usage, "output_tokens"),
        cached_tokens=read,
        cache_write_tokens=written,
        reasoning_tokens=dig(usage, "output_tokens_details", "thinking_tokens"),
    )
