"""`prompts list` and `prompts show`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from llm_arena.cli import options
from llm_arena.prompting.packs import DEFAULT_PACK, load_pack, pack_names
from llm_arena.providers import chat_format
from llm_arena.records.playback import is_ours
from llm_arena.review.loading import keep_secret, load_review
from llm_arena.runs.positions import Recording, mover_view
from llm_arena.text import plain

app = typer.Typer(no_args_is_help=True, help="See what models are told.")


@app.command("list")
def list_packs() -> None:
    """List the bundled prompt packs."""
    print("\n".join(pack_names()))


@app.command()
def show(
    replay: Annotated[Path, typer.Argument(help="A replay, ours or upstream's.")],
    at: Annotated[int, typer.Option(metavar="N", help="The position before action N, from 0.")] = 0,
    system: Annotated[
        bool, typer.Option("--system", help="Print the system prompt and the tools instead.")
    ] = False,
    prompt: Annotated[str, typer.Option(metavar="NAME|DIR", help="The pack.")] = DEFAULT_PACK,
    reveal: options.Reveal = False,
) -> None:
    """Print the turn message for the player to move in a recorded position."""
    recording = Recording(replay, load_pack(prompt))
    if not reveal and is_ours(recording.data) and not recording.data.get("result"):
        keep_secret(load_review(recording.path))
    game = recording.game_before(at)
    if system:
        view, prompter = mover_view(game), recording.prompter
        text = f"{prompter.system(view)}\n\n{json.dumps(chat_format.tools(prompter.tools(view)))}"
    else:
        text = recording.turn_message(game)
    print(plain(text, keep="\n\t"))
