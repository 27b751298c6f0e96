"""Naming the server behind an address, so that namesakes on two servers are two entrants."""

from urllib.parse import urlsplit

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
