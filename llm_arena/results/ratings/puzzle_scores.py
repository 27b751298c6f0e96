"""How the players of a run did on its puzzles."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from typing import Any

from llm_arena.game.puzzles.making import GRADES
from llm_arena.game.puzzles.themes import THEMES
from llm_arena.records.folder import GAMES
from llm_arena.records.plans.plan import Plan, ScheduledGame, scheduled_games
from llm_arena.records.summary import Summary
from llm_arena.results.ratings.board import Standing
from llm_arena.results.stats.intervals import wilson


@dataclass(kw_only=True)
class Score:
    solved: int
    puzzles: int
    unfinished: int  # those of them that it stalled: unsolved, but the interval allows for either
    score: float  # the share solved, with its 95% interval
    low: float
    high: float


@dataclass(kw_only=True)
class FailedPuzzle:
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
    failures: list[FailedPuzzle]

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


def score_puzzles(plan: Plan, begun: Mapping[str, Summary]) -> PuzzleScores:
    counted = {name: each for name, each in begun.items() if each.finished or each.stalled_by}
    attempts = defaultdict(list)
    for stage in plan.stages:
        for game in scheduled_games(plan, stage):
            if game.name in counted and not stage.is_cut_short(game.block):
                attempts[game.seating[0]].append(game)
    players = [_solver(plan, n, games, counted) for n, games in sorted(attempts.items())]
    return PuzzleScores(seed=plan.config.first_seed, players=players)


def _solver(
    plan: Plan, entrant: int, games: list[ScheduledGame], counted: Mapping[str, Summary]
) -> Solver:
    tried = [(plan.config.puzzles[g.block], counted[g.name], g) for g in games]
    usage = Standing(name=plan.entrants[entrant].name, games=len(games))
    usage.add_usage([counted[game.name].tallies[0] for game in games])

    def by(quality: str, values: Iterable[str]) -> dict[str, Score]:
        groups = {v: [each for p, each, _ in tried if getattr(p, quality) == v] for v in values}
        return {value: _score(results) for value, results in groups.items() if results}

    return Solver(
        usage=usage,
        overall=_score([each for _, each, _ in tried]),
        by_theme=by("theme", THEMES),
        by_length=by("grade", GRADES),
        failures=[
            FailedPuzzle(
                number=game.block + 1,
                theme=puzzle.theme,
                length=puzzle.grade,
                goal=puzzle.goal,
                solution=list(puzzle.solution),
                dir=f"{GAMES}/{game.name}",
            )
            for puzzle, each, game in tried
            if each.finished and each.winners != [1]
        ],
    )


def _score(attempts: list[Summary]) -> Score:
    solved, puzzles = sum(each.winners == [1] for each in attempts), len(attempts)
    unfinished = sum(not each.finished for each in attempts)
    return Score(
        solved=solved,
        puzzles=puzzles,
        unfinished=unfinished,
        score=round(solved / puzzles, 4),
        low=round(wilson(solved, puzzles)[0], 4),
        high=round(wilson(solved + unfinished, puzzles)[1], 4),
    )
