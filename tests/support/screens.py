"""Driving the full-screen apps as a person does: by keys and clicks, reading what is drawn."""

import asyncio
from contextlib import asynccontextmanager
from functools import wraps

from llm_arena.players.spec import parse_player
from llm_arena.records.header import new_header
from llm_arena.runs.match import session
from llm_arena.runs.match.lineup import resolve
from llm_arena.ui.screens.board import BoardWidget
from llm_arena.ui.screens.game import GameApp


def header(scene, *players):
    entrants = [resolve(parse_player(player)) for player in players]
    return new_header(entrants, scene.state, map_name="test", seed=1, budget=None)


class Terminal:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app
        self.result = None

    @property
    def strips(self):
        return self.app.screen._compositor.render_strips()

    @property
    def text(self):
        return "\n".join(strip.text for strip in self.strips)

    @property
    def words(self):
        """Everything beside and below the board, with wrapped lines joined."""
        lines = self.text.splitlines()
        if boards := self.app.screen.query(BoardWidget):
            area = boards.first().region
            lines = [
                line[area.right :] if area.y <= y < area.bottom else line
                for y, line in enumerate(lines)
            ]
        return " ".join("".join(c if c not in "│▁▂▃▄▅▆▇" else " " for c in " ".join(lines)).split())

    def tile(self, x, y):
        """Its two lines, as `top|bottom`."""
        left, top = self._corner(x, y)
        return "|".join(line[left : left + 5] for line in self.text.splitlines()[top : top + 2])

    async def press(self, keys):
        await self.pilot.press(*keys.split())
        await self.pilot.pause()

    async def click(self, x, y, button=1):
        left, top = self._corner(x, y)
        await self.pilot.click(offset=(left + 2, top), button=button)
        await self.pilot.pause()

    def find(self, words):
        lines = enumerate(self.text.splitlines())
        return next((line.index(words), y) for y, line in lines if words in line)

    async def click_on(self, words):
        await self.pilot.click(offset=self.find(words))
        await self.pilot.pause()

    async def see(self, words):
        for _ in range(5000):  # the search may have to be compiled first
            if words in self.words:
                return
            await self.pilot.pause(0.02)
        raise AssertionError(f"{words!r} never appeared on:\n{self.text}")

    def _corner(self, x, y):
        board = self.app.screen.query_one(BoardWidget)
        return board.region.offset + board.offset_of((x, y))


@asynccontextmanager
async def seated(opened):
    async with opened as match:
        app = GameApp(match)
        try:
            async with app.run_test(size=(80, 24)) as pilot:
                terminal = Terminal(pilot)
                yield terminal
        finally:
            result = await app.stop_match("The test left.")
        terminal.result = result


@asynccontextmanager
async def started(game, folder):
    """A new game, past its welcome."""
    async with seated(session.begin(game, folder)) as terminal:
        await terminal.see("Reinforce Tactics")
        await terminal.press("enter")
        yield terminal


def in_a_loop(test):
    """Lets pytest run an async test."""

    @wraps(test)
    def run(*arguments, **fixtures):
        asyncio.run(test(*arguments, **fixtures))

    return run
