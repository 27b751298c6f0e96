"""The plans of `puzzles`, `positions`, `compare` and `rate`: tournaments of a fixed shape."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path

from llm_arena.errors import InputError
from llm_arena.match.outcome import Adjudication
from llm_arena.match.turn import Limits
from llm_arena.players.bots.ladder import LEVELS
from llm_arena.puzzles.judge import JUDGE
from llm_arena.puzzles.making import make_puzzles
from llm_arena.records.header import Entrant
from llm_arena.runs.lineup import JUDGE_ENTRANT
from llm_arena.runs.preflight import sample_texts
from llm_arena.schedule.build_plan import game_config
from llm_arena.schedule.plan import GameConfig, Plan, PlannedMap, RatingPlan, Stage
from llm_arena.schedule.positions import Position
from llm_arena.schedule.roster import resolve_player
from llm_arena.schedule.settings import MOST_SEEDS, Pace, Player, TournamentFile
from tactics_engine.overrides import rules_to_dict
from tactics_engine.ruleset import CLASSIC

DEFAULT_PUZZLES = 120
MOST_PUZZLES = 10_000
DEFAULT_PAIRS = 200
DEFAULT_MARGIN = 100
# The least effects that matter, unless given.
_RATING_POINTS, _PERCENTAGE_POINTS, _POINTS_OF_LOSS = 100, 10, 1

# Takes a seed, how many positions there are to be, and the number of the first that is wanted.
PositionSource = Callable[[int, int | None, int], Sequence[Position]]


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


def position_plan(
    players: Sequence[Entrant], positions: Sequence[Position], *, seed: int, budget: float | None
) -> Plan:
    config = game_config(TournamentFile(players=[], first_seed=seed), 2, Path())
    config = config.model_copy(update={"positions": tuple(positions)})
    entrants = [*players, JUDGE_ENTRANT]
    return _plan("positions", config, entrants, len(positions), budget, has_opponent=True)


def comparison_plan(
    players: Sequence[str],
    *,
    against: str | None,
    puzzles: bool,
    positions: PositionSource | None,
    conditions: dict[str, object],
    seed: int,
    pairs: int | None,
    min_effect: float | None,
    budget: float | None,
) -> Plan:
    """The plan of `compare`. `conditions` are keys of a tournament file: maps, fog, and so on."""
    if puzzles and positions:
        raise InputError("Give either --puzzles or --positions.")
    if (puzzles or positions) and (against is not None or conditions):
        test = "--puzzles" if puzzles else "--positions"
        raise InputError(f"{test} has its own positions and no opponent. Drop those options.")
    if len(players) != 2 and not (positions and len(players) > 2):
        more = " With --positions it takes more." if len(players) > 2 else ""
        raise InputError(f"`compare` takes two players, not {len(players)}.{more}")
    if min_effect is not None and not 0 < min_effect < math.inf:
        raise InputError(f"--min-effect takes a number above 0, not {min_effect}.")
    if pairs is not None:
        _check_pairs(pairs, 1)
    entrants = told_apart(players if against is None else [*players, against])
    if positions:
        plan = position_plan(entrants, positions(seed, pairs, 0), seed=seed, budget=budget)
    elif puzzles:
        plan = puzzle_plan(entrants, how_many=pairs or DEFAULT_PUZZLES, seed=seed, budget=budget)
    else:
        file = TournamentFile(players=[], first_seed=seed).model_copy(update=conditions)
        config, blocks = game_config(file, 2, Path()), pairs or DEFAULT_PAIRS
        plan = _plan("comparison", config, entrants, blocks, budget, has_opponent=bool(against))
    default = _PERCENTAGE_POINTS if puzzles or against else _RATING_POINTS
    default = _POINTS_OF_LOSS if positions else default
    # Reaching the budget is one of a comparison's ends, and no pause.
    changes = {"name": "comparison", "min_effect": min_effect or default, "until_spent": True}
    return plan.model_copy(update=changes)


def rating_plan(
    player: Player, *, margin: float, seed: int, budget: float | None, method: str
) -> Plan:
    """The plan of `rate`: the player, and then the levels from the weakest up."""
    _check_margin(margin)
    rated, levels = resolve_player(player), [resolve_player(f"bot:{name}") for name in LEVELS]
    if any(rated.name == level.name for level in levels):
        rated = rated.model_copy(update={"name": f"{rated.name} (rated)"})
    return Plan(
        name="rating",
        suite=None,
        config=rating_config(seed),
        blocks=MOST_SEEDS // 10,
        budget=budget,
        until_spent=True,
        rating=RatingPlan(margin=margin, method=method),
        pace=Pace(),
        opponents=[(number,) for number in range(1, len(levels) + 1)],
        stages=[Stage(meetings=[((0,), (number,)) for number in range(1, len(levels) + 1)])],
        entrants=[rated, *levels],
    )


def rating_config(seed: int) -> GameConfig:
    """The default game, ended once it is settled."""
    return game_config(TournamentFile(players=[], first_seed=seed, settle=True), 2, Path())


def tighten(plan: Plan, margin: float) -> None:
    """Let a rating go on to another margin."""
    if not plan.rating:
        raise InputError("--margin is for runs of `rate`.")
    _check_margin(margin)
    plan.rating.margin = margin


def _check_margin(margin: float) -> None:
    if not 0 < margin < math.inf:
        raise InputError(f"--margin takes a number of rating points above 0, not {margin}.")


def lengthen(plan: Plan, pairs: int, positions: PositionSource) -> None:
    """Let a comparison go on to that many pairs."""
    if not plan.min_effect:
        raise InputError("--max-pairs is for comparisons.")
    _check_pairs(pairs, max(1, plan.stages[0].blocks))
    if 0 < len(plan.config.puzzles) < pairs:
        more = make_puzzles(plan.config.first_seed, pairs, first=len(plan.config.puzzles))
        plan.config = plan.config.model_copy(update={"puzzles": (*plan.config.puzzles, *more)})
    if 0 < (had := len(plan.config.positions)) < pairs:
        later = positions(plan.config.first_seed, pairs, had)
        plan.config = plan.config.model_copy(update={"positions": (*plan.config.positions, *later)})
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
