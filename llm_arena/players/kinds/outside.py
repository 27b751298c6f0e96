"""The kinds of player whose moves come from outside the harness."""

from typing import Any

from llm_arena.players.kinds.base import PlayerKind, Recorded
from llm_arena.support.text import fingerprint


class HumanKind(PlayerKind):
    name = form = "human"
    is_outside = is_guest = is_person = True

    def identity(self, name: str, model: str, odds: int) -> dict[str, Any]:
        return {"fingerprint": fingerprint([self.name, name])}

    def describe(self, entrant: Recorded) -> str:
        return "a person"


class McpKind(PlayerKind):
    name = form = "mcp"
    options, templates = ("name", "prompt", "memory"), ("agent",)
    is_prompted = is_outside = is_guest = uses_stdio = True

    def describe(self, entrant: Recorded) -> str:
        return "an agent over MCP"


class ExternalKind(PlayerKind):
    """A seat that the caller of an Env plays."""

    name = "external"
    is_prompted = is_outside = True

    def describe(self, entrant: Recorded) -> str:
        return "played through an Env"
