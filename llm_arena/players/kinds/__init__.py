"""The kinds of player. A new one is a module with a subclass of PlayerKind, and a line in KINDS."""

from llm_arena.players.kinds.base import PlayerKind, UnknownKind
from llm_arena.players.kinds.models import HostedKind, LocalKind
from llm_arena.players.kinds.outside import ExternalKind, HumanKind, McpKind
from llm_arena.players.kinds.scripted import BotKind, JudgeKind, PythonKind
from llm_arena.providers.registry import HOSTED

KINDS = {
    each.name: each
    for each in (
        BotKind(),
        *(HostedKind(name, api) for name, api in HOSTED.items()),
        LocalKind(),
        HumanKind(),
        McpKind(),
        ExternalKind(),
        PythonKind(),
        JudgeKind(),
    )
}


def kind_of(name: str) -> PlayerKind:
    return KINDS.get(name) or UnknownKind(name)
