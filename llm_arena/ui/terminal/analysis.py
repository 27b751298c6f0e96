"""Reviews and habits in the terminal."""

import textwrap
import time
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from heapq import nlargest
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeRemainingColumn

from llm_arena.results.analysis import commentary, running, wording
from llm_arena.results.analysis.games import GameFile
from llm_arena.results.analysis.profiles import Example, Profile, loss_difference
from llm_arena.results.analysis.report import Section, protocol_faults
from llm_arena.results.analysis.running import ReviewedGame
from llm_arena.results.analysis.story import story, told_seat
from llm_arena.support.text import count, plain
from llm_arena.ui.terminal.console import show_table

_TURNS_EXPLAINED = 3
_LOG_EVERY = 15  # seconds, where there is no screen to redraw


@contextmanager
def analysis_progress(alerts: Console, at_first: str) -> Iterator[running.Progress]:
    columns = "{task.description}", BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
    logged = time.monotonic()

    def report(done: float, games: int) -> None:
        nonlocal logged
        bar.update(task, description=f"Judging {count(games, 'game')}", completed=done, total=games)
        if not alerts.is_terminal and time.monotonic() - logged >= _LOG_EVERY:
            logged = time.monotonic()
            alerts.print(f"Judged {done:,.1f} of {count(games, 'game')}.")

    with Progress(*columns, console=alerts, transient=True, disable=not alerts.is_terminal) as bar:
        task = bar.add_task(at_first, total=None)
        yield report


def show_habits(out: Console, players: Sequence[Profile], reported: Collection[str] = ()) -> None:
    """The figures of each player, with its loss if its games have been analysed.

    The `reported` players get a report as well, which says how they play.
    """
    headings, rows = wording.loss_table(players)
    if rows:
        show_table(out, headings, rows, words={0})
        out.print(f"\n{wording.loss_note(players)}", style="grey50")
    if wording.habits_of(players):
        show_table(out, *wording.habit_table(players), words={0})
    for player in players:
        if player.name not in reported and (sentences := wording.style(player)):
            out.print(f"\n{plain(player.name)}: ", style="bold", end="")
            out.print(" ".join([wording.purchases(player), *sentences]))


def show_sampled(out: Console, players: Sequence[Profile], games: int, folders: str) -> None:
    """Habits as they follow a leaderboard or a verdict, from a sample of so many games."""
    counted = len({each.game.file.id for player in players for each in player.appearances})
    show_habits(out, players)
    if counted < games:
        out.print(f"\nThese are from {counted:,} of the {games:,} games.", style="grey50")
    for player in (each for each in players if not each.is_fixed_bot):
        if sentences := protocol_faults(player) + wording.shortcomings(player):
            out.print(f"\n{plain(player.name)}: ", style="bold", end="")
            out.print(" ".join(sentences))
    if len(players) == 2 and (sentences := wording.contrast(*players)):
        out.print(f"\n{' '.join(sentences)}")
    out.print(f"\nReview every turn with: llm-arena analyse {folders}")


def show_difference(out: Console, a: Profile, b: Profile) -> None:
    out.print(f"\n{wording.difference(a, b, loss_difference(a, b))}")


def show_entrant(
    out: Console, name: str, report: Sequence[Section], pages: Mapping[str, Path]
) -> None:
    """`pages` has the replay pages that examples can link to, by game id."""
    out.print(f"\n{plain(name)}", style="bold")
    for title, points in report:
        out.print(f"  {title}", style="bold")
        for text, example in points:
            _show_indented(out, text, 4)
            if example:
                _show_example(out, example, pages, 6)


def linked_games(reports: Iterable[Sequence[Section]]) -> list[GameFile]:
    points = (point for report in reports for section in report for point in section.points)
    return [point.example.game.file for point in points if point.example]


def _show_indented(out: Console, text: str, indent: int) -> None:
    margin, width = " " * indent, max(out.width, 40)
    out.print(textwrap.fill(text, width, initial_indent=margin, subsequent_indent=margin))


def _show_example(out: Console, example: Example, pages: Mapping[str, Path], indent: int) -> None:
    game, seat, turn, what, _ = example
    _show_indented(out, f"Turn {turn + 1}: {plain(what)}", indent)
    page = pages.get(game.file.id)
    link = page and page.absolute().as_uri() + commentary.anchor(seat, turn, better=True)
    out.print(f"{' ' * indent}{plain(link or game.file.path)}", style="grey50")


def show_game(
    out: Console, game: ReviewedGame, pages: Mapping[str, Path], explained: Collection[str]
) -> None:
    """One game's turns, its story, and the costliest turns of the `explained` players."""
    turns, names = game.turns or [], [plain(name) for name in game.file.players]
    seat = told_seat(turns)
    rows = [
        [
            str(each.turn + 1), names[each.seat - 1], f"{each.shown_chance(seat):.0f}%",
            f"{each.loss:.0f}" if round(each.loss) and each.is_open else "",
            (each.label or "") if each.is_open else each.verdict,
            max(each.causes, key=each.causes.__getitem__) if each.label else "",
        ]
        for each in turns
    ]  # fmt: skip
    headings = [
        "Turn",
        "Played by",
        f"Player {seat}'s chance",
        "Points given away",
        "",
        "Mostly on",
    ]
    show_table(out, headings, rows, words={1, 4, 5})
    out.print(
        f"\nThe chance is that of {names[seat - 1]} on the true board. A mistake shows in it over "
        "two rows: the turn and its reply. The points are judged by what the mover knew, so under "
        "fog they need not match the change in it.",
        style="grey50",
    )
    out.print(f"\n{story(turns, game.file.players)}")
    seats = [n for n, name in enumerate(game.file.players, 1) if name in explained]
    costly = (each for each in turns if each.label and each.seat in seats)
    for turn in nlargest(_TURNS_EXPLAINED, costly, lambda each: each.loss):
        lost = f"{names[turn.seat - 1]} gave away {count(round(turn.loss), 'point')}."
        out.print()
        what = f"{lost} {commentary.explanation(turn)}"
        _show_example(out, Example(game, turn.seat, turn.turn, what), pages, 0)
