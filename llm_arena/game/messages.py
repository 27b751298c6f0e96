"""What passes between the harness and a model, in a form that belongs to no provider."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, NonNegativeFloat, NonNegativeInt

# complete: the only stop on which calls run. continuing: the provider wants the request again.
Stop = Literal["complete", "cut_off", "declined", "malformed", "context_full", "continuing"]


class _Recorded(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class ToolCall(_Recorded):
    id: str = ""
    name: str
    arguments: str  # as the model wrote them, valid JSON or not
    slips: tuple[str, ...] = ()  # slips of form that the adapter put right

    @property
    def written(self) -> str:
        return f"{self.name} {self.arguments}"


def assistant_message(calls: Sequence[ToolCall]) -> dict[str, Any]:
    """Calls as one message in the Chat Completions format, which `Env.step` takes."""
    functions = ({"name": call.name, "arguments": call.arguments} for call in calls)
    written = [
        {"id": f"call{number:05}", "type": "function", "function": function}
        for number, function in enumerate(functions, 1)
    ]
    return {"role": "assistant", "content": "", "tool_calls": written}


class Usage(_Recorded):
    """The tokens of one request. Cache reads and writes are input, and reasoning is output."""

    input_tokens: NonNegativeInt
    output_tokens: NonNegativeInt
    cached_tokens: NonNegativeInt = 0
    cache_write_tokens: NonNegativeInt = 0
    reasoning_tokens: NonNegativeInt = 0


class Reply(_Recorded):
    """A model's answer to one request."""

    request: NonNegativeInt | None = None  # its id, if the harness sent one
    stop: Stop = "complete"
    text: str = ""
    thinking: str = ""
    calls: tuple[ToolCall, ...] = ()
    model: str | None = None  # as the server names it
    usage: Usage | None = None
    cost: NonNegativeFloat | None = None
    cost_reported: bool = False  # whether the cost is the server's own figure, and not the price's
    seconds: NonNegativeFloat = 0
    raw: dict[str, Any] | None = None  # the provider's own body, from which history is sent back

    @property
    def is_from_code(self) -> bool:
        """Whether an agent's code wrote it, so that no provider's body holds it."""
        return self.raw is None and self.stop == "complete"


@dataclass(frozen=True)
class UserMessage:
    text: str


@dataclass(frozen=True)
class ToolResult:
    call_id: str
    text: str
    is_error: bool


Message = UserMessage | Reply | ToolResult


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    parameters: dict[str, Any]


@dataclass(frozen=True)
class Menu:
    """For constrained decoding: a question, and each legal call under the words that make it."""

    question: str
    calls: dict[str, ToolCall]


@dataclass(frozen=True, kw_only=True)
class Request:
    """All that a model is sent at once."""

    system: str
    tools: tuple[ToolSpec, ...]
    messages: tuple[Message, ...]
    menu: Menu | None = None
