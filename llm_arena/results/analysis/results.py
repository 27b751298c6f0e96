"""What `analyse` comes to, as plain data. `docs/analysis.md` describes the fields."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from llm_arena.results.analysis import commentary, wording
from llm_arena.results.analysis.habits import HABITS
from llm_arena.results.analysis.judgements import Judgement
from llm_arena.results.analysis.profiles import LOSS, Profile, profiles_of
from llm_arena.results.analysis.running import ReviewedGame


@dataclass(frozen=True, kw_only=True)
class PlayerAnalysis:
    name: str
    games: int
    turns: int
    judged: int  # turns. If there are none, the next seven are None.
    loss: float | None = None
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
    true_chance: float
    better: dict[str, Any] | None


@dataclass(frozen=True, kw_only=True)
class GameAnalysis:
    id: str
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
    def of(cls, games: Sequence[ReviewedGame], warnings: Sequence[str]) -> "Analysis":
        profiles = profiles_of(games)
        reviews = [
            GameAnalysis(
                id=game.file.id,
                path=str(game.file.path),
                players=list(game.file.players),
                summary=commentary.turning_point(game.turns or (), game.file.players),
                turns=[_turn(each) for each in game.turns or ()],
            )
            for game in games
        ]
        return cls([_player(each, profiles) for each in profiles], reviews, list(warnings))

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def _player(player: Profile, everyone: Sequence[Profile]) -> PlayerAnalysis:
    figures: dict[str, Any] = {}
    if player.judged:
        labels, (low, high) = player.labels, player.loss_interval
        figures = {"loss": player.rate(LOSS), "low": low, "high": high, "luck": player.luck}
        figures = {key: round(value, 2) for key, value in figures.items()}
        figures |= {"inaccuracies": labels["inaccuracy"], "mistakes": labels["mistake"]}
        figures["blunders"] = labels["blunder"]
    examples = {
        str(habit): [
            {"path": str(game.file.path), "seat": seat, "turn": turn, "what": what}
            for game, seat, turn, what in player.examples(habit)
        ]
        for habit in HABITS
    }
    return PlayerAnalysis(
        name=player.name,
        games=len(player.appearances),
        turns=player.turns,
        judged=len(player.judged),
        **figures,
        habits={habit: round(player.rate(habit), 4) for habit in HABITS},
        examples=examples,
        built=player.built,
        abilities=player.abilities,
        summary=wording.summary(player, everyone),
    )


def _turn(turn: Judgement) -> TurnAnalysis:
    better = None
    if turn.better:
        better = {
            "at": turn.better.at,
            "calls": [call.model_dump() for call in turn.better.calls],
            "actions": [action.to_dict() for action in turn.better.actions],
            "why": commentary.explanation(turn),
        }
    figures = turn.model_dump(exclude={"better"})
    return TurnAnalysis(**figures, label=turn.label, better=better)
