"""What the game and the replay have in common as Textual apps."""

import os
from typing import ClassVar

from textual.app import App
from textual.binding import Binding, BindingType


class ArenaApp(App[None]):
    """A Textual app with the arena's style sheet, which honours NO_COLOR."""

    CSS_PATH = "style.tcss"
    ENABLE_COMMAND_PALETTE = False
    ALLOW_SELECT = False
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+c", "quit", show=False, priority=True)]

    def __init__(self) -> None:
        # Left to itself, Textual answers NO_COLOR with shades of grey.
        colourless = "NO_COLOR" in os.environ
        super().__init__(ansi_color=colourless or None)
        self.animation_level = "none"
        if colourless:
            self.theme = "ansi-dark"
