"""Every provider that LiteLLM reaches."""

import json
import os
import warnings
from copy import deepcopy
from functools import partial
from typing import Any

from llm_arena.conversation import Reply, Request
from llm_arena.errors import InputError
from llm_arena.providers import chat_format, keys
from llm_arena.providers.base import Settings, without_none
from llm_arena.providers.failures import Failure, ProviderError, causes, judge, no_response
from llm_arena.providers.wire import read_reply
from tactics_engine.errors import nearest

# Without these, importing litellm calls other hosts and loads any `.env` that it finds.
_BEFORE_IMPORT = {
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_OFFLINE_MODE": "true",
    "LITELLM_MODE": "PRODUCTION",
}


class LiteLLMAdapter:
    def __init__(self, model: str, settings: Settings) -> None:
        os.environ.update(_BEFORE_IMPORT)
        warnings.filterwarnings("ignore", category=UserWarning, module="pydantic")  # of its types
        import litellm

        litellm.suppress_debug_info = True  # it would print to standard output
        self._litellm = litellm
        self._model, self._settings = model, settings
        self._key = self._find_key()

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

    async def send(self, request: Request) -> Reply:
        settings = self._settings
        # Claude caches only on request: once for the game's prefix, once for the turn so far.
        points = [{"location": "message", "role": "system"}, {"location": "message", "index": -1}]
        # Claude and Gemini sign their reasoning, and take any order of roles.
        signed = "claude" in self._model or "gemini" in self._model
        # Copies, since LiteLLM edits messages and schemas in place.
        fields = without_none(
            model=self._model,
            messages=deepcopy(chat_format.messages(request, keep_empty_replies=not signed)),
            tools=deepcopy(chat_format.tools(request.tools)),
            api_key=self._key,
            api_base=settings.base_url,
            timeout=settings.timeout,
            num_retries=0,
            max_retries=0,
            max_tokens=settings.max_tokens,
            reasoning_effort=settings.effort,
            temperature=settings.temperature,
            cache_control_injection_points=points if "claude" in self._model else None,
        )
        try:
            response = await self._litellm.acompletion(**fields | settings.extra)
        except Exception as error:  # its errors have no common base, and wrap one another
            raise _judge(error) from None
        text = json.dumps(response.model_dump(), default=str)
        return read_reply(text, settings.key_env, partial(chat_format.read, request))


def _judge(error: Exception) -> ProviderError:
    """LiteLLM rewrites statuses and drops codes, so look for the server's own response first."""
    for cause in reversed(causes(error)):
        response: Any = getattr(cause, "response", None)
        if getattr(response, "is_stream_consumed", False) and getattr(response, "text", ""):
            return judge(response.status_code, response.text, response.headers)
    unanswered = no_response(error)
    if unanswered.kind in (Failure.UNREACHABLE, Failure.TIMEOUT):
        return unanswered
    status = getattr(error, "status_code", 500)
    # An error status for which no response was found may be a 200 that LiteLLM could not read.
    unread = status in (422, 500)
    headers = getattr(error, "litellm_response_headers", None)
    return judge(200 if unread else status, str(error), headers)
