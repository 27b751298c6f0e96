"""Naming the server behind an address, so that namesakes on two servers are two entrants."""

import os
from urllib.parse import urlsplit

from llm_arena.providers import keys
from llm_arena.providers.base import Settings
from llm_arena.providers.registry import HOMES

_USUAL_PORTS = (None, 80, 443)


def server_at(url: str) -> str:
    """An address as `HOST:PORT/PATH`, without the parts that differ between spellings of it."""
    try:
        parts = urlsplit(url if "://" in url else f"//{url}")
        port = "" if parts.port in _USUAL_PORTS else f":{parts.port}"
    except ValueError:
        return ""
    host = "127.0.0.1" if parts.hostname in ("localhost", "::1") else parts.hostname
    return f"{host}{port}{parts.path.rstrip('/').removesuffix('/v1')}"


def named_server(kind: str, base_url: str | None) -> str | None:
    """The server that an address names, or None if that is the provider's own."""
    server = server_at(base_url) if base_url else None
    return None if kind in HOMES and server == HOMES[kind].host else server


def server_of(kind: str, settings: Settings) -> str | None:
    """Where a player's requests go, by its `base_url` or by the SDK's own variable."""
    home: keys.Home | None = HOMES.get(kind)
    variable = os.environ.get(f"{home.prefix}_BASE_URL") if home else None
    # A gateway's path may hold an account's id, and was never given to be recorded.
    return named_server(kind, settings.base_url or (variable and urlsplit(variable).netloc))
