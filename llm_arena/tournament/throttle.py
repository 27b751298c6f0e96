"""One provider's limits, shared by all the games."""

import asyncio
import time

from llm_arena.schedule.settings import ProviderLimits


class Throttle:
    """Spaces requests evenly, since providers enforce a minute's limit over shorter spans too."""

    def __init__(self, limits: ProviderLimits) -> None:
        self._limits = limits
        self._slots = asyncio.Semaphore(limits.concurrency) if limits.concurrency else None
        self._queue = asyncio.Lock()
        self._free_at = 0.0

    async def enter(self, tokens: float) -> None:
        if self._slots:
            await self._slots.acquire()
        try:
            async with self._queue:
                while (wait := self._free_at - time.monotonic()) > 0:
                    await asyncio.sleep(wait)
                requests, most = self._limits.requests_per_minute, self._limits.tokens_per_minute
                self.hold(60 * max(1 / requests if requests else 0, tokens / most if most else 0))
        except asyncio.CancelledError:
            self.leave()
            raise

    def leave(self) -> None:
        if self._slots:
            self._slots.release()

    def hold(self, seconds: float) -> None:
        """Let nothing through for that long."""
        self._free_at = max(self._free_at, time.monotonic() + seconds)
