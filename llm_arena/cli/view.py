"""`view`."""

import webbrowser
from contextlib import suppress
from pathlib import Path
from threading import Thread
from typing import Annotated

import typer

from llm_arena.support.text import plain
from llm_arena.ui.terminal.console import console


def view(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="A run, a match, or a folder that holds them.")
    ] = Path(),
    port: Annotated[
        int | None,
        typer.Option(min=0, max=65535, metavar="N", help="By default 7654, or any that is free."),
    ] = None,
    no_open: Annotated[bool, typer.Option("--no-open", help="Do not open a browser.")] = False,
) -> None:
    """Browse runs and games in a browser, and watch them as they are played."""
    from llm_arena.ui.viewer import serving  # the server's libraries are needed only now
    from llm_arena.ui.viewer.app import make_app

    app = make_app(folder)
    with serving.listen(port) as listener, suppress(KeyboardInterrupt):
        address = serving.address_of(listener)
        print(address, flush=True)
        console(stderr=True).print(f"Showing {plain(folder.resolve())}. Ctrl-C stops.")
        if not no_open:  # some browsers return only when they are closed
            Thread(target=webbrowser.open, args=(address,), daemon=True).start()
        serving.make_server(app).run([listener])
