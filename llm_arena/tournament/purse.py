"""The budget of many games at once. The cap holds, and earlier blocks have the first claim."""

import asyncio
import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import count

from llm_arena.errors import PausedError
from llm_arena.players.budget import out_of_money
from llm_arena.schedule.fixtures import Fixture

# Of the money left. A kill or an outage leaves the requests on their way charged at their worst.
_AT_RISK = 0.25


class OutOfMoneyError(PausedError):
    """The budget cannot cover the next request, and nothing on its way will free any of it."""


class Purse:
    def __init__(self, dollars: float | None) -> None:
        self.dollars = dollars
        self.charged = self.paid = 0.0
        self.refusal: OutOfMoneyError | None = None  # once the money has run out
        self._accounts: dict[str, tuple[float, float]] = {}
        self._by_block: defaultdict[int, float] = defaultdict(float)
        self._granted: dict[str, float] = {}
        self._open: Counter[int] = Counter()  # games yet to stop, by block
        self._allowance = 0.0
        self._waiting: list[tuple[int, int, Fixture, float, asyncio.Future[None]]] = []
        self._tickets = count()

    def expect(self, games: Iterable[Fixture], allowance: float) -> None:
        """Until a block's games have stopped, its `allowance` is kept from later blocks."""
        self._open, self._allowance = Counter(game.block for game in games), allowance

    def settle(self, game: Fixture, charged: float, paid: float) -> None:
        """Give a game's totals so far. It has no request on its way."""
        was_charged, was_paid = self._accounts.get(game.name, (0.0, 0.0))
        self._accounts[game.name] = charged, paid
        self.charged += charged - was_charged
        self.paid += paid - was_paid
        self._by_block[game.block] += charged - was_charged
        self._granted.pop(game.name, None)
        self._serve()

    def close(self, game: Fixture) -> None:
        if game.block in self._open:
            self._open[game.block] -= 1
            if not self._open[game.block]:
                del self._open[game.block]
        self._serve()

    async def reserve(self, game: Fixture, worst_case: float) -> None:
        """Wait until the request fits, as it may once others have cost less than their worst."""
        if self.dollars is None or not worst_case:
            return
        granted = asyncio.get_running_loop().create_future()
        heapq.heappush(self._waiting, (game.block, next(self._tickets), game, worst_case, granted))
        self._serve()
        await granted

    def _serve(self) -> None:
        while self._waiting and self.dollars is not None:
            block, _, game, worst_case, granted = self._waiting[0]
            earlier = [each for each in self._open if each < block]
            kept = sum(max(0, self._allowance - self._by_block[each]) for each in earlier)
            granted_now, left = sum(self._granted.values()), self.dollars - self.charged
            room = min(left - kept, left * _AT_RISK if self._granted else left) - granted_now
            if granted.cancelled():
                pass
            elif not self.refusal and worst_case <= room:
                self._granted[game.name] = worst_case
                granted.set_result(None)
            elif not self.refusal and (self._granted or earlier):
                return
            else:
                cause = out_of_money(self.dollars, self.charged, self.paid, worst_case)
                self.refusal = self.refusal or OutOfMoneyError(*cause.args)
                granted.set_exception(OutOfMoneyError(*self.refusal.args))
            heapq.heappop(self._waiting)
