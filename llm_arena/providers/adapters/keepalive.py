"""TCP keepalive for httpx, so that a NAT does not drop a request while the model thinks."""

import socket
from typing import Any

_IDLE_SECONDS = 45  # NATs drop a silent connection after a minute or more
_TIMERS = ("TCP_KEEPIDLE", "TCP_KEEPALIVE", "TCP_KEEPINTVL")  # the second is macOS's first


async def keep_alive(request: Any) -> None:
    """A request hook. A transport with `socket_options` would ignore the proxy variables."""
    request.extensions["trace"] = _set_options


async def _set_options(event: str, info: dict[str, Any]) -> None:
    if event.endswith("connect_tcp.complete"):
        connection = info["return_value"].get_extra_info("socket")
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        for timer in (getattr(socket, name) for name in _TIMERS if hasattr(socket, name)):
            connection.setsockopt(socket.IPPROTO_TCP, timer, _IDLE_SECONDS)
