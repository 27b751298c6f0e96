"""What tokens cost. An unknown price is unknown, never 0."""

import json
import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from pydantic import BaseModel, ConfigDict, Field, NonNegativeFloat

from llm_arena.conversation import Usage
from llm_arena.providers.base import Settings

_MILLION = 1_000_000
_TICKS_A_DOLLAR = 10**10
_MINUTES_A_DAY = 24 * 60
_STANDARD_TIERS = ("auto", "default", "standard", "standard_only", "on_demand")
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


class OffPeak(BaseModel):
    """Lower rates, and when they hold."""

    model_config = ConfigDict(frozen=True)

    rates: Rates
    minutes: tuple[tuple[int, int], ...]  # from and until, counted from Monday 00:00 UTC

    def holds(self, at: datetime) -> bool:
        at = at.astimezone(UTC)
        minute = (at.weekday() * 24 + at.hour) * 60 + at.minute
        return any(start <= minute < end for start, end in self.minutes)


class Price(BaseModel):
    model_config = ConfigDict(frozen=True)

    tiers: tuple[Rates, ...]
    off_peak: OffPeak | None = None
    # If the rest are a service tier's: the standard rates, at which a request may yet be served.
    standard: tuple[Rates, ...] = Field(default=(), exclude_if=lambda tiers: not tiers)

    def as_served(self, body: dict[str, Any] | None) -> "Price":
        """The price of the reply with that body."""
        return Price(tiers=self.standard) if self.standard and is_standard(body) else self

    def cost(self, usage: Usage, at: datetime | None = None) -> float:
        """The cost of a request sent at that time, or else at the standard rates."""
        rates = _reached(self.tiers, usage.input_tokens)[-1]
        if self.off_peak and at and self.off_peak.holds(at):
            rates = self.off_peak.rates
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
            for tiers in filter(None, (self.tiers, self.standard))
            for rates in _reached(tiers, input_tokens)
        ) / _MILLION  # fmt: skip


def _reached(tiers: Sequence[Rates], input_tokens: int) -> list[Rates]:
    return [tiers[0], *(each for each in tiers[1:] if input_tokens > each.above_tokens)]


def is_standard(body: dict[str, Any] | None) -> bool:
    """Whether a reply says that it was served at the standard service tier."""
    return (body or {}).get("service_tier") in _STANDARD_TIERS


def reported_cost(body: dict[str, Any] | None) -> float | None:
    """The dollars that a reply's body says were billed, as OpenRouter's and xAI's do."""
    match (body or {}).get("usage"):
        case {"cost_in_usd_ticks": ticks} if _is_amount(ticks):
            return float(ticks / _TICKS_A_DOLLAR)
        # With the user's own key at the provider, `cost` is only OpenRouter's fee.
        case {"is_byok": True, "cost": fee, "cost_details": {"upstream_inference_cost": bill}}:
            return float(fee + bill) if _is_amount(fee) and _is_amount(bill) else None
        case {"is_byok": True}:
            return None
        case {"cost": dollars} if _is_amount(dollars):
            return float(dollars)
    return None


def _is_amount(value: Any) -> bool:
    return type(value) in (int, float) and 0 <= value < 1e18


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


def thinks_by_default(entry: dict[str, Any]) -> bool:
    """Whether a Claude model thinks unasked, so that asking for summaries changes nothing."""
    return bool(entry.get("thinking_on_by_default") or entry.get("thinking_always_on"))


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
    standard = _tiers(entry)
    if settings.tier is None or settings.tier in _STANDARD_TIERS:
        return Price(tiers=standard, off_peak=_off_peak(entry)) if standard else None
    suffix = f"_{settings.tier}"
    tiers = _tiers({key.removesuffix(suffix): entry[key] for key in entry if key.endswith(suffix)})
    return Price(tiers=tiers, standard=standard) if tiers else None


def _tiers(entry: dict[str, Any]) -> tuple[Rates, ...]:
    # The table also has zeros for models whose price it does not know.
    if not entry.get(_CATALOG_FIELDS["input"]) or not entry.get(_CATALOG_FIELDS["output"]):
        return ()
    steps = (re.fullmatch(r"input_cost_per_token_above_(\d+)k_tokens", key) for key in entry)
    return tuple(_rates(entry, k) for k in [0, *sorted(int(s[1]) for s in steps if s)])


def _off_peak(entry: dict[str, Any]) -> OffPeak | None:
    if not (offer := entry.get("off_peak_pricing")):
        return None
    zone = ZoneInfo(offer["weekday_timezone"]) if "weekday_timezone" in offer else UTC
    ahead = datetime.now(zone).utcoffset() or timedelta()
    minutes = {
        minute
        for window in [offer, *offer.get("windows", ())]
        for minute in _minutes(window, ahead // timedelta(minutes=1))
    }
    starts = sorted(minute for minute in minutes if minute - 1 not in minutes)
    ends = sorted(minute + 1 for minute in minutes if minute + 1 not in minutes)
    return OffPeak(rates=_rates(entry | offer, 0), minutes=tuple(zip(starts, ends, strict=True)))


def _minutes(window: dict[str, Any], ahead: int) -> Iterator[int]:
    """The minutes of the week in a window, whose weekdays are those of a zone `ahead` of UTC."""
    hours = window.get("hours_utc", ())
    for span in [hours] if isinstance(hours, str) else hours:
        start, end = (int(time[:2]) * 60 + int(time[3:]) for time in span.split("-"))
        length = (end - start) % _MINUTES_A_DAY or _MINUTES_A_DAY
        for minute in range(7 * _MINUTES_A_DAY):
            weekday = (minute + ahead) // _MINUTES_A_DAY % 7 + 1
            on_the_day = weekday in window.get("weekdays", [weekday])
            if on_the_day and (minute - start) % _MINUTES_A_DAY < length:
                yield minute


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
