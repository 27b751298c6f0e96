"""The geometry of the site's charts. The templates draw it as SVG."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from llm_arena.results.ratings.board import Difference, RatingBoard, Standing
from llm_arena.results.ratings.scale import ANCHOR_RATING
from llm_arena.support.text import abbreviated, plain

_LABEL_HEIGHT, _LABEL_GAP = 16, 10
_CHARACTER_WIDTH = 7.5  # of a label's, at the most on average
_FREE_X = 70  # the x of entrants that cost nothing, which a logarithmic axis has no place for


class Scale(NamedTuple):
    """A linear map from values (`low` to `high`) to pixels (`start` to `end`)."""

    low: float
    high: float
    start: float
    end: float

    def __call__(self, value: float) -> float:
        share = (min(max(value, self.low), self.high) - self.low) / (self.high - self.low)
        return round(self.start + share * (self.end - self.start), 1)

    def ticks(self, most: int = 6) -> list[float]:
        steps = (digit * 10**power / 10 for power in range(9) for digit in (1, 2, 5))
        step = next(each for each in steps if (self.high - self.low) / each <= most)
        first, last = math.ceil(self.low / step), math.floor(self.high / step)
        return [round(number * step, 1) for number in range(first, last + 1)]


class Whisker(NamedTuple):
    """An interval and its estimate, in pixels.

    An open end runs to the edge of the chart, and the other end then stands for the estimate.
    """

    low: float
    middle: float
    high: float


class Label(NamedTuple):
    text: str
    x: float
    y: float
    anchor: str  # start or end


class Dot(NamedTuple):
    """One entrant's point on the chart of rating against cost."""

    row: Standing
    x: float
    whisker: Whisker
    label: Label


class CostChart(NamedTuple):
    ratings: Scale
    costs: list[tuple[float, str]]  # the axis: each tick's x and label
    dots: list[Dot]


def rating_scale(board: RatingBoard, start: float, end: float) -> Scale:
    """The axis for a board's ratings, or for its mean places in a free-for-all."""
    if board.sides > 2:
        return Scale(1, board.sides, start, end)
    values = [
        value
        for row in board.players
        for value, is_open in ((row.low, row.open_below), (row.high, row.open_above))
        if value is not None and not is_open
    ] or [ANCHOR_RATING]
    margin = max(20, (max(values) - min(values)) * 0.08)
    return Scale(min(values) - margin, max(values) + margin, start, end)


def whisker(row: Standing, scale: Scale) -> Whisker:
    placed = (row.place_low, row.place, row.place_high)
    low, middle, high = placed if row.rating is None else (row.low, row.rating, row.high)
    middle = high if row.open_below else low if row.open_above else middle
    return Whisker(
        scale.start if row.open_below else scale(low or 0),
        scale(middle or 0),
        scale.end if row.open_above else scale(high or 0),
    )


def cost_chart(board: RatingBoard, width: int, height: int) -> CostChart | None:
    """Lay out rating against cost. None for a free-for-all, or if no known cost is above 0."""
    priced = [row for row in board.players if row.cost_a_game is not None]
    powers = [math.log10(row.cost_a_game) for row in priced if row.cost_a_game]
    if not powers or board.sides > 2:
        return None
    low, high = math.floor(min(powers) - 0.01), math.ceil(max(powers) + 0.01)
    across, up = (
        Scale(low, high, max(width * 0.28, 130), width * 0.88),
        rating_scale(board, height - 44, 12),
    )
    xs = [across(math.log10(row.cost_a_game)) if row.cost_a_game else _FREE_X for row in priced]
    whiskers = [whisker(row, up) for row in priced]
    most = int((width / 2 - _LABEL_GAP) / _CHARACTER_WIDTH)
    names = abbreviated([plain(row.name) for row in priced], most)
    labels = _labels(names, xs, [each.middle for each in whiskers], width, height - 50)
    step = math.ceil((high - low) * 60 / (across.end - across.start))  # so that the labels fit
    costs = [(across(n), f"${10**n:.{max(0, -n)}f}") for n in range(low, high + 1, step)]
    dots = [Dot(*parts) for parts in zip(priced, xs, whiskers, labels, strict=True)]
    return CostChart(up, [(_FREE_X, "free"), *costs], dots)


def _labels(
    names: Sequence[str], xs: Sequence[float], ys: Sequence[float], width: int, bottom: float
) -> list[Label]:
    """Each name on the side of its dot that has room, at the nearest height that is free."""
    labels: list[Label] = []
    taken: list[tuple[float, float, float]] = []  # left, right and y
    for name, x, y in zip(names, xs, ys, strict=True):
        length = _LABEL_GAP + len(name) * _CHARACTER_WIDTH
        flipped = x + length > width and x > width / 2
        left, right = (x - length, x) if flipped else (x, x + length)
        others = [at for start, end, at in taken if start < right and left < end]
        heights = [y, *(at + way * _LABEL_HEIGHT for at in others for way in (1, -1))]
        free = [
            each
            for each in heights
            if 0 < each <= bottom and all(abs(each - at) > _LABEL_HEIGHT - 1 for at in others)
        ]
        height = min(free, key=lambda each: abs(each - y), default=y)
        taken.append((left, right, height))
        side = (x - _LABEL_GAP, "end") if flipped else (x + _LABEL_GAP, "start")
        labels.append(Label(name, side[0], round(height, 1), side[1]))
    return labels


def shade(pair: Difference) -> int:
    """The colour of a head-to-head cell, from 0 for all lost to 6 for all won."""
    return round(6 * (pair.wins + pair.draws / 2) / pair.games)
