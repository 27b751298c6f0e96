"""Setting up the first position of a game."""

from collections.abc import Mapping
from itertools import combinations

from tactics_engine.errors import MapError, RulesError, quote
from tactics_engine.fog import first_knowledge, update_knowledge
from tactics_engine.maps.format import GameMap, sides_of
from tactics_engine.ruleset import CLASSIC, Ruleset
from tactics_engine.state import State
from tactics_engine.structures import income
from tactics_engine.turns import start_turn

MAX_TURNS = 10_000
MAX_ODDS = 10_000
TWO_V_TWO: Mapping[int, int] = {1: 1, 2: 2, 3: 1, 4: 2}


def new_state(
    game_map: GameMap,
    rules: Ruleset = CLASSIC,
    *,
    fog: bool = False,
    max_turns: int | None = None,
    teams: Mapping[int, int] | None = None,
) -> State:
    """The starting position. `teams` maps seats to team numbers, and must agree with the map.

    Terrain that the rules give no meaning to is plain ground.
    """
    if max_turns is not None and not 1 <= max_turns <= MAX_TURNS:
        raise RulesError(f"max_turns must be 1 to {MAX_TURNS:,}, not {quote(max_turns)}.")
    slots = game_map.players + 1
    state = State(
        rules=rules,
        board=game_map.board.keeping(rules.features),
        fog=fog,
        max_turns=max_turns,
        teams=_teams(game_map, teams),
        turn=0,
        mover=1,
        gold=[0] + [rules.starting_gold] * game_map.players,
        built=[0] * slots,
        units={},
        armies=[0] * slots,
        holdings=list(game_map.holdings),
        structure_hp={},
        knowledge={},
    )
    state.knowledge = dict.fromkeys(state.seats, first_knowledge(state))
    update_knowledge(state, state.seats)
    if rules.begin_first_turn:
        start_turn(state, 1)
    else:
        for mechanic in rules.mechanics:
            mechanic.begin_turn(state, 1)
    return state


def with_odds(state: State, odds: Mapping[int, int]) -> State:
    """A copy of a position, in which those seats collect that percentage of their income."""
    for percent in odds.values():
        if not 1 <= percent <= MAX_ODDS:
            raise RulesError(f"Odds must be 1 to {MAX_ODDS:,} percent, not {quote(percent)}.")
    changed = state.copy()
    changed.odds = {seat: percent for seat, percent in odds.items() if percent != 100}
    has_earned = state.rules.begin_first_turn and "collect_income" in state.rules.turn_start
    if has_earned and (state.turn, state.mover, state.built[1]) == (0, 1, 0):
        changed.gold[1] += income(changed, 1) - income(state, 1)  # it has been collected already
    for mechanic in state.rules.mechanics:
        mechanic.apply_odds(changed)
    return changed


def _teams(game_map: GameMap, asked: Mapping[int, int] | None) -> tuple[tuple[int, ...], ...]:
    """The sides that follow from the map's teams and those asked for. Either may omit seats."""
    declared, asked = game_map.teams, asked or {}
    sides_of(game_map.players, asked)  # refuses impossible teams under the caller's numbers
    both = sorted(declared.keys() & asked.keys())
    # Compared as groups, since the map may give the same teams other numbers.
    for seat, other in combinations(both, 2):
        if (allied := declared[seat] == declared[other]) != (asked[seat] == asked[other]):
            relation = "on one team" if allied else "on different teams"
            raise MapError(
                f"The map puts players {seat} and {other} {relation}, against the teams asked "
                "for. Leave the teams out, or use another map."
            )
    on_map = {asked[seat]: declared[seat] for seat in both}
    unused = max([0, *declared.values(), *asked.values()])
    renumbered = {
        seat: on_map.get(team, team + unused if team in on_map.values() else team)
        for seat, team in asked.items()
    }
    return sides_of(game_map.players, {**renumbered, **declared})
