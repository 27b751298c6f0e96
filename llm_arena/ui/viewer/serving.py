"""Listening on loopback."""

import os
import socket
from contextlib import suppress

import uvicorn
from starlette.types import ASGIApp

from llm_arena.support.errors import InputError

LOOPBACK = "127.0.0.1"
USUAL_PORT = 7654


def listen(port: int | None) -> socket.socket:
    """A socket on that port. With none, it is the usual port or else any that is free."""
    if port is None:
        with suppress(OSError):
            return socket.create_server((LOOPBACK, USUAL_PORT))
    try:
        return socket.create_server((LOOPBACK, port or 0))
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else error
        raise InputError(
            f"Cannot listen on port {port}: {cause}. Choose another --port."
        ) from error


def address_of(listener: socket.socket) -> str:
    return f"http://{LOOPBACK}:{listener.getsockname()[1]}/"


def make_server(app: ASGIApp) -> uvicorn.Server:
    config = uvicorn.Config(app, log_level="error", lifespan="off", ws="none", proxy_headers=False)
    return uvicorn.Server(config)
