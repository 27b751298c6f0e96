"""Stepping through a recorded game in the terminal."""

import shlex
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cache, partial
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, VerticalScroll
from textual.screen import Screen
from textual.widgets import Footer, Static

from llm_arena.results.analysis.habits import Finding
from llm_arena.support.text import capital, plain
from llm_arena.ui.replay import captions
from llm_arena.ui.replay.moments import Moment, Review
from llm_arena.ui.replay.naming import Namer
from llm_arena.ui.replay.scene import SPECTATOR, Scene
from llm_arena.ui.replay.story import focus, tell
from llm_arena.ui.replay.timeline import Stop, Timeline
from llm_arena.ui.replay.variations import TITLES, Variation, variations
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
_HIDDEN = "What the other player called, read and thought is hidden in this view. x reveals it."
_KEYS = [
    "Left, right       one step",
    "Up, down          one turn",
    "Home, End         the start, the end",
    "Space             play or pause",
    "v                 the true board, or each player's view",
    "r, R              the next refused call, the one before",
    "x                 in a player's view, reveal what it could not know",
    "b, B              one player's turns from the worst down, and up again",
    "m, M              its next mistake in the game, the one before",
    "t, u              the better turn or solution, the punishing reply, or back to the game",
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
        Binding("x", "reveal", show=False),
        Binding("b", "costliest(1)", "Worst"),
        Binding("B", "costliest(-1)", show=False),
        Binding("m", "mistake(1)", show=False),
        Binding("M", "mistake(-1)", show=False),
        Binding("t", "variation(False)", show=False),
        Binding("u", "variation(True)", show=False),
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
        """It opens at the better turn for the worst mistake of those seats."""
        super().__init__()
        self._review, self._timeline, self._namer = review, Timeline(review), Namer(review)
        self._step, self._view, self._revealed = 0, SPECTATOR, False
        self._mistakes_of = mistakes_of
        self._whose = min(mistakes_of, default=self._timeline.most_at_fault)
        self._variation: Variation | None = None
        self._played = 0  # of the variation's calls
        self._variations = cache(partial(variations, review, self._timeline))
        self._rulebook = Rulebook(view_of(review.start, 1), review.adjudication)
        self._cursor: Point | None = None
        self._followed = (0, 0)
        self._playing = False

    @property
    def _stop(self) -> Stop:
        return self._timeline.stops[self._step]

    @property
    def _moment(self) -> Moment:
        return self._stop.moment

    @property
    def _last(self) -> int:
        return len(self._timeline.stops) - 1

    @property
    def _viewer(self) -> int:
        return self._variation.viewer if self._variation else self._view

    @property
    def _knower(self) -> int:
        """The player to whose knowledge the panels keep, if they do."""
        return SPECTATOR if self._revealed else self._viewer

    @property
    def _is_at_end(self) -> bool:
        if self._variation:
            return self._played == len(self._variation.calls)
        return self._step == self._last

    def _is_hidden(self, seat: int) -> bool:
        return bool(seat) and self._knower not in (SPECTATOR, seat)

    def compose(self) -> ComposeResult:
        with Horizontal(id="status"):
            yield Static(id="standing")
        with Horizontal(id="middle"):
            yield BoardWidget()
            with VerticalScroll(id="side", can_focus=False):
                yield Static(id="details")
        if self._review.judgements:
            yield ChanceChart(self._review.judgements)
        yield Static(id="hint")
        yield Footer(compact=True)

    def on_mount(self) -> None:
        self.set_interval(_SECONDS_A_STEP, self._autoplay)
        self._draw()
        if self._mistakes_of:
            self.action_costliest(0)
            if self._stop.turn in self._timeline.costliest(self._whose):
                self.action_variation(False)

    def action_go(self, step: int) -> None:
        self._step, self._cursor = step % (self._last + 1), None
        self._variation, self._played = None, 0
        self.query_one("#side").scroll_home(animate=False)
        self._draw()

    def action_step(self, way: int) -> None:
        self._playing = False
        self._move(way)

    def action_turn(self, way: int) -> None:
        step = self._seek(way, lambda stop: stop.is_opening)
        self.action_go((-1 if way > 0 else 0) if step is None else step)

    def action_fault(self, way: int) -> None:
        def is_wanted(stop: Stop) -> bool:
            return stop.moment.is_fault and not self._is_hidden(stop.turn.seat)

        if step := self._seek(way, is_wanted):
            self.action_go(step)
        else:
            self._draw(f"No call {'after' if way > 0 else 'before'} this one was refused.")

    def action_costliest(self, way: int) -> None:
        """Go down or up the ranking of one player's turns, from its worst."""
        self._playing, seat = False, self._view or self._whose
        turns, shown = self._timeline.costliest(seat), self._stop.turn
        if not turns:
            self._draw(captions.why_unjudged(self._review) or f"Player {seat} made no mistake.")
            return
        is_ranked = shown in turns and way
        self.action_go(turns[(turns.index(shown) + way) % len(turns) if is_ranked else 0].stops[0])

    def action_mistake(self, way: int) -> None:
        turns = self._timeline.costliest(self._view or self._whose)
        step = self._seek(way, lambda stop: stop.is_opening and stop.turn in turns)
        if step is None:
            none = f"There is no mistake {'after' if way > 0 else 'before'} this step."
            self._draw(captions.why_unjudged(self._review) or none)
        else:
            self.action_go(step)

    def action_variation(self, is_reply: bool) -> None:
        turn, self._playing = self._stop.turn, False
        found = [each for each in self._variations(turn) if (each.kind == "reply") == is_reply]
        if self._is_hidden(turn.seat):
            self._draw(_HIDDEN)
        elif not found:
            self._draw(
                f"No {'punishing reply to' if is_reply else 'better turn than'} this is known."
            )
        elif found[0] is self._variation:
            self.action_go(self._step)
        else:
            self._step, self._variation, self._played = found[0].origin, found[0], 0
            self._draw()

    def action_play(self) -> None:
        self._playing = not self._playing
        if self._playing and self._is_at_end:
            self._step, self._played = self._step if self._variation else 0, 0
            self._draw()

    def action_view(self) -> None:
        self._view, self._revealed = (self._viewer + 1) % (len(self._review.names) + 1), False
        self.action_go(self._step)

    def action_reveal(self) -> None:
        self._revealed = not self._revealed and self._viewer != SPECTATOR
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
        if self._is_hidden(self._moment.seat):
            self._draw(_HIDDEN)
            return
        if self._variation or (exchange := self._moment.exchange) is None:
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

    def _seek(self, way: int, wanted: Callable[[Stop], bool]) -> int | None:
        """Pause, and find the next wanted stop forwards (`way` 1) or backwards (-1)."""
        self._playing = False
        return next(
            (step for step in self._onwards(way) if wanted(self._timeline.stops[step])), None
        )

    def _onwards(self, way: int) -> range:
        return range(self._step + way, self._last + 1 if way > 0 else -1, way)

    def _move(self, way: int) -> None:
        """One step, through the variation if one is shown, and past what the player never saw."""
        if self._variation:
            self._played = max(0, min(self._played + way, len(self._variation.calls)))
            self._draw()
            return
        stops, knower = self._timeline.stops, self._knower
        known = (
            step
            for step in self._onwards(way)
            if not knower or step == self._last or stops[step].is_known_to(knower)
        )
        self.action_go(next(known, self._step))

    def _autoplay(self) -> None:
        self._playing &= not self._is_at_end
        if self._playing:
            self._move(1)

    def _draw(self, notice: str = "") -> None:
        review, moment = self._review, self._moment
        scene, events = self._position()
        ends = [at for at in focus(events, scene) if at]
        if ends and not self._cursor:
            self._followed = ends[-1]
        marked = [at for each in self._habits() for at in each.tiles]
        overlay = Overlay(cursor=self._cursor, chosen=[*ends, *marked])
        self.query_one(BoardWidget).show(scene, overlay, self._followed)
        for chart in self.query(ChanceChart):
            chart.show(self._knower, review.names, moment.ply)
        self.query_one("#standing", Static).update(self._status())
        self.query_one("#details", Static).update(self._details(scene))
        hint = Text(notice, "bold yellow") if notice else self._hint(scene, events)
        self.query_one("#hint", Static).update(hint)

    def _position(self) -> tuple[Scene, Sequence[Event]]:
        """What is on the board: a step of the game, or of a variation."""
        if self._variation and self._played:
            return self._variation.calls[self._played - 1][1:]
        events = () if self._variation else self._moment.events(self._viewer)
        return Scene.seen_by(self._viewer, self._moment.state), events

    def _habits(self) -> list[Finding]:
        return [] if self._variation or self._is_hidden(self._moment.seat) else self._stop.habits

    def _status(self) -> Text:
        stop, variation = self._stop, self._variation
        number = stop.at if self._is_hidden(stop.turn.seat) else stop.number
        position = f"Step {number}/{self._timeline.stops[-1].at}  Turn {stop.turn.number + 1}"
        if variation:
            position = f"{TITLES[variation.kind]} {self._played}/{len(variation.calls)}"
        viewpoint = f"player {self._viewer}'s view" if self._viewer else "the true board"
        badge = panels.badge((variation or stop.turn).seat, self._review.names)
        revealed = (" REVEALED " * bool(self._revealed and self._viewer), "bold reverse yellow")
        return Text.assemble(f" {position} ", badge, f"  {viewpoint} ", revealed)

    def _hint(self, scene: Scene, events: Sequence[Event]) -> Text:
        review = self._review
        if self._cursor:
            return Text(" · ").join(tile_card(scene, self._cursor, self._rulebook).split())
        if self._variation and not self._played:
            return Text(f"{self._variation.about} Right or space plays it.")
        if self._is_at_end and not self._variation:
            return Text(review.headline, "bold")
        if not self._step and not self._variation:
            return Text(f"{captions.goal(review)} {review.setting}".strip())
        is_read = self._moment.exchange and not self._is_hidden(self._moment.seat)
        scrolling = " PgDn scrolls the panel." if is_read and not self._variation else ""
        return Text.assemble(" ".join(tell(events, scene, scene.full_title)), (scrolling, "dim"))

    def _details(self, scene: Scene) -> Text:
        review, stop, parts = self._review, self._stop, []
        if self._step == self._last and not self._knower and not self._variation:
            ending = f"{captions.scores(review)} {self._namer.story()}".strip()
            parts.append(Text(ending and f"{ending}\n"))
        if self._is_hidden(stop.turn.seat):
            parts.append(Text(_HIDDEN, "italic"))
        elif self._variation:
            parts += [self._verdict(), analysis.calls_of(self._variation, self._played)]
        else:
            parts += [self._verdict(), *self._call()]
        is_true = not self._knower and not self._variation
        parts += self._players(Scene(stop.moment.state) if is_true else scene)
        if stop.can_continue and not self._played:
            record = shlex.quote(plain(captions.record(review)))
            command = f"{captions.continuation(review)} --from {record} --at {stop.at}"
            parts.append(Text(f"\nTo play on from here: {command}", "dim"))
        return Text("\n").join(part for part in parts if part)

    def _verdict(self) -> Text:
        turn, lines = self._stop.turn, []
        if judged := turn.judgement:
            why = self._namer.explanation(judged, self._viewer, hindsight=not self._knower)
            lines.append(analysis.verdict(judged, why, as_known=bool(self._knower)))
        ranking = self._timeline.costliest(turn.seat)
        if turn in ranking and not self._variation:
            rank = f"Number {ranking.index(turn) + 1} of its {len(ranking)} worst turns."
            lines.append(Text(rank, "dim"))
        for each in () if self._variation else self._variations(turn):
            key = "u" if each.kind == "reply" else "t"
            lines.append(Text(f"{key} shows the {TITLES[each.kind].lower()}.", "dim"))
        return Text("\n").join([*lines, Text()]) if lines else Text()

    def _call(self) -> list[Text]:
        """All that is on record about this step."""
        moment, namer = self._moment, self._namer
        parts = [
            Text(f"It {namer.in_full(each.what, moment.seat, self._viewer)}.", "magenta")
            for each in self._habits()
        ]
        if not moment.seat:
            scene = Scene.seen_by(self._viewer, moment.state)
            title = capital(moment.phase) or "Every player has ended its turn."
            return [Text(title, "bold"), *map(Text, moment.story(scene))]
        if self._stop.is_opening:
            return [*parts, Text("The turn begins.", "bold")]
        aliases = namer.aliases([moment.label], moment.seat, self._viewer)
        parts += [Text(moment.label, "bold"), Text(aliases, "dim")]
        style = "bold reverse red" if moment.is_fault else "italic"
        parts += [Text(capital(moment.verdict), style), Text(_excerpt(moment.result))]
        if exchange := moment.exchange:
            reply = exchange.reply
            said = {"Thinking": reply.thinking, "Said": reply.text, "Notes": exchange.talk.notes}
            said["On this board"] = namer.aliases([*said.values()], moment.seat, self._viewer)
            sections = [(title, [_excerpt(text)]) for title, text in said.items() if text]
            sections.append(("This request", [exchange.usage]))
            parts.append(Text.assemble("\n", prose(sections)))
        return parts

    def _players(self, scene: Scene) -> Iterator[Text]:
        review, teams = self._review, captions.teams(self._review)
        if scene.notes:
            yield Text(f"\n{scene.notes}")
        for seat in scene.state.seats:
            team = f" team {teams[seat]}" if teams else ""
            gold, score = scene.gold(seat), review.adjudication.score(scene.state, seat)
            rules = scene.state.rules
            funds = f"{rules.currency} {gold}, " if gold or rules.has_income else ""
            is_known = gold is not None or not scene.state.fog
            known = f"\n{funds}score {float(score):.0f}" if is_known else ""
            known += f"\n{notes}" if (notes := scene.seat_notes(seat)) else ""
            spent = (
                ""
                if self._variation or self._is_hidden(seat)
                else str(self._moment.spent[seat - 1])
            )
            badge = panels.badge(seat, review.names)
            yield Text.assemble("\n" * (seat == 1), badge, team, known, spent and f"\n{spent}")


def _excerpt(text: str) -> str:
    more = "... (p shows all)" if len(text) > _SIDE_CHARACTERS else ""
    return plain(text[:_SIDE_CHARACTERS], keep="\n") + more


def _quoted(parts: Iterable[tuple[str, str]]) -> Text:
    return prose((role, [plain(text, keep="\n")]) for role, text in parts if text)
