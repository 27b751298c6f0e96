"""What `analyse` comes to, as plain data. `docs/analysis.md` describes the fields."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from llm_arena.results.analysis import commentary
from llm_arena.results.analysis.judgements import Better, Cause, Judgement, Punishment, message_of
from llm_arena.results.analysis.profiles import Profile, profiles_of
from llm_arena.results.analysis.report import entrant_report, sentences
from llm_arena.results.analysis.running import ReviewedGame
from llm_arena.results.analysis.story import story
from llm_arena.results.ratings.board import Leaderboard


@dataclass(frozen=True, kw_only=True)
class PlayerAnalysis:
    name: str
    games: int
    turns: int
    judged: int  # turns. If there are none, the next eight are None.
    loss: float | None = None  # this and the next three are None too with too little to judge
    causes: dict[str, float] | None = None
    low: float | None = None
    high: float | None = None
    inaccuracies: int | None = None
    mistakes: int | None = None
    blunders: int | None = None
    luck: float | None = None
    habits: dict[str, float]
    examples: dict[str, list[dict[str, Any]]]
    built: dict[str, int]
    abilities: dict[str, int]
    styles: dict[str, dict[str, int]]  # the figures of rule sets that have their own
    summary: list[str]


@dataclass(frozen=True, kw_only=True)
class TurnAnalysis:
    seat: int
    turn: int
    before: float
    after: float
    loss: float
    luck: float
    weight: float
    label: str | None
    open: bool
    true_chance: float
    shown_chance: float
    causes: dict[Cause, float]
    better: dict[str, Any] | None
    reply: dict[str, Any] | None


@dataclass(frozen=True, kw_only=True)
class GameAnalysis:
    id: str
    pair_id: str
    effort: int | None
    path: str
    players: list[str]
    summary: str
    turns: list[TurnAnalysis]


@dataclass(frozen=True)
class Analysis:
    """The review of some games: of each player, and of each turn."""

    players: list[PlayerAnalysis]
    games: list[GameAnalysis]
    warnings: list[str]

    @classmethod
    def of(
        cls, games: Sequence[ReviewedGame], warnings: Sequence[str], leaderboard: Leaderboard | None
    ) -> "Analysis":
        profiles = profiles_of(games)
        reviews = [
            GameAnalysis(
                id=game.file.id,
                pair_id=game.file.pair_id,
                effort=game.effort,
                path=str(game.file.path),
                players=list(game.file.players),
                summary=story(game.turns or (), game.file.players),
                turns=[_turn(each) for each in game.turns or ()],
            )
            for game in games
        ]
        return cls([_player(each, leaderboard) for each in profiles], reviews, list(warnings))

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def _player(player: Profile, leaderboard: Leaderboard | None) -> PlayerAnalysis:
    figures: dict[str, Any] = {}
    if player.judged:
        labels, figures = player.labels, {"luck": round(player.luck, 2)}
        figures |= {"inaccuracies": labels["inaccuracy"], "mistakes": labels["mistake"]}
        figures["blunders"] = labels["blunder"]
    if player.loss is not None:
        low, high = player.loss_interval
        figures |= {"loss": round(player.loss, 2), "low": round(low, 2), "high": round(high, 2)}
        figures["causes"] = {cause: round(each, 2) for cause, each in player.causes.items()}
    examples = {
        str(habit): [
            {"path": str(game.file.path), "seat": seat, "turn": turn, "what": what}
            for game, seat, turn, what, _ in player.examples(habit)
        ]
        for habit in player.habits
    }
    return PlayerAnalysis(
        name=player.name,
        games=len(player.appearances),
        turns=player.turns,
        judged=len(player.judged),
        **figures,
        habits={habit: round(player.rate(habit), 4) for habit in player.habits},
        examples=examples,
        built=player.built,
        abilities=player.abilities,
        styles={name: dict(figures) for name, figures in player.styles.items()},
        summary=sentences(entrant_report(player, leaderboard)),
    )


def _turn(turn: Judgement) -> TurnAnalysis:
    better = _line(turn.better) | {"why": commentary.explanation(turn)} if turn.better else None
    reply = _line(turn.reply) | {"found": turn.reply.found} if turn.reply else None
    return TurnAnalysis(
        seat=turn.seat, turn=turn.turn, **turn.figures, causes=turn.causes, better=better,
        reply=reply,
    )  # fmt: skip


def _line(line: Better | Punishment) -> dict[str, Any]:
    return {
        "at": line.at,
        "calls": [call.model_dump() for call in line.calls],
        "actions": [action.to_dict() for action in line.actions],
        "message": message_of(line.calls),
    }
