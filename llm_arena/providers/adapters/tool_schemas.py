"""Sending tools in the form that a Chat Completions server takes.

Groq refuses an empty `required` list, and some chat templates cannot do without one. The two forms
mean the same to a model.
"""

import re
from collections.abc import Awaitable, Callable

from llm_arena.game.messages import Reply, Request
from llm_arena.providers.adapters import chat_format
from llm_arena.providers.adapters.wire import Body
from llm_arena.providers.failures import ProviderError

# A template's failure, in llama-server's words and in Jinja's.
_REQUIRED_IS_MISSING = re.compile(r"parameters\W+required|attribute 'required'|type Undefined")


class ToolSchemas:
    """Leaves out empty `required` lists, unless one server has been found to need them."""

    def __init__(self, *, whole: bool = False) -> None:
        self._whole = whole

    async def send(
        self, request: Request, post: Callable[[Request, list[Body]], Awaitable[Reply]]
    ) -> Reply:
        """Post a request with its tools. One that a template fails on has cost nothing."""
        if not self._whole:
            try:
                return await post(request, chat_format.tools_to_send(request.tools))
            except ProviderError as error:
                if error.may_be_billed or not _REQUIRED_IS_MISSING.search(error.body):
                    raise
        reply = await post(request, chat_format.tools(request.tools))
        self._whole = True
        return reply
