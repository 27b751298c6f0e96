"""From a tournament file to its plan, refusing anything wrong on the way."""

from itertools import pairwise
from pathlib import Path

from llm_arena.game.maps_and_rules import (
    GENERATED,
    SMALL,
    is_rule_set,
    load_map,
    load_rules,
    map_choice,
    warn_of_map,
)
from llm_arena.game.outcome import Adjudication
from llm_arena.game.settling import USUAL_RULE
from llm_arena.game.turns.turn import Limits
from llm_arena.providers.registry import provider_of
from llm_arena.records.header import Entrant
from llm_arena.records.plans.pace import Pace
from llm_arena.records.plans.plan import (
    MOST_GAMES,
    MOST_SEEDS,
    GameConfig,
    Meeting,
    Plan,
    PlannedMap,
    Side,
    Stage,
    check_size,
)
from llm_arena.runs.planning.crossing import enter_cells, models_among
from llm_arena.runs.planning.roster import enter_sides, gauntlet, locate, round_robin
from llm_arena.runs.planning.suites import Suite, load_suite
from llm_arena.runs.planning.tournament_file import TournamentFile
from llm_arena.support.errors import InputError
from tactics_engine import EngineError, parse_map
from tactics_engine.errors import quote
from tactics_engine.maps.catalog import map_names
from tactics_engine.overrides import rules_to_dict

_PINNED = ("mode", "seats", "maps", "first_seed", "max_turns", "fog", "settle", "rules")


def build_plan(file: TournamentFile, name: str, beside: Path) -> Plan:
    suite = load_suite(file.suite) if file.suite is not None else None
    entrants: list[Entrant] = []
    models = models_among(file.players, beside) if file.cross else []
    cells = enter_cells(entrants, models, file.cross, beside) if file.cross else []
    others = [each for each in file.players if each not in models]
    players: list[Side] = [(cell.entrant,) for cell in cells]
    players += enter_sides(entrants, others, file.mode, beside)
    opponents = enter_sides(entrants, file.opponents, file.mode, beside)
    is_gauntlet = file.format == "gauntlet" or (file.format is None and bool(opponents))
    if opponents and not is_gauntlet:
        raise InputError("In a round robin all meet all. Move the opponents into players.")
    if suite:
        bots = enter_sides(entrants, [f"bot:{bot}" for bot in suite.bots], file.mode, beside)
        listed = {*players, *opponents}
        (opponents if is_gauntlet else players).extend(bot for bot in bots if bot not in listed)
    config = _pinned(file, suite) if suite else game_config(file, len(players + opponents), beside)
    meetings = _meetings(players, opponents if is_gauntlet else None, config, entrants)
    if suite and not suite.bots_meet:
        meetings = [each for each in meetings if not set(each) <= set(bots) - listed]
    elif suite and is_gauntlet:
        meetings += [pair for pair in pairwise(bots) if not set(pair) & set(players)]
    if not meetings:
        raise InputError("The suite's bots do not play each other. Name a player.")
    _check_providers(file, entrants)
    blocks, until_spent = _blocks(file, suite, entrants), file.seeds is None and bool(file.budget)
    if until_spent:
        blocks = min(blocks, MOST_GAMES // (len(meetings) * config.games_a_meeting))
    check_size(config, len(meetings), max(1, blocks))
    return Plan(
        kind="crossed" if cells else "tournament",
        name=file.name or name,
        suite=file.suite,
        config=config,
        blocks=blocks,
        budget=file.budget,
        until_spent=until_spent,
        cells=cells,
        pace=Pace(concurrency=file.concurrency, workers=file.workers, providers=file.providers),
        opponents=opponents,
        stages=[Stage(meetings=meetings)],
        entrants=entrants,
    )


def _pinned(file: TournamentFile, suite: Suite) -> GameConfig:
    if given := [key for key in _PINNED if key in file.model_fields_set]:
        raise InputError(f"The suite {file.suite} pins {', '.join(given)}. Remove that, or suite.")
    return suite.config.model_copy(update={"limits": Limits()})  # these belong to the entrants


def game_config(file: TournamentFile, competitors: int, beside: Path) -> GameConfig:
    maps = tuple(_map(name, beside) for name in file.maps)
    if file.seats and file.mode != "free-for-all":
        raise InputError('seats goes with mode = "free-for-all".')
    drawn_for = next((parse_map(each.csv).players for each in maps if each.csv), competitors)
    seats = {"1v1": 2, "2v2": 4}.get(file.mode) or file.seats or min(max(drawn_for, 3), 4)
    rules = file.rules if is_rule_set(file.rules) else locate(file.rules, beside)
    config = GameConfig(
        mode=file.mode,
        seats=seats,
        rules=rules_to_dict(load_rules(rules)),
        fog=file.fog,
        max_turns=file.max_turns,
        limits=Limits(),
        adjudication=Adjudication(),
        maps=maps,
        first_seed=file.first_seed,
        settle=USUAL_RULE if file.settle else None,
    )
    if file.settle and config.sides > 2:
        raise InputError("settle is for games of two sides. Remove it.")
    try:
        for block in range(len(maps)):
            config.opening(block)
    except EngineError as error:
        raise InputError(str(error)) from error
    for each in maps:
        if each.csv:
            warn_of_map(each.name, parse_map(each.csv), config.ruleset)
    return config


def _map(name: str, beside: Path) -> PlannedMap:
    name = name if (beside / name).exists() else map_choice(name)
    if name in (GENERATED, SMALL):
        return PlannedMap(name=name)
    found = load_map(name if name in map_names() else locate(name, beside))
    return PlannedMap(name=Path(name).name, csv=found.to_csv())


def _meetings(
    players: list[Side], opponents: list[Side] | None, config: GameConfig, entrants: list[Entrant]
) -> list[Meeting]:
    sides = config.sides
    if opponents is None:
        if len(players) < sides:
            raise InputError(f"These games need at least {sides} players, not {len(players)}.")
        return round_robin(players, config)
    if not players or len(opponents) < sides - 1:
        raise InputError(f"This gauntlet needs a player, and at least {sides - 1} in opponents.")
    for side in set(players) & set(opponents):
        raise InputError(f"{entrants[side[0]].name} is among both players and opponents. Keep one.")
    return gauntlet(players, opponents, config)


def _blocks(file: TournamentFile, suite: Suite | None, entrants: list[Entrant]) -> int:
    most = len(suite.config.maps) if suite else MOST_SEEDS
    if file.seeds is not None:
        blocks = file.seeds if suite else file.seeds * len(file.maps)
        if blocks > most:
            raise InputError(f"That makes {blocks:,} seeds, and the most is {most:,}. Lower seeds.")
        return blocks
    if file.budget is not None:
        if all(each.is_free for each in entrants):
            raise InputError("No player costs money, so a budget would never run out. Give seeds.")
        return most
    if suite:
        return suite.seeds
    raise InputError("Say how much to play: give seeds = N, or budget = DOLLARS.")


def _check_providers(file: TournamentFile, entrants: list[Entrant]) -> None:
    """A limit under a misspelt name would silently hold nothing back."""
    used = sorted({provider_of(e.kind, e.model, e.settings) for e in entrants if e.settings})
    for name in file.providers.keys() - set(used):
        known = f"The providers here are {', '.join(map(quote, used))}" if used else "Remove it"
        raise InputError(f"No player uses the provider {quote(name)}. {known}.")
