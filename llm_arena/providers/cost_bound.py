"""The most that a request can have cost, given how long it has lived.

A request that was filtered, lost its connection or was on its way at a kill counts against the
budget with its input, and the output that it had time for.
"""

from typing import NamedTuple

from llm_arena.game.messages import Reply
from llm_arena.providers.base import Settings
from llm_arena.providers.prices import Price
from llm_arena.providers.service_tiers import served_tier

_UNMEASURED_SPEED = 1000  # tokens a second
_SPEED_MARGIN = 1.5
# A shorter or quicker reply shows the server's delay, and not its speed.
_TOKENS_TO_MEASURE, _SECONDS_TO_MEASURE = 200, 1.0
_SECONDS_TO_READ = 1.0  # the least in which a model is taken to read a whole prompt


class CostBound(NamedTuple):
    """In dollars: for the whole request, for its input, and for each second of output."""

    worst: float
    input: float
    a_second: float
    tier: str = ""  # that of the worst case, if it is not the one asked for

    def after(self, seconds: float) -> float:
        read = self.input * min(1, seconds / _SECONDS_TO_READ)
        return round(min(self.worst, read + self.a_second * seconds), 10)


class OutputSpeed:
    """How fast one model can write and run up a bill, judging by its replies so far."""

    def __init__(self) -> None:
        self._fastest = 0.0
        # A reported cost or an unlisted tier may be above the price, which is then no bound.
        self._markup, self._least_rate = 1.0, 0.0
        self._has_tiers: bool | None = None  # whether a reply has named one, once there is a reply

    def note(self, reply: Reply, price: Price | None, settings: Settings) -> None:
        if reply.raw:
            self._has_tiers = self._has_tiers or served_tier(reply.raw) is not None
        if not (usage := reply.usage):
            return
        if usage.output_tokens >= _TOKENS_TO_MEASURE and reply.seconds >= _SECONDS_TO_MEASURE:
            self._fastest = max(self._fastest, usage.output_tokens / reply.seconds)
        if price and reply.cost:
            sizes, has_tiers = (usage.input_tokens, usage.output_tokens), bool(self._has_tiers)
            if most := price.most(*sizes, settings, has_tiers=has_tiers)[0]:
                self._markup = max(self._markup, reply.cost / most)
            else:
                tokens = max(1, usage.input_tokens + usage.output_tokens)
                self._least_rate = max(self._least_rate, reply.cost / tokens)

    def bound(self, price: Price, size: int, max_tokens: int, settings: Settings) -> CostBound:
        def most(output: int) -> tuple[float, str]:
            cost, tier = price.most(size, output, settings, has_tiers=self._has_tiers is not False)
            return max(self._markup * cost, self._least_rate * (size + output)), tier

        (worst, tier), (read, _) = most(max_tokens), most(0)
        speed = _SPEED_MARGIN * self._fastest or _UNMEASURED_SPEED
        return CostBound(worst, read, (worst - read) / max_tokens * speed, tier)
