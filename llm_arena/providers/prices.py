"""What tokens cost. An unknown price is unknown, never 0."""

import json
import re
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, NonNegativeFloat

from llm_arena.conversation import Usage
from llm_arena.providers.base import Settings

_MILLION = 1_000_000
_CATALOG_FIELDS = {
    "input": "input_cost_per_token",
    "output": "output_cost_per_token",
    "reasoning": "output_cost_per_reasoning_token",
    "cached": "cache_read_input_token_cost",
    "cache_write": "cache_creation_input_token_cost",
}


class Rates(BaseModel):
    """Dollars for a million tokens, in a request with more input than `above_tokens`."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    input: NonNegativeFloat
    output: NonNegativeFloat
    cached: NonNegativeFloat
    cache_write: NonNegativeFloat
    reasoning: NonNegativeFloat | None = None  # if it differs from other output
    above_tokens: int = 0


class Price(BaseModel):
    model_config = ConfigDict(frozen=True)

    tiers: tuple[Rates, ...]

    def cost(self, usage: Usage) -> float:
        rates = self._reached(usage.input_tokens)[-1]
        fresh = max(0, usage.input_tokens - usage.cached_tokens - usage.cache_write_tokens)
        dollars = (
            fresh * rates.input
            + usage.cached_tokens * rates.cached
            + usage.cache_write_tokens * rates.cache_write
            + usage.output_tokens * rates.output
        )
        if rates.reasoning is not None:
            dollars += usage.reasoning_tokens * (rates.reasoning - rates.output)
        return max(0, dollars) / _MILLION

    def most(self, input_tokens: int, output_tokens: int) -> float:
        """The most that a request of at most that size can cost."""
        return max(
            input_tokens * max(rates.input, rates.cached, rates.cache_write)
            + output_tokens * max(rates.output, rates.reasoning or 0)
            for rates in self._reached(input_tokens)
        ) / _MILLION  # fmt: skip

    def _reached(self, input_tokens: int) -> list[Rates]:
        return [
            self.tiers[0],
            *(each for each in self.tiers[1:] if input_tokens > each.above_tokens),
        ]


@cache
def _catalog() -> dict[str, Any]:
    """LiteLLM's table of models, read without the seconds that importing it takes."""
    spec = find_spec("litellm")
    if spec is None or spec.origin is None:
        return {}
    path = Path(spec.origin).with_name("model_prices_and_context_window_backup.json")
    return dict(json.loads(path.read_bytes())) if path.is_file() else {}


def catalog_entry(kind: str, model: str) -> dict[str, Any]:
    """What is known of a model, or nothing. Another provider's namesake does not count."""
    provider = "openai" if kind == "chat" else kind
    if kind == "litellm":
        if model in _catalog():
            return dict(_catalog()[model])
        provider, _, model = model.partition("/")
    entry = _catalog().get(model, {})
    return dict(entry) if str(entry.get("litellm_provider")).startswith(provider) else {}


def find_price(kind: str, model: str, settings: Settings) -> Price | None:
    if settings.price_in is not None and settings.price_out is not None:
        # Where a cache price is not given, assume the dearer of those in use.
        cached, written = settings.price_cached, settings.price_cache_write
        rates = Rates(
            input=settings.price_in,
            output=settings.price_out,
            cached=settings.price_in if cached is None else cached,
            cache_write=settings.price_in * 1.25 if written is None else written,
        )
        return Price(tiers=(rates,))
    entry = catalog_entry(kind, model)
    # The table also has zeros for models whose price it does not know.
    if not entry.get(_CATALOG_FIELDS["input"]) or not entry.get(_CATALOG_FIELDS["output"]):
        return None
    steps = (re.fullmatch(r"input_cost_per_token_above_(\d+)k_tokens", key) for key in entry)
    return Price(tiers=tuple(_rates(entry, k) for k in [0, *sorted(int(s[1]) for s in steps if s)]))


def _rates(entry: dict[str, Any], thousands: int) -> Rates:
    def rate(key: str) -> float | None:
        per_token = entry.get(f"{key}_above_{thousands}k_tokens", entry.get(key))
        return None if per_token is None else round(per_token * _MILLION, 9)

    rates = {name: rate(key) for name, key in _CATALOG_FIELDS.items()}
    for name in ("cached", "cache_write"):
        rates[name] = rates["input"] if rates[name] is None else rates[name]
    if entry.get(_CATALOG_FIELDS["reasoning"]) in (0, entry[_CATALOG_FIELDS["output"]]):
        rates["reasoning"] = None
    return Rates.model_validate({**rates, "above_tokens": thousands * 1000})
