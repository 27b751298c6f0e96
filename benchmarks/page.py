"""How long the page of a long, crowded game takes to open, beside that of a one-turn game.

python -m benchmarks.page
"""

import statistics
import tempfile
import time
from pathlib import Path

from playwright.sync_api import Browser

from benchmarks.server import scripted_player
from devtools.browser import chromium
from llm_arena import play_match
from llm_arena.records.replay import PAGE
from llm_arena.ui.replay.loading import load_review
from llm_arena.ui.web.page import write_page

RUNS = 7
# About twenty units a side, which cannot finish each other or take an HQ, so all of them stay busy.
RULES = """
starting_gold = 5000
max_units_per_player = 22
headquarters_health = 9999
enabled_units = ["W", "A"]
unit_data = { W = { health = 90, defence = 18 }, A = { health = 90, defence = 18 } }
"""
# An open field, with Buildings enough to keep the armies full.
FIELD = ["h_1" + ",b_1" * 5 + ",p" * 9, *["p" + ",p" * 14] * 13, "p," * 9 + "b_2," * 5 + "h_2"]


def opening_seconds(browser: Browser, path: Path, step: int) -> float:
    """From asking for the page to the second frame after it shows the step."""
    with browser.new_page() as page:
        began = time.perf_counter()
        page.goto(f"{path.as_uri()}#step={step}")
        page.evaluate("new Promise(r => requestAnimationFrame(() => requestAnimationFrame(r)))")
        seconds = time.perf_counter() - began
        assert page.inner_text("#position").startswith(f"Step {step} ")
    return seconds


def measure(folder: Path, player: str, turns: int) -> float:
    rules, field = folder / "crowded.toml", folder / "field.csv"
    rules.write_text(RULES)
    field.write_text("\n".join(FIELD))
    game = play_match(
        [player, player], map=str(field), seed=1, max_turns=turns, rules=str(rules),
        out=folder / str(turns),
    )  # fmt: skip
    began = time.perf_counter()
    review = load_review(game.dir)
    write_page(review, path := game.dir / PAGE)
    written, last = time.perf_counter() - began, review.moments[-1].played
    with chromium() as browser:
        seconds = statistics.median(opening_seconds(browser, path, last) for _ in range(RUNS))
    armies = [len(moment.state.units) for moment in review.moments]
    print(
        f"{game.turns} turns, {last:,} steps, {statistics.median(armies):.0f} units at the median: "
        f"{path.stat().st_size / 1e6:.2f} MB, written in {written:.2f} s, opens in {seconds:.2f} s"
    )
    return seconds


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, scripted_player() as player:
        short, long = (measure(Path(folder), player, turns) for turns in (1, 100))
    print(f"The long game takes {long / short:.1f} times as long to open.")


if __name__ == "__main__":
    main()
