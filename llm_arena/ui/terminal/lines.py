"""The line mode, for pipes and screen readers: a person reads what a model would, and types."""

import os
import signal
import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TextIO

from llm_arena.game.entries import Entry, FailureEntry
from llm_arena.game.turns.tools import TOOLS
from llm_arena.players.person import Person
from llm_arena.runs.match.session import MatchResult, MatchSession
from llm_arena.support.errors import ErrorCode, InputError, PausedError
from llm_arena.support.text import capital, plain, where
from llm_arena.ui.replay.scene import TERRAIN_NAMES, Scene
from llm_arena.ui.replay.story import tell
from llm_arena.ui.terminal.commands import example, read_command, to_tool_call, usage
from llm_arena.ui.terminal.console import has_keyboard
from llm_arena.ui.terminal.danger import danger_after, dangers_in_reach, indirect_threats
from llm_arena.ui.terminal.progress import Meter
from tactics_engine import View

_OWN_COMMANDS = {
    "look": "look: Show the board, the units and their options again.",
    "tile": "tile X Y: Say what is on a tile.",
    "danger": "danger [UNIT]: Say what damage your units risk, or one unit on each tile in reach.",
    "rules": "rules: Show the rules.",
    "help": "help: Show this list.",
    "quit": "quit: Stop here. The game can be resumed.",
}
_LONGEST_LINE = 100_000
_CLEAR_SCREEN_AND_SCROLLBACK = "\x1b[H\x1b[2J\x1b[3J"


async def play_by_lines(session: MatchSession, out: TextIO) -> MatchResult:
    lines = _LineMode(session.people, out)
    for person in session.people:
        person.take_orders = lines.take_orders
    result = await session.play(lines.follow)
    if result.status == "finished":
        lines.tell_ending()
    return result


def choose(answers: Mapping[str, str]) -> str | None:
    """Ask until one of the keys is typed. None if the input ends or is interrupted."""
    print("\nWhat next?", *(f"{key}: {label}" for key, label in answers.items()), sep="\n")
    try:
        while (key := input(f"Type {', '.join(answers)}: ").strip().lower()) not in answers:
            pass
    except (EOFError, KeyboardInterrupt, UnicodeDecodeError):
        return None
    return key


class _LineMode:
    """Shows the people their turns, and reads their commands."""

    def __init__(self, people: Sequence[Person], out: TextIO) -> None:
        self._people, self._out, self._meter = people, out, Meter()
        self._latest: Person | None = None
        self._told = 0  # how many of the latest person's steps have been printed

    def follow(self, match: MatchSession, entry: Entry) -> None:
        meter, was_thinking = self._meter, self._meter.thinker
        meter(match, entry)
        if meter.thinker and not was_thinking:
            self._say(f"{meter.thinker} is thinking.")
        elif isinstance(entry, FailureEntry) and meter.trouble:
            self._say(f"{meter.thinker}: {meter.trouble}.")
        elif was_thinking and not meter.thinker:
            self._say(f"{was_thinking} took {meter.seconds:.0f} s. So far: {meter.cost}.")

    async def take_orders(self, person: Person) -> None:
        seat = person.seat
        if self._latest is None:
            self._say("Type help for the commands, and rules for the rules.")
        if len(self._people) > 1 and person is not self._latest:
            self._hand_over(person)
        self._latest = person
        self._say(f"\nPlayer {seat.number}, {person.name}.")
        self._look(person)
        while seat.to_move:
            if line := self._read("> ").strip():
                try:
                    self._obey(person, line)
                except InputError as error:
                    self._say(str(error))
        self._told = len(person.seen)

    def tell_ending(self) -> None:
        """What was seen since the last turn, which no turn message will now tell."""
        for events, view, _ in self._latest.seen[self._told :] if self._latest else ():
            scene = Scene.of(view)
            for sentence in tell(events, scene, scene.full_title):
                self._say(sentence)

    def _hand_over(self, person: Person) -> None:
        if person.seat.view.position.has_secrets and has_keyboard():
            if self._out.isatty():
                self._out.write(_CLEAR_SCREEN_AND_SCROLLBACK)
            # Not a bare Enter, which the last player may press once too often.
            number = str(person.seat.number)
            while self._read(f"When only player {number} looks, type {number}: ").strip() != number:
                pass

    def _obey(self, person: Person, line: str) -> None:
        seat, prompter = person.seat, person.prompter
        rules = seat.view.rules
        tools = [tool for tool in (*rules.tools, "cancel") if tool not in rules.replaced]
        own = {k: text for k, text in _OWN_COMMANDS.items() if k != "danger" or "threats" in tools}
        name, words = read_command(line, (*tools, *own))
        match name:
            case "look":
                self._look(person)
            case "tile":
                self._say(_describe_tile(seat.view, words))
            case "danger":
                self._say(_describe_danger(seat.view, words))
            case "rules":
                self._say(prompter.system(seat.view))
            case "help":
                lines = [f"{usage(tool)}: {prompter.tool(seat.view, tool)}" for tool in tools]
                self._say("\n".join([*lines, *own.values(), f"Example: {example(tools)}"]))
            case "quit":
                raise PausedError(ErrorCode.INTERRUPTED, "You left the game.")
            case _:
                before = seat.view
                result = seat.call(to_tool_call(name, words), offered=TOOLS)
                going_on = 0 if seat.to_move else None
                self._say(
                    *prompter.results(seat.view, [result], before=before, calls_left=going_on)
                )

    def _look(self, person: Person) -> None:
        seat = person.seat
        self._say(person.prompter.turn(seat.view, seat.news, seat.notes))

    def _say(self, text: str) -> None:
        try:
            print(plain(text, keep="\n"), file=self._out, flush=True)
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), self._out.fileno())  # or exiting fails too
            raise PausedError(ErrorCode.INTERRUPTED, "Nothing reads the output any more.") from None

    def _read(self, prompt: str) -> str:
        """Read a line. This blocks the loop, in which nothing else runs during a person's turn."""
        if has_keyboard():
            print(prompt, end="", file=self._out, flush=True)
        try:
            with _interruptible():
                line = sys.stdin.readline(_LONGEST_LINE + 1) if sys.stdin else ""
        except KeyboardInterrupt:
            raise PausedError(ErrorCode.INTERRUPTED, "Interrupted.") from None
        except UnicodeDecodeError as error:
            raise PausedError(
                ErrorCode.INTERRUPTED, f"The input is not {error.encoding} text."
            ) from None
        if not line:
            raise PausedError(ErrorCode.INTERRUPTED, "The input ended before the game did.")
        if len(line) > _LONGEST_LINE:
            raise PausedError(
                ErrorCode.INTERRUPTED, f"A line of input may have {_LONGEST_LINE:,} characters."
            )
        return line


@contextmanager
def _interruptible() -> Iterator[None]:
    # asyncio's own handlers would wait for the blocked loop to run again.
    stops = (signal.SIGINT, signal.SIGTERM)
    earlier = [signal.signal(each, signal.default_int_handler) for each in stops]
    try:
        yield
    finally:
        for each, handler in zip(stops, earlier, strict=True):
            signal.signal(each, handler)


def _describe_danger(view: View, words: list[str]) -> str:
    units = {view.name(unit).lower(): unit for unit in view.own_units}
    if words[1:] or (words and words[0].lower() not in units):
        names = ", ".join(map(view.name, view.own_units)) or "none"
        raise InputError(f"Write it as: danger, or danger UNIT. Your units: {names}.")
    if not (units and view.enemy_units):
        return "No enemy is in sight." if units else "You have no units."
    if words:
        unit = units[words[0].lower()]
        cases = [(unit, at, danger) for at, danger in dangers_in_reach(view, unit).items()]
    else:
        cases = [(unit, unit.at, danger_after(view, unit)) for unit in view.own_units]
    places, indirect = defaultdict(list), indirect_threats(view)
    for unit, at, danger in sorted(cases, key=lambda case: case[2].damage):
        unless = ", unless an enemy is hasted or cured" * (at in indirect and not danger.attacks)
        places[view.name(unit), danger.in_words(view) + unless].append(where(at))
    return "\n".join(
        f"{name} at {' '.join(tiles)} risks {risk}." for (name, risk), tiles in places.items()
    )


def _describe_tile(view: View, words: list[str]) -> str:
    board, scene = view.position.board, Scene.of(view)
    point = next((at for at in board.grid.tiles if list(map(str, at)) == words), None)
    if point is None:
        width, height = board.grid.width, board.grid.height
        raise InputError(f"Write it as: tile X Y, with X 0-{width - 1} and Y 0-{height - 1}.")
    tile = board.grid.tiles[point]
    if structure := next((each for each in view.structures if each.at == point), None):
        name = view.rules.structures[structure.kind].name
        parts = [f"{scene.whose(structure.owner)} {name}, {structure.hp} HP"]
    else:
        parts = [TERRAIN_NAMES[board.terrain(tile)]]
    parts += scene.tile_notes(point)
    if unit := view.unit_at(point):
        parts.append(", ".join([scene.full_title(unit), f"{unit.hp} HP", *scene.conditions(unit)]))
    if not scene.visible >> tile & 1:
        parts.append("out of sight")
    return " ".join(f"{capital(part)}." for part in parts)
