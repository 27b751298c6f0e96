"""The kinds of model player, and making an adapter for each."""

import re
from urllib.parse import urlsplit

from llm_arena.providers import keys
from llm_arena.providers.base import Provider, Settings
from llm_arena.providers.prices import catalog_entry
from llm_arena.support.extras import require_extra

HOSTED = ("openai", "anthropic", "chat", "litellm")
HOMES = {"openai": keys.OPENAI, "chat": keys.OPENAI, "anthropic": keys.ANTHROPIC}
LOCAL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
_LOCAL_TEMPERATURE = 0.5
_OUTPUT_LIMIT = 32_000
_SECONDS_A_TOKEN = 3600 / 128_000  # the slowest output that Anthropic's SDK allows for
_FLEX_QUEUE = 900  # seconds that a request may wait for its turn, by OpenAI's and Google's advice


def with_defaults(kind: str, model: str, settings: Settings) -> Settings:
    """The settings with what will be sent unasked filled in, so that the record is true."""
    if kind == "local" and settings.temperature is None:
        return settings.model_copy(update={"temperature": _LOCAL_TEMPERATURE})
    known = catalog_entry(kind, model) if kind in ("openai", "anthropic", "litellm") else {}
    most = known.get("max_output_tokens")
    # Anthropic demands a limit. Elsewhere one is sent only if the model is known to have room for
    # it, since some servers count the limit against the context.
    roomy = most and known.get("max_input_tokens", 0) >= 3 * _OUTPUT_LIMIT
    limit, timeout = settings.max_tokens, settings.timeout
    if limit is None and (kind == "anthropic" or roomy):
        limit = min(most or _OUTPUT_LIMIT, _OUTPUT_LIMIT)
    if "timeout" not in settings.model_fields_set:
        timeout = max(timeout, round((limit or 0) * _SECONDS_A_TOKEN))
        timeout += _FLEX_QUEUE if settings.tier == "flex" else 0
    return settings.model_copy(update={"max_tokens": limit, "timeout": float(timeout)})


def is_unlisted(kind: str, model: str) -> bool:
    """Whether a model has no list price. Its server may then cut prompts or share its context."""
    return kind in HOSTED and not catalog_entry(kind, model).get("input_cost_per_token")


def address_cure(kind: str, model: str, settings: Settings) -> str:
    """What to try if a player's server has no such API, if anything."""
    if not (url := settings.base_url):
        return ""
    cures = []
    adds_version = kind == "anthropic" or (model.startswith("anthropic/") and kind == "litellm")
    root = re.sub(r"/(chat/completions|responses|messages)$", "", url := url.rstrip("/"))
    if not adds_version and not re.search(r"/v\d", urlsplit(root).path):
        root += "/v1"
    if root != url:
        cures.append(f"Try base_url={root}.")
    if kind in ("openai", "anthropic"):
        needs = " It needs the /v1." if adds_version and not root.endswith("/v1") else ""
        cures.append(f"If the server has only Chat Completions, enter it as chat:{model}.{needs}")
    return " ".join(cures)


def provider_of(kind: str, model: str, settings: Settings) -> str:
    """The name under which players share a rate limit."""
    if settings.base_url:
        return urlsplit(settings.base_url).netloc
    return {"chat": "openai", "litellm": model.partition("/")[0]}.get(kind, kind)


def check_access(kind: str, model: str, settings: Settings) -> None:
    """Raise InputError if `connect` would, loading no more than it takes to tell."""
    if kind in HOMES:
        keys.access(settings, HOMES[kind])
    else:
        connect(kind, model, settings, seed=0)  # neither of these holds a connection


def connect(kind: str, model: str, settings: Settings, seed: int) -> Provider:
    """An adapter for a model, with its key checked and SDK or weights loaded. Sends nothing."""
    if kind in HOMES:
        keys.access(settings, HOMES[kind])  # before seconds of importing
    if kind in ("openai", "chat"):
        from llm_arena.providers.adapters.openai import ChatAdapter, ResponsesAdapter

        return (ChatAdapter if kind == "chat" else ResponsesAdapter)(model, settings)
    if kind == "anthropic":
        from llm_arena.providers.adapters.anthropic import AnthropicAdapter

        return AnthropicAdapter(model, settings)
    if kind == "litellm":
        from llm_arena.providers.adapters.litellm import LiteLLMAdapter

        return LiteLLMAdapter(model, settings)
    require_extra("local", "The local player")
    from llm_arena.providers.adapters.local import LocalAdapter

    return LocalAdapter(model, settings, seed)
