"""The options that several commands have in common."""

import shlex
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from llm_arena.cli import completion
from llm_arena.players import spec
from llm_arena.players.own import reference
from llm_arena.runs.match.preflight import Confirm
from llm_arena.support.text import plain
from llm_arena.ui.terminal.console import has_keyboard
from tactics_engine.overrides import RULE_SETS

PLAYER_FORMS = f"{spec.PLAYER_FORMS}. Options follow commas, as in ollama:qwen3:8b,name=qwen."

Map = Annotated[
    str | None,
    typer.Option(
        metavar="NAME|FILE",
        autocompletion=completion.maps,
        help="A bundled map or a CSV file. `generated`, the default, and `small`, which is that of "
        "`play`, are made from the seed.",
    ),
]
Seed = Annotated[
    int | None, typer.Option(help="Decides the map, the dice and the bots. Fresh if left out.")
]
Fog = Annotated[bool | None, typer.Option(help="Fog of war. It is on by default.")]
MaxTurns = Annotated[int | None, typer.Option(help="Then it is adjudicated: 30, or 12 in `play`.")]
Settle = Annotated[
    bool, typer.Option("--settle", help="Stop a game once one side is far ahead, as its win.")
]
Rules = Annotated[
    str | None,
    typer.Option(
        metavar="NAME|FILE",
        autocompletion=completion.rules,
        help=f"{', '.join(RULE_SETS)}; a mixture such as march+heights; or a TOML or JSON file.",
    ),
]
From = Annotated[
    Path | None,
    typer.Option(
        "--from", metavar="FILE", help="Start from a replay, save or scenario, ours or upstream's."
    ),
]
At = Annotated[int | None, typer.Option(metavar="N", help="With --from: step N of its replay.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Only estimate the games and their cost.")]
Teams = Annotated[str | None, typer.Option(metavar="2v2", help="Players 1 and 3 against 2 and 4.")]
Budget = Annotated[
    float | None, typer.Option(metavar="DOLLARS", help="Pause rather than risk spending more.")
]
Out = Annotated[
    Path | None, typer.Option(metavar="DIR", help="For the records. A new one in transcripts/.")
]
Json = Annotated[bool, typer.Option("--json", help="Print only the result, as one JSON object.")]
Reveal = Annotated[
    bool, typer.Option("--reveal", help="Show a game that a person or agent has yet to finish.")
]
Concurrency = Annotated[
    int | None, typer.Option(metavar="N", help="A tournament's games with a model to play at once.")
]
Workers = Annotated[
    int | None, typer.Option(metavar="N", help="A tournament's worker processes. One a core.")
]
Cluster = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Play a tournament on Ray: HOST:PORT or local."),
]
Yes = Annotated[
    bool, typer.Option("--yes", help="Send keys to the hosts that a file names, and run its code.")
]


def resume_command(folder: Path, players: Iterable[object], *, needs_money: bool) -> str:
    """How to go on with a paused game or run. Any code among `players` must be named again."""
    files = dict.fromkeys(str(named) for named in map(reference, players) if named)
    words = ["llm-arena", "resume", str(folder), *(w for file in files for w in ("--player", file))]
    return plain(shlex.join(words)) + (" --budget DOLLARS" if needs_money else "")


def asking(yes: bool) -> Confirm:
    return lambda question: yes or (has_keyboard() and typer.confirm(plain(question), err=True))
