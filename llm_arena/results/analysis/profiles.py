"""What the reviews of its games say of each player. `docs/analysis.md` describes the fields."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from heapq import nlargest
from typing import NamedTuple

from llm_arena.results.analysis.habits import HABITS, SeatHabits
from llm_arena.results.analysis.judgements import Judgement, loss_sample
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
        ]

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
    def loss_interval(self) -> tuple[float, float]:
        return rates.interval(self.sample(LOSS), most=100)

    @property
    def labels(self) -> Counter[str | None]:
        return Counter(turn.label for turn in self.judged)

    @property
    def luck(self) -> float:
        """In a game, on average."""
        return sum(turn.luck for turn in self.judged) / max(1, len(self.sample(LOSS)))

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
                found.append(((-place, each.size), Example(game, seat, each.turn, each.what)))
        return [example for _, example in nlargest(_EXAMPLES, found, lambda pair: pair[0])]

    def worst_turns(self, most: int = _EXAMPLES) -> list[tuple[ReviewedGame, Judgement]]:
        turns = [(each.game, turn) for each in self.appearances for turn in each.judged]
        return nlargest(most, (pair for pair in turns if pair[1].label), lambda p: p[1].loss)

    def on(self, board: tuple[str, str]) -> "Profile":
        return Profile(self.name, [e for e in self.appearances if e.game.file.board == board])

    @property
    def boards(self) -> list[tuple[str, str]]:
        return list(dict.fromkeys(each.game.file.board for each in self.appearances))


def profiles_of(games: Sequence[ReviewedGame]) -> list[Profile]:
    """By their loss if they have one, and else by name."""
    appearances = defaultdict(list)
    for game in games:
        for name in dict.fromkeys(game.file.players):
            seats = tuple(n for n, each in enumerate(game.file.players, 1) if each == name)
            appearances[name].append(Appearance(game, seats))
    profiles = [Profile(name, each) for name, each in appearances.items()]
    return sorted(profiles, key=lambda each: (not each.judged, each.rate(LOSS), each.name))


class Weakness(NamedTuple):
    """A habit, or the loss, in which a player is clearly worse than a typical other."""

    measure: str
    typical: float  # the rate of the median other player


def weaknesses(player: Profile, others: Sequence[Profile]) -> list[Weakness]:
    """The clearest first. All must have played on one board."""
    found = []
    for measure in (LOSS, *HABITS):
        own = player.sample(measure)
        samples = [each.sample(measure) for each in others]
        samples = [sample for sample in samples if any(size for _, size in sample)]
        if not (own and samples):
            continue
        # A mean would let one wild player hide the faults of the rest.
        typical = sorted(samples, key=rates.pooled)[(len(samples) - 1) // 2]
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
