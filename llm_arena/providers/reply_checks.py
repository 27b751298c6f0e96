"""Refusing replies that show a broken server rather than a model's play, before they are played."""

import re
from dataclasses import dataclass

from llm_arena.game.messages import Reply, Request
from llm_arena.providers.failures import Failure, ProviderError
from llm_arena.providers.truncation import TruncationDetector, is_undercounted

_NUDGES = 2  # after which a model that can call tools is expected to have done so
# The marks with which chat templates begin a call.
_CALL_MARK = re.compile(r"<\W{0,2}(tool\W?_?call|function)|\[TOOL_|<\|python_tag|to=functions\.")


@dataclass
class ToolSupport:
    """Whether a model's server has been seen to parse a call. The model's games share it."""

    seen: bool = False


class ReplyChecks:
    """Checks the replies of one seat in one game."""

    def __init__(self, tools: ToolSupport, *, may_truncate: bool) -> None:
        self._tools = tools
        self._truncation = TruncationDetector() if may_truncate else None

    def note(self, reply: Reply) -> None:
        """Learn from a reply that was played."""
        self._tools.seen |= bool(reply.calls) or reply.stop == "malformed"

    def check(self, request: Request, reply: Reply) -> None:
        """Raise ProviderError if the reply must not be played."""
        if _nothing_generated(reply):
            raise ProviderError(Failure.OUTAGE, "HTTP 200: no token was generated", reply=reply)
        if self._truncation and (evidence := self._truncation.evidence(request, reply)):
            raise ProviderError(Failure.PROMPT_CUT, evidence, reply=reply)
        # After one parsed call, replies without any are the model's own fault.
        if not (self._tools.seen or reply.calls) and (sign := _sign_of_no_tools(request, reply)):
            raise ProviderError(Failure.NO_TOOLS, sign, reply=reply)


def _is_blank(reply: Reply) -> bool:
    silent = not (reply.calls or reply.text.strip())
    return silent and reply.stop in ("complete", "cut_off")


def _nothing_generated(reply: Reply) -> bool:
    """A model that chooses to say nothing still generates the token that ends its reply."""
    generated = reply.thinking.strip() or (reply.usage and reply.usage.output_tokens)
    return _is_blank(reply) and not generated


def _sign_of_no_tools(request: Request, reply: Reply) -> str | None:
    replies = [*(each for each in request.messages if isinstance(each, Reply)), reply]
    if not request.tools or len(replies) <= _NUDGES or reply.stop == "malformed":
        return None
    if any(_holds_a_call(request, each) for each in replies):
        return "it has only written its calls as text"
    if all(_is_blank(each) and each.stop == "complete" for each in replies):
        return "all its replies have come back empty"
    if is_undercounted(request, reply):
        return "the server counts too few input tokens to have shown it the tools"
    return None


def _holds_a_call(request: Request, reply: Reply) -> bool:
    """Whether a reply has a tool's name written as code, and not as a word in a sentence."""
    names = "|".join(re.escape(tool.name) for tool in request.tools)
    as_code = rf"""\b({names})(\(|\s*\{{)|(["=>]|:\s*'|call:)({names})\b["'<>{{\n]"""
    labelled = rf"(?i:functions\.|\b(action|tool|function|name)\W{{0,3}}:\W{{0,3}})({names})\b"
    # A parser of reasoning can take the call for part of that.
    marked = _CALL_MARK.search(reply.text + reply.thinking)
    return bool(marked or re.search(f"{as_code}|{labelled}", reply.text))
