"""The plans of `puzzles` and `compare`, which are tournaments of a fixed shape."""

import math
from collections.abc import Sequence
from pathlib import Path

from llm_arena.errors import InputError
from llm_arena.match.outcome import Adjudication
from llm_arena.match.turn import Limits
from llm_arena.puzzles.judge import JUDGE
from llm_arena.puzzles.making import make_puzzles
from llm_arena.records.header import Entrant
from llm_arena.runs.lineup import JUDGE_ENTRANT
from llm_arena.runs.preflight import sample_texts
from llm_arena.schedule.build_plan import game_config
from llm_arena.schedule.plan import GameConfig, Plan, PlannedMap, Stage
from llm_arena.schedule.roster import resolve_player
from llm_arena.schedule.settings import Pace, TournamentFile
from tactics_engine.overrides import rules_to_dict
from tactics_engine.ruleset import CLASSIC

DEFAULT_PUZZLES = 120
MOST_PUZZLES = 10_000
DEFAULT_PAIRS = 200
_RATING_POINTS, _PERCENTAGE_POINTS = 100, 10  # the least effects that matter, unless given


def told_apart(players: Sequence[str]) -> list[Entrant]:
    """The players as entrants. A shared name gets what differs added to it, or else a number."""
    entrants = [resolve_player(player) for player in players]

    def traits(entrant: Entrant) -> dict[str, object]:
        settings = entrant.settings.affecting_play() if entrant.settings else {}
        return {"prompt": entrant.pack, "memory": "notes", **settings}

    def name(entrant: Entrant) -> str:
        namesakes = [traits(each) for each in entrants if each.name == entrant.name]
        own = traits(entrant).items()
        apart = [
            f"{k}={v}"
            for k, v in own
            if v not in (None, {}) and any(e.get(k) != v for e in namesakes)
        ]
        servers = {each.server for each in entrants if each.name == entrant.name}
        named = entrant.name_and_server if len(servers) > 1 else entrant.name
        return " ".join([named, *apart])

    names = [*map(name, entrants), JUDGE]
    return [
        each.model_copy(update={"name": text if names.count(text) == 1 else f"{text} {number}"})
        for number, (each, text) in enumerate(zip(entrants, names, strict=False), 1)
    ]


def puzzle_plan(
    players: Sequence[Entrant], *, how_many: int, seed: int, budget: float | None
) -> Plan:
    if not 1 <= how_many <= MOST_PUZZLES:
        raise InputError(f"There can be 1 to {MOST_PUZZLES:,} puzzles, not {how_many}.")
    config = GameConfig(
        mode="1v1",
        seats=2,
        rules=rules_to_dict(CLASSIC),
        fog=False,
        max_turns=1,
        limits=Limits(),
        adjudication=Adjudication(),
        maps=(PlannedMap(name="puzzle"),),
        first_seed=seed,
        puzzles=tuple(make_puzzles(seed, how_many)),
    )
    return _plan("puzzles", config, [*players, JUDGE_ENTRANT], how_many, budget, has_opponent=True)


def comparison_plan(
    a: str,
    b: str,
    *,
    against: str | None,
    puzzles: bool,
    conditions: dict[str, object],
    seed: int,
    pairs: int | None,
    min_effect: float | None,
    budget: float | None,
) -> Plan:
    """The plan of `compare`. `conditions` are keys of a tournament file: maps, fog, and so on."""
    if puzzles and (against is not None or conditions):
        raise InputError("--puzzles has its own positions and no opponent. Drop those options.")
    if min_effect is not None and not 0 < min_effect < math.inf:
        raise InputError(f"--min-effect takes a number above 0, not {min_effect}.")
    if pairs is not None:
        _check_pairs(pairs, 1)
    entrants = told_apart([a, b] if against is None else [a, b, against])
    if puzzles:
        plan = puzzle_plan(entrants, how_many=pairs or DEFAULT_PUZZLES, seed=seed, budget=budget)
    else:
        file = TournamentFile(players=[], first_seed=seed).model_copy(update=conditions)
        config, blocks = game_config(file, 2, Path()), pairs or DEFAULT_PAIRS
        plan = _plan("comparison", config, entrants, blocks, budget, has_opponent=bool(against))
    default = _PERCENTAGE_POINTS if puzzles or against else _RATING_POINTS
    # Reaching the budget is one of a comparison's ends, and no pause.
    changes = {"name": "comparison", "min_effect": min_effect or default, "until_spent": True}
    return plan.model_copy(update=changes)


def lengthen(plan: Plan, pairs: int) -> None:
    """Let a comparison go on to that many pairs."""
    if not plan.min_effect:
        raise InputError("--max-pairs is for comparisons.")
    _check_pairs(pairs, max(1, plan.stages[0].blocks))
    if 0 < len(plan.config.puzzles) < pairs:
        more = make_puzzles(plan.config.first_seed, pairs, first=len(plan.config.puzzles))
        plan.config = plan.config.model_copy(update={"puzzles": (*plan.config.puzzles, *more)})
    plan.blocks = pairs


def are_alike(plan: Plan) -> bool:
    """Whether two models with different packs are, as far as sample prompts show, told the same."""
    a, b, config = *plan.entrants[:2], plan.config
    if not a.templates or a.templates == b.templates or not b.templates:
        return False
    prompters = (each.prompter(config.limits, config.adjudication_for(0)) for each in (a, b))
    first, second = (
        sample_texts(prompter, config.opening(0), constrained=a.constrained and b.constrained)
        for prompter in prompters
    )
    return first == second


def _check_pairs(pairs: int, least: int) -> None:
    if not least <= pairs <= MOST_PUZZLES:
        raise InputError(f"--max-pairs takes {least} to {MOST_PUZZLES:,}, not {pairs}.")


def _plan(
    name: str,
    config: GameConfig,
    entrants: list[Entrant],
    blocks: int,
    budget: float | None,
    *,
    has_opponent: bool,
) -> Plan:
    """A plan in which the last entrant meets each of the others."""
    *players, last = ((number,) for number in range(len(entrants)))
    return Plan(
        name=name,
        suite=None,
        config=config,
        blocks=blocks,
        budget=budget,
        until_spent=False,
        pace=Pace(),
        opponents=[last] if has_opponent else [],
        stages=[Stage(meetings=[(player, last) for player in players])],
        entrants=entrants,
    )
