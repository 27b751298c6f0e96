"""How fast an `Env` steps, with a script that reads the prompts in place of a model.

python -m benchmarks.env [--games N]

The time is CPU time, and that of the script is left out.
"""

import argparse
import tempfile
import time
from pathlib import Path

from devtools import script
from llm_arena import Env


def steps_a_second(env: Env, brain: script.Brain, games: int) -> float:
    steps, seconds = 0, 0.0
    for seed in range(games):
        began = time.process_time()
        obs = env.reset(seed)
        while not obs.done:
            seconds += time.process_time() - began
            message = script.message(obs.messages, brain)
            began, steps = time.process_time(), steps + 1
            obs = env.step(message)
        seconds += time.process_time() - began
    return steps / seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=10)
    games = parser.parse_args().games
    print(f"{'Steps a second':<34}{'a call a step':>14}{'a turn a step':>14}")
    with tempfile.TemporaryDirectory() as folder:
        for label, env in {
            "self-play": Env([None, None]),
            "against bot:greedy": Env([None, "bot:greedy"]),
            "against bot:greedy, with records": Env([None, "bot:greedy"], out=Path(folder, "game")),
        }.items():
            rates = (steps_a_second(env, b, games) for b in (script.one_at_a_time, script.batching))
            print(f"{label:<34}{''.join(f'{rate:>14,.0f}' for rate in rates)}")


if __name__ == "__main__":
    main()
