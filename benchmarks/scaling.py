"""Time and memory for a game ten times as long, and on a map of ten times the area.

python -m benchmarks.scaling
"""

import multiprocessing
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

from benchmarks.server import scripted_player
from llm_arena import play_match, verify
from llm_arena.prompting.folders import load_pack
from llm_arena.prompting.packs import DEFAULT_PACK
from llm_arena.records.replay import PAGE
from llm_arena.records.transcript import TRANSCRIPT
from llm_arena.results.export.exporting import export
from llm_arena.results.export.rows import Selection
from llm_arena.ui.replay.loading import load_review
from llm_arena.ui.web.page import write_page
from tactics_engine import generate_map

# Full armies at once, which can take no structure and hardly kill, so every game runs its length.
RULES = """
starting_gold = 5000
max_units_per_player = 10
headquarters_health = 1000000
building_health = 1000000
enabled_units = ["W", "A"]
unit_data = { W = { health = 900, defence = 18 }, A = { health = 900, defence = 18 } }
"""
EVERYTHING = Selection(
    players=frozenset(), winners=False, refusals="any", max_loss=None, pack=DEFAULT_PACK,
    templates=load_pack(DEFAULT_PACK).sources,
)  # fmt: skip
TASKS = ("play", "verify", "page", "export")


class Size(NamedTuple):
    turns: int
    width: int


USUAL, LONG, WIDE, TINY = Size(30, 13), Size(300, 13), Size(30, 41), Size(2, 9)


def tasks(folder: Path, player: str, size: Size) -> list[Callable[[], object]]:
    folder.mkdir()
    rules, field, game = folder / "rules.toml", folder / "map.csv", folder / "game"
    rules.write_text(RULES)
    field.write_text(generate_map(1, size=size.width).to_csv())

    def play() -> None:
        result = play_match(
            [player, "bot:greedy"], map=str(field), seed=1, max_turns=size.turns,
            rules=str(rules), out=game,
        )  # fmt: skip
        assert (result.status, result.turns) == ("finished", size.turns), result.reason

    return [
        play,
        lambda: verify(game),
        lambda: write_page(load_review(game), game / PAGE),
        lambda: export([game], folder / "export", "csv", EVERYTHING),
    ]


def measure(player: str, size: Size, *, memory: bool) -> list[float]:
    """Each task's CPU seconds or peak megabytes, and then the transcript's megabytes."""
    figures = []
    with tempfile.TemporaryDirectory() as folder:
        for task in tasks(Path(folder, "imports"), player, TINY):
            task()
        for task in tasks(Path(folder, "measured"), player, size):
            if memory:  # tracing is slow, so time is measured without it
                tracemalloc.start()
            began = time.process_time()
            task()
            seconds, peak = time.process_time() - began, tracemalloc.get_traced_memory()[1]
            figures.append(peak / 1e6 if memory else seconds)
            tracemalloc.stop()
        return [*figures, Path(folder, "measured/game", TRANSCRIPT).stat().st_size / 1e6]


def main() -> None:
    fresh = multiprocessing.get_context("spawn")
    with scripted_player() as player, ProcessPoolExecutor(1, fresh, max_tasks_per_child=1) as pool:
        for unit, memory in (("seconds", False), ("MB", True)):
            usual, long, wide = (
                pool.submit(measure, player, size, memory=memory).result()
                for size in (USUAL, LONG, WIDE)
            )
            print(f"{unit:<12}{'usual':>8}{'10 x turns':>12}{'10 x area':>12}")
            for name, base, *grown in zip((*TASKS, "transcript"), usual, long, wide, strict=True):
                if memory or name in TASKS:
                    ratios = "".join(f"{each / base:>10.1f} x" for each in grown)
                    print(f"{name:<12}{base:>8.2f}{ratios}", flush=True)


if __name__ == "__main__":
    main()
