"""The full-screen game: it runs the match, and decides which screen is up."""

import asyncio
import time
from contextlib import suppress
from typing import ClassVar

from textual.binding import Binding, BindingType

from llm_arena.records.header import Header
from llm_arena.runs.match.session import MatchResult, MatchSession, pause
from llm_arena.search import unmodelled
from llm_arena.ui.replay.loading import load_review
from llm_arena.ui.replay.story import headline
from llm_arena.ui.screens import panels
from llm_arena.ui.screens.analysis import Judging
from llm_arena.ui.screens.base import ArenaApp
from llm_arena.ui.screens.dialogs import HandOver, Question
from llm_arena.ui.screens.guide import welcome
from llm_arena.ui.screens.playing import GameScreen
from llm_arena.ui.screens.replay import ReplayScreen
from llm_arena.ui.screens.session import Session
from llm_arena.ui.terminal.offers import Offers, offers_after

PACE = 0.6  # seconds for which each of the others' moves is shown
_TICK = 0.05


async def play_full_screen(
    match: MatchSession, *, offering: bool
) -> tuple[MatchResult, Header | None]:
    """Play a match. If `offering`, the person may then choose a game to play next."""
    app = GameApp(match, offering=offering)
    with suppress(asyncio.CancelledError):
        await app.run_async()
    if (task := asyncio.current_task()) and task.cancelling():  # by a signal
        return await app.stop_match("Interrupted."), None
    cause = "The screen failed." if app.return_code else "You left the game."
    return await app.stop_match(cause), app.next_game


class _Replay(ReplayScreen):
    """The replay of the game just played, which goes back to its result."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("q,escape", "dismiss", "Back")]


class GameApp(ArenaApp):
    def __init__(self, match: MatchSession, *, offering: bool = True) -> None:
        super().__init__()
        self.next_game: Header | None = None  # if one was chosen at the end
        self._offering = offering
        self._match, self._opening = match, match.header.opening()
        self._names = match.header.shown_names
        self._seats = [person.seat.number for person in match.people]
        self.session = Session(match)
        self._board = GameScreen(self.session, match.header)
        self._playing: asyncio.Task[MatchResult] | None = None
        self._welcomed = False
        self._advanced_at = 0.0
        self._drawn: object = None

    async def on_mount(self) -> None:
        await self.push_screen(self._board)
        self._start_match()
        self._clock = self.set_interval(_TICK, self._tick)

    async def stop_match(self, cause: str) -> MatchResult:
        return await pause(self._start_match(), cause)

    def _start_match(self) -> asyncio.Task[MatchResult]:
        self._playing = self._playing or asyncio.create_task(self._match.play(self.session.follow))
        return self._playing

    def _tick(self) -> None:
        if not self.screen_stack:  # the timer can fire once more while the app closes
            return
        session, match = self.session, self._start_match()
        if match.done() and (match.exception() or match.result().status == "paused"):
            self.exit()
        elif self.screen is not self._board or not session.started:
            return
        elif not self._welcomed:
            self._welcome()
        elif person := session.awaited:
            who = panels.badge(person.seat.number, self._names)
            self.push_screen(HandOver(who), lambda _: session.hand_over())
        else:
            self._play_back()
            if match.done() and not (session.viewer and session.viewer.is_behind):
                self._clock.stop()
                session.end()
                result, offers = match.result(), Offers("", {})
                if self._offering:
                    offers = offers_after(self._match.header, result.dir)
                self._board.ending = lambda: self._announce(result, offers)
                self._board.draw()
                self._board.ending()

    def _play_back(self) -> None:
        viewer = self.session.viewer
        if viewer and viewer.is_behind and time.monotonic() - self._advanced_at >= PACE:
            self._advanced_at = time.monotonic()
            viewer.advance()
        if self._drawn != (now := (viewer and (viewer, viewer.shown), self.session.orders)):
            self._drawn = now
            self._board.draw()
        elif self.session.meter.thinker:
            self._board.draw_clock()

    def _welcome(self) -> None:
        self._welcomed = True
        self._board.draw()
        if not self._match.resumed:
            text = welcome(self._opening, self._match.header.adjudication, self._seats)
            self.push_screen(
                Question("Reinforce Tactics", text, {"s": "Start", "?": "Read the rules"}),
                lambda key: self._board.action_help() if key == "?" else None,
            )

    def _announce(self, result: MatchResult, offers: Offers) -> None:
        def again(_: object) -> None:
            self._announce(result, offers)

        def answered(key: str | None) -> None:
            if key == "w":
                self.push_screen(_Replay(load_review(result.dir)), again)
            elif key == "m":
                self.push_screen(Judging(result.dir), judged)
            elif key in offers.games:
                self.next_game = offers.games[key].header
                self.exit()
            elif key == "q":
                self.exit()

        def judged(problem: str | None) -> None:
            if problem:
                self.push_screen(Question("There is no review", [problem], {"b": "Back"}), again)
            elif problem is None:
                again(None)
            else:
                self.push_screen(_Replay(load_review(result.dir), mistakes_of=self._seats), again)

        title = "The game is over"
        if len(self._seats) == 1 and result.winners:
            title = "You win!" if self._seats[0] in result.winners else "You lose"
        text = [headline(self._names, result.winners, result.reason, result.turns)]
        if result.scores:
            scores = zip(self._names, result.scores, strict=True)
            text.append(f"Scores: {', '.join(f'{name} {score:.0f}' for name, score in scores)}.")
        text += filter(None, [offers.advice])
        # Enter takes the first answer, and one pressed once too often must not begin a game.
        answers = {
            "w": "Watch the replay, with all that was hidden",
            **({} if unmodelled(self._opening) else {"m": "Review your mistakes"}),
            **{key: offer.label for key, offer in offers.games.items()},
            "b": "See the board",
            "q": "Quit",
        }
        self.push_screen(Question(title, text, answers), answered)
