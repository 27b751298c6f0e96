"""Letting one game's requests go: each waits for its money and for its provider's rate limits."""

import asyncio
import time
from collections.abc import Mapping

from llm_arena.entries import Entry, FailureEntry, ReplyEntry, RequestEntry
from llm_arena.errors import ErrorCode, PausedError
from llm_arena.prompting.tokens import CHARACTERS_A_TOKEN
from llm_arena.providers.failures import Failure
from llm_arena.records.recorder import NoRecorder, Recorder
from llm_arena.records.tally import charge, request_of
from llm_arena.runs.budget import Budget, Reservation


class Throttle:
    """One provider's rate limits, shared by all the games.

    Requests are spaced evenly, since providers enforce a minute's limit over shorter spans too.
    """

    def __init__(
        self,
        concurrency: int | None = None,
        requests_per_minute: float | None = None,
        tokens_per_minute: float | None = None,
    ) -> None:
        self._requests, self._tokens = requests_per_minute, tokens_per_minute
        self._slots = asyncio.Semaphore(concurrency) if concurrency else None
        self._queue = asyncio.Lock()
        self._free_at = 0.0

    async def acquire(self, tokens: float) -> None:
        if self._slots:
            await self._slots.acquire()
        try:
            async with self._queue:
                while (wait := self._free_at - time.monotonic()) > 0:
                    await asyncio.sleep(wait)
                requests, most = self._requests, self._tokens
                self.hold(60 * max(1 / requests if requests else 0, tokens / most if most else 0))
        except asyncio.CancelledError:
            self.release()
            raise

    def release(self) -> None:
        if self._slots:
            self._slots.release()

    def hold(self, seconds: float) -> None:
        """Let nothing through for that long."""
        self._free_at = max(self._free_at, time.monotonic() + seconds)


class RequestLimiter:
    """Grants one game's requests, and settles each when its reply or failure is written.

    All of the game's entries pass through `write` on their way to the recorder.
    """

    def __init__(
        self,
        recorder: Recorder | NoRecorder,
        budget: Budget,
        *,
        last_request: int = 0,
        block: int = 0,
        throttles: Mapping[int, Throttle] = {},
    ) -> None:
        """`throttles` goes by seat. The ids of requests go on from `last_request`."""
        self.stopping = False  # once set, no more requests are granted
        self._recorder, self._budget, self._block = recorder, budget, block
        self._throttles, self._last_request = throttles, last_request
        self._open: dict[int | None, tuple[Reservation, Throttle | None]] = {}

    @property
    def awaits_reply(self) -> bool:
        return bool(self._open)

    async def acquire(self, seat: int, worst_case: float | None, input_tokens: int) -> int:
        if self.stopping:
            raise PausedError(ErrorCode.INTERRUPTED, "Interrupted.")
        await self._recorder.flushed()  # nothing more is bought until the last reply is safe
        # Money first: games that wait for an earlier block must not hold the provider's slots.
        reservation = await self._budget.reserve(self._block, worst_case or 0)
        throttle = None
        try:
            if seat in self._throttles:
                await self._throttles[seat].acquire(input_tokens / CHARACTERS_A_TOKEN)
                throttle = self._throttles[seat]
            self._last_request += 1
            self._recorder.write(RequestEntry(seat, self._last_request, worst_case))
        except BaseException:
            self._settle(reservation, throttle, 0, 0)
            raise
        self._open[self._last_request] = reservation, throttle
        return self._last_request

    def write(self, entry: Entry) -> None:
        self._recorder.write(entry)
        if isinstance(entry, ReplyEntry | FailureEntry) and request_of(entry) in self._open:
            reservation, throttle = self._open.pop(request_of(entry))
            if throttle and isinstance(entry, FailureEntry) and entry.kind == Failure.RATE_LIMIT:
                throttle.hold(entry.wait or 0)  # the limit is on all the games
            paid = entry.reply.cost or 0 if isinstance(entry, ReplyEntry) else 0
            self._settle(reservation, throttle, charge(reservation.worst_case, entry), paid)

    def close(self) -> None:
        """Give up the requests on their way, which stay charged at their worst case."""
        while self._open:
            reservation, throttle = self._open.popitem()[1]
            self._settle(reservation, throttle, reservation.worst_case, 0)

    def _settle(
        self, reservation: Reservation, throttle: Throttle | None, charged: float, paid: float
    ) -> None:
        if throttle:
            throttle.release()
        self._budget.settle(reservation, charged, paid)
