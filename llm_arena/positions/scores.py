"""How the players of a run did on its positions."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from statistics import fmean
from typing import Any, NamedTuple, get_args

from llm_arena.analysis import commentary
from llm_arena.analysis.judgements import Judgement
from llm_arena.positions.levels import level_like
from llm_arena.positions.losses import Judged
from llm_arena.ratings.board import Standing
from llm_arena.records.folder import GAMES
from llm_arena.records.summary import Summary
from llm_arena.schedule.plan import Plan, ScheduledGame, scheduled_games
from llm_arena.schedule.positions import Grade, Position, Theme
from llm_arena.stats import rates


@dataclass(kw_only=True)
class Loss:
    positions: int
    unfinished: int  # those of them that it stalled: all lost, but the interval allows for none
    loss: float  # the mean, in percentage points of the chance of winning, with its 95% interval
    low: float
    high: float


@dataclass(kw_only=True)
class CostlyTurn:
    number: int  # of the position, from 1
    theme: str
    grade: str
    loss: float
    better: list[str]  # its calls
    why: str
    dir: str  # of the attempt's records, within the run


@dataclass(kw_only=True)
class PlayerScores:
    usage: Standing
    overall: Loss
    level: str  # that gives away about as much
    by_theme: dict[str, Loss]
    by_grade: dict[str, Loss]
    costly: list[CostlyTurn]  # the worst first

    def to_dict(self) -> dict[str, Any]:
        fields = asdict(self)
        usage, overall = fields.pop("usage"), fields.pop("overall")
        kept = ("requests", "calls", "input_tokens", "output_tokens", "cost", "seconds", "faults")
        return {"name": usage["name"], **overall, **{key: usage[key] for key in kept}, **fields}


@dataclass(kw_only=True)
class PositionScores:
    seed: int
    players: list[PlayerScores]  # in the order given

    def to_dict(self) -> dict[str, Any]:
        return {"seed": self.seed, "players": [each.to_dict() for each in self.players]}


class _Attempt(NamedTuple):
    game: ScheduledGame
    position: Position
    summary: Summary
    turn: Judgement | None

    @property
    def loss(self) -> float:
        return loss_of(self.position, self.turn)


def loss_of(position: Position, turn: Judgement | None) -> float:
    """A turn that was stalled or forfeited gives away the whole chance."""
    return turn.loss if turn else position.chance


def losses_of(plan: Plan, judged: Judged) -> dict[str, float]:
    """Of the finished attempts, by name."""
    games = (game for stage in plan.stages for game in scheduled_games(plan, stage))
    return {
        game.name: loss_of(plan.config.positions[game.block], judged[game.name])
        for game in games
        if game.name in judged
    }


def score_positions(plan: Plan, begun: Mapping[str, Summary], judged: Judged) -> PositionScores:
    attempts = defaultdict(list)
    for stage in plan.stages:
        for game in scheduled_games(plan, stage):
            summary, position = begun.get(game.name), plan.config.positions[game.block]
            counts = summary and (summary.finished or summary.stalled_by)
            if summary and counts and not stage.is_cut_short(game.block):
                attempt = _Attempt(game, position, summary, judged.get(game.name))
                attempts[game.seating[position.seat - 1]].append(attempt)
    players = [_scores(plan.entrants[n].name, each) for n, each in sorted(attempts.items())]
    return PositionScores(seed=plan.config.first_seed, players=players)


def _scores(name: str, attempts: Sequence[_Attempt]) -> PlayerScores:
    usage = Standing(name=name, games=len(attempts))
    usage.add_usage([each.summary.tallies[each.position.seat - 1] for each in attempts])

    def by(quality: str, values: Iterable[str]) -> dict[str, Loss]:
        groups = {v: [a for a in attempts if getattr(a.position, quality) == v] for v in values}
        return {value: _mean_loss(group) for value, group in groups.items() if group}

    return PlayerScores(
        usage=usage,
        overall=_mean_loss(attempts),
        level=level_like([each.position for each in attempts], fmean(a.loss for a in attempts)),
        by_theme=by("theme", get_args(Theme)),
        by_grade=by("grade", get_args(Grade)),
        costly=[
            CostlyTurn(
                number=game.block + 1,
                theme=position.theme,
                grade=position.grade,
                loss=turn.loss,
                better=[*map(str, turn.better.calls)],
                why=commentary.explanation(turn),
                dir=f"{GAMES}/{game.name}",
            )
            for game, position, _, turn in sorted(attempts, key=lambda each: -each.loss)
            if turn and turn.better
        ],
    )


def _mean_loss(attempts: Sequence[_Attempt]) -> Loss:
    at_worst = [(each.loss, 1.0) for each in attempts]
    at_best = [(each.loss if each.summary.finished else 0, 1.0) for each in attempts]
    return Loss(
        positions=len(attempts),
        unfinished=sum(not each.summary.finished for each in attempts),
        loss=round(rates.pooled(at_worst), 2),
        low=round(rates.interval(at_best, 100)[0], 2),
        high=round(rates.interval(at_worst, 100)[1], 2),
    )
