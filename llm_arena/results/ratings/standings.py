"""One board, from the complete rotations of entrants that are linked."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations, pairwise, permutations
from statistics import fmean

import numpy as np

from llm_arena.records.tally import Tally
from llm_arena.results.ratings.board import Difference, RatingBoard, Seats, Standing
from llm_arena.results.ratings.gather import Found
from llm_arena.results.ratings.margins import Margins
from llm_arena.results.ratings.rotations import (
    Rotation,
    block_of,
    competitors,
    counted,
    is_finished,
    mode_of,
)
from llm_arena.results.ratings.scale import ANCHOR_RATING, Anchors, nearest_level
from llm_arena.results.stats.bradley_terry import ELO, Games, Integers, fit
from llm_arena.results.stats.intervals import Clusters, Interval, mean_place
from llm_arena.results.stats.unfinished import rate_with_unfinished, seat_with_unfinished
from llm_arena.support.text import listed

Placed = tuple[Sequence[str], Sequence[float]]  # one game's competitors, and their places


def make_board(rotations: Sequence[Rotation], anchors: Anchors) -> RatingBoard:
    rated = [game for rotation in rotations for game in counted(rotation)]
    games = [game for game in rated if game.summary.finished]
    unfinished = [game for rotation in rotations for game in rotation if game.pending]
    placed = _placed(games)
    worth, sides = merits(_placed(rated), anchors.ratings), len(placed[0][0])
    names = sorted(worth, key=lambda name: (-round(worth[name], 6), name))
    conditions = "; ".join(sorted({game.summary.conditions for game in games}))
    mode = " and ".join(sorted({mode_of(rotation[0]) for rotation in rotations}))
    board = RatingBoard(
        title=conditions if mode == "1v1" else f"{mode}, {conditions}",
        mode=mode,
        fingerprints=sorted({game.summary.board for game in games}),
        sides=sides,
        scale=anchors.scale,
        relative_to=None,
        anchor=anchors.greedy,
        games=len(games),
        unfinished=len(unfinished),
        rotations=sum(bool(counted(rotation)) for rotation in rotations),
        seeds=len(set(map(block_of, rated))),
        maps=len({game.summary.terrain for game in rated}),
        seats=Seats(mean_places=[round(fmean(p[n] for _, p in placed), 4) for n in range(sides)]),
        players=_records(names, games, unfinished),
        differences=_head_to_head(names, placed),
    )
    if sides == 2:
        _add_ratings(board, rotations, anchors.ratings)
        _add_margins(board, Margins(g for each in rotations if is_finished(each) for g in each))
        basis = f"on the {board.scale} scale" if board.scale else f"relative to {board.relative_to}"
        board.title += f", {basis}"
    else:
        _add_places(board, rotations)
    return board


def _placed(games: Iterable[Found]) -> list[Placed]:
    return [(competitors(game), game.summary.places) for game in games]


def merits(placed: Sequence[Placed], fixed: Mapping[str, float]) -> dict[str, float]:
    """What competitors are ranked by: ratings, or hundredths of a mean place. More is better."""
    names = sorted({name for sides, _ in placed for name in sides})
    if len(placed[0][0]) == 2:
        strengths = fit(_numbered(placed, names), _by_number(fixed, names) or {0: 0})
        return dict(zip(names, (strengths * ELO).tolist(), strict=False)) | dict(fixed)
    places = defaultdict(list)
    for sides, taken in placed:
        for name, place in zip(sides, taken, strict=True):
            places[name].append(place)
    return {name: -100 * fmean(places[name]) for name in names}


def _numbered(placed: Sequence[Placed], names: Sequence[str]) -> Games:
    number = {name: index for index, name in enumerate(names)}
    first, second = np.array([[number[name] for name in sides] for sides, _ in placed]).T
    return Games(len(names), first, second, np.array([2.0 - places[0] for _, places in placed]))


def _by_number(fixed: Mapping[str, float], names: Sequence[str]) -> dict[int, float]:
    return {number: fixed[name] for number, name in enumerate(names) if name in fixed}


def _records(
    names: Sequence[str], games: Iterable[Found], unfinished: Iterable[Found]
) -> list[Standing]:
    rows = {name: Standing(name=name) for name in names}
    tallies: defaultdict[str, list[Tally]] = defaultdict(list)
    for game in unfinished:
        for name, side in zip(competitors(game), game.summary.sides, strict=True):
            rows[name].unfinished += 1
            rows[name].stalled += game.summary.stalled_by in side
    for game in games:
        summary = game.summary
        for number, (name, side) in enumerate(zip(competitors(game), summary.sides, strict=True)):
            row, result = rows[name], summary.result(number)
            row.games += 1
            row.wins += result == "win"
            row.draws += result == "draw"
            row.losses += result == "loss"
            tallies[name] += [summary.tallies[seat - 1] for seat in side]
    for name, row in rows.items():
        row.add_usage(tallies[name])
    return list(rows.values())


def _head_to_head(names: Sequence[str], placed: Iterable[Placed]) -> list[Difference]:
    ahead: Counter[tuple[str, str]] = Counter()
    level: Counter[tuple[str, str]] = Counter()
    for game in placed:
        for (name, place), (other, theirs) in permutations(zip(*game, strict=True), 2):
            ahead[name, other] += place < theirs
            level[name, other] += place == theirs
    return [
        Difference(name=a, other=b, wins=ahead[a, b], draws=level[a, b], losses=ahead[b, a])
        for a, b in combinations(names, 2)
    ]


def _add_ratings(
    board: RatingBoard, rotations: Sequence[Rotation], fixed: Mapping[str, float]
) -> None:
    """All the games of one meeting on one map are one unit, however many seeds they had."""
    names = [row.name for row in board.players]
    games = [game for rotation in rotations for game in rotation]
    kept = {id(game) for rotation in rotations for game in counted(rotation)}
    is_counted = np.array([id(game) in kept for game in games])
    pending, numbered = np.array([game.pending for game in games]), _numbered(_placed(games), names)
    clusters = Clusters(
        _numbers((game.summary.terrain, *sorted(competitors(game))) for game in games),
        _numbers(game.summary.terrain for game in games),
    )
    mean_of = [] if fixed else _comparable(numbered.only(is_counted))
    rated = rate_with_unfinished(
        numbered, clusters, _by_number(fixed, names) or {0: 0}, mean_of,
        unfinished=pending, counted=is_counted,
    )  # fmt: skip
    basis = [*fixed] or [names[number] for number in mean_of]
    if not board.scale:
        whose = "its entrants" if len(basis) == len(names) else listed(basis, most=3)
        board.relative_to = basis[0] if len(basis) == 1 else f"the mean of {whose}"
    for number, row in enumerate(board.players):
        interval = rated.ratings[number]
        row.rating, row.low, row.high = _points(interval, ANCHOR_RATING if mean_of else 0)
        row.open_below, row.open_above = interval.open_below, interval.open_above
        row.fixed = row.name in fixed or basis == [row.name]
        row.best_rank, row.worst_rank = rated.rank_range(number)
        if board.scale and not (row.open_below and row.open_above):
            shown = row.high if row.open_below else row.low if row.open_above else row.rating
            row.level = nearest_level(shown)
    for pair, (a, b) in zip(board.differences, combinations(range(len(names)), 2), strict=True):
        interval = rated.differences[a][b]
        pair.difference, pair.low, pair.high = _points(interval)
        pair.open_below, pair.open_above = interval.open_below, interval.open_above
    seats = board.seats
    seats.first_seat_score = round(float(numbered.score[is_counted].mean()), 4)
    seats.advantage, seats.low, seats.high = _points(
        seat_with_unfinished(numbered, clusters, unfinished=pending, counted=is_counted)
    )


def _add_margins(board: RatingBoard, margins: Margins) -> None:
    neighbours = set(pairwise(row.name for row in board.players))
    for row in board.players:
        row.margin = margins.of(row.name)
    for pair in board.differences:
        if (pair.name, pair.other) in neighbours:
            pair.margin = margins.paired(pair.name, pair.other)


def _comparable(games: Games) -> list[int]:
    """The largest group of entrants whose gaps the games limit both ways."""
    reachability = games.reachability({})
    linked = reachability & reachability.T
    return list(np.flatnonzero(linked[linked.sum(1).argmax()]).tolist())


def _numbers(keys: Iterable[object]) -> Integers:
    numbers: dict[object, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys])


def _points(interval: Interval, offset: float = 0) -> list[float]:
    return [round(offset + value, 1) + 0.0 for value in interval[:3]]  # adding 0 turns -0 into 0


def _add_places(board: RatingBoard, rotations: Sequence[Rotation]) -> None:
    rated = [game for rotation in rotations for game in counted(rotation)]
    games = [game for rotation in rotations for game in rotation]
    outcomes = [_places_by_map(rated), *(_places_by_map(games, p) for p in (1, board.sides))]
    for row in board.players:
        intervals = [mean_place(each[row.name], board.sides) for each in outcomes]
        row.place = round(intervals[0].estimate, 3)
        row.place_low = round(min(each.low for each in intervals), 3)
        row.place_high = round(max(each.high for each in intervals), 3)
    board.players.sort(key=lambda row: row.place or 0)


def _places_by_map(
    games: Iterable[Found], if_unfinished: float | None = None
) -> dict[str, list[float]]:
    """Each entrant's mean place on each map, to which every seat that it had counts alike."""
    places: defaultdict[tuple[str, str], defaultdict[int, list[float]]]
    places = defaultdict(lambda: defaultdict(list))
    for game in games:
        for side, name in enumerate(competitors(game)):
            place = (game.pending and if_unfinished) or game.summary.places[side]
            places[name, game.summary.terrain][side].append(place)
    by_map = defaultdict(list)
    for (name, _), by_side in places.items():
        by_map[name].append(fmean(map(fmean, by_side.values())))
    return by_map
