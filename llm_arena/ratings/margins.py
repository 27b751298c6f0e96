"""Score margins, which tell apart entrants whose results are all the same. They rate nobody."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean

from llm_arena.ratings.board import Margin
from llm_arena.ratings.gather import Found
from llm_arena.ratings.rotations import competitors
from llm_arena.stats import rates


def mean_margin(by_map: Sequence[float], most: float = 100) -> Margin | None:
    """With a t interval, in which each map is one unit."""
    if not by_map:
        return None
    sample = [(each + most, 1.0) for each in by_map]
    figures = rates.pooled(sample), *rates.interval(sample, 2 * most)
    mean, low, high = (round(each - most, 1) + 0.0 for each in figures)
    return Margin(mean=mean, low=low, high=high)


class Margins:
    """Each competitor's margin against each opponent on each map, from finished rotations."""

    def __init__(self, games: Iterable[Found]) -> None:
        self._by_name: defaultdict[str, defaultdict[tuple[str, str], list[float]]]
        self._by_name = defaultdict(lambda: defaultdict(list))
        for game in games:
            if (margin := game.summary.margin) is not None:
                (first, second), terrain = competitors(game), game.summary.terrain
                self._by_name[first][terrain, second].append(margin)
                self._by_name[second][terrain, first].append(-margin)

    def of(self, name: str) -> Margin | None:
        return mean_margin(_by_map((key, fmean(each)) for key, each in self._by_name[name].items()))

    def paired(self, name: str, other: str) -> Margin | None:
        """How much better one did against the same opponents on the same maps, or else directly."""
        ours, theirs = self._by_name[name], self._by_name[other]
        if shared := [
            (key, fmean(ours[key]) - fmean(theirs[key])) for key in ours if key in theirs
        ]:
            return mean_margin(_by_map(shared), most=200)
        return mean_margin(_by_map((key, fmean(ours[key])) for key in ours if key[1] == other))


def _by_map(margins: Iterable[tuple[tuple[str, str], float]]) -> list[float]:
    grouped = defaultdict(list)
    for (terrain, _), margin in margins:
        grouped[terrain].append(margin)
    return [fmean(each) for each in grouped.values()]
