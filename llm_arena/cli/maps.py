"""`maps list`, `maps show` and `maps generate`."""

from pathlib import Path
from typing import Annotated

import typer

from llm_arena.cli import completion
from llm_arena.game.maps_and_rules import load_map, load_rules, start_warnings
from llm_arena.support.errors import InputError
from llm_arena.support.text import count, plain
from llm_arena.ui.terminal import board
from llm_arena.ui.terminal.console import console
from tactics_engine import bundled_map, generate_map, new_state
from tactics_engine.maps.catalog import map_names
from tactics_engine.maps.format import GameMap

app = typer.Typer(no_args_is_help=True, help="List, check, draw and generate maps.")


@app.command("list")
def list_maps() -> None:
    """List the bundled maps."""
    maps = {name: bundled_map(name) for name in map_names()}
    for name in sorted(
        maps, key=lambda each: (maps[each].players, len(maps[each].board.grid.tiles))
    ):
        print(f"{name:<14}{_describe(maps[name])}")


@app.command()
def show(
    name: Annotated[str, typer.Argument(metavar="NAME|FILE", autocompletion=completion.maps)],
) -> None:
    """Check a map and draw it."""
    game_map, out = load_map(name), console()
    out.print(f"{plain(Path(name).name)}: {_describe(game_map)}")
    start = new_state(game_map)
    start.board = game_map.board  # with all that any variant would use
    out.print(board.draw(start))
    out.print(board.legend(start)[0], style="grey50")
    for warning in start_warnings(start):
        out.print(f"Warning: {warning}.", style="yellow")


@app.command()
def generate(
    seed: Annotated[int, typer.Option(help="`match --seed` with this number plays this map.")] = 0,
    players: Annotated[int, typer.Option(help="2, 3 or 4.")] = 2,
    size: Annotated[int | None, typer.Option(help="The width in tiles.")] = None,
    rules: Annotated[
        str,
        typer.Option(
            metavar="NAME|FILE",
            autocompletion=completion.rules,
            help="Add the terrain that these rules use.",
        ),
    ] = "classic",
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the map here.")] = None,
) -> None:
    """Print a symmetric, connected map as CSV."""
    text = generate_map(seed, players, size, load_rules(rules)).to_csv()
    if out is None:
        print(text, end="")
        return
    try:
        with out.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise InputError(f"Cannot write {out}: {error.strerror}. Choose another --out.") from error
    print(f"Wrote {plain(out)}.")


def _describe(game_map: GameMap) -> str:
    grid, sides = game_map.board.grid, new_state(game_map).sides
    shape = "v".join(str(len(side)) for side in sides)
    structures = count(game_map.board.structures.bit_count(), "structure")
    return f"{grid.width}x{grid.height}, {shape}, {structures}"
