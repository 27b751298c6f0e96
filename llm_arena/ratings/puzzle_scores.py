"""How the players of a run did on its puzzles."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from typing import Any

from llm_arena.puzzles.making import GRADES
from llm_arena.puzzles.themes import THEMES
from llm_arena.ratings.board import Standing
from llm_arena.records.folder import GAMES
from llm_arena.records.summary import Summary
from llm_arena.schedule.plan import Plan, ScheduledGame, scheduled_games
from llm_arena.stats.intervals import wilson


@dataclass(kw_only=True)
class Score:
    solved: int
    puzzles: int
    score: float  # the share solved, with its 95% interval
    low: float
    high: float


@dataclass(kw_only=True)
class Failure:
    number: int  # from 1
    theme: str
    length: str
    goal: str
    solution: list[str]
    dir: str  # of the attempt's records, within the run


@dataclass(kw_only=True)
class Solver:
    usage: Standing
    overall: Score
    by_theme: dict[str, Score]
    by_length: dict[str, Score]
    failures: list[Failure]

    def to_dict(self) -> dict[str, Any]:
        fields = asdict(self)
        usage, overall = fields.pop("usage"), fields.pop("overall")
        kept = ("requests", "calls", "input_tokens", "output_tokens", "cost", "seconds", "faults")
        return {"name": usage["name"], **overall, **{key: usage[key] for key in kept}, **fields}


@dataclass(kw_only=True)
class PuzzleScores:
    seed: int
    players: list[Solver]  # in the order given

    def to_dict(self) -> dict[str, Any]:
        return {"seed": self.seed, "players": [each.to_dict() for each in self.players]}


def score_puzzles(plan: Plan, finished: Mapping[str, Summary]) -> PuzzleScores:
    attempts = defaultdict(list)
    for stage in plan.stages:
        for game in scheduled_games(plan, stage):
            if game.name in finished and not stage.is_cut_short(game.block):
                attempts[game.seating[0]].append(game)
    players = [_solver(plan, n, games, finished) for n, games in sorted(attempts.items())]
    return PuzzleScores(seed=plan.config.first_seed, players=players)


def _solver(
    plan: Plan, entrant: int, games: list[ScheduledGame], finished: Mapping[str, Summary]
) -> Solver:
    tried = [(plan.config.puzzles[g.block], finished[g.name].winners == [1], g) for g in games]
    usage = Standing(name=plan.entrants[entrant].name, games=len(games))
    usage.add_usage([finished[game.name].tallies[0] for game in games])

    def by(quality: str, values: Iterable[str]) -> dict[str, Score]:
        groups = {v: [won for p, won, _ in tried if getattr(p, quality) == v] for v in values}
        return {value: _score(results) for value, results in groups.items() if results}

    return Solver(
        usage=usage,
        overall=_score([won for _, won, _ in tried]),
        by_theme=by("theme", THEMES),
        by_length=by("grade", GRADES),
        failures=[
            Failure(
                number=game.block + 1,
                theme=puzzle.theme,
                length=puzzle.grade,
                goal=puzzle.goal,
                solution=list(puzzle.solution),
                dir=f"{GAMES}/{game.name}",
            )
            for puzzle, won, game in tried
            if not won
        ],
    )


def _score(results: list[bool]) -> Score:
    solved, puzzles = sum(results), len(results)
    low, high = (round(end, 4) for end in wilson(solved, puzzles))
    return Score(
        solved=solved, puzzles=puzzles, score=round(solved / puzzles, 4), low=low, high=high
    )
