"""Boards as people read them, in the terminal and on pages."""

import math
import re
from collections.abc import Iterable, Sequence

from llm_arena.records.tally import Tally
from llm_arena.results.ratings.board import Difference, Leaderboard, Margin, RatingBoard, Standing
from llm_arena.results.ratings.report import ReportTable
from llm_arena.support.text import count, dollars, plain, spaced

ACROSS_NOTE = (
    "Each rating is against bots that play under the same rules, so a change between columns is "
    "also one in how well the bots play them."
)
MARGIN_NOTE = (
    "Margin is how far ahead in score an entrant was over the turns of its games, from -100 (lost "
    "at once) to 100 (won at once). It depends on the opponents, and rates nobody."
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


def margin(lead: Margin | None) -> str:
    if lead is None:
        return ""
    mean, low, high = (points(each, signed=True) for each in (lead.mean, lead.low, lead.high))
    return f"{mean} ({low} to {high})"


def has_margins(board: RatingBoard) -> bool:
    return any(row.margin for row in board.players)


def ranks(row: Standing) -> str:
    return "-".join(map(str, dict.fromkeys([row.best_rank, row.worst_rank])))


def record(row: Standing | Difference) -> str:
    return f"{row.wins}-{row.draws}-{row.losses}"


def scope(board: RatingBoard) -> str:
    return (
        f"{count(board.games, 'game')} in {count(board.rotations, 'rotation')} on "
        f"{count(board.seeds, 'seed')}"
    ) + f" and {count(board.maps, 'map')}" * (board.maps < board.seeds)


def seat_effect(board: RatingBoard) -> str:
    seats = board.seats
    if seats.first_seat_score is None:
        return f"Mean place by seat: {', '.join(f'{each:.2f}' for each in seats.mean_places)}."
    low, worth, high = (points(n, signed=True) for n in (seats.low, seats.advantage, seats.high))
    return (
        f"The first seat scores {seats.first_seat_score:.0%}, and is worth {worth} points "
        f"({low} to {high})."
    )


def standing_table(board: RatingBoard) -> tuple[list[str], list[list[str]]]:
    """Headings and rows. The entrant is the second column."""
    rows = []
    for number, row in enumerate(board.players, 1):
        if row.place is None:
            figures = [estimate(row), interval(row), ranks(row)]
        else:
            figures = [f"{row.place:.2f}", f"{row.place_low:.2f} to {row.place_high:.2f}"]
        rows.append([str(number), plain(row.name), *figures, f"{row.games:,}", record(row)])
        rows[-1] += [margin(row.margin)] * has_margins(board)
        if board.unfinished:
            own = f", {row.stalled:,} stalled" if row.stalled else ""
            rows[-1].append(f"{row.unfinished:,}{own}" if row.unfinished else "")
    rated = (
        ["Rating", "95% interval", "Rank"] if board.sides == 2 else ["Mean place", "95% interval"]
    )
    more = ["Margin"] * has_margins(board) + ["Unfinished"] * bool(board.unfinished)
    return ["", "Entrant", *rated, "Games", "W-D-L", *more], rows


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


def total_cost(tallies: Sequence[Tally]) -> str:
    known = math.fsum(tally.known_cost for tally in tallies)
    return known_cost(known, is_whole=all(tally.cost is not None for tally in tallies))


def known_cost(known: float, *, is_whole: bool) -> str:
    """As in `$1.20`, `at least $1.20` or `unknown`."""
    if is_whole:
        return dollars(known)
    return f"at least {dollars(known)}" if known else dollars(None)


def usage_table(players: Iterable[Standing], each: str = "A game") -> ReportTable:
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
    return ReportTable(
        [each, "Tokens in", "Tokens out", "Cost", "Time", "Faults in all"], rows, (0, 5)
    )


def matrix(board: RatingBoard) -> list[list[Difference | None]]:
    """Each row's entrant against each column's. None on the diagonal."""
    pairs = {(pair.name, pair.other): pair for pair in board.differences}
    pairs |= {(pair.other, pair.name): pair.reversed() for pair in board.differences}
    return [[pairs.get((a.name, b.name)) for b in board.players] for a in board.players]
