"""A game's analysis on the full screen: the wait for it, its chart, and a turn's verdict."""

from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

from rich.text import Text
from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import ProgressBar, Static
from textual.worker import WorkerCancelled, get_current_worker

from llm_arena.results.analysis import commentary, running
from llm_arena.results.analysis.judgements import Judgement
from llm_arena.support.errors import ArenaError
from llm_arena.support.text import capital, plain
from llm_arena.ui.replay.naming import verdict_as_known
from llm_arena.ui.replay.variations import Variation
from llm_arena.ui.screens.tiles import SEAT_COLOURS

_STYLES = {"blunder": "bold red", "mistake": "bold yellow", "inaccuracy": "bold blue"}
_MARKS = {"blunder": "!", "mistake": "?"}
_BLOCKS = " ▁▂▃▄▅▆▇█"
_ROWS = 2
_CALLS_SHOWN = 5


class Judging(ModalScreen[str | None]):
    """Analyses a game. It gives "" when that is done, an error's text, or None if it is left."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,q", "dismiss")]

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._folder = folder

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog"):
            yield Static("Judging every turn. The first review takes 15 seconds more. Esc stops.")
            yield ProgressBar(total=1, show_eta=False)

    def on_mount(self) -> None:
        self._judge(self.query_one(ProgressBar))

    @work(thread=True)
    def _judge(self, bar: ProgressBar) -> None:
        worker, app = get_current_worker(), self.app

        def report(done: float, games: int) -> None:
            if worker.is_cancelled:
                raise WorkerCancelled
            app.call_from_thread(bar.update, progress=done)

        problem = ""
        try:
            running.review_paths([self._folder], False, running.EFFORT, None, report)
        except WorkerCancelled:
            return
        except (ArenaError, OSError) as error:
            problem = plain(error)
        if not worker.is_cancelled:
            app.call_from_thread(self.dismiss, problem)


class ChanceChart(Widget):
    """Player 1's true chance after each turn, or in a player's view its own by what it knew."""

    def __init__(self, turns: Sequence[Judgement]) -> None:
        super().__init__()
        self._turns, self._viewer, self._title, self._now = turns, 0, "", 0

    def show(self, viewer: int, names: Sequence[str], ply: int) -> None:
        self._viewer, self._now = viewer, ply
        self._title = names[(viewer or 1) - 1]
        self.refresh()

    def render(self) -> Text:
        viewer = self._viewer
        turns = [each for each in self._turns if viewer in (0, each.seat)]
        if not turns:
            return Text()
        chances = [each.after if viewer else each.shown_chance(1) for each in turns]
        current = max(0, sum(each.ply <= self._now for each in turns) - 1)
        captions = [
            f"{self._title:.18}",
            "chance of winning",
            f"{chances[current]:.0f}% after this",
        ]
        width = max(1, self.size.width - 20)
        # A column has one turn, or in a long game several.
        spans = [
            range(first := x * len(turns) // width, max(first + 1, (x + 1) * len(turns) // width))
            for x in range(width)
        ]
        lines = [Text(f"{caption:<20}", no_wrap=True) for caption in captions]
        for x, span in enumerate(spans):
            eighths = round(chances[span[-1]] * _ROWS * 8 / 100)
            colour = f"color({SEAT_COLOURS[viewer or 1]})" if current not in span else "bold"
            for row in range(_ROWS):
                block = _BLOCKS[max(0, min(8, eighths - 8 * (_ROWS - 1 - row)))]
                lines[row].append(block, colour)
            label = max((turns[n] for n in span), key=lambda each: each.loss).label or ""
            is_first = not x or spans[x - 1] != span
            mark = _MARKS.get(label, "") * is_first or ("^" if current in span else " ")
            lines[_ROWS].append(mark, _STYLES.get(label, ""))
        return Text("\n").join(lines)


def verdict(turn: Judgement, why: str, *, as_known: bool) -> Text:
    words = verdict_as_known(turn) if as_known else turn.verdict
    label = Text(capital(words), _STYLES.get(turn.label or "", "bold"))
    return Text.assemble(label, f": {commentary.change(turn)}. {why}")


def calls_of(variation: Variation, played: int) -> Text:
    """A variation's calls around the latest that was played."""
    first = max(0, min(played - 2, len(variation.calls) - _CALLS_SHOWN))
    return Text("\n").join(
        Text(
            f"{'>' if n == played else ' '}{n:>2}. {call.label}", "bold " * (n == played) + "green"
        )
        for n, call in [*enumerate(variation.calls, 1)][first : first + _CALLS_SHOWN]
    )
