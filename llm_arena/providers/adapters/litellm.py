"""Every provider that LiteLLM reaches."""

import json
import math
import os
import warnings
from contextlib import suppress
from copy import deepcopy
from functools import partial
from typing import Any

from llm_arena.game.messages import Reply, Request
from llm_arena.providers import keys
from llm_arena.providers.adapters import chat_format
from llm_arena.providers.adapters.tool_schemas import ToolSchemas
from llm_arena.providers.adapters.wire import CLAUDE_SUMMARIES, Body, merged, read_reply
from llm_arena.providers.base import Settings, dig, without_none
from llm_arena.providers.failures import Failure, ProviderError, causes, judge, no_response
from llm_arena.providers.prices import catalog_entry, thinks_by_default
from llm_arena.providers.service_tiers import SURCHARGE_FIELDS, served_tier
from llm_arena.support.errors import InputError
from tactics_engine.errors import nearest

# Without these, importing litellm calls other hosts and loads any `.env` that it finds.
_BEFORE_IMPORT = {
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_OFFLINE_MODE": "true",
    "LITELLM_MODE": "PRODUCTION",
}
_SHORTEST_DEADLINE = 10  # seconds; Gemini refuses less


class LiteLLMAdapter:
    def __init__(self, model: str, settings: Settings) -> None:
        os.environ.update(_BEFORE_IMPORT)
        os.environ.setdefault("AIOHTTP_SO_KEEPALIVE", "true")  # or a NAT drops long requests
        warnings.filterwarnings("ignore", category=UserWarning, module="pydantic")  # of its types
        import litellm

        litellm.suppress_debug_info = True  # it would print to standard output
        self._litellm = litellm
        self._model, self._settings = model, settings
        self._key = self._find_key()
        # Claude and Gemini sign their reasoning, and take any order of roles.
        self._signed = "claude" in model or "gemini" in model
        self._schemas = ToolSchemas(whole=self._signed)

    def _find_key(self) -> str | None:
        """None leaves LiteLLM to read the provider's usual variables."""
        provider = self._model.partition("/")[0]
        known = [getattr(each, "value", each) for each in self._litellm.provider_list]
        if provider not in known:
            raise InputError(
                f"LiteLLM has no provider {provider!r}. Did you mean {nearest(provider, known)!r}?"
            )
        if self._settings.base_url and os.environ.get("OPENAI_CUSTOM_HEADERS"):
            raise InputError(
                "LiteLLM would send OPENAI_CUSTOM_HEADERS to base_url. Unset it, or use chat:MODEL."
            )
        if self._settings.key_env:
            return keys.read_key(self._settings.key_env)
        if self._settings.base_url:
            return keys.NO_KEY
        wanted = self._litellm.validate_environment(self._model)["missing_keys"]
        keys.export_from_file([*wanted, f"{provider.upper()}_API_KEY"])
        found = self._litellm.validate_environment(self._model)
        missing = [name for name in found["missing_keys"] if name.endswith("_KEY")]
        if missing and not found["keys_in_environment"]:
            raise InputError(
                f"{provider} needs a key. Export {' or '.join(missing)}, or name another variable "
                "with key_env=."
            )
        return None

    async def close(self) -> None:
        await self._litellm.close_litellm_async_clients()

    async def send(self, request: Request, settings: Settings) -> Reply:
        return await self._schemas.send(request, partial(self._post, settings))

    async def _post(self, settings: Settings, request: Request, tools: list[Body]) -> Reply:
        # Claude caches only on request: once for the game's prefix, once for the turn so far.
        points = [{"location": "message", "role": "system"}, {"location": "message", "index": -1}]
        echoes = _signed_echoes if self._signed else None
        bodies: list[Any] = []
        # Copies, since LiteLLM edits messages and schemas in place.
        fields = without_none(
            model=self._model,
            messages=deepcopy(chat_format.messages(request, echoes)),
            tools=deepcopy(tools) or None,
            logger_fn=lambda call: bodies.append(call.get("original_response")),
            api_key=self._key,
            api_base=settings.base_url,
            timeout=settings.timeout,
            num_retries=0,
            max_retries=0,
            max_tokens=settings.max_tokens,
            reasoning_effort=settings.effort,
            thinking=None if settings.effort else _summaries(self._model),
            temperature=settings.temperature,
            service_tier=settings.service_tier,
            extra_headers=_deadline(self._model, settings.timeout),
            cache_control_injection_points=points if "claude" in self._model else None,
        )
        try:
            response = await self._litellm.acompletion(**merged(fields, settings.extra))
        except Exception as error:  # its errors have no common base, and wrap one another
            raise _judge(error, bodies) from None
        body = response.model_dump()
        for original in bodies:
            # Some are not yet the server's answer, and some answers are not JSON.
            with suppress(ValueError, TypeError, LookupError, AttributeError, RecursionError):
                _restore(body, json.loads(original))
        text = json.dumps(body, default=str)
        return read_reply(text, settings.key_env, partial(chat_format.read, request))


def _deadline(model: str, seconds: float) -> Body | None:
    """The header by which Google's own SDK asks Gemini to go on as long as the client waits."""
    if not model.startswith(("gemini/", "vertex_ai/gemini")):
        return None
    return {"X-Server-Timeout": str(max(_SHORTEST_DEADLINE, math.ceil(seconds)))}


def _summaries(model: str) -> Body | None:
    """The `thinking` that asks for summaries, if the model thinks without being asked to."""
    known = catalog_entry("litellm", model)
    if "claude" in model and thinks_by_default(known):
        return dict(CLAUDE_SUMMARIES)
    is_gemini = model.startswith(("gemini/gemini", "vertex_ai/gemini")) and "-lite" not in model
    return {"type": "enabled"} if is_gemini and known.get("supports_reasoning") else None


def _restore(body: Body, original: Body) -> None:
    """Put back what LiteLLM's translation of a reply loses."""
    choice = body["choices"][0]
    if tier := served_tier(original):
        body["service_tier"] = tier
    for field in SURCHARGE_FIELDS:
        if value := dig(original, "usage", field):
            body["usage"][field] = value
    if reason := original.get("stopReason"):  # Bedrock
        choice["native_finish_reason"] = reason
    elif original.get("type") == "message":  # Anthropic
        choice["blocks"] = original["content"]
    elif isinstance(dig(own := original["choices"][0], "message", "content"), str | None):
        # LiteLLM renames reasoning and adds fields of its own, which Cerebras refuses.
        choice["message"] = own["message"] or choice["message"]
        choice["native_finish_reason"] = own.get("native_finish_reason") or own["finish_reason"]


def _signed_echoes(reply: Reply) -> list[Body]:
    """A reply of Claude's or Gemini's as messages that LiteLLM joins in the original order.

    Within one message it would put all the thinking first, which Anthropic refuses.
    """
    if not ((reply.raw or reply.is_from_code) and (reply.calls or reply.text.strip())):
        return []
    whole = chat_format.echo(reply)
    if not reply.raw:
        return [whole]
    calls, blocks = list(whole.get("tool_calls", ())), reply.raw["choices"][0].get("blocks")
    if not blocks or sum(block["type"] == "tool_use" for block in blocks) != len(calls):
        return [whole]
    parts: list[Body] = []
    for block in blocks:
        if not parts or (block["type"] != "tool_use" and "tool_calls" in parts[-1]):
            parts.append({"role": "assistant", "content": []})
        if block["type"] == "tool_use":
            parts[-1].setdefault("tool_calls", []).append(calls.pop(0))
        elif block["type"] != "text" or block["text"].strip():  # blank text is rejected
            parts[-1]["content"].append(block)
    return [part for part in parts if part["content"] or "tool_calls" in part]


def _judge(error: Exception, bodies: list[Any]) -> ProviderError:
    """LiteLLM rewrites statuses and drops codes, so look for the server's own response first."""
    for cause in reversed(causes(error)):
        response: Any = getattr(cause, "response", None)
        if getattr(response, "is_stream_consumed", False) and getattr(response, "text", ""):
            return judge(response.status_code, response.text, response.headers)
    for body in bodies:
        with suppress(ValueError, TypeError, RecursionError):
            if dig(json.loads(body), "error"):  # in a success, since no error status was found
                return judge(200, body)
    unanswered = no_response(error)
    if unanswered.kind in (Failure.UNREACHABLE, Failure.TIMEOUT):
        return unanswered
    status = getattr(error, "status_code", 500)
    # An error status for which no response was found may be a 200 that LiteLLM could not read.
    unread = status in (422, 500)
    headers = getattr(error, "litellm_response_headers", None)
    return judge(200 if unread else status, str(error), headers)
