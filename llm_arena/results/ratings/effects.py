"""What each factor of a crossed tournament does to the score, paired on the same seeds."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

from llm_arena.records.plans.plan import Cell, Plan, ScheduledGame, scheduled_games
from llm_arena.records.summary import Summary
from llm_arena.results.ratings.board import Margin
from llm_arena.results.ratings.margins import mean_margin
from llm_arena.results.stats.rates import paired_interval


@dataclass(kw_only=True)
class Effect:
    """One value of a factor against its first, averaged over the other factors."""

    factor: str
    value: str
    baseline: str
    effect: float  # on the score, in percentage points, with its 95% interval
    low: float
    high: float
    margin: Margin | None


class Played(NamedTuple):
    """One entrant's part in one game."""

    entrant: int
    terrain: str
    score: float  # in percent. If the game is unfinished: 0 for a side that stalled it
    finished: bool
    margin: float | None


def counted_games(plan: Plan, begun: Mapping[str, Summary]) -> list[Played]:
    """Those of each block that is finished, or that a player has stalled."""
    stage, blocks = plan.stages[0], defaultdict(list)
    for game in scheduled_games(plan, stage):
        if not stage.is_cut_short(game.block):
            blocks[game.block].append(game)
    played: list[Played] = []
    for games in blocks.values():
        found = [begun[game.name] for game in games if game.name in begun]
        if sum(each.finished for each in found) == len(games) or any(e.stalled_by for e in found):
            for game in games:
                played += _parts(game, begun.get(game.name), found[0].terrain)
    return played


def _parts(game: ScheduledGame, summary: Summary | None, terrain: str) -> Iterator[Played]:
    if not summary or not (summary.finished or summary.stalled_by):
        yield from (Played(each, terrain, 50, False, None) for each in set(game.seating))
        return
    for number, (side, place) in enumerate(zip(summary.sides, summary.places, strict=True)):
        score = 100 * (len(summary.sides) - place) / (len(summary.sides) - 1)
        margin = summary.margin and (-summary.margin if number else summary.margin)
        yield Played(game.seating[side[0] - 1], terrain, score, summary.finished, margin)


def effects(cells: Sequence[Cell], played: Sequence[Played]) -> Iterator[Effect]:
    for factor in cells[0].levels if played else ():
        groups = defaultdict(set)
        for cell in cells:
            groups[cell.levels[factor]].add(cell.entrant)
        baseline, *values = groups
        theirs = _by_map(played, groups[baseline])
        for value in values:
            ours = _by_map(played, groups[value])
            pairs = {terrain: (ours[terrain], theirs[terrain]) for terrain in ours}
            games = sum(map(len, ours.values()))
            # The interval covers both outcomes of each unfinished game.
            worst, best = (
                [_score(a, end) - _score(b, 100 - end) for a, b in pairs.values()]
                for end in (0, 100)
            )
            margins = [
                (terrain, _margin(a) - _margin(b))
                for terrain, (a, b) in pairs.items()
                if all(each.margin is not None for each in (*a, *b))
            ]
            yield Effect(
                factor=factor,
                value=value,
                baseline=baseline,
                effect=round(fmean(_score(a) - _score(b) for a, b in pairs.values()), 1) + 0.0,
                low=round(paired_interval(worst, games)[0], 1),
                high=round(paired_interval(best, games)[1], 1),
                margin=mean_margin(margins, most=200),
            )


def _by_map(played: Sequence[Played], entrants: Collection[int]) -> dict[str, list[Played]]:
    found = defaultdict(list)
    for each in played:
        if each.entrant in entrants:
            found[each.terrain].append(each)
    return found


def _score(games: Sequence[Played], if_unfinished: float | None = None) -> float:
    return fmean(g.score if g.finished or if_unfinished is None else if_unfinished for g in games)


def _margin(games: Sequence[Played]) -> float:
    return fmean(each.margin or 0 for each in games)
