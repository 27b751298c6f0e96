"""Train the evaluation and the policy by self-play. Run it again to go on where it stopped."""

from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

from llm_arena.search.kernel.selfplay import Array
from llm_arena.search.training import fitting
from llm_arena.search.training.games import Examples, StoredGames, examples_of, joined, play_games
from llm_arena.search.turns import WEIGHTS, shipped_weights
from llm_arena.support.files import replacing
from llm_arena.support.processes import default_workers

SEEDS = 1_000_000  # benchmarks and tournaments use those from here up
_SEEDS_A_GENERATION = 4000
_GAMES_A_TASK = 50
_MOST_REMEMBERED = 40  # generations whose games are fitted
_POLICY_REMEMBERS = 4
_REUSE = 30  # examples fitted in a generation, for each new one
_MOST_PASSES = 3  # over the examples in a generation, or the first few would be learned by heart
_RATE = 0.002


def train(folder: Path, generations: int, games: int, effort: int, *, from_shipped: bool) -> None:
    """Play and fit generations until the folder has that many. It gets the weights as it goes."""
    folder.mkdir(parents=True, exist_ok=True)
    checkpoint = folder / "checkpoint.npz"
    if checkpoint.exists():
        parameters = dict(np.load(checkpoint))
        done = int(parameters.pop("generations"))
    else:
        parameters = (
            fitting.unrounded(shipped_weights()) if from_shipped else fitting.first_parameters()
        )
        done = 0
    examples: dict[int, Examples] = {}
    with ThreadPoolExecutor(default_workers()) as pool:
        for number in range(done, generations):
            if not _games_file(folder, number).exists():
                first = number * _SEEDS_A_GENERATION
                seeds = range(first, first + games)
                tasks = [seeds[at : at + _GAMES_A_TASK] for at in range(0, games, _GAMES_A_TASK)]
                played = pool.map(
                    partial(play_games, fitting.rounded(parameters), effort=effort), tasks
                )
                parts = zip(StoredGames._fields, zip(*played, strict=True), strict=True)
                _save(
                    _games_file(folder, number),
                    {name: np.concatenate(each) for name, each in parts},
                )
            # Early games were played badly, so they are forgotten sooner.
            window = range(max(0, number // 3, number + 1 - _MOST_REMEMBERED), number + 1)
            missing = [each for each in window if each not in examples]
            examples.update(zip(missing, pool.map(partial(_read, folder), missing), strict=True))
            examples = {
                each: examples[each]
                if number - each < _POLICY_REMEMBERS
                else examples[each].without_policy()
                for each in window
            }
            new = len(examples[number].targets)
            count = min(_REUSE * new, _MOST_PASSES * sum(len(e.targets) for e in examples.values()))
            losses = fitting.fit(parameters, joined([*examples.values()]), count, _RATE, number)
            _save(folder / WEIGHTS, fitting.rounded(parameters))
            _save(checkpoint, {**parameters, "generations": np.array(number + 1)})
            print(
                f"Generation {number + 1}: {new:,} positions; loss {losses[0]:.4f} for the "
                f"evaluation and {losses[1]:.3f} for the policy",
                flush=True,
            )


def _games_file(folder: Path, number: int) -> Path:
    return folder / f"games-{number + 1:03}.npz"


def _read(folder: Path, number: int) -> Examples:
    return examples_of(StoredGames(**np.load(_games_file(folder, number))))


def _save(path: Path, arrays: Mapping[str, Array]) -> None:
    with replacing(path) as file:
        np.savez_compressed(file, allow_pickle=False, **arrays)


def _up_to(most: int, text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= most:
        raise ArgumentTypeError(f"give a whole number from 1 to {most:,}")
    return int(text)


def main() -> None:
    parser = ArgumentParser(prog="python -m llm_arena.search.training", description=__doc__)
    parser.add_argument("folder", type=Path, help=f"for the games, a checkpoint and {WEIGHTS}")
    add = parser.add_argument
    add(
        "--generations",
        type=partial(_up_to, SEEDS // _SEEDS_A_GENERATION),
        default=100,
        help="in all",
    )
    add("--games", type=partial(_up_to, _SEEDS_A_GENERATION), default=1000, help="a generation")
    add("--effort", type=partial(_up_to, 10**9), default=3000, help="positions a turn")
    add(
        "--from-shipped",
        action="store_true",
        help="start from the champion's weights, not from none",
    )
    given = parser.parse_args()
    if given.folder.is_file():
        parser.error(f"{given.folder} is a file, not a folder")
    train(
        given.folder, given.generations, given.games, given.effort, from_shipped=given.from_shipped
    )


if __name__ == "__main__":
    main()
