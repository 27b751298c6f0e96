"""A Chat Completions server on loopback that takes little CPU, and as long a reply as is asked.

A script makes its calls. The model's name says how: `whole-turns` or `single-calls`.
"""

import asyncio
import json
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from devtools import script

_BRAINS = {"whole-turns": script.batching, "single-calls": script.one_at_a_time}


@contextmanager
def scripted_player(replies: str = "whole-turns", delay: float = 0) -> Iterator[str]:
    """A player's spec, whose server runs in a process of its own."""
    command = [sys.executable, "-m", "benchmarks.server", str(delay)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        assert server.stdout
        yield f"chat:{replies},base_url=http://127.0.0.1:{int(server.stdout.readline())}/v1"


def answer(request: bytes) -> bytes:
    body = json.loads(request)
    message = script.message(body["messages"], _BRAINS[body["model"]])
    calls = message["tool_calls"]
    return json.dumps({
        "model": body["model"],
        "choices": [{"index": 0, "message": message, "finish_reason": "tool_calls"}],
        "usage": {"prompt_tokens": len(request) // 3, "completion_tokens": 30 * len(calls)},
    }).encode()  # fmt: skip


async def converse(
    delay: float, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
) -> None:
    try:
        while True:
            head = (await reader.readuntil(b"\r\n\r\n")).lower()
            due = time.monotonic() + delay
            length = int(head.partition(b"content-length:")[2].split()[0])
            reply = answer(await reader.readexactly(length))
            await asyncio.sleep(due - time.monotonic())
            writer.write(
                b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\n"
                b"Content-Length: %d\r\n\r\n%s" % (len(reply), reply)
            )
    except (asyncio.IncompleteReadError, ConnectionError):
        writer.close()


async def serve(delay: float) -> None:
    server = await asyncio.start_server(partial(converse, delay), "127.0.0.1", 0, backlog=1024)
    print(server.sockets[0].getsockname()[1], flush=True)
    await asyncio.to_thread(sys.stdin.read)  # until the benchmark closes it, or dies


if __name__ == "__main__":
    asyncio.run(serve(float(sys.argv[1])))
