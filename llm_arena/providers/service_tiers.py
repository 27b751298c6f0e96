"""Reading which service tier served a reply, wherever its provider says so."""

from typing import Any

from llm_arena.providers.base import dig

STANDARD = "standard"
TIER_HEADERS = ("x-gemini-service-tier", "x-amzn-bedrock-service-tier")
SURCHARGE_FIELDS = ("speed", "inference_geo")  # of Claude's usage

_TIER_FIELDS = (
    ("service_tier",),  # OpenAI, Groq and LiteLLM
    ("usage", "service_tier"),  # Anthropic
    ("serviceTier", "type"),  # Bedrock
    ("usageMetadata", "serviceTier"),  # Gemini
    ("usageMetadata", "trafficType"),  # Vertex AI
    ("usage", "extra_properties", "google", "traffic_type"),  # its Chat Completions API
)
_ALIASES = {
    **dict.fromkeys(("auto", "default", "standard_only", "on_demand", "unspecified"), STANDARD),
    "fast": "priority",
}
_PREFIXES = ("service_tier_", "traffic_type_", "on_demand_")


def tier_name(word: object) -> str | None:
    """The one name for a tier that providers spell in several ways."""
    if not (word and isinstance(word, str)):
        return None
    name = word.lower()
    for prefix in _PREFIXES:
        name = name.removeprefix(prefix)
    return _ALIASES.get(name, name)


def served_tier(body: Any) -> str | None:
    return next(filter(None, (tier_name(dig(body, *path)) for path in _TIER_FIELDS)), None)


def surcharges(body: Any) -> list[object]:
    """What a reply says of its speed and region, either of which may cost more."""
    return [dig(body, "usage", field) for field in SURCHARGE_FIELDS]
