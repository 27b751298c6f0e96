"""Records the games that pin a bot's play: `python -m tests.support.pins`.

Only a version that has no file yet is recorded, since a released one must never change.
A rule set with its own turn has its own files, from the starts that are named after its mechanic.
"""

import json
from pathlib import Path

from llm_arena.players.bots import BOTS
from llm_arena.players.bots.rule_sets import OWN_TURNS
from tactics_engine import load_state
from tactics_engine.opening import with_odds
from tests.support.bots import actions_of

FOLDER = Path(__file__).parent.parent / "arena/pinned"
# By name, each game's seed and its start as a save. Slow bots play the shorter ones.
STARTS = json.loads((FOLDER / "starts.json").read_text(encoding="utf-8"))
# Each bot, with None for the classic turn and the mechanic of each other turn that it plays.
STRATEGIES = [(name, None) for name in BOTS] + [
    (name, turn) for turn, strategies in OWN_TURNS.items() for name in strategies
]


def path_of(name, turn=None):
    return FOLDER / f"{name}-{BOTS[name].version}{f'-{turn}' if turn else ''}.json"


def starts_of(name, turn=None):
    if turn:
        return [start for start in STARTS if start.startswith(f"{turn}: ")]
    bot = BOTS[name]
    turns = 3 if bot.slow or bot.searches else 7
    duels = [f"duel, {2 * turns} turns", f"every unit, {turns} turns"]
    return duels if bot.searches else [*duels, f"teams, {turns} turns", f"three, {turns} turns"]


def play(name, start):
    """Every seat is the same bot. One line for each turn of each seat."""
    state, seed = load_state(STARTS[start]["start"]), STARTS[start]["seed"]
    turns, state = [[]], with_odds(state, dict.fromkeys(state.seats, BOTS[name].odds))
    for _, action in actions_of(state, [BOTS[name].strategy] * len(state.seats), seed):
        turns[-1].append(str(action))
        if action.kind == "end_turn":
            turns.append([])
    return ["; ".join(turn) for turn in turns if turn]


if __name__ == "__main__":
    for name, turn in STRATEGIES:
        if starts_of(name, turn) and not (path := path_of(name, turn)).exists():
            games = {start: play(name, start) for start in starts_of(name, turn)}
            path.write_text(json.dumps(games, indent=1) + "\n", encoding="utf-8")
            print("Recorded", path.name)
