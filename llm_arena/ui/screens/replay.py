"""Stepping through a recorded game in the terminal."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, VerticalScroll
from textual.screen import Screen
from textual.widgets import Footer, Static

from llm_arena.results.analysis.judgements import Judgement
from llm_arena.results.analysis.story import story as game_story
from llm_arena.support.text import capital, plain
from llm_arena.ui.replay.moments import Moment, Review
from llm_arena.ui.replay.scene import SPECTATOR, Scene
from llm_arena.ui.replay.story import focus, tell
from llm_arena.ui.screens import analysis, guide, panels
from llm_arena.ui.screens.analysis import ChanceChart
from llm_arena.ui.screens.base import ArenaApp
from llm_arena.ui.screens.board import BoardWidget
from llm_arena.ui.screens.cards import tile_card
from llm_arena.ui.screens.dialogs import Reader, prose
from llm_arena.ui.screens.rulebook import Rulebook
from llm_arena.ui.screens.tiles import Overlay
from tactics_engine.events import Event
from tactics_engine.grid import Point
from tactics_engine.view import view_of

_SECONDS_A_STEP = 0.5
_SIDE_CHARACTERS = 4_000  # more would slow every step; the prompt screen has the whole text
_BETTER_HINT = (
    "In the better turn units go to +, strike x, and build, seize or help at o. Right plays it, t "
    "goes back to the game, and m to the next mistake."
)
_KEYS = [
    "Left, right       one step",
    "Up, down          one turn",
    "Home, End         the start, the end",
    "Space             play or pause",
    "v                 the true board, or each player's view",
    "r, R              the next refused call, the one before",
    "b, B; m, M        the next blunder, the one before; the same with mistakes",
    "t                 the better turn, which left and right then play, or back to the game",
    "p                 the exact prompt and the whole reply",
    "PgUp, PgDn        scroll the panel",
    "w a s d or mouse  point at a tile, which also scrolls a large map",
]


class ReplayApp(ArenaApp):
    """The app of `llm-arena replay`, which shows one ReplayScreen."""

    def __init__(self, review: Review) -> None:
        super().__init__()
        self._review = review

    def on_mount(self) -> None:
        self.push_screen(ReplayScreen(self._review))


class ReplayScreen(Screen[None]):
    """Shows a game step by step, on the true board or in one player's view."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left", "step(-1)", show=False),
        Binding("right", "step(1)", "Step", key_display="←→"),
        Binding("up", "turn(-1)", show=False),
        Binding("down", "turn(1)", "Turn", key_display="↑↓"),
        Binding("home", "go(0)", show=False),
        Binding("end", "go(-1)", show=False),
        Binding("space", "play", "Play"),
        Binding("v", "view", "View"),
        Binding("r", "fault(1)", "Refused"),
        Binding("R", "fault(-1)", show=False),
        Binding("b", "blunder(1, False)", "Blunder"),
        Binding("B", "blunder(-1, False)", show=False),
        Binding("m", "blunder(1, True)", show=False),
        Binding("M", "blunder(-1, True)", show=False),
        Binding("t", "better", show=False),
        Binding("p", "prompt", "Prompt"),
        Binding("pageup", "read(-1)", show=False),
        Binding("pagedown", "read(1)", show=False),
        Binding("w", "point(0, -1)", show=False),
        Binding("a", "point(-1, 0)", show=False),
        Binding("s", "point(0, 1)", show=False),
        Binding("d", "point(1, 0)", show=False),
        Binding("question_mark,h,f1", "help", "Help"),
        Binding("q", "app.quit", "Quit"),
    ]

    def __init__(self, review: Review, *, mistakes_of: Collection[int] = ()) -> None:
        """It opens at the first mistake of those seats, and seeks no other's."""
        super().__init__()
        self._review, self._step, self._viewer = review, 0, SPECTATOR
        self._judged, self._mistakes_of = review.judged_steps(), mistakes_of
        self._better: int | None = None  # the calls played of the better turn, if that is shown
        self._rulebook = Rulebook(view_of(review.start, 1), review.adjudication)
        self._cursor: Point | None = None
        self._followed = (0, 0)
        self._playing = False

    @property
    def _moment(self) -> Moment:
        return self._review.moments[self._step]

    @property
    def _judgement(self) -> tuple[int, Judgement] | None:
        """That of the turn which is shown, with its step."""
        turn = (self._moment.turn, self._moment.seat) if self._step else None
        return next(((s, j) for s, j in self._judged.items() if (j.turn, j.seat) == turn), None)

    def compose(self) -> ComposeResult:
        with Horizontal(id="status"):
            yield Static(id="standing")
        with Horizontal(id="middle"):
            yield BoardWidget()
            with VerticalScroll(id="side", can_focus=False):
                yield Static(id="details")
        if self._judged:
            yield ChanceChart(self._review.judgements)
        yield Static(id="hint")
        yield Footer(compact=True)

    def on_mount(self) -> None:
        self.set_interval(_SECONDS_A_STEP, self._autoplay)
        self._draw()
        if self._mistakes_of:
            self.action_blunder(1, True)

    def action_go(self, step: int) -> None:
        self._step, self._cursor = step % len(self._review.moments), None
        self._better = None
        self.query_one("#side").scroll_home(animate=False)
        self._draw()

    def action_step(self, steps: int) -> None:
        self._playing = False
        if self._better is not None:
            better = self._judged[self._step].better
            self._better = max(0, min(self._better + steps, len(better.calls) if better else 0))
            self._draw()
            return
        self.action_go(max(0, min(self._step + steps, len(self._review.moments) - 1)))

    def action_turn(self, way: int) -> None:
        moments = self._review.moments

        def opens_turn(step: int) -> bool:
            before, moment = moments[step - 1], moments[step]
            return step == 1 or (before.turn, before.seat) != (moment.turn, moment.seat)

        self.action_go(self._seek(way, opens_turn) or (-1 if way > 0 else 0))

    def action_fault(self, way: int) -> None:
        if step := self._seek(way, lambda step: self._review.moments[step].is_fault):
            self.action_go(step)
        else:
            self._draw(f"No call {'after' if way > 0 else 'before'} this one was refused.")

    def action_blunder(self, way: int, mistakes_too: bool) -> None:
        labels = {
            step: each.label
            for step, each in self._judged.items()
            if each.seat in self._mistakes_of or not self._mistakes_of
        }
        wanted = {"blunder"}
        if mistakes_too or "blunder" not in labels.values():
            wanted.add("mistake")
        if mistakes_too and self._judged and not wanted & {*labels.values()}:
            wanted = {"inaccuracy"}
        if step := self._seek(way, lambda step: labels.get(step) in wanted):
            self.action_go(step)
            self.action_better()
        elif self._judged:
            self._draw(f"There is no {max(wanted)} {'after' if way > 0 else 'before'} this step.")
        else:
            self._draw("No turn has been judged. `llm-arena analyse` does that, for a duel.")

    def action_better(self) -> None:
        step, judged = self._judgement or (0, None)
        if self._better is not None:
            self.action_go(step)
        elif judged and judged.better:
            self.action_go(step)
            self._better, self._viewer, self._playing = 0, judged.seat, False
            self._draw()
        else:
            self._draw("No turn has been found that is clearly better than this one.")

    def action_play(self) -> None:
        self._playing = not self._playing
        if self._playing and self._moment is self._review.moments[-1]:
            self.action_go(0)

    def action_view(self) -> None:
        self._viewer = (self._viewer + 1) % (len(self._review.names) + 1)
        self._better = None
        self._draw()

    def action_read(self, pages: int) -> None:
        side = self.query_one("#side")
        side.scroll_relative(y=pages * (side.size.height - 2), animate=False)

    def action_point(self, right: int, down: int) -> None:
        x, y = self._cursor or self._followed
        if (at := (x + right, y + down)) in self._moment.state.board.grid.tiles:
            self._cursor = self._followed = at
            self._draw()

    def on_board_widget_pointed(self, event: BoardWidget.Pointed) -> None:
        self._cursor = event.at
        self._draw()

    def action_prompt(self) -> None:
        if (exchange := self._moment.exchange) is None:
            self._draw("No model was asked for this step, so there is no prompt.")
            return
        reply = exchange.reply
        calls = "\n".join(call.written for call in reply.calls)
        answer = [("thinking", reply.thinking), ("text", reply.text), ("calls", calls)]
        fixed = [said for said in exchange.prompt if said.role in ("system", "tools")]
        pages: dict[str, Iterable[tuple[str, str]]] = {
            "This turn": [said for said in exchange.prompt if said not in fixed],
            "System prompt and tools": fixed,
            "Reply": answer,
        }
        self._playing = False
        self.app.push_screen(Reader({title: _quoted(parts) for title, parts in pages.items()}))

    def action_help(self) -> None:
        self.app.push_screen(Reader(guide.help_pages(self._rulebook, _KEYS)))

    def _seek(self, way: int, wanted: Callable[[int], bool]) -> int | None:
        """Pause, and find the next wanted step forwards (`way` 1) or backwards (-1)."""
        self._playing = False
        end = len(self._review.moments) if way > 0 else 0
        return next(filter(wanted, range(self._step + way, end, way)), None)

    def _autoplay(self) -> None:
        self._playing &= self._moment is not self._review.moments[-1]
        if self._playing:
            self.action_go(self._step + 1)

    def _draw(self, notice: str = "") -> None:
        review, moment = self._review, self._moment
        scene, events, overlay = self._position()
        ends = [at for at in focus(events, scene) if at]
        if (notable := ends or [*overlay.reach, *overlay.targets]) and not self._cursor:
            self._followed = notable[-1]
        overlay = replace(overlay, cursor=self._cursor, chosen=ends)
        self.query_one(BoardWidget).show(scene, overlay, self._followed)
        for chart in self.query(ChanceChart):
            chart.show(self._viewer, review.names, moment.turn, moment.seat)
        viewpoint = f"player {self._viewer}'s view" if self._viewer else "the true board"
        viewpoint += "" if self._better is None else " of the better turn"
        position = f" Step {self._step}/{len(review.moments) - 1}  Turn {moment.turn + 1} "
        status = Text.assemble(position, panels.badge(moment.seat, review.names), f"  {viewpoint}")
        self.query_one("#standing", Static).update(status)
        self.query_one("#details", Static).update(self._details(scene))
        if notice:
            hint = Text(notice, "bold yellow")
        elif self._cursor:
            hint = Text(" · ").join(tile_card(scene, self._cursor, self._rulebook).split())
        elif self._better == 0:
            hint = Text(_BETTER_HINT)
        elif moment is review.moments[-1] and self._better is None:
            hint = Text(review.headline, "bold")
        else:
            story = (
                " ".join(tell(events, scene, scene.full_title)) if self._step else review.setting
            )
            scrolling = " PgDn scrolls the panel." if moment.exchange else ""
            hint = Text.assemble(story, (scrolling, "dim"))
        self.query_one("#hint", Static).update(hint)

    def _position(self) -> tuple[Scene, Sequence[Event], Overlay]:
        """What is on the board: a step of the game or of a better turn, or that turn's outline."""
        review, moment = self._review, self._moment
        if self._better is None:
            return Scene.seen_by(self._viewer, moment.state), moment.events(self._viewer), Overlay()
        judged = self._judged[self._step]
        if self._better:
            return *list(review.better_turn(self._step, judged))[self._better - 1], Overlay()
        scene = Scene.seen_by(self._viewer, review.moments[self._step - 1].state)
        return scene, (), analysis.outline(judged)

    def _details(self, scene: Scene) -> Text:
        review, moment = self._review, self._moment
        parts = [Text(moment.label, "bold")]
        if judgement := self._judgement:
            parts.insert(0, analysis.verdict(judgement[1], self._better))
        if moment is review.moments[-1] and review.judgements and self._viewer == SPECTATOR:
            parts.insert(0, Text(f"{game_story(review.judgements, review.names)}\n"))
        if moment.verdict:
            verdict = capital(moment.verdict)
            parts.append(Text(verdict, "bold reverse red" if moment.is_fault else "italic"))
        parts.append(Text(_excerpt(moment.result)))
        for seat in moment.state.seats:
            gold, score = scene.gold(seat), review.adjudication.score(moment.state, seat)
            known = "" if gold is None else f"\ngold {gold}, score {float(score):.0f}"
            spent = f"\n{spent}" if (spent := str(moment.spent[seat - 1])) else ""
            parts.append(
                Text.assemble("\n" * (seat == 1), panels.badge(seat, review.names), known, spent)
            )
        if exchange := moment.exchange:
            reply = exchange.reply
            said = {"Thinking": reply.thinking, "Said": reply.text, "Notes": exchange.talk.notes}
            sections = [(title, [_excerpt(text)]) for title, text in said.items() if text]
            sections.append(("This request", [exchange.usage]))
            parts.insert(-len(review.names), Text.assemble("\n", prose(sections)))
        return Text("\n").join(part for part in parts if part)


def _excerpt(text: str) -> str:
    more = "... (p shows all)" if len(text) > _SIDE_CHARACTERS else ""
    return plain(text[:_SIDE_CHARACTERS], keep="\n") + more


def _quoted(parts: Iterable[tuple[str, str]]) -> Text:
    return prose((role, [plain(text, keep="\n")]) for role, text in parts if text)
