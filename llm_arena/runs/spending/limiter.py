"""Letting one game's requests go: each waits for its money and for its provider."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

from llm_arena.game.entries import Entry, FailureEntry, HoldEntry, ReplyEntry, RequestEntry
from llm_arena.providers.client import Claim
from llm_arena.providers.cost_bound import CostBound
from llm_arena.providers.failures import Failure
from llm_arena.records.recorder import NoRecorder, Recorder
from llm_arena.records.tally import charge, request_of
from llm_arena.runs.spending.budget import Budget, Reservation
from llm_arena.runs.spending.throttle import Throttle
from llm_arena.support.errors import ErrorCode, PausedError

# A hold first covers the time in which output could cost this share of the worst case. It is
# raised before that time is up, each time to cover half as long again.
_FIRST_HOLD, _SHORTEST_HOLD = 0.03, 0.25
_RENEW_AT, _HOLD_GROWTH = 0.85, 1.5


@dataclass
class _OpenRequest:
    reservation: Reservation
    throttle: Throttle | None
    held: float = 0.0  # its charge, should nothing more be recorded of it
    renewal: asyncio.TimerHandle | None = None
    free_player: str | None = None  # whose it is, if it is taken to cost nothing
    is_probe: bool = False  # of whether it does


class RequestLimiter:
    """Grants one game's requests, and settles each when its reply or failure is written.

    All of the game's entries pass through `write` on their way to the recorder. Under a budget the
    transcript always says the most that an open request can have cost, in case of a kill.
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
        self._open: dict[int | None, _OpenRequest] = {}
        self._most_probes: dict[int, int] = {}  # by seat, while it has a request to get through

    @property
    def awaits_reply(self) -> bool:
        return bool(self._open)

    async def acquire(self, seat: int, claim: Claim) -> int:
        if self.stopping:
            raise PausedError(ErrorCode.INTERRUPTED, "Interrupted.")
        await self._recorder.flushed()  # nothing more is bought until the last reply is safe
        request, bound = await self._admitted(seat, claim), claim.cost
        number, span = self._last_request + 1, None
        request.held = request.reservation.worst_case
        if bound and bound.a_second and self._budget.dollars is not None:
            span = max(_SHORTEST_HOLD, _FIRST_HOLD * bound.worst / bound.a_second)
            request.held = bound.after(span)
        try:
            held = request.held if span else None
            self._recorder.write(RequestEntry(seat, number, bound.worst if bound else None, held))
        except BaseException:
            self._settle(request, 0, 0)
            raise
        self._last_request, self._open[number] = number, request
        if bound and span:
            self._keep_hold(seat, number, bound, asyncio.get_running_loop().time(), span)
        return number

    def write(self, entry: Entry) -> None:
        self._recorder.write(entry)
        if isinstance(entry, ReplyEntry | FailureEntry) and request_of(entry) in self._open:
            request = self._open.pop(request_of(entry))
            if request.throttle:
                self._tell(request.throttle, entry)
            paid = entry.reply.cost or 0 if isinstance(entry, ReplyEntry) else 0
            charged = charge(request.reservation.worst_case, entry)
            is_answered = isinstance(entry, ReplyEntry) and entry.reply.raw
            if request.free_player and (charged or is_answered):
                self._budget.free_players.note(request.free_player, charged)
            self._settle(request, charged, paid)

    def close(self) -> None:
        """Give up the requests on their way, which stay charged at what is held for them."""
        while self._open:
            request = self._open.popitem()[1]
            self._settle(request, request.held, 0)

    async def _admitted(self, seat: int, claim: Claim) -> _OpenRequest:
        throttle, entrant = self._throttles.get(seat), self._recorder.header.players[seat - 1]
        while True:
            if throttle:
                await self._outlast_outage(seat, throttle, claim.retries)
            # Money first: games that wait for an earlier block must not hold the provider's slots.
            worst, tier = (claim.cost.worst, claim.cost.tier) if claim.cost else (0, "")
            request = _OpenRequest(await self._budget.reserve(self._block, worst, tier), None)
            try:
                if not worst and entrant.is_free:
                    request.free_player = entrant.name
                    request.is_probe = await self._budget.admit_free(entrant.name)
                if throttle is None:
                    return request
                await throttle.acquire(claim)
            except BaseException:
                self._settle(request, 0, 0)
                raise
            request.throttle = throttle
            if throttle.breaker.admit(self):
                return request
            self._settle(request, 0, 0)

    async def _outlast_outage(self, seat: int, throttle: Throttle, retries: int) -> None:
        """Wait while the provider is failing. Other games' probes count as this one's retries."""
        breaker = throttle.breaker
        most = self._most_probes.setdefault(seat, breaker.failed_probes + retries)
        if not await breaker.wait(most) and (failure := breaker.latest):
            problem = f"{throttle.provider} is failing ({failure.detail}). Try again later."
            raise PausedError(failure.kind, problem)

    def _tell(self, throttle: Throttle, answer: ReplyEntry | FailureEntry) -> None:
        if isinstance(answer, FailureEntry) and answer.outage:
            throttle.breaker.failed(self, answer)
            return
        self._most_probes.pop(answer.seat, None)
        throttle.breaker.close()
        if isinstance(answer, ReplyEntry):
            throttle.slots.grow()
        elif answer.kind == Failure.CACHE_FULL:
            throttle.slots.shrink()
        elif answer.kind == Failure.RATE_LIMIT:
            throttle.hold(answer.wait or 0)  # the limit is on all the games
            if answer.detail.startswith("HTTP 402"):  # too much money is tied up in requests
                throttle.slots.shrink()

    def _keep_hold(
        self, seat: int, number: int, bound: CostBound, began: float, span: float
    ) -> None:
        request, longer = self._open[number], span * _HOLD_GROWTH

        def renew() -> None:
            with suppress(PausedError):  # the disk; the game's next entry will pause it
                self._recorder.write(HoldEntry(seat, number, bound.after(longer)))
            request.held = bound.after(longer)
            self._keep_hold(seat, number, bound, began, longer)

        if request.held < bound.after(longer):
            request.renewal = asyncio.get_running_loop().call_at(began + _RENEW_AT * span, renew)

    def _settle(self, request: _OpenRequest, charged: float, paid: float) -> None:
        if request.renewal:
            request.renewal.cancel()
        if request.free_player and request.is_probe:
            self._budget.free_players.end_probe(request.free_player)
        if request.throttle:
            request.throttle.release()
            request.throttle.breaker.release(self)
        self._budget.settle(request.reservation, charged, paid)
