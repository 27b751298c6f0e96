"""Running `llm-arena view`, and reading its pages without a browser."""

import html
import re
import signal
import subprocess
import threading
import time
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from typing import NamedTuple
from urllib.parse import urlsplit

from llm_arena.ui.viewer import serving
from llm_arena.ui.viewer.app import make_app


class Answer(NamedTuple):
    status: int
    text: str
    location: str | None


class Viewer:
    def __init__(self, address):
        self.url = address.strip().rstrip("/")

    def get(self, path, method="GET", **headers):
        """The path is sent as it is written."""
        with closing(HTTPConnection(urlsplit(self.url).netloc, timeout=120)) as connection:
            connection.request(method, path, headers=headers)
            response = connection.getresponse()
            return Answer(response.status, response.read().decode(), response.getheader("Location"))

    def settled(self, path):
        """A list's page, once every game is read and its standings are up to date."""
        deadline = time.monotonic() + 120
        while True:
            status, page, _ = self.get(path)
            assert status == 200, page
            if '<div id="content">' in page and '<section id="standings">' not in page:
                return page
            assert time.monotonic() < deadline
            time.sleep(0.05)

    def rows(self, path, section="games"):
        """The text of each cell of a section's tables."""
        part = (
            self.settled(path).partition(f'<section id="{section}"')[2].partition("</section>")[0]
        )
        rows = (re.findall(r"<td.*?>(.*?)</td>", row, re.DOTALL) for row in part.split("<tr"))
        return [[_text(cell) for cell in row] for row in rows if row]

    def names(self, path):
        return [row[0].split()[0] for row in self.rows(path)]


def _text(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", markup.replace("<wbr>", ""))).split())


@contextmanager
def served(folder):
    """A viewer in this process."""
    server = serving.make_server(make_app(folder))
    with serving.listen(0) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        viewer = Viewer(serving.address_of(listener))
        thread.start()
        try:
            yield viewer
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def viewing(*command, **options):
    """The command itself, which must stop quietly at Ctrl-C."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes, **options) as process:
        try:
            address = process.stdout.readline()
            assert address.startswith("http://127.0.0.1:"), process.stderr.read()
            yield Viewer(address)
        finally:
            process.send_signal(signal.SIGINT)
        errors = process.communicate(timeout=60)[1]
        assert process.returncode == 0 and "Traceback" not in errors, errors
