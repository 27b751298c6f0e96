"""The providers of models. A new one is an entry in HOSTED, and an adapter if it needs one."""

import os
import re
from dataclasses import dataclass
from pkgutil import resolve_name
from urllib.parse import urlsplit

from llm_arena.providers import keys
from llm_arena.providers.base import Provider, Settings
from llm_arena.providers.prices import catalog_entry
from llm_arena.providers.servers import server_at
from llm_arena.support.extras import require_extra

LOCAL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
_LOCAL_TEMPERATURE = 0.5
_OUTPUT_LIMIT = 32_000
_SECONDS_A_TOKEN = 3600 / 128_000  # the slowest output that Anthropic's SDK allows for
_FLEX_QUEUE = 900  # seconds that a request may wait for its turn, by OpenAI's and Google's advice


@dataclass(frozen=True)
class Api:
    """How one provider's models are reached."""

    adapter: str  # `module:Class` in `adapters/`, imported late since an SDK takes seconds to load
    home: keys.Home | None = None
    model_form: str = "MODEL"
    sends_limit: bool = True  # whether `max_tokens` is sent unasked, to a model with room for it
    needs_limit: bool = False
    has_tiers: bool = True
    adds_version: bool = False  # whether its SDK puts /v1 after the address
    own_protocol: bool = False  # which a server of Chat Completions does not speak

    def with_defaults(self, kind: str, model: str, settings: Settings) -> Settings:
        """The settings with what will be sent unasked filled in, so that the record is true."""
        known = catalog_entry(kind, model) if self.sends_limit else {}
        most = known.get("max_output_tokens")
        # Some servers count the limit against the context.
        roomy = most and known.get("max_input_tokens", 0) >= 3 * _OUTPUT_LIMIT
        limit, timeout = settings.max_tokens, settings.timeout
        if limit is None and (self.needs_limit or roomy):
            limit = min(most or _OUTPUT_LIMIT, _OUTPUT_LIMIT)
        if "timeout" not in settings.model_fields_set:
            timeout = max(timeout, round((limit or 0) * _SECONDS_A_TOKEN))
            timeout += _FLEX_QUEUE if settings.tier == "flex" else 0
        return settings.model_copy(update={"max_tokens": limit, "timeout": float(timeout)})

    def company(self, model: str) -> str:
        """Whose model it is, as in the name of the usual key's variable."""
        return self.home.prefix.lower() if self.home else model.partition("/")[0]

    @property
    def usual_server(self) -> str | None:
        return self.home.host if self.home else None

    def risk(self, model: str, settings: Settings) -> str | None:
        """What these settings would do that a stranger's file must not choose, if anything."""
        url, variable, company = settings.base_url, settings.key_env, self.company(model)
        at_home = keys.is_home(settings, self.home) if self.home else url is None
        if url and keys.is_loopback(url):
            return None
        if variable and not (at_home and company.upper() in variable.upper()):
            return f"send the key in {variable} to {url or company.lower()}"
        return None

    def check_access(self, model: str, settings: Settings) -> None:
        """Raise InputError if `connect` would, loading no more than it takes to tell."""
        if self.home:
            keys.access(settings, self.home)
        else:
            self.connect(model, settings, seed=0)

    def connect(self, model: str, settings: Settings, seed: int) -> Provider:
        if self.home:
            keys.access(settings, self.home)  # before seconds of importing
        return self._new_adapter(model, settings)

    def _new_adapter(self, *arguments: object) -> Provider:
        adapter: Provider = resolve_name(f"llm_arena.providers.adapters.{self.adapter}")(*arguments)
        return adapter


@dataclass(frozen=True, kw_only=True)
class ChatServer(Api):
    """A server of Chat Completions that has a usual address, and perhaps a usual key."""

    adapter: str = "openai:ChatAdapter"
    url: str
    key: str | None = None  # its variable. A server on this machine may do without

    def with_defaults(self, kind: str, model: str, settings: Settings) -> Settings:
        filled = super().with_defaults(kind, model, settings)
        return filled.model_copy(update={"base_url": settings.base_url or self.url})

    @property
    def usual_server(self) -> str:
        return server_at(self.url)

    def risk(self, model: str, settings: Settings) -> str | None:
        url, variable = settings.base_url or self.url, settings.key_env
        safe = keys.is_loopback(url) or (self._is_usual(url) and variable == self.key)
        return None if safe or not variable else f"send the key in {variable} to {url}"

    def check_access(self, model: str, settings: Settings) -> None:
        keys.access(self._with_key(settings), keys.OPENAI)

    def connect(self, model: str, settings: Settings, seed: int) -> Provider:
        self.check_access(model, settings)
        return self._new_adapter(model, self._with_key(settings))

    def _is_usual(self, url: str) -> bool:
        return server_at(url) == self.usual_server and url.startswith(self.url.partition("/")[0])

    def _with_key(self, settings: Settings) -> Settings:
        """The usual key goes to the usual address alone."""
        url = settings.base_url or self.url
        wanted = self.key and (keys.is_set(self.key) or not keys.is_loopback(url))
        usual = self.key if wanted and self._is_usual(url) else None
        return settings.model_copy(update={"base_url": url, "key_env": settings.key_env or usual})


class _LiteLLM(Api):
    def risk(self, model: str, settings: Settings) -> str | None:
        if settings.extra:  # it takes these as its own arguments, and some name hosts or callbacks
            return f"pass {', '.join(settings.extra)} to LiteLLM"
        url = settings.base_url
        # For some providers it signs with credentials that it finds.
        calls = f"let LiteLLM call {url}" if url and not keys.is_loopback(url) else None
        return super().risk(model, settings) or calls


class _InProcess(Api):
    def with_defaults(self, kind: str, model: str, settings: Settings) -> Settings:
        if settings.temperature is None:
            return settings.model_copy(update={"temperature": _LOCAL_TEMPERATURE})
        return settings

    def company(self, model: str) -> str:
        return "local"

    def connect(self, model: str, settings: Settings, seed: int) -> Provider:
        require_extra("local", "The local player")
        return self._new_adapter(model, settings, seed)


HOSTED: dict[str, Api] = {
    "openai": Api("openai:ResponsesAdapter", keys.OPENAI, own_protocol=True),
    "anthropic": Api(
        "anthropic:AnthropicAdapter",
        keys.ANTHROPIC,
        needs_limit=True,
        has_tiers=False,
        adds_version=True,
        own_protocol=True,
    ),
    "gemini": ChatServer(
        url="https://generativelanguage.googleapis.com/v1beta/openai", key="GEMINI_API_KEY"
    ),
    "openrouter": ChatServer(url="https://openrouter.ai/api/v1", key="OPENROUTER_API_KEY"),
    "ollama": ChatServer(url="http://127.0.0.1:11434/v1", sends_limit=False),
    "vllm": ChatServer(url="http://127.0.0.1:8000/v1", key="VLLM_API_KEY", sends_limit=False),
    "lmstudio": ChatServer(url="http://127.0.0.1:1234/v1", key="LM_API_TOKEN", sends_limit=False),
    "chat": Api("openai:ChatAdapter", keys.OPENAI, sends_limit=False),
    "litellm": _LiteLLM("litellm:LiteLLMAdapter", model_form="PROVIDER/MODEL"),
}
_NO_REQUESTS = Api("", sends_limit=False)
_IN_PROCESS = _InProcess("local:LocalAdapter")


def api_of(kind: str) -> Api:
    return _IN_PROCESS if kind == "local" else HOSTED.get(kind, _NO_REQUESTS)


def connect(kind: str, model: str, settings: Settings, seed: int) -> Provider:
    """An adapter for a model, with its key checked and SDK or weights loaded. Sends nothing."""
    return api_of(kind).connect(model, settings, seed)


def is_unlisted(kind: str, model: str) -> bool:
    """Whether a model has no list price. Its server may then cut prompts or share its context."""
    return kind in HOSTED and not catalog_entry(kind, model).get("input_cost_per_token")


def address_cure(kind: str, model: str, settings: Settings) -> str:
    """What to try if a player's server has no such API, if anything."""
    if not (url := settings.base_url):
        return ""
    cures, api = [], api_of(kind)
    adds_version = api.adds_version or (api.company(model) == "anthropic" and not api.usual_server)
    root = re.sub(r"/(chat/completions|responses|messages)$", "", url := url.rstrip("/"))
    if not adds_version and not re.search(r"/v\d", urlsplit(root).path):
        root += "/v1"
    if root != url:
        cures.append(f"Try base_url={root}.")
    if api.own_protocol:
        needs = " It needs the /v1." if adds_version and not root.endswith("/v1") else ""
        cures.append(f"If the server has only Chat Completions, enter it as chat:{model}.{needs}")
    return " ".join(cures)


def provider_of(kind: str, model: str, settings: Settings) -> str:
    """The name under which players share a rate limit."""
    api, url = api_of(kind), settings.base_url
    if isinstance(api, ChatServer) and not named_server(kind, url):
        return kind
    return urlsplit(url).netloc if url else api.company(model)


def named_server(kind: str, base_url: str | None) -> str | None:
    """The server that an address names, or None if that is the provider's own."""
    server = server_at(base_url) if base_url else None
    return None if server == api_of(kind).usual_server else server


def server_of(kind: str, settings: Settings) -> str | None:
    """Where a player's requests go, by its `base_url` or by the SDK's own variable."""
    home = api_of(kind).home
    variable = os.environ.get(f"{home.prefix}_BASE_URL") if home else None
    # A gateway's path may hold an account's id, and was never given to be recorded.
    return named_server(kind, settings.base_url or (variable and urlsplit(variable).netloc))
