"""What tokens cost. An unknown price is unknown, never 0."""

import json
import math
import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from functools import cache
from importlib.util import find_spec
from operator import itemgetter
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

from pydantic import BaseModel, ConfigDict, Field, NonNegativeFloat

from llm_arena.game.messages import Usage
from llm_arena.providers.base import Settings
from llm_arena.providers.service_tiers import STANDARD, served_tier, surcharges, tier_name

_MILLION = 1_000_000
_TICKS_A_DOLLAR = 10**10
_MINUTES_A_DAY = 24 * 60
# Times the standard rates, for a tier whose rates are not listed. These are OpenAI's.
_USUAL_FACTORS = {"flex": 0.5, "priority": 2.0, "ultrafast": 6.0}
_USUAL_CLAUDE_SURCHARGES = {"us": 1.1}
_ANY_OTHER = "*"
_NOT_SERVICE_TIERS = ("batches", "decisions")  # other APIs, which the table lists in the same way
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


class TierPrice(BaseModel):
    """The rates of a service tier that a reply may name."""

    model_config = ConfigDict(frozen=True)

    name: str
    rates: tuple[Rates, ...]
    reserved: bool = True  # whether a budget allows for it, if the provider chooses the tier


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
    service_tiers: tuple[TierPrice, ...] = Field(default=(), exclude_if=lambda tiers: not tiers)
    # What multiplies any of these if a reply names it, such as Claude's `fast` or `us`.
    surcharges: tuple[tuple[str, NonNegativeFloat], ...] = Field(
        default=(), exclude_if=lambda named: not named
    )

    def as_served(self, body: dict[str, Any] | None) -> "Price":
        """The price of the reply with that body."""
        price, tier = self, served_tier(body)
        others = {each.name: each.rates for each in self.service_tiers}
        if tier == STANDARD and self.standard:
            price = Price(tiers=self.standard)
        elif tier and tier != STANDARD and (rates := others.get(tier, others.get(_ANY_OTHER))):
            price = Price(tiers=rates)
        factor = math.prod(factor for name, factor in self.surcharges if name in surcharges(body))
        return price if factor == 1 else Price(tiers=_times(price.tiers, factor))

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

    def most(
        self, input_tokens: int, output_tokens: int, asked: Settings, *, has_tiers: bool = True
    ) -> tuple[float, str]:
        """The most that a request of at most that size can cost, and in which tier not asked for.

        A server that may have tiers is taken to have a `priority` one, listed or not.
        """
        possible = [("", self.tiers), ("", self.standard)]
        for each in self.service_tiers if asked.tier in (None, "auto") else ():
            if each.reserved or (each.name == _ANY_OTHER and has_tiers):
                possible.append((each.name.replace(_ANY_OTHER, "priority"), each.rates))
        # A workspace can set the region, but only a request can ask for speed.
        is_fast = asked.extra.get("speed") == "fast"
        factor = math.prod(max(1, by) for name, by in self.surcharges if is_fast or name != "fast")

        def most(rates: Rates) -> float:
            read = input_tokens * max(rates.input, rates.cached, rates.cache_write)
            written = output_tokens * max(rates.output, rates.reasoning or 0)
            return (read + written) * factor / _MILLION

        costs = (
            (most(rates), name)
            for name, tiers in possible
            if tiers
            for rates in _reached(tiers, input_tokens)
        )
        return max(costs, key=itemgetter(0))

    def with_service_tiers(self, today: "Price | None") -> "Price":
        """The same, with the other tiers of today's price, or else the usual ones."""
        usual = Price(tiers=self.tiers, service_tiers=_other_tiers(self.standard or self.tiers, {}))
        return (today or usual).model_copy(update={k: v for k, v in self if v or k == "off_peak"})


def _reached(tiers: Sequence[Rates], input_tokens: int) -> list[Rates]:
    return [tiers[0], *(each for each in tiers[1:] if input_tokens > each.above_tokens)]


def _times(tiers: Sequence[Rates], factor: float) -> tuple[Rates, ...]:
    def scaled(rates: Rates) -> Rates:
        known = rates.model_dump(include=set(_CATALOG_FIELDS), exclude_none=True)
        return rates.model_copy(update={k: round(v * factor, 9) for k, v in known.items()})

    return tuple(map(scaled, tiers))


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
    if kind in ("gemini", "openrouter"):  # the table has their models under their names
        entry = _catalog().get(f"{kind}/{model}", {})
    return dict(entry) if str(entry.get("litellm_provider")).startswith(provider) else {}


def listed_providers() -> set[str]:
    return {str(entry.get("litellm_provider")) for entry in _catalog().values()}


def thinks_by_default(entry: dict[str, Any]) -> bool:
    """Whether a Claude model thinks unasked, so that asking for summaries changes nothing."""
    return bool(entry.get("thinking_on_by_default") or entry.get("thinking_always_on"))


def find_price(kind: str, model: str, settings: Settings) -> Price | None:
    """A player's price in the tier that it asks for, and in each other that may serve it."""
    entry = _as_billed(catalog_entry(kind, model), settings)
    asked = tier_name(settings.tier) or STANDARD
    if settings.tier == "auto" and kind == "litellm" and model.startswith("gemini/"):
        asked = "priority"  # as LiteLLM sends it
    listed, extras = _listed_tiers(entry), entry.get("provider_specific_entry", {})
    if given := _given_rates(settings):
        # It is the price of what is asked for. The other tiers keep their proportion to that.
        factors = {name: r[0].output / listed[STANDARD][0].output for name, r in listed.items()}
        if not listed and kind == "anthropic":
            factors, extras = {"priority": 1}, _USUAL_CLAUDE_SURCHARGES
        standard = _times(given, 1 / (_USUAL_FACTORS | factors).get(asked, 1))
        listed = {name: _times(standard, factor) for name, factor in factors.items()}
        listed |= {STANDARD: standard, asked: given}
        extras = {name: extras[name] for name in extras if name not in settings.extra.values()}
    if asked not in listed:
        return None
    standard = listed.pop(STANDARD)
    return Price(
        tiers=listed.get(asked, standard),
        off_peak=_off_peak(entry) if asked == STANDARD and not given else None,
        standard=() if asked == STANDARD else standard,
        service_tiers=_other_tiers(standard, listed),
        surcharges=tuple(sorted(extras.items())),
    )


def _other_tiers(
    standard: tuple[Rates, ...], listed: dict[str, tuple[Rates, ...]]
) -> tuple[TierPrice, ...]:
    """The listed tiers, and what is assumed of any other that a reply may name."""
    assumed = {
        "flex": standard,
        "ultrafast": _times(standard, _USUAL_FACTORS["ultrafast"]),
        _ANY_OTHER: listed.get("priority") or _times(standard, _USUAL_FACTORS["priority"]),
    }
    return tuple(
        TierPrice(name=name, rates=rates, reserved=name in listed)
        for name, rates in (assumed | listed).items()
    )


def _given_rates(settings: Settings) -> tuple[Rates, ...]:
    if settings.price_in is None or settings.price_out is None:
        return ()
    # Where a cache price is not given, assume the dearer of those in use.
    cached, written = settings.price_cached, settings.price_cache_write
    rates = Rates(
        input=settings.price_in,
        output=settings.price_out,
        cached=settings.price_in if cached is None else cached,
        cache_write=settings.price_in * 1.25 if written is None else written,
    )
    return (rates,)


def _as_billed(entry: dict[str, Any], settings: Settings) -> dict[str, Any]:
    """A model's entry, with the rates that its address and its options bring."""
    if re.search(r'"ttl": "1h"', json.dumps(settings.extra)):
        entry = entry | {k.replace("_above_1hr", ""): entry[k] for k in entry if "_above_1hr" in k}
    # As in LiteLLM's calculator, cached input at Fireworks is half price unless it is listed.
    if entry.get("litellm_provider") == "fireworks_ai" and _CATALOG_FIELDS["input"] in entry:
        entry = {_CATALOG_FIELDS["cached"]: entry[_CATALOG_FIELDS["input"]] / 2} | entry
    region, _, host = (urlsplit(settings.base_url or "").hostname or "").partition(".")
    uplift = entry.get(f"regional_processing_uplift_multiplier_{region}")
    if uplift and host == "api.openai.com":
        entry = entry | {
            key: entry[key] * uplift
            for key in entry
            if re.search("token_cost|cost_per_.*token", key)
        }
    return entry


def _listed_tiers(entry: dict[str, Any]) -> dict[str, tuple[Rates, ...]]:
    """The rates of each service tier in a model's entry, by name."""
    if not (standard := _tiers(entry)):
        return {}
    listed = {STANDARD: standard}
    if entry.get("litellm_provider") == "anthropic":
        listed["priority"] = standard  # it is capacity that was bought beforehand
    for key in entry:
        named = re.fullmatch(r"output_cost_per_token_([a-z]+)", key)
        if named and named[1] not in _NOT_SERVICE_TIERS and entry[key]:
            listed[named[1]] = _tiers(_in_tier(entry, named[1])) or standard
    return listed


def _in_tier(entry: dict[str, Any], tier: str) -> dict[str, Any]:
    """An entry with a tier's rates. Any that it lacks are standard, raised if it is dearer."""
    output = _CATALOG_FIELDS["output"]
    factor = max(1, entry[f"{output}_{tier}"] / entry[output])
    fields = "|".join(_CATALOG_FIELDS.values())
    standard = {
        k: entry[k] * factor for k in entry if re.fullmatch(rf"({fields})(_above_\d+k_tokens)?", k)
    }
    if entry.get(_CATALOG_FIELDS["reasoning"]) == entry[output]:
        del standard[_CATALOG_FIELDS["reasoning"]]
    return standard | {
        k.removesuffix(f"_{tier}"): entry[k] for k in entry if k.endswith(f"_{tier}")
    }


def _tiers(entry: dict[str, Any]) -> tuple[Rates, ...]:
    """The rates for each length of input."""
    if ranges := entry.get("tiered_pricing"):
        found = [(each["range"][0], _tiers(each)) for each in ranges]
        if all(rates for _, rates in found):
            return tuple(r[0].model_copy(update={"above_tokens": int(low)}) for low, r in found)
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
