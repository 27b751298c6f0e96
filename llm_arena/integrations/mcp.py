"""One Seat, offered over MCP on standard input and output."""

import asyncio
import json
from collections.abc import Callable
from importlib.metadata import version
from typing import Any

from mcp import types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server

from llm_arena.game.messages import ToolCall
from llm_arena.game.turns.calls import QUESTIONS
from llm_arena.runs.match.mcp_seat import READERS, McpSeat
from llm_arena.runs.match.session import MatchResult, MatchSession, pause
from llm_arena.support.errors import ArenaError


async def serve(
    session: MatchSession, seat: int, on_result: Callable[[MatchResult], None]
) -> MatchResult | None:
    """Offer a seat until the client leaves. Gives None if it never played.

    Clients start their servers long before they use them, so the game begins with the first call.
    They also kill them, so `on_result` is given the result at once.
    """
    session.guests[seat] = agent = McpSeat(session.loop.conversations[seat])
    game: asyncio.Task[MatchResult] | None = None

    async def play() -> MatchResult:
        try:
            result = await session.play()
        except ArenaError as error:
            agent.close(finished=False, winners=(), reason=str(error))
            raise
        on_result(result)
        finished = result.status == "finished"
        agent.close(finished=finished, winners=result.winners, reason=result.reason)
        return result

    async def list_tools(context: ServerRequestContext[Any], _: object) -> types.ListToolsResult:
        return types.ListToolsResult(
            tools=[
                types.Tool(
                    name=tool.name,
                    description=tool.description,
                    input_schema=tool.parameters,
                    annotations=types.ToolAnnotations(
                        read_only_hint=tool.name in (*READERS, *QUESTIONS), open_world_hint=False
                    ),
                )
                for tool in agent.tools
            ]
        )

    async def call_tool(
        context: ServerRequestContext[Any], request: types.CallToolRequestParams
    ) -> types.CallToolResult:
        nonlocal game
        if game is None and request.name != "rules":
            game = asyncio.create_task(play())
        client = context.session.client_params
        answer = await agent.call(
            ToolCall(name=request.name, arguments=json.dumps(request.arguments or {})),
            client=f"{client.client_info.name} {client.client_info.version}" if client else None,
        )
        return types.CallToolResult(
            content=[types.TextContent(text=answer.text)], is_error=answer.is_error
        )

    server = Server(
        "llm-arena",
        version=version("llm-arena"),
        instructions=agent.instructions,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )
    async with stdio_server() as (reading, writing):
        await server.run(reading, writing, server.create_initialization_options())
    return None if game is None else await pause(game, "The MCP client left.")
