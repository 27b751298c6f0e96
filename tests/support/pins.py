"""Records the games that pin a bot's play: `python -m tests.support.pins`.

Only a version that has no file yet is recorded, since a released one must never change.
"""

import json
from pathlib import Path

from llm_arena.players.bots import BOTS
from tactics_engine import generate_map, make_rules, new_state, save_state
from tactics_engine.opening import TWO_V_TWO, with_odds
from tests.support.bots import actions_of
from tests.support.positions import position

FOLDER = Path(__file__).parent.parent / "arena/pinned"
_EVERY_UNIT = """
    h1 C1 K1 .  f  .  .  R2 M2 b2
    b1 S1 W1 .  .  t  .  B2 A2 m
    m  A1 B1 .  t  .  .  W2 S2 .
    .  M1 R1 .  .  f  .  K2 C2 h2
"""


def path_of(name):
    return FOLDER / f"{name}-{BOTS[name].version}.json"


def play(name, state, seed):
    """Every seat is the same bot. One line for each turn of each seat."""
    turns, state = [[]], with_odds(state, dict.fromkeys(state.seats, BOTS[name].odds))
    for _, action in actions_of(state, [BOTS[name].strategy] * len(state.seats), seed):
        turns[-1].append(str(action))
        if action.kind == "end_turn":
            turns.append([])
    return ["; ".join(turn) for turn in turns if turn]


def _starts(length, duels_only):
    rich = make_rules({"starting_gold": 1500})
    duels = [
        new_state(generate_map(1, 2, 9), rich, fog=True, max_turns=2 * length),
        position(_EVERY_UNIT, max_turns=length).state,
    ]
    if duels_only:
        return duels
    return [
        *duels,
        new_state(generate_map(3, 4, 10), fog=True, max_turns=length, teams=TWO_V_TWO),
        new_state(generate_map(4, 3, 13), fog=False, max_turns=length),
    ]


if __name__ == "__main__":
    for name, bot in BOTS.items():
        if not path_of(name).exists():
            starts = _starts(3 if bot.slow or bot.searches else 7, bot.searches)
            games = [
                {"start": save_state(start), "seed": seed, "turns": play(name, start, seed)}
                for seed, start in enumerate(starts)
            ]
            FOLDER.mkdir(exist_ok=True)
            path_of(name).write_text(json.dumps(games, indent=1) + "\n", encoding="utf-8")
            print("Recorded", path_of(name).name)
