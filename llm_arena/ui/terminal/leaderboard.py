"""Leaderboards in the terminal."""

from collections.abc import Iterable

from rich.console import Console

from llm_arena.results.ratings import wording
from llm_arena.results.ratings.board import Difference, Leaderboard, RatingBoard
from llm_arena.support.text import capital, plain
from llm_arena.ui.terminal.console import show_table

_WIDEST_MATRIX = 12


def show_leaderboard(out: Console, leaderboard: Leaderboard) -> None:
    for number, board in enumerate(leaderboard.boards, 1):
        label = f"Board {number}. " if len(leaderboard.boards) > 1 else ""
        out.print(f"\n{label}{capital(plain(board.title))}: {wording.scope(board)}", style="bold")
        show_table(out, *wording.standing_table(board), words={1})
        matrix = wording.matrix(board)
        _show_matrix(out, board, matrix)
        _show_leads(out, board, matrix)
        headings, rows, words = wording.usage_table(board.players)
        if rows:
            show_table(out, headings, rows, words=words)
        out.print(f"\n{wording.seat_effect(board)}")
    if any(map(wording.has_margins, leaderboard.boards)):
        out.print(wording.MARGIN_NOTE, style="grey50")
    headings, rows = wording.across_table(leaderboard)
    if rows:
        out.print("\nAcross the boards", style="bold")
        show_table(out, headings, rows, words=range(len(headings)))
        out.print(f"\n{wording.ACROSS_NOTE}")
    if not leaderboard.boards:
        out.print("No rotation is complete, so there are no ratings yet.")


def show_warnings(alerts: Console, warnings: Iterable[str]) -> None:
    for warning in warnings:
        alerts.print(f"Warning: {plain(warning)}", style="yellow")


def _show_leads(out: Console, board: RatingBoard, matrix: list[list[Difference | None]]) -> None:
    """With two entrants, the standings say as much."""
    if board.sides == 2 and len(board.players) > 2:
        pairs = (row[place] for place, row in enumerate(matrix[:-1], 1))
        rows = [
            [
                plain(p.name),
                plain(p.other),
                wording.estimate(p),
                wording.interval(p),
                wording.margin(p.margin),
            ]
            for p in pairs
            if p
        ]
        show_table(
            out, ["Entrant", "Ahead of", "By", "95% interval", "Paired margin"], rows, words={0, 1}
        )


def _show_matrix(out: Console, board: RatingBoard, matrix: list[list[Difference | None]]) -> None:
    cells = [[wording.record(p) if p and p.games else "" for p in row] for row in matrix]
    room = sum(max(map(len, column)) + 2 for column in zip(*cells, strict=True)) + 20
    if len(cells) > _WIDEST_MATRIX or (out.is_terminal and room > out.width):
        out.print("\nThe head-to-head matrix is too wide to show. --html and --json have it.")
    elif len(cells) > 2:
        title = "W-D-L against" if board.sides == 2 else "Ahead-level-behind"
        numbers = [str(number) for number in range(1, len(cells) + 1)]
        names = (plain(row.name) for row in board.players)
        rows = ([n, name, *row] for n, name, row in zip(numbers, names, cells, strict=True))
        show_table(out, ["", title, *numbers], rows, words={1})
