"""What a reader should know before trusting a board."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

from llm_arena.ratings.board import ANCHOR_BOT, ANCHOR_RATING, Board
from llm_arena.ratings.gather import CUT_SHORT, PAUSED, Found
from llm_arena.ratings.rotations import INCOMPLETE, competitors, mode_of
from llm_arena.ratings.standings import Placed, merits
from llm_arena.records.header import Entrant
from llm_arena.text import count, listed

_FEW_SEEDS = 5
_TIE = 0.5  # in merit, which is finer than the boards show


def about_board(
    board: Board, rated: Sequence[Found], unrated: Sequence[Found], entrants: Mapping[str, Entrant]
) -> Iterator[str]:
    yield from _duplicates(rated)
    if board.seeds < _FEW_SEEDS and len(board.players) > board.sides:
        yield (
            f"All the games are on {count(board.seeds, 'seed')}. If a map suits one entrant, the "
            "intervals are too narrow."
        )
    if len({len(game.labels) for game in rated}) > 1:
        yield "Games of two players and games of teams are pooled, as asked."
    if board.sides == 2:
        yield from _anchoring(board, entrants)
    yield from _other_rankings(board, rated, unrated)


def _duplicates(rated: Sequence[Found]) -> Iterator[str]:
    distinct = {(game.summary.start, game.labels, game.summary.play) for game in rated}
    if copies := len(rated) - len(distinct):
        yield (
            f"Duplicate games: {copies:,} of {len(rated):,} repeat another move for move, on "
            "another seed. They count in full, so the intervals claim too much. Vary the maps."
        )


def _anchoring(board: Board, entrants: Mapping[str, Entrant]) -> Iterator[str]:
    if board.anchor is None:
        yield (
            f"No game links these entrants to the anchor, bot:{ANCHOR_BOT}. Their mean is set to "
            f"{ANCHOR_RATING}, so their ratings compare with no other board's."
        )
    others = [row for row in board.players if row.name != board.anchor]
    bots = {name for name, entrant in entrants.items() if entrant.kind == "bot"}
    judged = [row for row in others if row.name not in bots] or others
    everyone = "every entrant" if judged == others else "every entrant that is not a bot"
    if board.anchor and all(row.open_above for row in judged):
        yield (
            f"The anchor, {board.anchor}, is swept by {everyone}, so the prior sets how far above "
            "it they are. Read the differences between them, and add a stronger bot."
        )
    elif board.anchor and all(row.open_below for row in judged):
        yield (
            f"The anchor, {board.anchor}, sweeps {everyone}, so the prior sets how far below it "
            "they are. Read the differences between them."
        )
    elif unbounded := [row.name for row in others if row.open_above or row.open_below]:
        yield (
            f"A perfect record leaves one end of the interval open for {listed(unbounded)}. Such a "
            "rating owes much to the prior: read its bound."
        )


def _other_rankings(
    board: Board, rated: Sequence[Found], unrated: Sequence[Found]
) -> Iterator[str]:
    names = [row.name for row in board.players]
    placed: list[Placed] = [(competitors(game), game.summary.places) for game in rated]
    standing = merits(placed)
    raw = merits([(competitors(game), game.summary.unadjudicated_places) for game in rated])
    if change := _change(names, standing, raw):
        yield f"The ranking changes without adjudication: {change}."
    waiting = [
        game
        for game in unrated
        if game.excluded in (PAUSED, INCOMPLETE, CUT_SHORT)
        and game.summary.fingerprint in board.fingerprints
        and mode_of(game) in board.mode
        and standing.keys() >= set(competitors(game))
    ]
    if any(not game.summary.finished for game in waiting):
        harsh = merits(placed + [(competitors(game), game.summary.places) for game in waiting])
        if change := _change(names, standing, harsh):
            yield f"The ranking changes if paused games are losses for the side to move: {change}."


def _change(names: Sequence[str], before: Mapping[str, float], after: Mapping[str, float]) -> str:
    moves = [
        f"{b} {'passes' if after[b] - after[a] > _TIE else 'ties with'} {a}"
        for a, b in combinations(names, 2)
        if before[a] - before[b] > _TIE >= after[a] - after[b]
    ]
    level = max(after.values()) - min(after.values()) <= _TIE
    return "all are level" if moves and level and len(names) > 2 else listed(moves, most=3)


def about_whole(
    boards: Sequence[Board],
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
    if exclusions:
        parts = "; ".join(f"{number:,} {reason}" for reason, number in exclusions.items())
        yield f"Not rated: {count(sum(exclusions.values()), 'game')} ({parts})."
    seen = {label for game in games if not game.excluded for label in game.labels}
    if absent := sorted(entrants.keys() - seen):
        yield f"No complete rotation has {listed(absent)}, so there is no rating to give."
    names = Counter(entrant.name for entrant in entrants.values())
    for name in sorted(name for name, number in names.items() if number > 1):
        yield f"{name} names entrants with different settings, prompts or versions. Each has a row."
    if moved := sorted({g.labels[n - 1] for g in games for n in g.summary.changed_protocol}):
        yield (
            f"Some games of {listed(moved)} were played under a later release's turn protocol "
            "than the one of entry. They count under the same row."
        )
    served = defaultdict(set)
    for game in games:
        for label, tally in zip(game.labels, game.summary.tallies, strict=True):
            served[label].update(tally.served)
    for label, models in sorted(served.items()):
        if len(models) > 1:
            yield f"{label} was served by more than one model: {listed(sorted(models))}."
    if limited := sorted(label for label in seen if entrants[label].constrained):
        yield f"{listed(limited)} could only choose among legal calls, which other models cannot."
