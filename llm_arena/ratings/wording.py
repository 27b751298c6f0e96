"""Boards, comparisons and puzzle scores as people read them, in the terminal and on pages."""

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

from llm_arena.ratings.board import Board, Difference, Leaderboard, Standing
from llm_arena.text import capital, count, dollars, plain, spaced

ACROSS_NOTE = (
    "Each rating is against bots that play under the same rules, so a change between columns is "
    "also one in how well the bots play them."
)


def points(value: float | None, *, signed: bool = False) -> str:
    return "" if value is None else f"{round(value):{'+' if signed else ''}d}"


def interval(row: Standing | Difference) -> str:
    """An open end is left unsaid, since the games do not limit it."""
    low, high = (points(end, signed=isinstance(row, Difference)) for end in (row.low, row.high))
    if row.low == row.high:
        return "fixed"
    if row.open_below and row.open_above:
        return "unbounded"
    if row.open_below or row.open_above:
        return f"below {high}" if row.open_below else f"above {low}"
    return f"{low} to {high}"


def estimate(row: Standing | Difference) -> str:
    """A rating or a difference. With an open end, the games give only a bound."""
    if row.open_below or row.open_above:
        return ""
    return (
        points(row.difference, signed=True) if isinstance(row, Difference) else points(row.rating)
    )


def with_interval(row: Standing | Difference) -> str:
    """As in `1320 (1224 to 1416)`, or `above 959`."""
    return f"{estimate(row)} ({interval(row)})" if estimate(row) else interval(row)


def ranks(row: Standing) -> str:
    return "-".join(map(str, dict.fromkeys([row.best_rank, row.worst_rank])))


def record(row: Standing | Difference) -> str:
    return f"{row.wins}-{row.draws}-{row.losses}"


def scope(board: Board) -> str:
    return (
        f"{count(board.games, 'game')} in {count(board.rotations, 'rotation')} on "
        f"{count(board.seeds, 'seed')}"
    ) + f" and {count(board.maps, 'map')}" * (board.maps < board.seeds)


def seat_effect(board: Board) -> str:
    seats = board.seats
    if seats.first_seat_score is None:
        return f"Mean place by seat: {', '.join(f'{each:.2f}' for each in seats.mean_places)}."
    low, worth, high = (points(n, signed=True) for n in (seats.low, seats.advantage, seats.high))
    return (
        f"The first seat scores {seats.first_seat_score:.0%}, and is worth {worth} points "
        f"({low} to {high})."
    )


def standing_table(board: Board) -> tuple[list[str], list[list[str]]]:
    """Headings and rows. The entrant is the second column."""
    rows = []
    for number, row in enumerate(board.players, 1):
        if row.place is None:
            figures = [estimate(row), interval(row), ranks(row)]
        else:
            figures = [f"{row.place:.2f}", f"{row.place_low:.2f} to {row.place_high:.2f}"]
        rows.append([str(number), plain(row.name), *figures, f"{row.games:,}", record(row)])
        if board.unfinished:
            own = f", {row.stalled:,} stalled" if row.stalled else ""
            rows[-1].append(f"{row.unfinished:,}{own}" if row.unfinished else "")
    rated = (
        ["Rating", "95% interval", "Rank"] if board.sides == 2 else ["Mean place", "95% interval"]
    )
    return ["", "Entrant", *rated, "Games", "W-D-L", *["Unfinished"] * bool(board.unfinished)], rows


def across_table(leaderboard: Leaderboard) -> tuple[list[str], list[list[str]]]:
    """A column for each board, headed by what sets it apart. The entrant is the first column."""
    across = leaderboard.across
    boards = {n: leaderboard.boards[n - 1] for n in sorted(set[int]().union(*across.values()))}
    titles = {
        number: re.sub(", (on the|relative to) .*", "", plain(board.title)).split(", ")
        for number, board in boards.items()
    }
    headings = [
        f"{number}. "
        + ", ".join(part for part in parts if any(part not in other for other in titles.values()))
        + ("" if boards[number].scale or boards[number].anchor else " (no anchor)")
        for number, parts in titles.items()
    ]

    rows = [
        [plain(name), *(with_interval(by_board[n]) if n in by_board else "" for n in boards)]
        for name, by_board in across.items()
    ]
    return ["Entrant", *headings], rows


def usage_table(
    players: Iterable[Standing], each: str = "A game"
) -> tuple[list[str], list[list[str]]]:
    """For the entrants that made requests or faults. The entrant is the first column."""
    rows = []
    for row in players:
        if row.requests or row.faults:
            more = "+" if row.usage_unknown else ""
            faults = ", ".join(f"{n:,} {spaced(plain(kind))}" for kind, n in row.faults.items())
            rows.append([
                plain(row.name), f"{row.input_tokens_a_game:,.0f}{more}",
                f"{row.output_tokens_a_game:,.0f}{more}", dollars(row.cost_a_game),
                f"{row.seconds_a_game:,.1f} s", faults or "none",
            ])  # fmt: skip
    return [each, "Tokens in", "Tokens out", "Cost", "Time", "Faults in all"], rows


def matrix(board: Board) -> list[list[Difference | None]]:
    """Each row's entrant against each column's. None on the diagonal."""
    pairs = {(pair.name, pair.other): pair for pair in board.differences}
    pairs |= {(pair.other, pair.name): pair.reversed() for pair in board.differences}
    return [[pairs.get((a.name, b.name)) for b in board.players] for a in board.players]


if TYPE_CHECKING:
    from llm_arena.ratings.comparison import Comparison
    from llm_arena.ratings.puzzle_scores import PuzzleScores, Score


def verdict(comparison: "Comparison") -> str:
    a, b = (plain(row.name) for row in comparison.players)
    if comparison.stopped_by == "repeats":
        return f"Inconclusive: {a} and {b} play the same games over and over."
    if comparison.stopped_by == "one_map":
        return f"Inconclusive: {a} and {b} differ by less than one map could account for."
    return {
        "better": f"{a} is better than {b}.",
        "worse": f"{a} is worse than {b}.",
        "equivalent": f"{a} and {b} are within {comparison.min_effect:g} {comparison.unit}.",
        "inconclusive": f"Inconclusive: so far {a} and {b} cannot be told apart.",
    }[comparison.verdict]


def evidence(comparison: "Comparison") -> str:
    if not comparison.pairs:
        return "No pair is finished."
    where = {
        "head to head": f"{count(comparison.pairs, 'seed')} head to head",
        "against": f"{count(comparison.pairs, 'seed')} against {plain(comparison.opponent)}",
        "puzzles": count(comparison.pairs, "puzzle"),
    }[comparison.design]
    low, high, effect = comparison.low, comparison.high, comparison.effect
    if low is None:
        span = "no bound" if high is None else f"below {high:+.0f}"
    else:
        span = f"above {low:+.0f}" if high is None else f"{low:+.0f} to {high:+.0f}"
    gap = "a sweep" if effect is None else f"{effect:+.0f} {comparison.unit}"
    return f"After {where}, the difference is {gap} (95%: {span})."


def share(score: "Score | None") -> str:
    if score is None:
        return ""
    span = f"{100 * score.low:.0f}-{score.high:.0%}"
    unfinished = f", {score.unfinished} unfinished" if score.unfinished else ""
    return f"{score.solved}/{score.puzzles}, {score.score:.0%} ({span}){unfinished}"


def puzzle_table(scores: "PuzzleScores") -> tuple[list[str], list[list[str]]]:
    """Headings and rows, with a column for each player."""
    players = scores.players
    groups = [{"all": each.overall, **each.by_length, **each.by_theme} for each in players]
    names = dict.fromkeys(name for group in groups for name in group)
    rows = [[capital(plain(name)), *(share(group.get(name)) for group in groups)] for name in names]
    return ["Solved (95% interval)", *(plain(each.usage.name) for each in players)], rows
