"""A scripted server on loopback, which the real SDKs talk to."""

import json
import threading
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support import script
from tests.support.protocols import PATHS, RejectedError

PLAYERS = {
    "openai": "openai:scripted,base_url={}/v1",
    "anthropic": "anthropic:scripted,base_url={}",
    "chat": "chat:scripted,base_url={}/v1",
    "litellm": "litellm:openai/scripted,base_url={}/v1",
    "litellm-claude": "litellm:anthropic/claude-sonnet-5-5,base_url={}",
    "litellm-gemini": "litellm:gemini/gemini-3.8-flash,base_url={}",
}
ADAPTERS = list(PLAYERS)[:4]


@dataclass
class Say:
    """A reply in whichever protocol is asked for. `edit` may then change its body."""

    calls: list = field(default_factory=list)
    text: str | None = None
    stop: str | None = None
    edit: object = None


@dataclass
class Http:
    """A raw response. With a status of None, the connection is dropped instead."""

    status: int | None
    body: object = ""
    headers: dict = field(default_factory=dict)
    delay: float = 0


def error(status, message="It failed.", headers=None, **fields):
    return Http(status, {"error": {"message": message, **fields}}, headers or {})


def sign(prefix):
    return sha256(json.dumps(prefix, sort_keys=True).encode()).hexdigest()[:12]


class Server:
    """Answers from `queue` while it lasts, and then by `brain`. `hook` may answer first."""

    def __init__(self):
        self.queue = deque()
        self.brain = script.batching
        self.hook = lambda body: None
        self.demands_reasoning = True
        self.requests, self.headers, self.rejections = [], [], []

    def player(self, kind, *options):
        return ",".join([PLAYERS[kind].format(self.url), *options])

    def answer(self, path, body):
        protocol = next(cls for end, cls in PATHS.items() if path.partition("?")[0].endswith(end))(
            sign, self.demands_reasoning
        )
        try:
            protocol.check(body)
        except (RejectedError, KeyError) as problem:
            self.rejections.append(repr(problem))
            return error(400, repr(problem))
        step = self.hook(body) or (self.queue.popleft() if self.queue else None)
        step = step or Say(self.brain(*protocol.read(body)))
        if isinstance(step, Http):
            return step
        reply = protocol.reply(body, step.calls, step.text, step.stop)
        if step.edit:
            step.edit(reply)
        return Http(200, reply)

    def __enter__(self):
        outer = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                outer.requests.append(body)
                outer.headers.append({key.lower(): value for key, value in self.headers.items()})
                response = outer.answer(self.path, body)
                time.sleep(response.delay)
                if response.status is None:
                    self.close_connection = True
                    return
                text = (
                    response.body if isinstance(response.body, str) else json.dumps(response.body)
                )
                with suppress(OSError):
                    self.send_response(response.status)
                    for key, value in {
                        "Content-Type": "application/json",
                        **response.headers,
                    }.items():
                        self.send_header(key, value)
                    self.send_header("Content-Length", str(len(text.encode())))
                    self.end_headers()
                    self.wfile.write(text.encode())

            def log_message(self, *arguments):
                pass

        self._http = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._http.handle_error = lambda *arguments: None  # clients are killed on purpose
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self._http.shutdown()
        self._http.server_close()
