"""What is measured. A row named with brackets is Python, and any other is a command."""

import os
import re
import shlex
import shutil
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from subprocess import Popen
from typing import NamedTuple

from benchmarks.scaling import drivers
from benchmarks.scaling.inputs import SEED, Inputs
from benchmarks.usage import Usage, measure

_ROOT = Path(__file__).parents[2]
_IMPORTS = "from llm_arena import *; from benchmarks.scaling.users import *"


class Row(NamedTuple):
    text: str  # a command's arguments, or Python; `Inputs` fills in each {name}
    unit: str = ""
    sizes: tuple[int, int, int] = (1, 1, 1)  # small, usual and large
    note: str = ""
    drive: Callable[[Inputs, int, Popen[str]], None] = drivers.wait
    warm: bool = False  # whether it is run once before, to fill its caches

    def command(self, inputs: Inputs, size: int) -> list[str]:
        is_python = "(" in self.text
        quote = repr if is_python else shlex.quote

        def fill(name: re.Match[str]) -> str:
            value = getattr(inputs, name[1])(size)
            return str(value) if isinstance(value, int) else quote(str(value))

        text = re.sub(r"\{(\w+)\}", fill, self.text)
        words = (
            ["-c", f"{_IMPORTS}; {text}"] if is_python else ["-m", "llm_arena", *shlex.split(text)]
        )
        return [sys.executable, *words]

    def run(self, inputs: Inputs, size: int) -> Usage:
        inputs.work.mkdir()
        if self.drive in (drivers.browse, drivers.open_page):
            inputs.page.goto("about:blank")  # starting the browser is not timed
        command, drive = self.command(inputs, size), partial(self.drive, inputs, size)
        env = os.environ | {"PYTHONPATH": str(_ROOT)}
        if self.drive is drivers.browse:  # its index is not to be left in the user's cache
            env["XDG_CACHE_HOME"] = str(inputs.work)
        for _ in range(1 + self.warm):
            usage = measure(command, drive, cwd=inputs.work, env=env)
        shutil.rmtree(inputs.work)
        return usage


# Each is a unit and its sizes.
TURNS = "turns", (2, 30, 300)
TILES = "tiles", (7**2, 13**2, 41**2)
GAMES = "games", (2, 20, 200)
RESULTS = "games", (2, 1000, 10_000)
# Ten times the usual size would take the search many minutes.
_SLOW = "the largest is the usual size"
JUDGED = "turns", (1, 3, 30), _SLOW
POSITIONS = "positions", (1, 10, 100), _SLOW
PUZZLES = "puzzles", (1, 12, 120), _SLOW
RATED = "games", (2, 5, 50), f"roughly, by --margin; a cheap bot, with no review; {_SLOW}"

_LONG = f"--rules {{rules}} --seed {SEED} --max-turns {{size}}"
_LONG_ARGUMENTS = f"rules={{rules}}, seed={SEED}, max_turns={{size}}"
_TWINS = "bot:random", "bot:random,name=twin"
_REVIEWED = "of three turns; eight at most are judged"
_FINISHED = "assert {}.status == 'finished'".format

ROWS = {
    "version": Row("--version"),
    "import()": Row("print()"),
    "doctor": Row("doctor {model}"),
    "maps list": Row("maps list"),
    "maps generate": Row(f"maps generate --seed {SEED} --size {{width}}", *TILES),
    "maps show": Row("maps show {map}", *TILES),
    "prompts list": Row("prompts list"),
    "prompts new": Row("prompts new mine"),
    "prompts show": Row("prompts show {game} --at {last_action}", *TURNS),
    # One game
    "match": Row(f"match {{model}} bot:greedy {_LONG}", *TURNS),
    "match --map": Row(
        f"match {{model}} bot:greedy --map {{map}} --rules {{rules}} --seed {SEED}", *TILES
    ),
    "play_match()": Row(
        _FINISHED(f"play_match([{{model}}, 'bot:greedy'], {_LONG_ARGUMENTS})"), *TURNS
    ),
    "Agent()": Row(
        "agent = Agent('relay', Relay, model={model}); "
        + _FINISHED(f"play_match([agent, 'bot:greedy'], {_LONG_ARGUMENTS})"),
        *TURNS,
    ),
    "OwnPlayer()": Row(
        _FINISHED(f"play_match([OwnPlayer('own', Brawler), 'bot:greedy'], {_LONG_ARGUMENTS})"),
        *TURNS,
    ),
    "Env()": Row(
        f"step_through(Env([None, None], rules={{rules}}, max_turns={{size}}), {SEED})", *TURNS
    ),
    "play": Row(f"play {_LONG}", *TURNS, "line mode", drivers.pass_by_lines),
    "mcp": Row(f"mcp bot:greedy {_LONG}", *TURNS, drive=drivers.pass_over_mcp),
    "resume": Row("resume {paused_game}", *TURNS),
    "resume_match()": Row(_FINISHED("resume_match({paused_game})"), *TURNS),
    "replay": Row("replay {game}", *TURNS, "as text"),
    "replay --html": Row(
        f"replay {{game}} --html {drivers.PAGE}", *TURNS,
        "wall time includes opening it", drivers.open_page,
    ),
    "verify": Row("verify {game}", *TURNS),
    "export": Row("export {game} --out tables", *TURNS),
    "analyse": Row("analyse {game}", *JUDGED),
    "analyse()": Row("analyse({game}, effort=1000)", *TURNS, "at a low effort"),
    # A run
    "tournament": Row("tournament {tournament} --yes", *GAMES),
    "run_tournament()": Row(_FINISHED("run_tournament({tournament}, yes=True)"), *GAMES),
    "resume_tournament()": Row(_FINISHED("resume_tournament({paused_run}, yes=True)"), *GAMES),
    "verify()": Row("verify({run})", *GAMES),
    "export()": Row("export({run})", *GAMES, "into memory"),
    "analyse --habits-only": Row("analyse {run} --habits-only", *GAMES),
    "leaderboard --html": Row("leaderboard {run} --html site", *GAMES),
    "compare": Row(
        f"compare {' '.join(_TWINS)} --max-pairs {{pairs}} --max-turns 3 --min-effect 1",
        *GAMES, _REVIEWED,
    ),
    "compare()": Row(
        f"run = compare(*{_TWINS}, max_pairs={{pairs}}, max_turns=3, min_effect=1); "
        "assert run.games == {size}",
        *GAMES, _REVIEWED,
    ),
    "rate": Row("rate bot:level-3 --margin {margin} --json", *RATED),
    "rate()": Row(_FINISHED("rate('bot:level-3', margin={margin})"), *RATED),
    "positions": Row("positions bot:greedy --count {size}", *POSITIONS),
    "positions()": Row(_FINISHED("positions(['bot:greedy'], count={size})"), *POSITIONS),
    "puzzles": Row("puzzles bot:greedy --count {size}", *PUZZLES),
    "puzzles()": Row(_FINISHED("puzzles(['bot:greedy'], count={size})"), *PUZZLES),
    # Many results
    "leaderboard": Row("leaderboard {invented} --json", "games", (2, 10_000, 100_000)),
    "leaderboard()": Row("leaderboard({invented})", *RESULTS),
    "replay RUN": Row("replay {invented}", *RESULTS),
    "view": Row("view {invented} --no-open --port 0", *RESULTS, "first opening", drivers.browse),
    "view again": Row(
        "view {invented} --no-open --port 0", *RESULTS, "indexed", drivers.browse, warm=True
    ),
}  # fmt: skip
