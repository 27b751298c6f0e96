"""An OpenEnv server on loopback: `python -m llm_arena.integrations.openenv`."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from llm_arena.env import Env
from llm_arena.players.kinds.outside import ExternalKind
from llm_arena.prompting.packs import DEFAULT_PACK
from llm_arena.runs.envs.game import Message, Observation
from llm_arena.support.errors import ArenaError
from llm_arena.support.extras import require_extra

require_extra("openenv", "The OpenEnv server")

import uvicorn  # noqa: E402
from openenv.core import env_server  # noqa: E402
from pydantic import ConfigDict, Field  # noqa: E402
from starlette.responses import PlainTextResponse  # noqa: E402
from starlette.types import ASGIApp, Receive, Scope, Send  # noqa: E402

_MOST_SESSIONS = 256


class AssistantMessage(env_server.Action):
    """An assistant message. Each of its tool_calls is {"name": ..., "arguments": {...}}."""

    # Under verifiers a model writes this as text, and the game must answer whatever it writes.
    model_config = ConfigDict(extra="ignore", json_schema_extra={"required": ["tool_calls"]})

    content: Any = None
    tool_calls: Any = Field(default=None, json_schema_extra={"type": "array"})

    def to_message(self) -> Message:
        calls = self.tool_calls or []
        if not (isinstance(calls, list) and all(isinstance(each, dict) for each in calls)):
            return {"content": calls if isinstance(calls, str) else json.dumps(calls)}
        calls = [call if "function" in call else {"function": call} for call in calls]
        return {"content": self.content, "tool_calls": calls}


class NewMessages(env_server.Observation):
    """What the player has not yet been sent, in the Chat Completions format."""

    messages: list[Message]  # from `reset`, the system prompt too
    tools: list[Message]  # only from `reset`
    new_turn: bool  # whether the last message begins a turn, so that earlier turns can be dropped
    refusals: dict[str, str]
    reason: str | None


class ArenaEnvironment(env_server.Environment):
    """One client's games."""

    SUPPORTS_CONCURRENT_SESSIONS = True

    def __init__(self, new_env: Callable[[], Env]) -> None:
        super().__init__()
        self._env, self._state = new_env(), env_server.State()

    @property
    def state(self) -> env_server.State:
        return self._state

    def reset(
        self, seed: int | None = None, episode_id: str | None = None, **more: Any
    ) -> NewMessages:
        seen = self._env.reset(seed, **more)
        self._state = env_server.State(episode_id=episode_id)
        return _observation(seen, seen.messages, seen.tools)

    def step(self, action: AssistantMessage, timeout_s: float | None = None) -> NewMessages:
        seen = self._env.step(action.to_message())
        self._state.step_count += 1
        asked = [m for m in seen.messages[-1:] if m["role"] == "user" and not seen.done]
        return _observation(seen, [*seen.results, *asked], [])

    def close(self) -> None:
        self._env.close()


def _observation(seen: Observation, messages: list[Message], tools: list[Message]) -> NewMessages:
    return NewMessages(
        messages=messages,
        tools=tools,
        new_turn=len(seen.messages) == 2 and not seen.done,
        refusals=seen.refusals,
        reason=seen.reason,
        done=seen.done,
        reward=seen.rewards[seen.seat],
    )


def _closed_to_pages(app: ASGIApp) -> ASGIApp:
    """Any page in a browser may open a WebSocket to loopback. Only browsers send an Origin."""

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        is_page = b"origin" in dict(scope.get("headers", ()))
        await (PlainTextResponse("Not for browsers.", 403) if is_page else app)(
            scope, receive, send
        )

    return guarded


def serve(
    opponent: Annotated[str | None, typer.Option(help="By default, bot:greedy.")] = None,
    seat: Annotated[int, typer.Option(min=1, max=2, help="The client's.")] = 1,
    positions: Annotated[bool, typer.Option("--positions", help="In place of games.")] = False,
    map: str | None = None,
    max_turns: int | None = None,
    rules: str | None = None,
    prompt: str = DEFAULT_PACK,
    name: Annotated[str, typer.Option(help="The client's, in the records.")] = ExternalKind.name,
    out: Annotated[Path | None, typer.Option(help="A folder for the games' records.")] = None,
    port: Annotated[int, typer.Option(min=1, max=65535)] = 8000,
) -> None:
    """Serve games or positions to OpenEnv's clients, on 127.0.0.1."""
    players: list[str | None] = [] if positions and not opponent else [opponent or "bot:greedy"]
    players.insert(seat - 1, None)
    new_env = partial(
        Env, players, positions=positions, map=map, max_turns=max_turns, rules=rules,
        prompt=prompt, name=name, out=out and out / "game",
    )  # fmt: skip
    try:
        new_env()
    except ArenaError as error:
        raise typer.BadParameter(str(error)) from error
    app = env_server.create_fastapi_app(
        partial(ArenaEnvironment, new_env),
        AssistantMessage,
        NewMessages,
        max_concurrent_envs=_MOST_SESSIONS,
    )
    uvicorn.run(_closed_to_pages(app), host="127.0.0.1", port=port)


if __name__ == "__main__":
    typer.run(serve)
