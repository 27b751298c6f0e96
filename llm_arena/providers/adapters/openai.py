"""The two protocols that the openai SDK speaks: Responses and Chat Completions."""

import re
from functools import partial
from hashlib import sha256
from typing import Any

import openai

from llm_arena.game.messages import Reply, Request, Stop, ToolResult, ToolSpec, UserMessage
from llm_arena.providers import keys
from llm_arena.providers.adapters import chat_format
from llm_arena.providers.adapters.keepalive import keep_alive
from llm_arena.providers.adapters.tool_schemas import ToolSchemas
from llm_arena.providers.adapters.wire import (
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
from llm_arena.providers.failures import Failure, OptionRefusedError, ProviderError
from llm_arena.providers.prices import catalog_entry
from llm_arena.providers.wordings import stop_verdict


class _Adapter:
    def __init__(self, model: str, settings: Settings) -> None:
        self._model = model
        access = keys.access(settings, keys.OPENAI)
        self._is_official = access.is_official
        with keys.sdk_variables(keys.OPENAI, shown=access.is_official):
            self._client = openai.AsyncOpenAI(
                api_key=access.key,
                max_retries=0,
                timeout=timeouts(settings, openai),
                http_client=openai.DefaultAsyncHttpxClient(event_hooks={"request": [keep_alive]}),
                **without_none(base_url=settings.base_url),
            )

    async def close(self) -> None:
        await self._client.close()


def _cache_key(request: Request) -> str:
    """The same for all requests that share a prefix, so that they reach the same cache."""
    return "llm-arena-" + sha256(request.system.encode()).hexdigest()[:24]


class ChatAdapter(_Adapter):
    def __init__(self, model: str, settings: Settings) -> None:
        super().__init__(model, settings)
        self._schemas = ToolSchemas()

    async def send(self, request: Request, settings: Settings) -> Reply:
        return await self._schemas.send(request, partial(self._post, settings))

    async def _post(self, settings: Settings, request: Request, tools: list[Body]) -> Reply:
        # OpenAI rejects the old name for reasoning models, and many other servers know no other.
        limit = "max_completion_tokens" if self._is_official else "max_tokens"
        messages = chat_format.messages(request)
        if self._model.startswith("anthropic/claude"):  # as routers name it; it caches on request
            _mark_for_cache(messages[0])
            _mark_for_cache(messages[-1])
        fields = without_none(
            model=self._model,
            messages=[],
            reasoning_effort=settings.effort,
            temperature=settings.temperature,
            service_tier=settings.service_tier,
            extra_body=extra_body(settings, messages=messages, tools=tools or None),
            **{limit: settings.max_tokens},
        )
        text = await fetch(self._client.chat.completions.with_raw_response.create(**fields), openai)
        return read_reply(text, settings.key_env, partial(chat_format.read, request))


def _mark_for_cache(message: Body) -> None:
    if isinstance(text := message["content"], str):
        message["content"] = [
            {"type": "text", "text": text, "cache_control": {"type": "ephemeral"}}
        ]


class ResponsesAdapter(_Adapter):
    _summary: str | None = "auto"

    async def send(self, request: Request, settings: Settings) -> Reply:
        reasons = settings.effort or catalog_entry("openai", self._model).get("supports_reasoning")
        summary = self._summary if reasons else None
        reasoning = without_none(effort=settings.effort, summary=summary) or None
        tools = [{"type": "function", **vars(t), "strict": _is_closed(t)} for t in request.tools]
        fields = without_none(
            model=self._model,
            instructions=request.system or None,
            store=False,
            prompt_cache_key=_cache_key(request),
            include=["reasoning.encrypted_content"] if reasons else None,
            max_output_tokens=settings.max_tokens,
            temperature=settings.temperature,
            service_tier=settings.service_tier,
            extra_body=extra_body(
                settings, input=_items(request), tools=tools or None, reasoning=reasoning
            ),
        )
        try:
            text = await fetch(self._client.responses.with_raw_response.create(**fields), openai)
        except ProviderError as error:
            # OpenAI gives summaries only to verified organisations.
            refused = re.search(r"reasoning\.summary|reasoning summar", error.body)
            if not (summary and refused and error.kind is Failure.REJECTED):
                raise
            self._summary = None
            detail = f"reasoning summaries are refused, so none are recorded ({error})"
            raise OptionRefusedError(error.kind, detail, status=error.status) from None
        return read_reply(text, settings.key_env, partial(_read, request))


def _is_closed(tool: ToolSpec) -> bool:
    """Whether strict mode takes a tool's schema, as it does the game's but not every agent's."""
    schema = tool.parameters
    all_required = set(schema.get("required", ())) == set(schema.get("properties", ()))
    return all_required and schema.get("additionalProperties") is False


def _items(request: Request) -> list[Body]:
    items: list[Body] = []
    for message in request.messages:
        if isinstance(message, UserMessage):
            items.append({"role": "user", "content": message.text})
        elif isinstance(message, ToolResult):
            result = {"call_id": message.call_id, "output": message.text}
            items.append({"type": "function_call_output", **result})
        elif message.raw:
            items += _echo(message.raw["output"], message)
        elif message.is_from_code:
            items += [{"role": "assistant", "content": message.text}] if message.text else []
            items += _echo([{"type": "function_call"}] * len(message.calls), message)
    return items


def _echo(output: list[Body], reply: Reply) -> list[Body]:
    calls = iter(reply.calls)
    items = []
    for item in output:
        if item["type"] == "function_call":
            call = next(calls)
            fixed = {"call_id": call.id, "name": safe_name(call), "arguments": safe_arguments(call)}
            items.append(item | fixed)
        elif item["type"] != "message" or _texts([item], "content").strip():
            items.append(item)
    while items and items[-1]["type"] == "reasoning":  # rejected without the item that it led to
        items.pop()
    return items


def _texts(items: list[Body], field: str) -> str:
    parts = (part for item in items for part in item.get(field) or [])
    return "\n\n".join(part.get("text") or part.get("refusal") or "" for part in parts)


def _read(request: Request, body: Body) -> Reply | None:
    if body.get("error") or body.get("status") not in ("completed", "incomplete", None):
        return None
    kinds: dict[str, list[Any]] = {"message": [], "reasoning": [], "function_call": []}
    for item in body["output"]:
        kinds.setdefault(item["type"], []).append(item)
    parts = [part for message in kinds["message"] for part in message.get("content") or []]
    stop: Stop = "complete"
    if body.get("status") == "incomplete":
        stop = stop_verdict(dig(body, "incomplete_details", "reason")) or "cut_off"
    elif any(part.get("type") == "refusal" for part in parts):
        stop = "declined"
    calls = [(c.get("call_id"), c.get("name"), c.get("arguments")) for c in kinds["function_call"]]
    usage = body.get("usage")
    return Reply(
        stop=stop,
        text=_texts(kinds["message"], "content"),
        thinking=_texts(kinds["reasoning"], "summary") or _texts(kinds["reasoning"], "content"),
        calls=read_calls(request, calls),
        model=body.get("model"),
        usage=read_usage(
            dig(usage, "input_tokens"),
            dig(usage, "output_tokens"),
            cached_tokens=dig(usage, "input_tokens_details", "cached_tokens"),
            cache_write_tokens=dig(usage, "input_tokens_details", "cache_write_tokens"),
            reasoning_tokens=dig(usage, "output_tokens_details", "reasoning_tokens"),
        ),
        raw=body,
    )
