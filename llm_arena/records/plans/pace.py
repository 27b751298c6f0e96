"""How fast a run is played, as a tournament file gives it and a plan stores it."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

_Count = Annotated[int, Field(gt=0)]
Rate = Annotated[float, Field(gt=0)]


class _Written(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", strict=True, allow_inf_nan=False)


class ProviderLimits(_Written):
    concurrency: _Count | None = None  # requests at once
    requests_per_minute: Rate | None = None
    tokens_per_minute: Rate | None = None


class Pace(_Written):
    """How fast the games are played, which has no bearing on how they come out."""

    concurrency: _Count = 32  # games with a model in them
    workers: _Count | None = None
    providers: dict[str, ProviderLimits] = {}
