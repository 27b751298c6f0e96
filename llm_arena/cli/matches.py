"""`match` and `resume`."""

import asyncio
import json
import shlex
import signal
import sys
from collections.abc import Callable, Coroutine
from contextlib import closing, suppress
from pathlib import Path
from typing import Annotated, Any

import typer

from llm_arena.errors import PausedError
from llm_arena.runs import runner
from llm_arena.runs.match import MatchResult
from llm_arena.runs.setup import DEFAULT_MAX_TURNS, GENERATED, set_up, start_warnings
from llm_arena.terminal.progress import Progress
from llm_arena.terminal.summary import show_result
from llm_arena.terminal.text import console, plain

_Budget = Annotated[
    float | None, typer.Option(metavar="DOLLARS", help="Pause rather than risk spending more.")
]
_Json = Annotated[bool, typer.Option("--json", help="Print only the result, as one JSON object.")]


def match(
    players: Annotated[
        list[str],
        typer.Argument(
            metavar="P1 P2 [P3 P4]",
            help="bot:random, bot:greedy, local[:REPO_OR_FOLDER], openai:MODEL, anthropic:MODEL, "
            "chat:MODEL or litellm:PROVIDER/MODEL. Options follow commas, as in "
            "chat:qwen3:8b,base_url=http://127.0.0.1:11434/v1,name=qwen.",
        ),
    ],
    map: Annotated[
        str,
        typer.Option(metavar="NAME|FILE", help="A bundled map, a CSV file, or one from the seed."),
    ] = GENERATED,
    seed: Annotated[
        int | None, typer.Option(help="Decides the map, the dice and the bots. Fresh if left out.")
    ] = None,
    fog: Annotated[bool, typer.Option(help="Fog of war.")] = True,
    max_turns: Annotated[
        int, typer.Option(help="Then the game is adjudicated.")
    ] = DEFAULT_MAX_TURNS,
    rules: Annotated[
        str, typer.Option(metavar="NAME|FILE", help="classic, or a TOML or JSON file of overrides.")
    ] = "classic",
    teams: Annotated[
        str | None, typer.Option(metavar="2v2", help="Players 1 and 3 against 2 and 4.")
    ] = None,
    budget: _Budget = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="For the records. A new one in transcripts/.")
    ] = None,
    as_json: _Json = False,
) -> None:
    """Play one game and record it."""
    header = set_up(
        players, map=map, seed=seed, fog=fog, max_turns=max_turns, rules=rules, teams=teams,
        budget=budget,
    )  # fmt: skip
    for warning in start_warnings(header.opening()):
        console(stderr=True).print(f"Warning: {warning}.", style="yellow")

    def start(progress: Progress) -> Coroutine[Any, Any, MatchResult]:
        if models := [plain(player.model) for player in header.players if player.settings]:
            progress.wait(f"Loading {' and '.join(models)}")
        return runner.start(header, out, progress)

    _run(start, as_json)


def resume(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The match's folder.")],
    budget: _Budget = None,
    timeout: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="Allow each request this long.")
    ] = None,
    yes: Annotated[
        bool, typer.Option("--yes", help="Send keys to the hosts that the transcript names.")
    ] = False,
    as_json: _Json = False,
) -> None:
    """Continue a match where it stopped, with the rules and prompts that it began with."""

    def confirm(question: str) -> bool:
        return yes or (sys.stdin.isatty() and typer.confirm(plain(question), err=True))

    _run(
        lambda progress: runner.resume(
            folder, budget=budget, timeout=timeout, watch=progress, confirm=confirm
        ),
        as_json,
    )


def _run(play: Callable[[Progress], Coroutine[Any, Any, MatchResult]], as_json: bool) -> None:
    out, alerts = console(), console(stderr=True)
    with closing(Progress(out, alerts, quiet=as_json)) as progress:
        result = asyncio.run(_pausing_on_sigterm(play(progress)))
    if as_json:
        print(json.dumps(result.to_dict()))
    else:
        show_result(out, result)
    if result.status == "paused":
        alerts.print(f"Paused. {plain(result.reason)}", style="yellow")
        more = " --budget DOLLARS" if "--budget" in result.reason else ""
        alerts.print(f"Continue with: llm-arena resume {plain(shlex.quote(str(result.dir)))}{more}")
        raise typer.Exit(PausedError.exit_status)


async def _pausing_on_sigterm(play: Coroutine[Any, Any, MatchResult]) -> MatchResult:
    task = asyncio.current_task()
    assert task is not None
    with suppress(NotImplementedError, RuntimeError):  # on Windows, or off the main thread
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, task.cancel)
    return await play
