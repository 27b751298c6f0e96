"""`positions`: each player plays the same single turns from real games, and each turn is judged."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, get_args

from llm_arena.records.folder import GAMES, PLAN
from llm_arena.records.header import Entrant
from llm_arena.records.plans.plan import Plan, Stage
from llm_arena.records.plans.positions import Grade, Theme
from llm_arena.records.summary import Summary
from llm_arena.results.analysis import commentary
from llm_arena.results.analysis.caches import FILES, Judgements
from llm_arena.results.analysis.running import EFFORT
from llm_arena.results.ratings.board import Standing
from llm_arena.results.ratings.gather import Source
from llm_arena.results.ratings.report import Miss, Report, ReportTable
from llm_arena.results.ratings.wording import usage_table
from llm_arena.runs.kinds.base import Progress, Run, plan_against_last, summaries_of
from llm_arena.runs.match.lineup import JUDGE_ENTRANT
from llm_arena.runs.planning.build_plan import game_config
from llm_arena.runs.planning.tournament_file import UNTUNED_SEED, TournamentFile
from llm_arena.runs.positions.scores import Attempt, Loss, judge_attempts, loss_of, mean_loss
from llm_arena.runs.positions.sets import (
    FROZEN,
    MOST_POSITIONS,
    REFERENCE_BOTS,
    choose_positions,
    frozen_positions,
)
from llm_arena.support.errors import InputError, MismatchError
from llm_arena.support.text import capital, fingerprint, plain

_MADE_AT_FIRST, _MADE_AT_ONCE = 2, 16
_FEWEST = 5  # positions, for an interval to be worth showing
_USAGE = ("requests", "calls", "input_tokens", "output_tokens", "cost", "seconds", "faults")
_NOTE = (
    "Loss is the chance of winning that a turn gives away, in percentage points, against the best "
    "turn found. Less is better. The last columns are three bots on the same positions."
)


def position_plan(
    players: Sequence[Entrant], *, how_many: int, seed: int, budget: float | None
) -> Plan:
    config = game_config(TournamentFile(players=[], first_seed=seed), 2, Path())
    if not 1 <= how_many <= MOST_POSITIONS:
        raise InputError(f"There can be 1 to {MOST_POSITIONS:,} positions, not {how_many}.")
    at_first = min(how_many, FROZEN if seed == UNTUNED_SEED else _MADE_AT_FIRST)
    config = config.model_copy(update={"positions": tuple(choose_positions(seed, at_first))})
    return plan_against_last(PositionRun.kind, config, [*players, JUDGE_ENTRANT], how_many, budget)


class PositionRun(Run):
    kind = "positions"

    def next_blocks(self, stage: Stage, progress: Progress) -> float:
        """Fresh positions take long to make, so they are made as the run comes to them."""
        config, had = self.plan.config, len(self.plan.config.positions)
        if stage.blocks == had and not progress.suspended:
            wanted = min(self.plan.blocks_wanted(stage), had + _MADE_AT_ONCE)
            more = choose_positions(config.first_seed, wanted, first=had)
            self.plan.config = config.model_copy(update={"positions": (*config.positions, *more)})
        return len(self.plan.config.positions) - stage.blocks

    def losses(self, folder: Path, begun: Mapping[str, Summary]) -> dict[str, float]:
        """Of the attempts that count, by name."""
        return {each.game.name: each.loss for each in judge_attempts(self.plan, folder, begun)}

    def check(self, source: Source) -> None:
        config = self.plan.config
        usual = config.first_seed == UNTUNED_SEED
        frozen = frozen_positions(end=len(config.positions)) if usual else []
        if frozen != list(config.positions[: len(frozen)]):
            raise MismatchError(f"{source.folder / PLAN}: its positions are not the frozen ones.")

    def method(self) -> str:
        return fingerprint([super().method(), FILES[Judgements], EFFORT])

    def report(self, source: Source, *, caches: bool = True) -> Report:
        seed, by_player = self.plan.config.first_seed, defaultdict(list)
        for each in judge_attempts(self.plan, source.folder, summaries_of(source), caches=caches):
            by_player[each.player].append(each)
        attempts = {self.plan.entrants[n].name: each for n, each in sorted(by_player.items())}
        usage = [_usage(name, each) for name, each in attempts.items()]
        tried = [*{each.game.block: each for own in attempts.values() for each in own}.values()]
        return Report(
            figures={
                "seed": seed,
                "players": [_figures(row, attempts[row.name]) for row in usage],
                "references": [
                    {"name": f"bot:{bot}", **asdict(_reference(bot, tried))}
                    for bot in (REFERENCE_BOTS if tried else ())
                ],
            },
            title="Positions",
            about=f"Single turns from games of Reinforce Tactics under fog, from seed {seed}.",
            tables=[_table(attempts, tried), usage_table(usage, "A position")],
            note=_NOTE,
            misses={name: _costly(each) for name, each in attempts.items()},
            page="report",
        )


def losses_in(report: Report) -> dict[str, float]:
    """The same as `PositionRun.losses`, from a report that has been made."""
    players = report.figures["players"]
    return {Path(each["dir"]).name: each["loss"] for player in players for each in player["losses"]}


def _usage(name: str, attempts: Sequence[Attempt]) -> Standing:
    row = Standing(name=name, games=len(attempts))
    row.add_usage([each.summary.tallies[each.position.seat - 1] for each in attempts])
    return row


def _groups(attempts: Sequence[Attempt], quality: str) -> dict[str, list[Attempt]]:
    values = get_args({"grade": Grade, "theme": Theme}[quality])
    groups = {
        v: [each for each in attempts if getattr(each.position, quality) == v] for v in values
    }
    return {value: group for value, group in groups.items() if group}


def _reference(bot: str, attempts: Sequence[Attempt]) -> Loss:
    return loss_of([each.reference.losses[bot] for each in attempts])


def _figures(usage: Standing, attempts: Sequence[Attempt]) -> dict[str, Any]:
    return {
        "name": usage.name,
        **asdict(mean_loss(attempts)),
        **{key: getattr(usage, key) for key in _USAGE},
        **{
            f"by_{quality}": {
                v: asdict(mean_loss(g)) for v, g in _groups(attempts, quality).items()
            }
            for quality in ("grade", "theme")
        },
        "losses": [
            {"position": each.game.block + 1, "loss": each.loss, "dir": f"{GAMES}/{each.game.name}"}
            for each in attempts
        ],
    }


def _table(attempts: Mapping[str, Sequence[Attempt]], tried: Sequence[Attempt]) -> ReportTable:
    def groups(some: Sequence[Attempt]) -> dict[str, Sequence[Attempt]]:
        return {"all": some, **_groups(some, "grade"), **_groups(some, "theme")} if some else {}

    players = [groups(each) for each in attempts.values()]
    rows = [
        [
            f"{capital(name)}, {len(group):,}",
            *(_in_words(mean_loss(each[name])) if name in each else "" for each in players),
            *(f"{_reference(bot, group).loss:.1f}" for bot in REFERENCE_BOTS),
        ]
        for name, group in groups(tried).items()
    ]
    return ReportTable(["Loss (95% interval)", *map(plain, attempts), *REFERENCE_BOTS], rows)


def _in_words(mean: Loss) -> str:
    unfinished = f", {mean.unfinished} unfinished" if mean.unfinished else ""
    span = f" ({mean.low:.1f} to {mean.high:.1f})" if mean.positions >= _FEWEST else ""
    return f"{mean.loss:.1f}{span}{unfinished}"


def _costly(attempts: Sequence[Attempt]) -> list[Miss]:
    return [
        Miss(
            title=f"Position {game.block + 1}",
            about=f"{position.theme}, {position.grade}; {turn.loss:.0f} points given away",
            why=commentary.explanation(turn),
            better=[*map(str, turn.better.calls)],
            dir=f"{GAMES}/{game.name}",
            anchor=commentary.anchor(turn.seat, turn.turn, better=True),
        )
        for game, position, _, _, turn in sorted(attempts, key=lambda each: -each.loss)
        if turn and turn.better
    ]
