"""The true game and its journal. Players reach them only through their Seats.

A Journal may begin with entries from an earlier run. While any remain, what the game would write
is compared with them and nothing is written. That is how a record's prompts are verified, and how
a turn that was cut short is taken up again.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice, pairwise
from typing import TypeVar

from llm_arena.game.difference import entry_difference
from llm_arena.game.entries import ActionEntry, Entry, MessageEntry
from llm_arena.game.lead_in import NO_LEAD_IN, NOTHING_TO_DO, LeadIn
from llm_arena.support.errors import MismatchError
from tactics_engine import Action, Game, State, View
from tactics_engine.dice import Dice
from tactics_engine.events import Event
from tactics_engine.game import Step

E = TypeVar("E", bound=Entry)
Write = Callable[[Entry], None]
STALLED = "stalled"  # why the harness resigned for a player, on `resume --forfeit`


class Journal:
    """Hands each entry to `write` before the game acts on it."""

    def __init__(self, write: Write) -> None:
        self.write = write
        self._expected: deque[tuple[int, Entry]] = deque()
        self._keeps_wording = False

    def expect(self, lines: Iterable[tuple[int, Entry]], *, keep_wording: bool) -> None:
        """Compare the next entries with these numbered lines, instead of writing them.

        With `keep_wording`, a message stands as it was sent even if it would be worded otherwise.
        """
        self._expected = deque(line for line in lines if line[1].is_replayed)
        self._keeps_wording = keep_wording

    def peek(self) -> Entry | None:
        """The next expected entry, or None once the game is live."""
        return self._expected[0][1] if self._expected else None

    def stop_expecting(self) -> int | None:
        """Forget the expected entries. Gives the number of the first one's line, if any."""
        expected, self._expected = self._expected, deque()
        return expected[0][0] if expected else None

    def record(self, entry: E) -> E:
        """Write an entry, or check it against the expected one. Gives the entry that stands."""
        recorded = self.peek()
        if recorded is None:
            self.write(entry)
            return entry
        messages = isinstance(entry, MessageEntry) and isinstance(recorded, MessageEntry)
        if messages and self._keeps_wording:
            vars(entry)["text"] = vars(recorded)["text"]
        if difference := entry_difference(recorded, entry):
            raise self.mismatch(difference)
        self._expected.popleft()
        return entry

    def mismatch(self, problem: str) -> MismatchError:
        """An error about the next expected entry."""
        return MismatchError(f"line {self._expected[0][0]}: {problem}.")


class RecordedGame(Game):
    """A Game with its own dice, whose actions go on record."""

    def __init__(
        self, start: State, dice: Dice, journal: Journal, lead_in: LeadIn = NO_LEAD_IN
    ) -> None:
        super().__init__(start, after=lead_in.game(start))
        self.dice, self.journal, self.lead_in = dice, journal, lead_in
        self.forced_by = lead_in.forced_by  # for each step that the harness took, why
        self.observers: list[Callable[[int, Step], None]] = []  # of each step and its index
        self._views: dict[int, View] = {}

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_views": {}}

    def view(self, seat: int) -> View:
        if seat not in self._views:
            self._views[seat] = super().view(seat)
        return self._views[seat]

    def act(self, action: Action, forced_by: str | None = None) -> Step:
        """Play an action and record it."""
        step, entry = self.apply(action, forced_by)
        self.journal.record(entry)
        return step

    def apply(self, action: Action, forced_by: str | None) -> tuple[Step, ActionEntry]:
        """Play an action without recording it."""
        index = len(self.steps)
        step = self.play(action, self.dice)
        self._views.clear()
        if forced_by:
            self.forced_by[index] = forced_by
        for observer in self.observers:
            observer(index, step)
        return step, ActionEntry.of(index, step, forced_by)


def steps_between(game: Game, first: int, end: int) -> list[Step]:
    """The steps from index `first` up to `end`. Those of a lead-in have negative indexes."""
    return [_step(game, index) for index in range(max(first, -len(game.earlier)), end)]


def _step(game: Game, index: int) -> Step:
    return (game.earlier if index < 0 else game.steps)[index]


def _told(game: Game, seat: int, first: int, end: int) -> list[Event]:
    return [event for step in steps_between(game, first, end) for event in step.told[seat]]


def turn_ends(game: Game, seat: int, forced_by: Mapping[int, str]) -> Iterator[int]:
    """The steps that ended the turns in which a seat had anything to do, the latest first."""
    for index in reversed(range(-len(game.earlier), len(game.steps))):
        step = _step(game, index)
        ended = step.seat == seat and step.action.kind == "end_turn"
        if ended and forced_by.get(index) != NOTHING_TO_DO:
            yield index


def news(game: Game, seat: int, forced_by: Mapping[int, str]) -> list[Event]:
    """What a seat has seen since it last ended a turn, beginning with what that set off."""
    since = next(turn_ends(game, seat, forced_by), -len(game.earlier))
    return _told(game, seat, since, len(game.steps))


def past_turns(
    game: Game, seat: int, forced_by: Mapping[int, str], most: int
) -> list[tuple[int, list[Event]]]:
    """A seat's latest turns in order: each one's number, and what it saw just before and in it."""
    ends = list(islice(turn_ends(game, seat, forced_by), most + 1))
    spans = list(pairwise([-len(game.earlier), *reversed(ends)]))[-most:]
    return [(_step(game, end).turn, _told(game, seat, start, end)) for start, end in spans]
