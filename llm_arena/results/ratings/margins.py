"""Mean margins, which tell apart entrants whose results are all the same. They rate nobody."""

from collections import defaultdict
from collections.abc import Iterable
from statistics import fmean

from llm_arena.results.ratings.board import Margin
from llm_arena.results.ratings.gather import Found
from llm_arena.results.ratings.rotations import competitors
from llm_arena.results.stats import rates

_USUAL_SPREAD = 25  # of the margins on different maps


def mean_margin(margins: Iterable[tuple[str, float]], most: float = 100) -> Margin | None:
    """The mean of margins that are each given with their map. In its interval a map is one unit."""
    by_map = defaultdict(list)
    for terrain, margin in margins:
        by_map[terrain].append(margin)
    if not by_map:
        return None
    means = [fmean(each) for each in by_map.values()]
    low, high = rates.mean_interval(means, _USUAL_SPREAD)
    mean, low, high = (round(n, 1) + 0.0 for n in (fmean(means), max(-most, low), min(most, high)))
    return Margin(mean=mean, low=low, high=high)


class Margins:
    """Each competitor's margins on each map against each opponent."""

    def __init__(self, games: Iterable[Found]) -> None:
        self._by_name: defaultdict[str, defaultdict[tuple[str, str], list[float]]]
        self._by_name = defaultdict(lambda: defaultdict(list))
        for game in games:
            if (margin := game.summary.margin) is not None:
                (first, second), terrain = competitors(game), game.summary.terrain
                self._by_name[first][terrain, second].append(margin)
                self._by_name[second][terrain, first].append(-margin)

    def of(self, name: str) -> Margin | None:
        return mean_margin((key[0], fmean(each)) for key, each in self._by_name[name].items())

    def paired(self, name: str, other: str) -> Margin | None:
        """How much better one did against the same opponents on the same maps, or else directly."""
        ours, theirs = self._by_name[name], self._by_name[other]
        shared = ((key[0], fmean(ours[key]) - fmean(theirs[key])) for key in ours if key in theirs)
        direct = ((key[0], fmean(ours[key])) for key in ours if key[1] == other)
        return mean_margin(shared, most=200) or mean_margin(direct)
