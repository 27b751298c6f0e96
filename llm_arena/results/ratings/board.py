"""A leaderboard as data. `docs/ratings.md` describes the fields, which are those of the JSON."""

import json
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from llm_arena.records.migrations import LEADERBOARD_FORMAT, current_version
from llm_arena.records.tally import Tally

LEADERBOARD = "leaderboard.json"
_ACROSS = ("rating", "low", "high", "open_below", "open_above", "games")


@dataclass(kw_only=True)
class Margin:
    """A mean lead in score over the turns of games, from -100 to 100, with its 95% interval."""

    mean: float
    low: float
    high: float


@dataclass(kw_only=True)
class Standing:
    """One entrant on one board. Counts cover the rated games."""

    name: str
    rating: float | None = None  # None in a free-for-all
    low: float | None = None
    high: float | None = None
    open_below: bool = False  # whether the games set no such limit; `rating` then only orders rows
    open_above: bool = False
    fixed: bool = False  # whether its rating is given, and not fitted
    level: str | None = None  # the nearest, on the scale
    best_rank: int | None = None
    worst_rank: int | None = None
    place: float | None = None  # the mean, in a free-for-all
    place_low: float | None = None
    place_high: float | None = None
    games: int = 0
    wins: int = 0
    draws: int = 0
    losses: int = 0
    margin: Margin | None = None
    unfinished: int = 0  # further games, both of whose outcomes the interval covers
    stalled: int = 0  # those of them that it stalled, which the rating counts as losses
    requests: int = 0
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    usage_unknown: int = 0
    cost: float | None = 0.0
    seconds: float = 0.0
    input_tokens_a_game: float = 0.0
    output_tokens_a_game: float = 0.0
    cost_a_game: float | None = None
    seconds_a_game: float = 0.0
    faults: dict[str, int] = field(default_factory=dict)

    def add_usage(self, tallies: Sequence[Tally]) -> None:
        games = max(1, self.games)
        for key in ("requests", "calls", "input_tokens", "output_tokens", "usage_unknown"):
            setattr(self, key, sum(getattr(tally, key) for tally in tallies))
        priced = all(tally.cost is not None for tally in tallies)
        self.cost = round(math.fsum(tally.known_cost for tally in tallies), 8) if priced else None
        self.seconds = round(math.fsum(tally.seconds for tally in tallies), 3)
        self.input_tokens_a_game = round(self.input_tokens / games, 1)
        self.output_tokens_a_game = round(self.output_tokens / games, 1)
        self.cost_a_game = None if self.cost is None else round(self.cost / games, 8)
        self.seconds_a_game = round(self.seconds / games, 3)
        faults: Counter[str] = Counter()
        for tally in tallies:
            faults.update(tally.faults)
        self.faults = dict(sorted(faults.items()))


@dataclass(kw_only=True)
class Difference:
    """`name` against `other`. In a free-for-all a win is a better place, and nothing is rated."""

    name: str
    other: str
    wins: int
    draws: int
    losses: int
    difference: float | None = None
    low: float | None = None
    high: float | None = None
    open_below: bool = False
    open_above: bool = False
    margin: Margin | None = None  # paired, and only between neighbours on the board

    @property
    def games(self) -> int:
        return self.wins + self.draws + self.losses

    def reversed(self) -> "Difference":
        gap, high, low = (None if n is None else -n for n in (self.difference, self.low, self.high))
        return Difference(
            name=self.other, other=self.name, wins=self.losses, draws=self.draws, losses=self.wins,
            difference=gap, low=low, high=high, open_below=self.open_above,
            open_above=self.open_below,
        )  # fmt: skip


@dataclass(kw_only=True)
class Seats:
    """How much the seat mattered. The advantage is the first seat's, in rating points."""

    mean_places: list[float]
    first_seat_score: float | None = None
    advantage: float | None = None
    low: float | None = None
    high: float | None = None


@dataclass(kw_only=True)
class RatingBoard:
    """Entrants that can be compared: linked by games under the same conditions."""

    title: str
    fingerprints: list[str]
    mode: str  # such as 1v1, 2v2 or free-for-all of 3
    sides: int  # above two, it has placings in place of ratings
    scale: str | None  # the name of the bots' table, if the ratings are on it
    relative_to: str | None  # or else, in words, what is rated 1000
    anchor: str | None  # `greedy`, if it is on the board
    games: int
    unfinished: int
    rotations: int
    seeds: int
    maps: int
    seats: Seats
    players: list[Standing]  # best first
    differences: list[Difference]  # each pair once, the better first


def board_prefix(number: int) -> str:
    """What begins a warning about one board of several."""
    return f"Board {number}: "


@dataclass(kw_only=True)
class Leaderboard:
    """The boards of some games. It is a cache, so it names its method and its inputs."""

    method: str
    inputs: str
    boards: list[RatingBoard]  # rated before placed, on the scale or anchored first, then by size
    warnings: list[str]
    methods: dict[str, Any]

    @property
    def players(self) -> list[Standing]:
        """Those of the first board, best first."""
        return self.boards[0].players if self.boards else []

    @property
    def across(self) -> dict[str, dict[int, Standing]]:
        """For each entrant that is rated on several boards, its row on each, by board number."""
        rows: dict[str, dict[int, Standing]] = {}
        for number, board in enumerate(self.boards, 1):
            for row in board.players if board.sides == 2 else ():
                rows.setdefault(row.name, {})[number] = row
        return {name: by_board for name, by_board in rows.items() if len(by_board) > 1}

    def warnings_about(self, board: int | None) -> list[str]:
        """The warnings about the board of that number alone, or with None about them all."""
        if len(self.boards) == 1:
            return self.warnings if board else []
        if board:
            own = board_prefix(board)
            return [each.removeprefix(own) for each in self.warnings if each.startswith(own)]
        prefixes = tuple(board_prefix(number + 1) for number in range(len(self.boards)))
        return [each for each in self.warnings if not each.startswith(prefixes)]

    def to_dict(self) -> dict[str, Any]:
        whole = asdict(self)
        players = whole["boards"][0]["players"] if self.boards else []
        head = {"format": LEADERBOARD_FORMAT, "version": current_version(LEADERBOARD_FORMAT)}
        across = [
            {
                "name": name,
                "ratings": [
                    {"board": number, **{key: getattr(row, key) for key in _ACROSS}}
                    for number, row in rows.items()
                ],
            }
            for name, rows in self.across.items()
        ]
        return {**head, "players": players, **whole, "across": across}

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), indent=1) + "\n"
