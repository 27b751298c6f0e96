"""What a reader should know before trusting a board."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

from llm_arena.game.maps_and_rules import GENERATED
from llm_arena.records.header import Entrant
from llm_arena.results.ratings.board import RatingBoard
from llm_arena.results.ratings.gather import Found
from llm_arena.results.ratings.rotations import competitors
from llm_arena.results.ratings.scale import ANCHOR_RATING, is_rated_bot
from llm_arena.results.ratings.standings import merits
from llm_arena.support.text import count, listed

_FEW_MAPS = 5
_TIE = 0.5  # in merit, which is finer than the boards show


def about_board(board: RatingBoard, rated: Sequence[Found]) -> Iterator[str]:
    yield from _unfinished(board)
    if board.maps < min(_FEW_MAPS, board.seeds):
        yield (
            f"The {board.seeds} seeds are on {count(board.maps, 'map')}. A map may suit an "
            "entrant, so only more maps will narrow the intervals."
        )
    other_maps = sum(game.summary.map != GENERATED and not game.in_suite for game in rated)
    if board.scale and other_maps:
        yield (
            f"The scale was measured on generated maps, and {other_maps:,} of these games are on "
            "others. The bots may play those better or worse."
        )
    if len({len(game.labels) for game in rated}) > 1:
        yield "Games of two players and games of teams are pooled, as asked."
    if board.sides == 2:
        yield from _anchoring(board)
    yield from _without_adjudication(board, rated)


def _unfinished(board: RatingBoard) -> Iterator[str]:
    stallers = [f"{row.name} stalled {row.stalled:,}" for row in board.players if row.stalled]
    if board.unfinished:
        covered = (
            f"The intervals cover both outcomes of {count(board.unfinished, 'unfinished game')}"
        )
        yield (
            f"{covered}. Of those, {listed(stallers)}, and a stalled game counts as a loss until "
            "`resume` finishes it or `resume --forfeit` settles it."
            if stallers
            else f"{covered}, which no entrant stalled."
        )


def _anchoring(board: RatingBoard) -> Iterator[str]:
    if not (board.scale or board.anchor):
        yield (
            f"No game links these entrants to a bot of known rating. So {board.relative_to} is set "
            f"to {ANCHOR_RATING}, and their ratings compare with no other board's."
        )
    if board.unfinished:  # an end may then be open for their sake
        return
    for end, outcome, cure, names in (
        ("upper", "won", "stronger", [row.name for row in board.players if row.open_above]),
        ("lower", "lost", "weaker", [row.name for row in board.players if row.open_below]),
    ):
        if names:
            they = "it" if len(names) == 1 else "they"
            yield (
                f"The games set no {end} limit for {listed(names)}, since {they} {outcome} every "
                f"game that {they} played against the rest. Add a {cure} opponent."
            )


def _without_adjudication(board: RatingBoard, rated: Sequence[Found]) -> Iterator[str]:
    fixed = {row.name: row.rating or 0 for row in board.players if row.fixed}
    standing = merits([(competitors(game), game.summary.places) for game in rated], fixed)
    raw = merits([(competitors(game), game.summary.unadjudicated_places) for game in rated], fixed)
    if change := _change([row.name for row in board.players], standing, raw):
        yield f"The ranking changes without adjudication: {change}."


def _change(names: Sequence[str], before: Mapping[str, float], after: Mapping[str, float]) -> str:
    moves = [
        f"{b} {'passes' if after[b] - after[a] > _TIE else 'ties with'} {a}"
        for a, b in combinations(names, 2)
        if before[a] - before[b] > _TIE >= after[a] - after[b]
    ]
    level = max(after.values()) - min(after.values()) <= _TIE
    return "all are level" if moves and level and len(names) > 2 else listed(moves, most=3)


def about_whole(
    boards: Sequence[RatingBoard],
    games: Sequence[Found],
    entrants: Mapping[str, Entrant],
    exclusions: Mapping[str, int],
) -> Iterator[str]:
    if any(len(board.fingerprints) > 1 for board in boards):
        yield "Games with different fingerprints (rules or turn limits) are pooled, as asked."
    elif len({(b.mode, *b.fingerprints) for b in boards}) > len({b.mode for b in boards}):
        yield (
            "Games with different fingerprints (rules or turn limits) are rated apart. --pool "
            "rates them together."
        )
    kinds = Counter((board.mode, *board.fingerprints) for board in boards)
    if max(kinds.values(), default=0) > 1:
        yield "Some entrants are not connected by any chain of games, so they are ranked apart."
    if left_out := Counter(exclusions) - Counter(g.excluded or "" for g in games if g.pending):
        parts = "; ".join(f"{number:,} {reason}" for reason, number in left_out.items())
        yield f"Not rated: {count(left_out.total(), 'game')} ({parts})."
    loose = Counter(g.summary.run for g in games if g.is_out_of_its_run and not g.excluded)
    for run, number in loose.items():
        yield (
            f"{count(number, 'rated game')} came out of {f'the run {run}' if run else 'a run'} "
            "without its plan. The rest of that run is missing, so they may be a selection. Rate "
            "the run's own folder."
        )
    seen = {label for game in games if not game.excluded for label in game.labels}
    if absent := sorted(n for n in entrants.keys() - seen if not is_rated_bot(entrants[n])):
        yield f"No complete rotation has {listed(absent)}, so there is no rating to give."
    names = Counter(entrant.short_name for entrant in entrants.values())
    for name in sorted(name for name, number in names.items() if number > 1):
        yield (
            f"{name} names entrants with different settings, prompts, versions or servers. Each "
            "has a row."
        )
    if moved := sorted({g.labels[n - 1] for g in games for n in g.summary.changed_protocol}):
        yield (
            f"Some games of {listed(moved)} were played under a later release's turn protocol "
            "than the one of entry. They count under the same row."
        )
    if mended := sorted({g.labels[n - 1] for g in games for n in g.summary.corrected}):
        yield corrected(mended)
    served = defaultdict(set)
    for game in games:
        for label, tally in zip(game.labels, game.summary.tallies, strict=True):
            served[label].update(tally.served)
    for label, models in sorted(served.items()):
        if len(models) > 1:
            yield f"{label} was served by more than one model: {listed(sorted(models))}."
    if limited := sorted(label for label in seen if entrants[label].constrained):
        yield f"{listed(limited)} could only choose among legal calls, which other models cannot."


def corrected(names: Sequence[str]) -> str:
    return (
        f"The pack of {listed(names)} was corrected in mid-run. The correction worded only the "
        "messages that the first pack failed to."
    )
