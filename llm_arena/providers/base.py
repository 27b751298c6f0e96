"""What every adapter takes and gives."""

from typing import Any, Literal, Protocol

from pydantic import BaseModel, ConfigDict, Field

from llm_arena.game.messages import Reply, Request

Memory = Literal["none", "notes", "recent"]
ServiceTier = Literal["flex", "priority", "default", "auto"]


class Provider(Protocol):
    async def send(self, request: Request, settings: "Settings") -> Reply:
        """One attempt. Raises ProviderError for anything that is not the model's doing.

        `settings` are the player's, but for what had to change so that the request is accepted.
        """

    async def close(self) -> None: ...


class Settings(BaseModel):
    """A model player's options. What is None is not sent."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    base_url: str | None = None
    key_env: str | None = None
    effort: str | None = None
    max_tokens: int | None = Field(default=None, gt=0)
    temperature: float | None = Field(default=None, ge=0)
    service_tier: ServiceTier | None = Field(default=None, exclude_if=lambda tier: tier is None)
    extra: dict[str, Any] = {}
    memory: Memory = "notes"  # of earlier turns; it shapes the prompt, and is not sent
    tools: Literal["native", "text"] = Field(default="native", exclude_if=lambda t: t == "native")
    timeout: float = Field(default=900, gt=0)
    retries: int = Field(default=10, ge=0)
    # Dollars for a million tokens.
    price_in: float | None = Field(default=None, ge=0)
    price_out: float | None = Field(default=None, ge=0)
    price_cached: float | None = Field(default=None, ge=0)
    price_cache_write: float | None = Field(default=None, ge=0)

    @property
    def tier(self) -> object:
        """The service tier that is asked for, by the option or in `extra`."""
        return self.extra.get("service_tier", self.service_tier)

    def affecting_play(self) -> dict[str, Any]:
        """The options that were set and that make it another entrant."""
        shaping = {"effort", "max_tokens", "temperature", "extra", "memory", "tools"}
        return self.model_dump(include=shaping, exclude_defaults=True)

    def without_thinking(self) -> "Settings":
        """The same, but asking for no reasoning."""
        asks = ("thinking", "reasoning", "reasoning_effort")
        extra = {key: value for key, value in self.extra.items() if key not in asks}
        return self.model_copy(update={"effort": None, "extra": extra})

    def overridden(self) -> str | None:
        """An option that `extra` would replace, so that the record of it would be untrue."""
        for option in ("temperature", "service_tier"):
            if getattr(self, option) is not None and option in self.extra:
                return option
        holders = [self.extra.get(key, {}) for key in ("reasoning", "output_config")]
        replaced = any(not isinstance(each, dict) or "effort" in each for each in holders)
        return "effort" if self.effort and (replaced or "reasoning_effort" in self.extra) else None


def without_none(**fields: Any) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value is not None}


def dig(value: Any, *keys: str) -> Any:
    """A nested field, or None if any level is missing or null."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value
