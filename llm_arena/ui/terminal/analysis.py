"""Reviews and habits in the terminal."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeRemainingColumn

from llm_arena.results.analysis import commentary, running, wording
from llm_arena.results.analysis.games import GameFile
from llm_arena.results.analysis.habits import HABITS
from llm_arena.results.analysis.judgements import LABELS
from llm_arena.results.analysis.profiles import Example, Profile
from llm_arena.results.analysis.running import ReviewedGame
from llm_arena.support.text import count, plain
from llm_arena.ui.terminal.console import show_table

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


def show_habits(out: Console, players: Sequence[Profile]) -> None:
    """The figures of each player, with its loss if its games have been analysed."""
    headings, rows = wording.loss_table(players)
    if rows:
        show_table(out, headings, rows, words={0})
    show_table(out, *wording.habit_table(players), words={0})


def show_sampled(out: Console, players: Sequence[Profile], games: int, folders: str) -> None:
    """Habits as they follow a leaderboard or a verdict, from a sample of so many games."""
    counted = len({each.game.file.id for player in players for each in player.appearances})
    show_habits(out, players)
    if counted < games:
        out.print(f"\nThese are from {counted:,} of the {games:,} games.", style="grey50")
    if len(players) == 2:
        out.print(f"\n{' '.join(wording.contrast(*players))}")
    else:
        show_weaknesses(out, players)
    out.print(f"\nReview every turn with: llm-arena analyse {folders}")


def show_weaknesses(out: Console, players: Sequence[Profile]) -> None:
    for player in players:
        if sentences := wording.summary(player, players):
            out.print(f"\n{plain(player.name)}: ", style="bold", end="")
            out.print(" ".join(sentences))


def show_analysis(
    out: Console,
    games: Sequence[ReviewedGame],
    players: Sequence[Profile],
    pages: Mapping[str, Path],
) -> None:
    """`pages` has the replay pages that examples can link to, by game id."""
    if len(games) == 1 and games[0].turns:
        _show_turns(out, games[0])
    show_habits(out, players)
    if any(player.judged for player in players):
        out.print(f"\n{wording.LOSS_NOTE}", style="grey50")
    for player in players:
        out.print(f"\n{plain(player.name)}", style="bold")
        out.print(f"  Built: {wording.counts(player.built)}.")
        out.print(f"  Abilities: {wording.counts(player.abilities)}.")
        for title, (game, seat, turn, what) in _examples(player):
            out.print(f"  {title}, turn {turn + 1}: {plain(what)}")
            page = pages.get(game.file.id)
            anchor = commentary.anchor(seat, turn, better=title.lower() in LABELS)
            link = page and page.absolute().as_uri() + anchor
            out.print(f"    {plain(link or game.file.path)}", style="grey50")
    show_weaknesses(out, players)


def linked_games(players: Sequence[Profile]) -> list[GameFile]:
    return [example.game.file for player in players for _, example in _examples(player)]


def _examples(player: Profile) -> Iterator[tuple[str, Example]]:
    for game, turn in player.worst_turns():
        what = f"{commentary.change(turn)}. {commentary.explanation(turn)}"
        yield wording.title(turn.label or ""), Example(game, turn.seat, turn.turn, what)
    for habit in HABITS:
        for example in player.examples(habit)[:1]:
            yield wording.title(habit), example._replace(what=f"it {example.what}.")


def _show_turns(out: Console, game: ReviewedGame) -> None:
    rows = [
        [
            str(each.turn + 1), plain(game.file.players[each.seat - 1]), f"{each.before:.0f}%",
            f"{each.after:.0f}%", f"{each.loss:.1f}",
            f"{each.luck:+.0f}" if abs(each.luck) >= 1 else "", each.label or "",
        ]
        for each in game.turns or ()
    ]  # fmt: skip
    show_table(out, ["Turn", "Player", "Before", "After", "Loss", "Luck", ""], rows, words={1, 6})
    if words := commentary.turning_point(game.turns or (), game.file.players):
        out.print(f"\n{words}")
