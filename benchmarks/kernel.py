"""The speed of the champion's search beside master's, on the same positions in one process."""

from random import Random
from statistics import median
from time import process_time

from llm_arena.players.bots.master import Master
from llm_arena.players.bots.tactician import Tactician
from llm_arena.runs.planning.tournament_file import UNTUNED_SEED
from llm_arena.search import best_turn
from tactics_engine import Game, SeededDice, View, generate_map, new_state

ROUNDS = 3


def positions() -> list[View]:
    """Turns 4, 8 and 12 of four games between tacticians, half of them under fog."""
    views = []
    for seed in range(UNTUNED_SEED, UNTUNED_SEED + 4):
        game = Game(new_state(generate_map(seed), fog=seed % 2 == 0, max_turns=30))
        bots, dice = {seat: Tactician(Random(seat)) for seat in (1, 2)}, SeededDice(seed)
        for turn in (3, 7, 11):
            while game.state.turn < turn:
                game.play(bots[game.state.mover].next_action(game.view(game.state.mover)), dice)
            views.append(game.view(1))
    return views


def rates(views: list[View]) -> tuple[float, float]:
    """Positions a second for master and for the champion, which take each view in turn."""
    counts, seconds = [0, 0], [0.0, 0.0]
    for view in views:
        master, began = Master(Random(0)), process_time()
        master.next_action(view)
        counts[0] += master.effort - master._effort_left
        seconds[0] += process_time() - began
        began = process_time()
        counts[1] += best_turn(view).positions
        seconds[1] += process_time() - began
    return counts[0] / seconds[0], counts[1] / seconds[1]


def main() -> None:
    views = positions()
    best_turn(views[0], 1)
    rounds = [rates(views) for _ in range(ROUNDS)]
    ratios = [kernel / master for master, kernel in rounds]
    print(f"master    {median(each[0] for each in rounds):>12,.0f} positions a second")
    print(f"champion  {median(each[1] for each in rounds):>12,.0f}")
    print(f"{median(ratios):.1f} times ({min(ratios):.1f} to {max(ratios):.1f})")


if __name__ == "__main__":
    main()
