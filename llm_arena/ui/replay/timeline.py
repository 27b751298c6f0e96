"""The places at which a replay can stop: the opening of each turn, and each call in it.

Step N is the position after N actions, which is the one that `--at N` starts from. A call that made
no action, or whose move was taken back, is step N.1, N.2 and so on.
"""

from dataclasses import dataclass, field
from itertools import accumulate, groupby

from llm_arena.results.analysis.habits import Finding
from llm_arena.results.analysis.judgements import Judgement
from llm_arena.results.analysis.story import told_seat
from llm_arena.ui.replay.moments import Moment, Review
from llm_arena.ui.replay.scene import Scene


@dataclass(eq=False)
class Turn:
    """One player's turn."""

    seat: int
    number: int  # from 0
    stops: range  # the first is its opening
    judgement: Judgement | None


@dataclass(eq=False)
class Stop:
    moment: Moment
    turn: Turn
    at: int  # how many of the game's actions lie before it
    extra: int = 0  # how many calls have been made since the last of them
    habits: list[Finding] = field(default_factory=list)  # that show here

    @property
    def number(self) -> str:
        return f"{self.at}.{self.extra}" if self.extra else str(self.at)

    @property
    def is_opening(self) -> bool:
        return self.moment.status == "start"

    @property
    def can_continue(self) -> bool:
        """Whether `--at` starts a game from this very position."""
        return self.moment.played == self.at and not self.moment.state.result

    def is_known_to(self, seat: int) -> bool:
        """Whether that player learnt anything here."""
        moment = self.moment
        if moment.seat == seat or self.is_opening or moment.state.result:
            return True
        return bool(moment.step and moment.story(Scene.seen_by(seat, moment.state)))


class Timeline:
    def __init__(self, review: Review) -> None:
        self.stops: list[Stop] = []
        self.turns: list[Turn] = []
        start, *moments = review.moments
        judgements = {(each.turn, each.seat): each for each in review.judgements}
        # A move that is taken back later is no action of the game.
        standing = [*accumulate((each.played for each in reversed(moments)), min)]
        groups = [(key, [*each]) for key, each in groupby(moments, lambda m: (m.turn, m.seat))]
        before, at, extra = start, 0, 0
        for (number, seat), calls in groups or [((start.turn, start.seat), [])]:
            stops = range(len(self.stops), len(self.stops) + 1 + len(calls))
            turn = Turn(seat, number, stops, judgements.get((number, seat)))
            self.turns.append(turn)
            opening = Moment(
                seat=seat, turn=number, state=before.state, spent=before.spent, played=at,
                status="start", exchange=calls[0].exchange if calls else None,
            )  # fmt: skip
            self.stops.append(Stop(opening, turn, at))
            for before in calls:
                earlier, at = at, standing.pop()
                extra = 0 if at > earlier else extra + 1
                self.stops.append(Stop(before, turn, at, extra))
            for finding in review.habits.get(seat, ()):
                if finding.turn == number:
                    self.stops[self.find(turn, finding.at)].habits.append(finding)

    def find(self, turn: Turn, at: int) -> int:
        """The turn's first stop after that many actions, or else its last."""
        return next((index for index in turn.stops if self.stops[index].at == at), turn.stops[-1])

    def costliest(self, seat: int) -> list[Turn]:
        """A player's blunders, mistakes and inaccuracies, the worst first."""
        losses = {
            turn: turn.judgement.loss
            for turn in self.turns
            if turn.seat == seat and turn.judgement and turn.judgement.label
        }
        return sorted(losses, key=lambda turn: -losses[turn])

    @property
    def most_at_fault(self) -> int:
        """The seat whose costly turns are gone through until another is chosen."""
        return told_seat([turn.judgement for turn in self.turns if turn.judgement])
