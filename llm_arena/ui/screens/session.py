"""Whose view is on the screen, and how far that person has been shown the game.

Other players move as fast as they can. A person is shown those moves one at a time, from what the
Seat saw, and gets to give orders once they have all been shown.
"""

import asyncio
from collections.abc import Callable
from functools import cached_property

from llm_arena.game.entries import EndEntry, Entry, RequestEntry, TurnEntry
from llm_arena.game.seat import SeenStep
from llm_arena.players.person import Person
from llm_arena.runs.match.session import MatchSession
from llm_arena.support.errors import PausedError
from llm_arena.ui.replay.scene import Scene
from llm_arena.ui.replay.story import tell
from llm_arena.ui.screens.orders import Orders
from llm_arena.ui.terminal.progress import Meter
from tactics_engine import View


class Viewer:
    """One person, and how much of what it has seen has been shown to it."""

    def __init__(self, person: Person) -> None:
        self.person = person
        self.shown = 0  # how many of the person's steps

    @cached_property
    def orders(self) -> Orders:
        return Orders(self.person.seat)

    @property
    def is_behind(self) -> bool:
        return self.shown < len(self.person.seen)

    @property
    def seen(self) -> list[SeenStep]:
        return self.person.seen[: self.shown]

    @property
    def view(self) -> View:
        steps = self.person.seen
        return steps[max(self.shown - 1, 0)].view if self.is_behind else self.person.seat.view

    def advance(self) -> None:
        """On to the next step that has something to tell."""
        while self.is_behind:
            self.shown += 1
            step = self.person.seen[self.shown - 1]
            if tell(step.events, Scene.of(step.view)):
                break

    def catch_up(self) -> None:
        self.shown = len(self.person.seen)

    def pass_own(self) -> None:
        """Pass over the person's own actions, as far as a round that one of them set off."""
        steps = self.person.seen
        self.shown = next((n for n in range(self.shown, len(steps)) if steps[n].phase), len(steps))


class Session:
    """Takes the people's orders for a match, and says whose view is on the screen."""

    def __init__(self, match: MatchSession) -> None:
        self._match, people = match, match.people
        self.meter = Meter()
        self.viewer: Viewer | None = None  # nobody, while the keyboard changes hands
        self.started = False  # the seats are taken, and any record has been played again
        self._viewers = [Viewer(person) for person in people]
        self._secretive = match.loop.game.state.has_secrets and len(people) > 1
        self._wanted: Viewer | None = None
        self._turn_over: asyncio.Future[None] | None = None
        for person in people:
            person.take_orders = self._take_orders

    @property
    def awaited(self) -> Person | None:
        """The person to whom the keyboard has to be handed."""
        return self._wanted.person if self._wanted and not self.viewer else None

    @property
    def orders(self) -> Orders | None:
        """Present only while the viewer may give orders."""
        viewer = self.viewer
        return viewer.orders if viewer and viewer is self._wanted and not viewer.is_behind else None

    def follow(self, match: MatchSession, entry: Entry) -> None:
        self.meter(match, entry)
        if isinstance(entry, TurnEntry | RequestEntry | EndEntry):
            self._start()

    def hand_over(self) -> None:
        self.viewer = self._wanted

    def end(self) -> None:
        """Nothing is secret any more, so the board need not stay blank."""
        if self.viewer is None:
            self.viewer = self._viewers[0]
            self.viewer.catch_up()

    def give(self, order: Callable[[Orders], object]) -> None:
        orders, viewer, turn_over = self.orders, self.viewer, self._turn_over
        if not (orders and viewer and turn_over) or turn_over.done():
            return
        try:
            order(orders)
        except PausedError as error:  # the record could not be written
            turn_over.set_exception(error)
            return
        viewer.pass_own()
        seat = viewer.person.seat
        if not seat.to_move:
            self._wanted = None
            position = seat.view.position
            if self._secretive and not position.result and position.mover != seat.number:
                self.viewer = None
            turn_over.set_result(None)

    def _start(self) -> None:
        if self.started:
            return
        self.started = True
        self.meter.count_cost(self._match)
        for viewer in self._viewers:
            viewer.catch_up()
        self.viewer = None if self._secretive else self._viewers[0]

    async def _take_orders(self, person: Person) -> None:
        self._start()
        wanted = self._wanted = next(each for each in self._viewers if each.person is person)
        if self._secretive and self.viewer is not wanted:
            self.viewer = None
        elif self.viewer and self.viewer is not wanted:
            # Without secrets, all have watched the same game.
            unseen = len(self.viewer.person.seen) - self.viewer.shown
            self.viewer, wanted.shown = wanted, max(0, len(person.seen) - unseen)
        wanted.orders.begin_turn()
        self._turn_over = asyncio.get_running_loop().create_future()
        await self._turn_over
