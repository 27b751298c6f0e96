"""What the reviews of its games say of each player. `docs/analysis.md` describes the fields."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from heapq import nlargest
from typing import NamedTuple

from llm_arena.records.tally import Tally
from llm_arena.results.analysis.commentary import shows
from llm_arena.results.analysis.habits import HABITS, Habit, SeatHabits
from llm_arena.results.analysis.judgements import (
    CAUSES,
    Cause,
    Judgement,
    game_loss,
    loss_sample,
    open_turns,
)
from llm_arena.results.analysis.running import ReviewedGame
from llm_arena.results.stats import rates

_EXAMPLES = 3
_CLEARLY = 2.5  # standard errors, which allows for trying several habits
_TIMES_AS_OFTEN = 1.5
_LOSS_UNIT = 5  # points: what a loss is taken to come in, where games are too few to tell
# Idle units come in runs, for as long as one is forgotten. So does gold that is kept.
_UNITS = {"idle_units": 3, "idle_gold": 1.5}
LOSS = "loss"


class Appearance(NamedTuple):
    """A player's seats in one game."""

    game: ReviewedGame
    seats: tuple[int, ...]

    @property
    def habits(self) -> list[SeatHabits]:
        return [self.game.habits[seat - 1] for seat in self.seats]

    @property
    def judged(self) -> list[Judgement]:
        return [turn for turn in self.game.turns or () if turn.seat in self.seats]


class Example(NamedTuple):
    game: ReviewedGame
    seat: int
    turn: int
    what: str
    step: int | None = None  # of its replay, if it is about one action


@dataclass(frozen=True)
class Profile:
    """One player's games."""

    name: str
    appearances: list[Appearance]

    def sample(self, measure: str) -> rates.Sample:
        """Of a habit, or of `LOSS`."""
        if measure == LOSS:
            return loss_sample(each.judged for each in self.appearances)
        return [
            (
                sum(f.count for seat in each.habits for f in seat.findings if f.habit == measure),
                sum(seat.turns for seat in each.habits),
            )
            for each in self.appearances
            if measure not in each.habits[0].lacking
        ]

    @property
    def habits(self) -> list[Habit]:
        """Those that the rules of any of its games have."""
        return [each for each in HABITS if any(each not in seat.lacking for seat in self.seats)]

    @property
    def styles(self) -> dict[str, Counter[str]]:
        """Its figures under each rule set that has some of its own."""
        totals = defaultdict[str, Counter[str]](Counter)
        for seat in self.seats:
            for name, figures in seat.styles.items():
                totals[name].update(figures)
        return dict(totals)

    @property
    def by_rules(self) -> dict[str, "Profile"]:
        """Its games under each rule set, by that set's name."""
        parts = defaultdict(list)
        for each in self.appearances:
            parts[each.game.file.rules].append(each)
        return {rules: Profile(self.name, parts[rules]) for rules in sorted(parts)}

    @property
    def samples(self) -> dict[str, rates.Sample]:
        return {measure: self.sample(measure) for measure in (LOSS, *HABITS)}

    def rate(self, measure: str) -> float:
        return rates.pooled(self.sample(measure))

    def total(self, habit: str) -> int:
        return int(sum(total for total, _ in self.sample(habit)))

    @property
    def seats(self) -> list[SeatHabits]:
        return [seat for each in self.appearances for seat in each.habits]

    @property
    def turns(self) -> int:
        return sum(seat.turns for seat in self.seats)

    @property
    def judged(self) -> list[Judgement]:
        return [turn for each in self.appearances for turn in each.judged]

    @property
    def loss(self) -> float | None:
        """None if there is too little to judge."""
        return self.rate(LOSS) if self.sample(LOSS) else None

    @property
    def causes(self) -> dict[Cause, float]:
        """The points of its loss that went on each."""
        games = [each.judged for each in self.appearances]
        return {cause: rates.pooled(loss_sample(games, cause)) for cause in CAUSES}

    @property
    def judged_games(self) -> int:
        return sum(bool(each.judged) for each in self.appearances)

    @property
    def tallies(self) -> list[Tally]:
        """Of its seats. A replay has none."""
        games = ((game.file.summary, seats) for game, seats in self.appearances)
        return [game.tallies[seat - 1] for game, seats in games if game for seat in seats]

    @property
    def is_fixed_bot(self) -> bool:
        game, seats = self.appearances[0]
        player = game.file.summary and game.file.summary.players[seats[0] - 1]
        return bool(player and player.traits.is_bot and not player.unrated)

    @property
    def loss_interval(self) -> tuple[float, float]:
        return rates.interval(self.sample(LOSS), most=100)

    @property
    def labels(self) -> Counter[str | None]:
        return Counter(turn.label for turn in self.judged)

    @property
    def luck(self) -> float:
        """In a game, on average."""
        return sum(turn.luck for turn in self.judged) / max(1, self.judged_games)

    @property
    def built(self) -> dict[str, int]:
        return self._most_first(lambda seat: seat.built)

    @property
    def abilities(self) -> dict[str, int]:
        """The uses of each that a unit of its had."""
        uses = self._most_first(lambda seat: seat.abilities)
        return uses | {name: 0 for name in self.casters if name not in uses}

    @property
    def casters(self) -> dict[str, int]:
        return self._most_first(lambda seat: seat.casters)

    def _most_first(self, counts_of: Callable[[SeatHabits], Counter[str]]) -> dict[str, int]:
        totals = Counter[str]()
        for seat in self.seats:
            totals.update(counts_of(seat))
        return dict(sorted(totals.items(), key=lambda pair: (-pair[1], pair[0])))

    def examples(self, habit: str) -> list[Example]:
        """The worst first, and from different games where there are several."""
        found = []
        for game, seats in self.appearances:
            own = [(f, n) for n in seats for f in game.habits[n - 1].findings if f.habit == habit]
            for place, (each, seat) in enumerate(nlargest(_EXAMPLES, own, lambda p: p[0].size)):
                example = Example(game, seat, each.turn, each.what, each.at)
                found.append(((-place, each.size), example))
        return [example for _, example in nlargest(_EXAMPLES, found, lambda pair: pair[0])]

    @property
    def open_turns(self) -> list[tuple[ReviewedGame, Judgement]]:
        """Its turns from games that were still open."""
        return [
            (game, turn)
            for game, seats in self.appearances
            for turn in open_turns(game.turns or ())
            if turn.seat in seats
        ]

    def worst_turns(
        self, most: int = _EXAMPLES, cause: Cause | None = None
    ) -> list[tuple[ReviewedGame, Judgement]]:
        """The costliest, in all or for one cause, of those from games that were still open."""
        turns = [
            (game, turn)
            for game, turn in self.open_turns
            if (turn.causes.get(cause, 0) >= 1 and shows(turn, cause) if cause else turn.label)
        ]
        return nlargest(most, turns, lambda pair: game_loss([pair[1]], cause)[0])


def profiles_of(games: Sequence[ReviewedGame]) -> list[Profile]:
    """By their loss if they have one, and else by name."""
    appearances = defaultdict(list)
    for game in games:
        for name in dict.fromkeys(game.file.players):
            seats = tuple(n for n, each in enumerate(game.file.players, 1) if each == name)
            appearances[name].append(Appearance(game, seats))
    profiles = [Profile(name, each) for name, each in appearances.items()]
    return sorted(profiles, key=lambda each: (each.loss is None, each.rate(LOSS), each.name))


class Weakness(NamedTuple):
    """A habit, or the loss, in which a player is clearly worse than another."""

    measure: str
    typical: float  # the other's rate


def weaknesses(player: Profile, other: Mapping[str, rates.Sample]) -> list[Weakness]:
    """The clearest first. `other` has the other player's sample of each measure."""
    found = []
    for measure, typical in other.items():
        if not ((own := player.sample(measure)) and any(size for _, size in typical)):
            continue
        unit = _LOSS_UNIT if measure == LOSS else _UNITS.get(measure, 1)
        excess = rates.excess(own, typical, unit)
        times = 1 if measure == LOSS else _TIMES_AS_OFTEN
        # Wins are missed in so few games that the test would seldom be passed.
        is_alone = (
            measure == "missed_wins" and player.total(measure) > 2 and not rates.pooled(typical)
        )
        if (excess > _CLEARLY or is_alone) and rates.pooled(own) > times * rates.pooled(typical):
            found.append((excess, Weakness(measure, rates.pooled(typical))))
    return [weakness for _, weakness in sorted(found, reverse=True)]


class LossDifference(NamedTuple):
    """One player's loss less another's, with its 95% interval, which one pair does not give."""

    pairs: int
    difference: float
    low: float | None
    high: float | None


def loss_difference(a: Profile, b: Profile) -> LossDifference | None:
    """Over the seeds on which both were judged. None if there is too little to judge."""
    by_pair: list[defaultdict[str, list[Judgement]]] = [defaultdict(list), defaultdict(list)]
    for pairs, player in zip(by_pair, (a, b), strict=True):
        for each in (each for each in player.appearances if any(t.is_open for t in each.judged)):
            pairs[each.game.file.pair_id] += each.judged
    shared = sorted(by_pair[0].keys() & by_pair[1].keys())
    first, second = (loss_sample(pairs[key] for key in shared) for pairs in by_pair)
    if not (first and second):
        return None
    difference, margin = rates.paired_difference(first, second)
    if margin is None:
        return LossDifference(len(shared), round(difference, 2), None, None)
    figures = difference, max(-100, difference - margin), min(100, difference + margin)
    return LossDifference(len(shared), *(round(each, 2) for each in figures))
