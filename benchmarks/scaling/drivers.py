"""The other side of the commands that wait for a person, an agent or a browser."""

import json
import signal
from itertools import count
from subprocess import Popen
from typing import Any

from benchmarks.scaling.inputs import Inputs

PAGE = "page.html"


def wait(inputs: Inputs, size: int, process: Popen[str]) -> None:
    process.communicate()


def pass_by_lines(inputs: Inputs, turns: int, process: Popen[str]) -> None:
    process.communicate("danger\nend\n" * turns)


def pass_over_mcp(inputs: Inputs, turns: int, process: Popen[str]) -> None:
    numbers = count()

    def ask(method: str, **params: Any) -> Any:
        assert process.stdin and process.stdout
        request = {"jsonrpc": "2.0", "id": next(numbers), "method": method, "params": params}
        print(json.dumps(request), file=process.stdin, flush=True)
        return json.loads(process.stdout.readline())["result"]

    client = {"name": "benchmark", "version": "1"}
    ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
    print('{"jsonrpc": "2.0", "method": "notifications/initialized"}', file=process.stdin)
    while "game is over" not in str(ask("tools/call", name="look", arguments={})):
        answer = ask("tools/call", name="end_turn", arguments={})
        assert not answer.get("isError"), answer
    process.communicate()


def open_page(inputs: Inputs, turns: int, process: Popen[str]) -> None:
    """Wait until the second frame after the page shows its last action."""
    process.communicate()
    page, step = inputs.page, inputs.last_action(turns)
    page.goto(f"{(inputs.work / PAGE).as_uri()}#step={step}")
    page.evaluate("new Promise(r => requestAnimationFrame(() => requestAnimationFrame(r)))")
    assert page.inner_text("#position").startswith(f"Step {step} ")
    page.goto("about:blank")


def browse(inputs: Inputs, games: int, process: Popen[str]) -> None:
    """Open the run's page, with its standings, and then filter and sort its games."""
    assert process.stdout
    page = inputs.page
    page.goto(process.stdout.readline().strip())
    page.wait_for_selector("#standings[data-current] .standings", timeout=0)
    assert page.inner_text("#matching") == f"{games:,} games"
    page.evaluate("ask(new URLSearchParams('player=bot:greedy&sort=cost'))")
    page.goto("about:blank")
    process.send_signal(signal.SIGINT)
    process.communicate()
