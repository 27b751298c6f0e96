"""Telling from a server's token counts that it left out part of a prompt without saying so.

Ollama drops the oldest messages until the rest fit, so the board goes first. If the system prompt
and the last message are still too long, it cuts them to the size of the context, or to half of it.
"""

import json
import math
import re

from pydantic_core import to_json

from llm_arena.game.messages import Message, Reply, Request, ToolResult, Usage, UserMessage
from llm_arena.providers.adapters.wire import safe_arguments
from llm_arena.providers.reasoning import unsigned

# Our prompts run to about three characters a token. These leave room for any tokenizer.
_MOST_CHARACTERS_A_TOKEN = 4
_IMPLAUSIBLE_CHARACTERS_A_TOKEN = 6
_SMALLEST_CONTEXT = 2048
_NEAR = 8  # tokens
_MORE_TEXT = 100  # characters, which cannot leave a count as it was
_MARKS_A_MESSAGE = 40  # the most tokens that a chat template puts round one
_LONG_THINKING = 1000  # characters
_LONG_TEXT, _LONG_CALLS = 400, 1000  # characters
_END_OF_THINKING = re.compile(r"</think(?:ing)?>|\[/THINK\]|<channel\|>")  # within the text


class TruncationDetector:
    """Compares the input counts of one seat's requests with each other, and with what was sent."""

    def __init__(self) -> None:
        self._latest = (0, 0)  # the characters and tokens of the last whole prompt
        self._counts_thinking = False  # whether thinking that is sent back has been seen to count
        self._counts_text: bool | None = None  # the same for text beside calls, once it is known
        self._hides_output = False  # whether a reply has counted more tokens than it shows
        self._largest = 0  # count, which the context is known to hold

    def evidence(self, request: Request, reply: Reply) -> str | None:
        """Why the reply must have been written without the whole prompt, if it must."""
        count = reply.usage.input_tokens if reply.usage else 0
        # The system prompt is always kept, so a smaller count is not one of the prompt.
        if count * _IMPLAUSIBLE_CHARACTERS_A_TOKEN < len(request.system) or not count:
            return None
        sent, step = characters(request), _last_step(request, reply)
        too_few = count * _MOST_CHARACTERS_A_TOKEN < sent
        is_other_prompt = step or abs(sent - self._latest[0]) >= _MORE_TEXT
        if _is_context_size(count) and (too_few or (is_other_prompt and count == self._latest[1])):
            return f"its count of input tokens stops at {count}"
        least = self._least_count(request, count, *step) if step else 0
        if count < (least := max(least, self._least_with_text(request, reply, count))):
            return f"it counted {count} input tokens where at least {least} were sent"
        self._latest, self._largest = (sent, count), max(self._largest, count)
        shown = length(reply) + len(reply.thinking) + _MARKS_A_MESSAGE * (1 + len(reply.calls))
        self._hides_output |= bool(reply.usage and reply.usage.output_tokens > shown)
        return None

    def _least_count(
        self, request: Request, count: int, last: Reply, usage: Usage, results: list[Message]
    ) -> int:
        """The smallest count that a request can have with its board, given the one before."""
        grown = count - usage.input_tokens
        if len(last.thinking) < max(_LONG_THINKING, 2 * usage.output_tokens):  # or only a summary
            return usage.input_tokens
        # Long thinking can add more than the board took away. Templates count all of it or none.
        without_thinking = sum(length(each) // 2 + _MARKS_A_MESSAGE for each in (last, *results))
        self._counts_thinking |= grown >= usage.output_tokens > without_thinking
        if not self._counts_thinking and grown <= without_thinking:
            return usage.input_tokens
        return usage.input_tokens + max(0, usage.output_tokens - _half_the_board(request))

    def _least_with_text(self, request: Request, reply: Reply, count: int) -> int:
        """The same, given the replies and their results, which can outweigh the board."""
        added = _since_comparable(request, reply)
        if not (added and isinstance(first := added[0], Reply) and first.usage):
            return 0
        before, replies = first.usage.input_tokens, [m for m in added if isinstance(m, Reply)]
        sizes = [(each, *self._tokens(each)) for each in replies]
        kept = sum(calls + (0 if each.calls else text) for each, text, calls, _ in sizes)
        beside = sum(text for each, text, _, _ in sizes if each.calls)
        told = sum(len(each.text) for each in added if not isinstance(each, Reply))
        expected = before + sum(likely for *_, likely in sizes) + told // _MOST_CHARACTERS_A_TOKEN
        # A count that stays under a context's size, which the whole prompt must have passed.
        size = max(_SMALLEST_CONTEXT, 1 << (max(count, self._largest) - 1).bit_length())
        passed = size < expected + _MARKS_A_MESSAGE * len(added)
        stays_under = passed and before < count <= expected - _half_the_board(request)
        if stays_under and not (beside and self._counts_text is False):
            return expected
        if beside:
            # Some templates leave out the text beside calls, and the count then grows by the rest.
            unshown = sum(len(each.text) for each in replies if each.calls)
            rest = (sum(map(length, added)) - unshown) // 2 + _MARKS_A_MESSAGE * len(added)
            if count - before > rest and not any(each.thinking for each in replies):
                self._counts_text = True
            elif self._counts_text is None and count - before < beside:
                self._counts_text = False
        return before + kept + (beside if self._counts_text else 0)

    def _tokens(self, reply: Reply) -> tuple[int, int, int]:
        """What a reply takes when sent back: the least for its text and calls, and likely in all.

        Short text and short calls count as 0.
        """
        text = len(_END_OF_THINKING.split(reply.text)[-1].strip())
        calls = sum(len(call.name) + len(_compact(safe_arguments(call))) for call in reply.calls)
        text, calls = text * (text >= _LONG_TEXT), calls * (calls >= _LONG_CALLS)
        if not ((usage := reply.usage) and text + calls):
            return 0, 0, 0
        shown, visible = length(reply) + len(reply.thinking), usage.output_tokens
        may_hide = self._hides_output or usage.reasoning_tokens or unsigned(reply) != reply
        if may_hide or shown < 2 * visible:  # the count of its output is then no guide
            visible = max(0, visible - usage.reasoning_tokens)
            least = likely = min(visible / (text + calls), 1 / _IMPLAUSIBLE_CHARACTERS_A_TOKEN)
        elif text + calls > 0.9 * shown:  # text may be split differently when it is read
            least, likely = 0.95 * visible / shown, visible / shown
        else:  # and differently from thinking
            least = likely = 0.7 * visible / shown
        return int(text * least), int(calls * least), int((text + calls) * likely)


def characters(request: Request) -> int:
    """The length of what a model must be shown. Some templates halve the tools' JSON."""
    tools = 0 if request.menu else len(to_json(request.tools, indent=0)) // 2
    return len(request.system) + tools + sum(len(each.text) for each in request.messages)


def is_undercounted(request: Request, reply: Reply) -> bool:
    """Whether a server counted less than half of what was sent."""
    counted = reply.usage.input_tokens if reply.usage else math.inf
    return counted * _IMPLAUSIBLE_CHARACTERS_A_TOKEN < characters(request)


def _is_context_size(count: int) -> bool:
    size = 1 << round(math.log2(count))
    return size >= _SMALLEST_CONTEXT and abs(count - size) <= _NEAR


def _last_step(request: Request, reply: Reply) -> tuple[Reply, Usage, list[Message]] | None:
    """The turn's last reply and its results, if the two requests' counts can be compared.

    They cannot after a user's message, at which templates drop earlier thinking, or if a router
    has changed to a server with another template.
    """
    results: list[Message] = []
    for message in reversed(request.messages):
        if isinstance(message, Reply) and message.usage and _origin(message) == _origin(reply):
            return message, message.usage, results
        if not isinstance(message, ToolResult):
            break
        results.append(message)
    return None


def _since_comparable(request: Request, reply: Reply) -> tuple[Message, ...]:
    """The messages added since the latest request whose count cannot since have fallen.

    After a nudge, that is the first request since the user's message before it, as no later
    thinking was in it for a template to drop.
    """
    messages = request.messages
    nudged = isinstance(messages[-1], UserMessage)
    for index in range(len(messages) - 1, 0, -1):
        message = messages[index]
        if isinstance(message, Reply) and _origin(message) != _origin(reply):
            break
        if isinstance(message, Reply) and (
            not nudged or isinstance(messages[index - 1], UserMessage)
        ):
            return messages[index:]
    return ()


def _compact(arguments: str) -> str:
    """The shortest form in which a template may write a call's arguments."""
    return json.dumps(json.loads(arguments), ensure_ascii=False, separators=(",", ":"))


def _half_the_board(request: Request) -> int:
    return len(request.messages[0].text) // (2 * _MOST_CHARACTERS_A_TOKEN)


def _origin(reply: Reply) -> tuple[object, object]:
    return reply.model, (reply.raw or {}).get("provider")


def length(message: Message) -> int:
    """The characters of a message's text and calls."""
    calls = message.calls if isinstance(message, Reply) else ()
    return len(message.text) + sum(len(call.written) for call in calls)
