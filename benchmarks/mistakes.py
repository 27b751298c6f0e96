"""What the champion plays in the positions where master is said to have erred against a model.

Each turn is then answered by a deeper search that sees the whole board.
"""

from argparse import ArgumentParser
from dataclasses import replace
from pathlib import Path
from random import Random

from llm_arena.match.outcome import material
from llm_arena.players.bots.champion import Champion
from llm_arena.records.replay import read_replay
from llm_arena.search import EFFORT, best_turn
from tactics_engine import Game, State
from tactics_engine.dice import MedianDice
from tactics_engine.fog import first_knowledge, update_knowledge
from tactics_engine.structures import income

# By the number that begins each game's folder. Turns count from 1.
MISTAKES = {
    (1, 7): "misses a capture in relay",
    (1, 8): "one kill for three",
    (1, 10): "one kill for three",
    (1, 11): "one kill for three",
    (2, 9): "exposes a Sorcerer and a recruit",
    (2, 15): "leaves its HQ empty",
    (3, 7): "sends a unit in alone",
    (3, 8): "sends a unit in alone",
    (4, 19): "walks past a seizure of its HQ",
}


def _classic(game: Game) -> Game:
    """The game from here without its mechanics, which the champion has no model of."""
    game = game.fork()
    state = game.state
    state.rules, state.board = replace(state.rules, mechanics=()), state.board.keeping(())
    state.mechanic_data = {}
    state.units = {tile: unit._replace(tags=()) for tile, unit in state.units.items()}
    return game


def _without_fog(state: State) -> State:
    state = replace(state.copy(), fog=False, undo=None)
    state.knowledge = dict.fromkeys(state.seats, first_knowledge(state))
    update_knowledge(state, state.seats)
    return state


def _verdict(before: State, after: State) -> str:
    """What a turn takes and its reply takes back, in gold; the change in income; the chance."""
    seat, enemy, chance = before.mover, 3 - before.mover, 1.0
    game = Game(_without_fog(after))
    if not after.result:
        reply = best_turn(game.view(enemy), 4 * EFFORT)
        for action in reply.actions:
            game.play(action, MedianDice())
        chance = 1 - reply.chance

    def harm(owner: int) -> float:
        start, end = (before, after) if owner == enemy else (after, game.state)
        left = end.copy()
        for unit in end.army(owner):
            if not start.find(unit.ref):
                left.remove(unit)
        return max(0.0, float(material(start, owner) - material(left, owner)))

    shown = "lost" if game.state.result and chance < 0.5 else f"{chance:.0%}"
    gain = income(game.state, seat) - income(before, seat)
    return f"{harm(enemy):>7.0f}{harm(seat):>7.0f}{gain:>+7}{shown:>8}"


def compare(folder: Path, turn: int) -> tuple[str, str]:
    """The verdicts on master's turn in a recorded game, and on the champion's in its place."""
    replay = read_replay(folder)
    assert replay.head
    seat = next(n for n, each in enumerate(replay.head.players, 1) if each.kind == "bot")
    actions = [each.action for each in replay.actions if (each.turn, each.seat) == (turn - 1, seat)]
    start = next(
        _classic(game)
        for game in replay.positions()
        if (game.state.turn, game.state.mover) == (turn - 1, seat)
    )
    masters, champions, champion = start.fork(), start.fork(), Champion(Random(0))
    for action in actions:
        if not masters.view(seat).check(action):
            masters.play(action, MedianDice())
    while (view := champions.view(seat)).to_move:
        champions.play(champion.next_action(view), MedianDice())
    return _verdict(start.state, masters.state), _verdict(start.state, champions.state)


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("games", type=Path, help="the folder of the four games")
    games = parser.parse_args().games
    columns = f"{'takes':>7}{'loses':>7}{'income':>7}{'chance':>8}"
    print(f"{'':<46}{'master':>29}{'champion':>29}\n{'':<46}{columns}{columns}")
    for (number, turn), mistake in MISTAKES.items():
        (folder,) = games.glob(f"{number}-*")
        print(f"{number}, turn {turn:<4}{mistake:<34}", *compare(folder, turn), sep="", flush=True)


if __name__ == "__main__":
    main()
