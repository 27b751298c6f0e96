"""`prompts list`, `prompts new` and `prompts show`."""

import json
import shlex
from pathlib import Path
from typing import Annotated

import typer

from llm_arena.cli import completion, options
from llm_arena.game.journal import Journal, RecordedGame
from llm_arena.game.seat import Seat
from llm_arena.game.turns.turn import Limits
from llm_arena.game_loop import turn_message
from llm_arena.prompting.folders import find_pack, load_pack, pack_names, read_manifest, start_pack
from llm_arena.prompting.packs import DEFAULT_PACK
from llm_arena.prompting.prompter import Prompter
from llm_arena.prompting.tokens import ENCODING, count_tokens
from llm_arena.providers.adapters import chat_format
from llm_arena.providers.base import Memory
from llm_arena.records.continuing import Origin, recorded_origin
from llm_arena.runs.match.setup import set_up
from llm_arena.support.errors import InputError
from llm_arena.support.text import count, plain
from llm_arena.ui.terminal.console import console
from tactics_engine import SeededDice

app = typer.Typer(no_args_is_help=True, help="See and change what models are told.")


@app.command("list")
def list_packs() -> None:
    """List the bundled prompt packs."""
    for name in pack_names():
        print(f"{name:10}{read_manifest(find_pack(name)).description}")


@app.command()
def new(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The new pack's folder.")],
    extends: Annotated[
        str,
        typer.Option(
            metavar="NAME|DIR", autocompletion=completion.packs, help="The pack to build on."
        ),
    ] = DEFAULT_PACK,
) -> None:
    """Start a pack of your own, in which to replace blocks of another."""
    name = plain(shlex.quote(str(folder)))
    print(f"Wrote {plain(', '.join(map(str, start_pack(folder, extends))))}.")
    print(f"Edit them, and read the result: llm-arena prompts show --system --prompt {name}")
    print(f"The templates that it builds on are in {plain(find_pack(extends))}.")
    print(f"Use it as a player's option: prompt={plain(folder)}")


@app.command()
def show(
    replay: Annotated[
        Path | None,
        typer.Argument(
            metavar="RECORD",
            help="A match's folder, or a replay, ours or upstream's. A game's opening if left out.",
        ),
    ] = None,
    at: Annotated[int, typer.Option(metavar="N", help="Step N of its replay.")] = 0,
    system: Annotated[
        bool, typer.Option("--system", help="Print the system prompt and the tools instead.")
    ] = False,
    prompt: Annotated[
        str, typer.Option(metavar="NAME|DIR", autocompletion=completion.packs, help="The pack.")
    ] = DEFAULT_PACK,
    memory: Annotated[Memory, typer.Option(help="As the player's option.")] = "notes",
    rules: options.Rules = None,
    reveal: options.Reveal = False,
) -> None:
    """Print the turn message or system prompt that a model gets."""
    pack = load_pack(prompt)
    if replay is None:
        if at:
            raise InputError("--at goes with a record.")
        header = set_up(["bot:greedy"] * 2, seed=0, rules=rules)
        origin = Origin(header.opening(), header.map)
    else:
        if rules is not None:
            raise InputError("A record brings its own rules. Drop --rules.")
        origin = recorded_origin(replay, at, reveal=reveal)
    start, _, adjudication, lead_in = origin
    game = RecordedGame(start, SeededDice(0), Journal(lambda entry: None), lead_in)
    seat = Seat(game, start.mover, Limits().notes_characters)
    prompter = Prompter(pack, Limits(), adjudication, memory, symmetry=start.board.symmetry())
    view = seat.view
    if system:
        text = f"{prompter.system(view)}\n\n{json.dumps(chat_format.tools(prompter.tools(view)))}"
    else:
        text = turn_message(seat, prompter)
    print(plain(text, keep="\n\t"), flush=True)
    console(stderr=True).print(f"{count(count_tokens(text), 'token')} ({ENCODING})")
