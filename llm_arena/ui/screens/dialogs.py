"""Screens that lie over the board: questions, long texts, and the hand-over."""

from collections.abc import Iterable, Mapping
from typing import ClassVar

from rich.console import RenderableType
from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Button, Static, TabbedContent, TabPane

_MOST_IN_A_ROW = 3


def prose(sections: Iterable[tuple[str, list[str]]]) -> Text:
    """Titles and the lines under each, as one text."""
    return Text("\n\n").join(
        Text.assemble((title, "bold underline"), "\n", "\n".join(lines))
        for title, lines in sections
    )


class _Dialog(ModalScreen[str | None]):
    def action_close(self, answer: str | None = None) -> None:
        # A second press may already be queued, and would close the screen below.
        if self.is_active:
            self.dismiss(answer)


class Question(_Dialog):
    """A dialog with a button for each answer. It returns the answer's key, or None for Esc."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "close"),
        Binding("left,up", "app.focus_previous"),
        Binding("right,down", "app.focus_next"),
    ]
    AUTO_FOCUS = "Button"

    def __init__(self, title: str, paragraphs: Iterable[str], answers: Mapping[str, str]) -> None:
        super().__init__()
        self._text = Text("\n\n").join([Text(title, "bold"), *map(Text, paragraphs)])
        self._answers = answers

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog"):
            with VerticalScroll(can_focus=False):
                yield Static(self._text)
            with (Vertical if len(self._answers) > _MOST_IN_A_ROW else Horizontal)(id="answers"):
                for key, label in self._answers.items():
                    yield Button(Content(f"{label} ({key})"), name=key, compact=True)

    def on_button_pressed(self, event: Button.Pressed) -> None:
        self.action_close(event.button.name)

    def on_key(self, event: events.Key) -> None:
        if event.character in self._answers:
            event.stop()
            self.action_close(event.character)


class Reader(_Dialog):
    """A dialog for reading long texts, such as the help or the log, one to a tab."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape,q,question_mark", "close"),
        Binding("right,tab", "turn(1)", priority=True),
        Binding("left,shift+tab", "turn(-1)", priority=True),
    ]
    AUTO_FOCUS = "VerticalScroll"

    def __init__(self, pages: Mapping[str, RenderableType], *, from_end: bool = False) -> None:
        super().__init__()
        self._pages, self._from_end = pages, from_end

    def compose(self) -> ComposeResult:
        with TabbedContent():
            for number, (title, text) in enumerate(self._pages.items()):
                with TabPane(Content(title), id=f"page{number}"), VerticalScroll():
                    yield Static(text)
        turning = "Left and right turn the page. " if len(self._pages) > 1 else ""
        yield Button(Content(f"{turning}Up and down scroll. Esc closes."), compact=True)

    def on_mount(self) -> None:
        if self._from_end:
            self.query(VerticalScroll).first().scroll_end(animate=False)

    def on_button_pressed(self) -> None:
        self.action_close()

    def action_turn(self, pages: int) -> None:
        tabs = self.query_one(TabbedContent)
        number = (int(tabs.active.removeprefix("page")) + pages) % len(self._pages)
        tabs.active = f"page{number}"
        self.query_one(f"#page{number} VerticalScroll").focus()


class HandOver(_Dialog):
    """Hides the board while two people who share a keyboard change places.

    The last player may press Enter or click once too often, so Enter does not close it, and its
    button is at the top, away from all that ends a turn.
    """

    BINDINGS: ClassVar[list[BindingType]] = [Binding("space", "close"), Binding("q", "app.quit")]

    def __init__(self, who: Text) -> None:
        super().__init__()
        self._who = who

    def compose(self) -> ComposeResult:
        yield Static(Text.assemble("Hand the keyboard to ", self._who))
        button = Button("Nobody else is looking (Space)", compact=True)
        button.can_focus = False
        yield button
        yield Static("q saves the game and quits.")

    def on_button_pressed(self) -> None:
        self.action_close()
