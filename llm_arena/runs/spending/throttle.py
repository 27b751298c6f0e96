"""What all the games that use one provider share: its rate limits, and one probe in an outage."""

import asyncio
import math
import time

from llm_arena.game.entries import FailureEntry
from llm_arena.prompting.tokens import CHARACTERS_A_TOKEN
from llm_arena.providers.client import Claim, backoff

# Others count `max_tokens` against the limit too.
_LIMIT_INPUT_ONLY = ("anthropic", "gemini")
_ROUNDS_TO_GROW = 10  # of replies from all the slots, before one more is tried


class CircuitBreaker:
    """Opens once two games' requests have failed with no reply between.

    While it is open, one request at a time probes the provider. Any other answer closes it.
    """

    def __init__(self) -> None:
        self.failed_probes = 0  # in all outages
        self.latest: FailureEntry | None = None
        self._failing: set[object] = set()  # games
        self._probe: object = None  # the game that has it
        self._probes_now, self._next_probe = 0, 0.0
        self._changed = asyncio.Event()

    @property
    def is_open(self) -> bool:
        return len(self._failing) > 1

    async def wait(self, most_probes: int) -> bool:
        """Wait until a request may be tried. Gives False once `failed_probes` is above the most."""
        while self.is_open and self.failed_probes <= most_probes:
            delay = self._next_probe - time.monotonic()
            if self._probe is None and delay <= 0:
                break
            try:
                await asyncio.wait_for(self._changed.wait(), None if self._probe else delay)
            except TimeoutError:
                continue
        return not self.is_open or self.failed_probes <= most_probes

    def admit(self, game: object) -> bool:
        """Whether a game's request may go now. If the breaker is open, it becomes the probe."""
        if not self.is_open:
            return True
        if self._probe or time.monotonic() < self._next_probe:
            return False
        self._probe = game
        return True

    def close(self) -> None:
        self._failing.clear()
        self._probes_now, self._next_probe = 0, 0.0
        self._notify()

    def failed(self, game: object, failure: FailureEntry) -> None:
        self._failing.add(game)
        self.latest = failure
        if self._probe is game:
            self.failed_probes += 1
            self._probes_now += 1
        self._next_probe = time.monotonic() + backoff(self._probes_now)

    def release(self, game: object) -> None:
        """The game's request has ended, whichever way."""
        if self._probe is game:
            self._probe = None
            self._notify()

    def _notify(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()


class Slots:
    """Limits the requests that are at a provider at once, serving them in order.

    The limit halves when they crowd each other out, and then grows back slowly.
    """

    def __init__(self, most: int | None) -> None:
        self._most = self._limit = most or math.inf
        self._taken, self._alone = 0, False
        self._queue, self._freed = asyncio.Lock(), asyncio.Event()

    async def acquire(self, *, alone: bool) -> None:
        async with self._queue:
            while self._alone or self._taken + 1 > (1 if alone else self._limit):
                self._freed.clear()
                await self._freed.wait()
            self._taken, self._alone = self._taken + 1, alone

    def release(self) -> None:
        self._taken, self._alone = self._taken - 1, False
        self._freed.set()

    def shrink(self) -> None:
        if self._taken > 1:
            self._limit = max(1, min(self._limit, self._taken) / 2)

    def grow(self) -> None:
        self._limit = min(self._most, self._limit + 1 / (_ROUNDS_TO_GROW * self._limit))


class Throttle:
    """One provider's rate limits and circuit breaker.

    Requests are spaced evenly, since providers enforce a minute's limit over shorter spans too.
    """

    def __init__(
        self,
        provider: str,
        concurrency: int | None = None,
        requests_per_minute: float | None = None,
        tokens_per_minute: float | None = None,
    ) -> None:
        self.provider, self.breaker = provider, CircuitBreaker()
        self._requests, self._tokens = requests_per_minute, tokens_per_minute
        self.slots = Slots(concurrency)
        self._queue = asyncio.Lock()
        self._free_at = 0.0

    async def acquire(self, claim: Claim) -> None:
        tokens = claim.input_bytes / CHARACTERS_A_TOKEN
        tokens += 0 if self.provider in _LIMIT_INPUT_ONLY else claim.max_tokens
        await self.slots.acquire(alone=claim.alone)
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
        self.slots.release()

    def hold(self, seconds: float) -> None:
        """Let nothing through for that long."""
        self._free_at = max(self._free_at, time.monotonic() + seconds)
