"""The Chat Completions format, which the `chat` and `litellm` adapters share."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from llm_arena.game.messages import Reply, Request, ToolResult, ToolSpec, Usage, UserMessage
from llm_arena.providers.adapters.wire import (
    Body,
    read_calls,
    read_usage,
    safe_arguments,
    safe_name,
)
from llm_arena.providers.base import dig
from llm_arena.providers.wordings import stop_verdict

_BROKEN = ("error", "network_error", "abort", "insufficient_system_resource")


def tools(specs: tuple[ToolSpec, ...]) -> list[Body]:
    return [{"type": "function", "function": vars(spec)} for spec in specs]


def tools_to_send(specs: tuple[ToolSpec, ...]) -> list[Body]:
    """The tools without any empty `required`, which Groq refuses and which says nothing."""
    return tools(
        tuple(replace(spec, parameters=_no_empty_lists(spec.parameters)) for spec in specs)
    )


def _no_empty_lists(schema: Body) -> Body:
    return {key: value for key, value in schema.items() if value != []}


def tool_call(call_id: str, name: str, arguments: str) -> Body:
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}


def tool_result(call_id: str, text: str) -> Body:
    return {"role": "tool", "tool_call_id": call_id, "content": text}


def messages(request: Request, echoes: Callable[[Reply], list[Body]] | None = None) -> list[Body]:
    """The request's history. `echoes` gives the messages for a reply, in place of `echo`."""
    history: list[Body] = [{"role": "system", "content": request.system}] if request.system else []
    for message in request.messages:
        if isinstance(message, UserMessage):
            history.append({"role": "user", "content": message.text})
        elif isinstance(message, ToolResult):
            history.append(tool_result(message.call_id, message.text))
        else:
            history += echoes(message) if echoes else [echo(message)]
    return history


def echo(reply: Reply) -> Body:
    """The server's own message, so that reasoning and signatures go back whatever their keys.

    An empty message is rejected everywhere, and leaving it out breaks the order of roles that
    Mistral and many chat templates demand. So an empty reply goes back as an ellipsis.
    """
    sent = (reply.raw and reply.raw["choices"][0].get("message")) or {}
    if reply.is_from_code:
        sent = {"content": reply.text or None, "tool_calls": [{} for _ in reply.calls]}
    message = {key: value for key, value in sent.items() if value is not None or key == "content"}
    message["role"] = "assistant"
    if details := dig(message, "provider_specific_fields", "reasoning_details"):
        message["reasoning_details"] = details  # LiteLLM moves them, and does not move them back
    originals = message.pop("tool_calls", [])
    if not reply.calls and not _text(message.get("content")).strip():
        message["content"] = _text(message.get("refusal")) or "..."
    if reply.calls:
        message["tool_calls"] = [
            {**original, **tool_call(call.id, safe_name(call), safe_arguments(call))}
            for original, call in zip(originals, reply.calls, strict=True)
        ]
    return message


def read(request: Request, body: Body) -> Reply | None:
    choice = body["choices"][0]
    reasons = [
        str(reason).lower()
        for reason in (
            choice.get("native_finish_reason"),
            dig(choice, "provider_specific_fields", "native_finish_reason"),
            choice.get("finish_reason"),
        )
    ]
    stop = stop_verdict(*reasons)
    if stop is None and (choice.get("error") or set(reasons) & set(_BROKEN)):
        return None
    message = choice.get("message") or {} if stop else choice["message"]
    refusal = message.get("refusal") or dig(message, "provider_specific_fields", "refusal")
    calls = [
        (call.get("id"), dig(call, "function", "name"), dig(call, "function", "arguments"))
        for call in message.get("tool_calls") or []
    ]
    thinking = message.get("reasoning_content") or message.get("reasoning")
    return Reply(
        stop=stop or ("declined" if refusal else "complete"),
        text=_text(message.get("content")) or _text(refusal),
        thinking=_text(thinking or message.get("reasoning_details") or _thinking_chunks(message)),
        calls=read_calls(request, calls),
        model=body.get("model"),
        usage=_usage(body.get("usage")),
        raw=body,
    )


def _thinking_chunks(message: Body) -> list[Any]:
    """Mistral's thinking, which is among the content."""
    chunks = message["content"] if isinstance(message.get("content"), list) else []
    return [{"text": _text(dig(chunk, "thinking"))} for chunk in chunks]


def _text(content: Any) -> str:
    if isinstance(content, list):
        return "\n".join(filter(None, (dig(p, "text") or dig(p, "summary") for p in content)))
    return content if isinstance(content, str) else ""


def _usage(usage: Any) -> Usage | None:
    details = dig(usage, "prompt_tokens_details")
    read = read_usage(
        dig(usage, "prompt_tokens"),
        dig(usage, "completion_tokens"),
        cached_tokens=dig(details, "cached_tokens") or dig(usage, "prompt_cache_hit_tokens"),
        cache_write_tokens=dig(details, "cache_write_tokens")
        or dig(details, "cache_creation_tokens"),
        reasoning_tokens=dig(usage, "completion_tokens_details", "reasoning_tokens"),
    )
    total = dig(usage, "total_tokens")
    if read and isinstance(total, int) and total > read.input_tokens + read.output_tokens:
        # Some servers bill reasoning but leave it out of completion_tokens.
        output = total - read.input_tokens
        hidden = max(read.reasoning_tokens, output - read.output_tokens)
        return read.model_copy(update={"output_tokens": output, "reasoning_tokens": hidden})
    return read
