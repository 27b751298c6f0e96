"""The places at which a replay can stop: the opening of each turn, and each call in it.

Step N is the position after N actions, which is the one that `--at N` starts from. A call that made
no action, or whose move was taken back, is step N.1, N.2 and so on. Where one action sets off
a round for all players, that round follows as a turn of nobody's, with a stop for each stage.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import accumulate, groupby

from llm_arena.results.analysis.habits import Finding
from llm_arena.results.analysis.judgements import Judgement
from llm_arena.results.analysis.story import told_seat
from llm_arena.ui.replay.moments import Moment, Review
from llm_arena.ui.replay.scene import Scene
from tactics_engine.game import Stage, Step
from tactics_engine.state import NOBODY

_ROUND_ENDS = "the turn ends"


@dataclass(eq=False)
class Turn:
    """One player's turn, or a round that is played out for all."""

    seat: int  # NOBODY for such a round
    number: int  # of the round, from 0
    ply: int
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
        is_midway = self.moment.phase and self.extra
        return self.moment.played == self.at and not (self.moment.state.result or is_midway)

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
        start, *recorded = review.moments
        turns = groupby(recorded, lambda moment: moment.ply)
        moments = [moment for _, calls in turns for moment in _with_round_apart([*calls])]
        judgements = {each.ply: each for each in review.judgements}
        # A move that is taken back later is no action of the game.
        standing = [*accumulate((each.played for each in reversed(moments)), min)]
        groups = [(key, [*each]) for key, each in groupby(moments, lambda m: (m.ply, m.seat))]
        before, at, extra = start, 0, 0
        for (ply, seat), calls in groups or [((start.ply, start.seat), [])]:
            number = calls[0].turn if calls else start.turn
            stops = range(len(self.stops), len(self.stops) + 1 + len(calls))
            turn = Turn(seat, number, ply, stops, judgements.get(ply) if seat else None)
            self.turns.append(turn)
            opening = Moment(
                seat=seat, turn=number, state=before.state, spent=before.spent, played=at,
                status="start", exchange=calls[0].exchange if calls else None, ply=ply,
            )  # fmt: skip
            self.stops.append(Stop(opening, turn, at))
            for before in calls:
                earlier, at = at, standing.pop()
                extra = 0 if at > earlier else extra + 1
                self.stops.append(Stop(before, turn, at, extra))
            for finding in review.habits.get(seat, ()):
                if finding.ply == ply:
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


def _with_round_apart(calls: list[Moment]) -> Iterator[Moment]:
    """One turn's moments, and after them those of any round that its last action set off."""
    for index, moment in enumerate(calls):
        if moment.step and (stages := moment.step.joint_stages()):
            first = next(n for n, stage in enumerate(stages) if stage.phase)
            end = max(n for n, stage in enumerate(stages, 1) if stage.phase)
            state, played = stages[first].before, moment.played - 1
            yield replace(
                moment, step=_part(moment.step, stages[:first]), state=state, played=played
            )
            late = calls[index + 1 :]
            if any(each.step for each in late):  # the player's turn goes on after it
                yield from _stages(moment, stages[first:end], stages[end:])
                continue
            yield from (replace(each, state=state, played=played) for each in late)
            yield from _stages(
                replace(moment, spent=calls[-1].spent), stages[first:end], stages[end:]
            )
            return
        yield moment


def _stages(cause: Moment, joint: list[Stage], rest: list[Stage]) -> Iterator[Moment]:
    assert cause.step
    common = Moment(
        seat=NOBODY, turn=cause.turn, ply=cause.ply, state=cause.state, spent=cause.spent
    )
    phase = ""
    for stage in joint:
        step, phase = _part(cause.step, [stage]), stage.phase or phase
        yield replace(common, step=step, phase=phase, state=stage.after, played=cause.played - 1)
    yield replace(common, step=_part(cause.step, rest), phase=_ROUND_ENDS, played=cause.played)


def _part(step: Step, stages: list[Stage]) -> Step:
    """A step with the events of only some of its stages."""
    told = {seat: tuple(e for each in stages for e in each.told[seat]) for seat in step.told}
    events = tuple(event for each in stages for event in each.events)
    return replace(step, events=events, told=told, joint_from=None)
