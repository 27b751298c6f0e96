"""Boards, comparisons and puzzle scores as people read them, in the terminal and on pages."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from llm_arena.players.bots.ladder import ratings
from llm_arena.ratings.board import Board, Difference, Leaderboard, Margin, Standing
from llm_arena.text import capital, count, dollars, plain, spaced

ACROSS_NOTE = (
    "Each rating is against the anchor under the same rules, so a change between columns is also "
    "one in how well the anchor plays them."
)
MARGIN_NOTE = (
    "Margin is the mean lead in score over a game's turns, from -100 to 100. It rates nobody."
)


def points(value: float | None, *, signed: bool = False) -> str:
    return "" if value is None else f"{round(value):{'+' if signed else ''}d}"


def interval(row: Standing | Difference) -> str:
    """An open end is left unsaid, since the games do not limit it."""
    low, high = (points(end, signed=isinstance(row, Difference)) for end in (row.low, row.high))
    if row.open_below and row.open_above:
        return "unbounded"
    if row.open_below or row.open_above:
        return f"below {high}" if row.open_below else f"above {low}"
    return f"{low} to {high}"


def margin(lead: Margin | None) -> str:
    if lead is None:
        return ""
    mean, low, high = (points(each, signed=True) for each in (lead.mean, lead.low, lead.high))
    return f"{mean} ({low} to {high})"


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
    if seats.advantage is None:
        return f"The first seat scores {seats.first_seat_score:.0%}."
    low, worth, high = (points(n, signed=True) for n in (seats.low, seats.advantage, seats.high))
    return (
        f"The first seat scores {seats.first_seat_score:.0%}, and is worth {worth} points "
        f"({low} to {high})."
    )


def standing_table(board: Board) -> tuple[list[str], list[list[str]]]:
    """Headings and rows. The entrant is the second column."""
    rows, has_margins = [], any(row.margin for row in board.players)
    for number, row in enumerate(board.players, 1):
        if row.place is None:
            bounds = "anchor" if row.name == board.anchor else interval(row)
            figures = [points(row.rating), bounds, ranks(row), *filter(None, [row.level])]
        else:
            figures = [f"{row.place:.2f}", f"{row.place_low:.2f} to {row.place_high:.2f}"]
        rows.append([str(number), plain(row.name), *figures, f"{row.games:,}", record(row)])
        rows[-1] += [margin(row.margin)] * has_margins
        if board.unfinished:
            own = f", {row.stalled:,} stalled" if row.stalled else ""
            rows[-1].append(f"{row.unfinished:,}{own}" if row.unfinished else "")
    rated = (
        ["Rating", "95% interval", "Rank"] if board.sides == 2 else ["Mean place", "95% interval"]
    )
    rated += ["Nearest level"] * bool(board.levels)
    more = ["Margin"] * has_margins + ["Unfinished"] * bool(board.unfinished)
    return ["", "Entrant", *rated, "Games", "W-D-L", *more], rows


def leads_table(board: Board) -> tuple[list[str], list[list[str]]]:
    """Each entrant against the next. With only two, the standings say as much."""
    pairs = [row[place] for place, row in enumerate(matrix(board)[:-1], 1)]
    rows = [
        [
            plain(p.name),
            plain(p.other),
            points(p.difference, signed=True),
            interval(p),
            margin(p.margin),
        ]
        for p in pairs
        if p and board.sides == 2 and len(pairs) > 1
    ]
    columns = 5 if any(row[-1] for row in rows) else 4
    headings = ["Entrant", "Ahead of", "By", "95% interval", "Paired margin"]
    return headings[:columns], [row[:columns] for row in rows]


def levels_table(records: Iterable[Difference]) -> tuple[list[str], list[list[str]]]:
    """Each rated player's record against each level that it met."""
    known = ratings()
    rows = [
        [
            plain(each.name),
            each.other,
            str(known[each.other.removeprefix("bot:")].rating),
            record(each),
        ]
        for each in records
    ]
    return ["Entrant", "Against", "Rated", "W-D-L"], rows


def across_table(leaderboard: Leaderboard) -> tuple[list[str], list[list[str]]]:
    """A column for each board, headed by what sets it apart. The entrant is the first column."""
    across = leaderboard.across
    boards = {n: leaderboard.boards[n - 1] for n in sorted(set[int]().union(*across.values()))}
    titles = {number: plain(board.title).split(", ") for number, board in boards.items()}
    headings = [
        f"{number}. "
        + ", ".join(part for part in parts if any(part not in other for other in titles.values()))
        + ("" if boards[number].anchor else " (no anchor)")
        for number, parts in titles.items()
    ]

    def cell(row: Standing | None, board: Board) -> str:
        if row is None:
            return ""
        return f"{points(row.rating)} ({'anchor' if row.name == board.anchor else interval(row)})"

    rows = [
        [plain(name), *(cell(by_board.get(number), board) for number, board in boards.items())]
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
    from llm_arena.ratings.rated import Rated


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
        "positions": count(comparison.pairs, "position"),
    }[comparison.design]
    low, high, effect = comparison.low, comparison.high, comparison.effect
    if comparison.design == "positions":
        sign, word = (1, "less") if (effect or 0) >= 0 else (-1, "more")
        least, most = sorted(sign * (end or 0) for end in (low, high))
        return (
            f"After {where}, {plain(comparison.players[0].name)} gives away {abs(effect or 0):.1f} "
            f"points {word} a turn (95%: {least:.1f} to {most:.1f})."
        )
    if low is None:
        span = "no bound" if high is None else f"below {high:+.0f}"
    else:
        span = f"above {low:+.0f}" if high is None else f"{low:+.0f} to {high:+.0f}"
    gap = "a sweep" if effect is None else f"{effect:+.0f} {comparison.unit}"
    lead = (
        f" The paired margin in score is {margin(comparison.margin)}." if comparison.margin else ""
    )
    return f"After {where}, the difference is {gap} (95%: {span}).{lead}"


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


def rating(rated: "Rated") -> str:
    row = rated.player
    name, level = plain(row.name), row.level
    if row.rating is None:
        return f"{name} has finished no pair of games, so it has no rating yet."
    if row.open_below or row.open_above:
        outcome = "lost" if row.open_below else "won"
        return f"{name} is rated {interval(row)} (95%). It has {outcome} every game."
    return f"{name} is rated {points(row.rating)} (95%: {interval(row)}). The nearest is {level}."


RATING_STOPS = {
    "off_ladder": "It plays beyond the end of the ladder, so more games would say little.",
    "ladder_error": "The levels' own ratings are too uncertain there for more games to help.",
}
