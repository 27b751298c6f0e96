"""A cap on spending that holds: each request's worst case is reserved before it is sent."""

import asyncio
import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import count

from llm_arena.records.header import Entrant
from llm_arena.runs.spending.free_players import FreePlayers
from llm_arena.support.errors import ErrorCode, InputError, PausedError

# Of the money left. Requests that all time out together stay charged at their worst.
_AT_RISK = 0.25


@dataclass(order=True, frozen=True)
class Reservation:
    """One request's claim on a budget. Those of earlier blocks are granted first."""

    block: int
    number: int
    worst_case: float = field(compare=False)
    tier: str = field(compare=False)  # that of the worst case, if it is not the one asked for


class Budget:
    """The money of one match, or of all the games of a run. A match is one block."""

    def __init__(self, dollars: float | None) -> None:
        self.dollars = dollars
        self.charged = 0.0
        self.paid = 0.0  # the part of the charge that is known to be billed
        self.refusal: PausedError | None = None  # once the money has run out
        self._by_block: defaultdict[int, float] = defaultdict(float)
        self._granted: set[Reservation] = set()
        self._waiting: list[tuple[Reservation, asyncio.Future[None]]] = []
        self._numbers = count()
        self._open: Counter[int] = Counter()  # games yet to stop, by block
        self._allowance = 0.0
        self.free_players = FreePlayers()

    def add(self, block: int, charged: float, paid: float) -> None:
        """Count what has been spent, in this run or an earlier one."""
        self.charged += charged
        self.paid += paid
        self._by_block[block] += charged

    async def reserve(self, block: int, worst_case: float, tier: str = "") -> Reservation:
        """Wait until a request fits, as it may once others have cost less than their worst.

        Raises PausedError if it cannot fit.
        """
        reservation = Reservation(block, next(self._numbers), worst_case, tier)
        # Even a free request is refused once a reported cost has gone over the cap.
        if self.dollars is not None and (worst_case or self.charged > self.dollars):
            granted = asyncio.get_running_loop().create_future()
            heapq.heappush(self._waiting, (reservation, granted))
            self._serve()
            try:
                await granted
            except asyncio.CancelledError:
                self.settle(reservation, 0, 0)
                raise
        return reservation

    async def admit_free(self, player: str) -> bool:
        """Wait until a request that is taken to be free may go. Gives whether it is the probe.

        Raises PausedError if the player's server charges after all.
        """
        if self.dollars is None:
            return False
        await self.free_players.probed(player)
        if player in self.free_players.charging:
            self.refusal = self.refusal or PausedError(
                ErrorCode.BUDGET,
                f"{player} was taken to be free, but its server reports costs, so the budget "
                "cannot be held. Start again with price_in= and price_out= (dollars for a million "
                "tokens), and max_tokens=.",
            )
            self._serve()
            raise PausedError(*self.refusal.args)
        return self.free_players.begin_probe(player)

    def settle(self, reservation: Reservation, charged: float, paid: float) -> None:
        """Replace a reservation by what its request came to."""
        self._granted.discard(reservation)
        self.add(reservation.block, charged, paid)
        self._serve()

    def expect(self, blocks: Iterable[int], allowance: float) -> None:
        """Keep each block's `allowance` from later blocks, until its games have stopped.

        `blocks` has an item for each game.
        """
        self._open, self._allowance = Counter(blocks), allowance

    def game_stopped(self, block: int) -> None:
        self._open -= Counter([block])
        self._serve()

    def _serve(self) -> None:
        while self._waiting and self.dollars is not None:
            reservation, granted = self._waiting[0]
            earlier = [block for block in self._open if block < reservation.block]
            kept = sum(map(self._kept_for, earlier))
            left = self.dollars - self.charged
            room = min(left - kept, left * _AT_RISK if self._granted else left)
            room -= sum(each.worst_case for each in self._granted)
            if granted.cancelled():
                pass
            elif not self.refusal and reservation.worst_case <= room:
                self._granted.add(reservation)
                granted.set_result(None)
            elif not self.refusal and (self._granted or earlier):
                return
            else:
                self.refusal = self.refusal or self._out_of_money(reservation)
                granted.set_exception(PausedError(*self.refusal.args))
            heapq.heappop(self._waiting)

    def _kept_for(self, block: int) -> float:
        """The rest of its allowance, or if it proves dearer, as much again as it has spent."""
        spent = self._by_block[block]
        return self._allowance - spent if spent < self._allowance else spent

    def _out_of_money(self, refused: Reservation) -> PausedError:
        unsure = self.charged - self.paid
        held = f", ${unsure:.4f} is held for requests of unknown cost" if unsure > 1e-9 else ""
        state = (
            f"is reached: ${self.paid:.4f} is spent{held}, and" if self.charged else "is too small:"
        )
        tier = f" and the {refused.tier} tier serves it" if refused.tier else ""
        cure = "service_tier=default or " if refused.tier else ""
        return PausedError(
            ErrorCode.BUDGET,
            f"The budget of ${self.dollars:g} {state} the next request could cost "
            f"${refused.worst_case:.4f}, if its reply is as long as max_tokens allows{tier}. "
            f"Raise it with --budget, or start again with {cure}a lower max_tokens=.",
        )


def check_budget(entrants: Iterable[Entrant], dollars: float | None) -> None:
    """Refuse a cap that is no amount, or that could not be held for want of a worst case."""
    if dollars is None:
        return
    if not math.isfinite(dollars) or dollars < 0:
        raise InputError(f"--budget takes an amount in dollars, such as 2.50, not {dollars}.")
    for entrant in entrants:
        if not entrant.is_model or entrant.is_free or entrant.settings is None:
            continue
        wanted = (
            [] if entrant.price else ["price_in= and price_out= (dollars for a million tokens)"]
        )
        if not entrant.settings.max_tokens:
            wanted.append("max_tokens= (the most output in one reply)")
        if wanted:
            raise InputError(
                f"--budget needs to know what {entrant.name} can cost. Enter it with "
                f"{', and '.join(wanted)}."
            )
