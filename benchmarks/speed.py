"""How fast the engine is, beside upstream's, over upstream's recorded games.

    python -m benchmarks.speed FOLDER_OF_UPSTREAM_REPLAYS

The two engines take turns, a game at a time, so that a busy machine slows both alike. Each round
runs in a new process, so no cache has seen its positions before.
"""

import gc
import json
import sys
from collections import Counter, deque
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from time import perf_counter
from typing import Any

from benchmarks.peer import PeerGame
from llm_arena.records.upstream.replays import play_back
from tactics_engine import Action, IllegalActionError, State, apply, legal_actions, new_state
from tactics_engine.dice import Dice, LoadedDice, MedianDice
from tactics_engine.legality import unit_masks
from tactics_engine.maps.format import map_from_cells
from tactics_engine.state import ActionContext
from tactics_engine.step import perform

_ROUNDS = 5


@dataclass(frozen=True)
class Recorded:
    info: dict[str, Any]
    start: State
    actions: Sequence[Action]
    rolls: Sequence[tuple[int, ...]]
    end: State
    foggy_start: State
    foggy_actions: Sequence[Action]

    def dice(self) -> LoadedDice:
        return LoadedDice([roll for rolls in self.rolls for roll in rolls])


def read(path: Path) -> Recorded:
    replay = json.loads(path.read_text(encoding="utf-8"))
    (game,) = deque(play_back(path, replay), maxlen=1)
    info, start = replay["game_info"], game.start
    actions, rolls = [step.action for step in game.steps], [step.rolls for step in game.steps]
    foggy = new_state(map_from_cells(info["initial_map"]), start.rules, fog=True)
    return Recorded(info, start, actions, rolls, game.state, foggy, _under_fog(foggy, actions))


def _under_fog(start: State, actions: Sequence[Action]) -> list[Action]:
    """The recorded actions that stay legal when the game is played under fog."""
    state, accepted = start.copy(), []
    for action in actions:
        try:
            apply(state, action, MedianDice())
        except IllegalActionError:
            continue
        accepted.append(action)
    return accepted


def upstream(game: Recorded) -> float:
    peer = PeerGame(game.info)
    began = perf_counter()
    for action, rolls in zip(game.actions, game.rolls, strict=True):
        peer.legal_actions()
        peer.apply(action, evaded=any(rolls))
    seconds = perf_counter() - began
    assert peer.units() == {(unit.at, unit.hp) for unit in game.end.units.values()}
    return seconds


def _list_and_apply(state: State, actions: Sequence[Action], dice: Dice) -> float:
    began = perf_counter()
    for action in actions:
        legal_actions(state)
        apply(state, action, dice)
    return perf_counter() - began


def ours(game: Recorded) -> float:
    state = game.start.copy()
    seconds = _list_and_apply(state, game.actions, game.dice())
    assert state == game.end
    return seconds


def ours_afresh(game: Recorded) -> float:
    """Without the listing that a State keeps, as on a copy or a View."""
    state, dice = game.start.copy(), game.dice()
    began = perf_counter()
    for action in game.actions:
        state.listings.clear()
        legal_actions(state)
        apply(state, action, dice)
    return perf_counter() - began


def ours_under_fog(game: Recorded) -> float:
    return _list_and_apply(game.foggy_start.copy(), game.foggy_actions, MedianDice())


def copying(game: Recorded) -> float:
    state, dice, positions = game.start.copy(), game.dice(), []
    for action in game.actions:
        positions.append(state.copy())
        perform(state, action, dice)
    began = perf_counter()
    for position in positions:
        position.copy()
    return perf_counter() - began


def stepping(game: Recorded) -> float:
    """As a search does it: the masks of the unit that acts, then the action without a check."""
    state, dice, tiles = game.start.copy(), game.dice(), game.start.board.grid.tiles
    began = perf_counter()
    for action in game.actions:
        if action.source:
            unit_masks(ActionContext(state, state.mover), state.units[tiles[action.source]])
        perform(state, action, dice)
    return perf_counter() - began


_TASKS: dict[Callable[[Recorded], float], str] = {
    upstream: "upstream: list, then apply",
    ours: "ours: list, then apply",
    ours_under_fog: "ours under fog: list, then apply",
    ours_afresh: "ours: list from nothing, then apply",
    stepping: "ours: one unit's masks, then step",
    copying: "ours: copy a position",
}


def one_round(games: Sequence[Recorded]) -> dict[str, float]:
    """Actions a second, for each task."""
    gc.freeze()  # the recorded games are neither engine's garbage
    seconds: Counter[Any] = Counter()
    for tasks in ([upstream, ours], [ours_under_fog, ours_afresh, stepping, copying]):
        for game in games:
            seconds.update({task: task(game) for task in tasks})
    actions = dict.fromkeys(_TASKS, sum(len(game.actions) for game in games))
    actions[ours_under_fog] = sum(len(game.foggy_actions) for game in games)
    return {label: actions[task] / seconds[task] for task, label in _TASKS.items()}


def main(folder: Path) -> None:
    games = [read(path) for path in sorted(folder.glob("*.json"))]
    if not games:
        sys.exit(f"No replays are in {folder}.")
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        rounds = list(pool.map(one_round, [games] * _ROUNDS))
    print(f"{len(games)} games, {sum(len(game.actions) for game in games):,} actions")
    print(f"Under fog, {sum(len(game.foggy_actions) for game in games):,} of them stay legal")
    print(f"\n{f'Median of {_ROUNDS} rounds':<36}{'a second':>10}{'x upstream':>12}  least to most")
    for task, label in _TASKS.items():
        line = f"{label:<36}{median(rates[label] for rates in rounds):>10,.0f}"
        if task in (ours, ours_afresh):  # the same work as upstream's
            ratios = [rates[label] / rates[_TASKS[upstream]] for rates in rounds]
            line += f"{median(ratios):>12.1f}  {min(ratios):.1f} to {max(ratios):.1f}"
        print(line)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
