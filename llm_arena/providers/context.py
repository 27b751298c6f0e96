"""Fitting requests into a server's context, and deciding whose fault it is when one does not fit.

An overflow is the model's only if its own turn's output caused it, on a request that would not fit
even alone. Many servers count `max_tokens` against the context, and some share the context between
requests, so a refused request is sent again with a lower limit, or with no other beside it.
"""

import re

from llm_arena.game.messages import Reply, Request
from llm_arena.providers.failures import Failure, ProviderError
from llm_arena.providers.truncation import characters, length

_LEAST_LIMIT = 64  # tokens, which are enough for one call
ROOM_FOR_A_TURN = 2048  # tokens; a server that allows fewer after a turn's prompt is at fault
_MARGIN = 8  # tokens, since servers differ on whether a request may fill the context exactly
_FEWEST_CHARACTERS_A_TOKEN = 2
_NEARLY = 0.9  # of a limit, since some servers round the count of a reply that reached it
_WORTH_ASKING_AGAIN = 1.1  # times the limit at which a reply was cut off, if it is a guess

# Where errors name the two sizes. `wordings.csv` has an example of each.
_CONTEXT_SIZE = (
    r"(?:context|model|prompt) (?:length|size|window)(?: is| of)?(?: only)? \(?#",
    r"max_model_len=(?:max_total_tokens=)?#",
    r"(?:must be <=|limit is|token limit:|tokens allowed) \(?#",
    r"context limit: \d+ \+ \d+ > #",
    r"# maximum",
    r"\bn_ctx\W{1,4}#",
    r"input length should be \[1, ?#",
)
_PROMPT_SIZE = (
    r"# (?:in (?:the messages|your prompt)|tokens from the input|of text input|`inputs`)",
    r"# input tokens",
    r"(?:too long:|context limit:|resulted in|current length is) #",
    r"(?:request|input|input token count) \(#",
    r"\bn_prompt_tokens\W{1,4}#",
)


class ContextWindow:
    """What one seat has learned of its server's context."""

    def __init__(self, max_tokens: int | None, *, may_be_shared: bool) -> None:
        self.max_tokens, self.may_be_shared = max_tokens, may_be_shared
        self.size: int | None = None  # once the server is known to count `max_tokens` against it


class Fitting:
    """The search for a way to send one request: with what `limit`, and whether `alone`."""

    def __init__(self, window: ContextWindow, request: Request) -> None:
        self._window, self._request = window, request
        self._size = window.size
        self._refused: int | None = None  # the lowest limit that did not fit
        self._cut_off = 0  # the highest limit that fitted, but was too low for the reply
        self.limit, self.alone = window.max_tokens, False
        if self.limit and (room := self._likely_room()) >= ROOM_FOR_A_TURN:
            self.limit = min(self.limit, room)

    @property
    def is_lowered(self) -> bool:
        return self.limit != self._window.max_tokens

    def check(self, reply: Reply) -> None:
        """Raise ProviderError for a reply that was cut off through no fault of the model's."""
        if reply.stop not in ("cut_off", "context_full"):
            return
        if self._reached_limit(reply) and not self.is_lowered:
            return
        if self._higher_limit(reply) or self._turn_size(reply) < ROOM_FOR_A_TURN:
            after = f" after {reply.usage.output_tokens} tokens" if reply.usage else ""
            raise ProviderError(Failure.CONTEXT_FULL, f"a reply was cut off{after}", reply=reply)

    def adjust(self, error: ProviderError) -> bool:
        """Change how the request is sent after an overflow. Gives False if nothing is left."""
        if error.reply:
            higher = self._higher_limit(error.reply)
            self._cut_off, self.limit = self.limit or 0, higher or self.limit
            return bool(higher)
        self._size = _named(_CONTEXT_SIZE, error.body) or self._size
        prompt = _named(_PROMPT_SIZE, error.body)
        if self._size and prompt and self._size - prompt - _MARGIN < _LEAST_LIMIT:
            return False
        # A named size and a limit explain the overflow. Without them, other requests may be why.
        explained = self._size and self.limit
        go_alone = self._window.may_be_shared and not (self.alone or explained)
        self.alone |= go_alone
        if lower := self._lower_limit(prompt):
            self._refused, self.limit, self._window.size = self.limit, lower, self._size
        return bool(lower) or go_alone

    def is_models_fault(self, error: ProviderError) -> bool:
        """Whether the turn's own output is why a request cannot be made to fit."""
        prompt = _named(_PROMPT_SIZE, error.body)
        if self._size and prompt and self._size - prompt >= ROOM_FOR_A_TURN:
            return False  # by the server's own count it fits
        # The server is to blame, unless the turn would have filled an adequate context too.
        return not error.reply and self._turn_size(prompt=prompt or 0) >= ROOM_FOR_A_TURN

    def _turn_size(self, *newest: Reply, prompt: int = 0) -> int:
        """The tokens of the turn's replies and their results. `prompt` is a server's count."""
        first, size, written = 0, 0, 0
        for message in (*self._request.messages[1:], *newest):
            if isinstance(message, Reply) and (usage := message.usage):
                first, written = first or usage.input_tokens, written + usage.output_tokens
                size = usage.input_tokens + usage.output_tokens - first
            else:
                size += length(message) // _FEWEST_CHARACTERS_A_TOKEN
        return max(size, written, prompt - first if first else 0)

    def _reached_limit(self, reply: Reply) -> bool:
        """Whether a reply stopped at the limit that was sent, and not at one of the server's."""
        if reply.stop != "cut_off" or not self.limit:
            return False
        # With no count, unseen reasoning may have used the limit up.
        return not reply.usage or reply.usage.output_tokens >= _NEARLY * self.limit

    def _likely_room(self) -> int:
        """The room for a reply, with the prompt's size guessed on the high side."""
        known, text = 0, characters(self._request)
        for message in self._request.messages:
            if isinstance(message, Reply) and message.usage:
                known, text = message.usage.input_tokens + message.usage.output_tokens, 0
            elif known:
                text += len(message.text)
        return (self._size or 0) - known - text // _FEWEST_CHARACTERS_A_TOKEN - 16 * _MARGIN

    def _lower_limit(self, prompt: int | None) -> int | None:
        size, limit = self._size, self.limit
        if limit and self._cut_off:
            return (limit + self._cut_off) // 2 if limit > self._cut_off else None
        # vLLM stops counting one token past what would fit, so that count says nothing.
        if size and prompt and (limit is None or prompt + limit > size + 1):
            return size - prompt - _MARGIN
        if limit is None:
            return None
        room = self._likely_room()
        lower = room if ROOM_FOR_A_TURN <= room < limit else min(limit, size or limit) // 2
        return lower if lower >= _LEAST_LIMIT else None

    def _higher_limit(self, reply: Reply) -> int | None:
        """A limit that may fit and would give a cut-off reply more room, if any."""
        if not (self.is_lowered and self.limit and self._reached_limit(reply)):
            return None
        most = self._refused - 1 if self._refused else self._window.max_tokens or self.limit
        if self._size and reply.usage:
            room = self._size - reply.usage.input_tokens - _MARGIN
            if room <= most or not self._refused:
                return min(room, most) if room > self.limit else None
        higher = (self.limit + most) // 2 if self._refused else most
        return higher if higher > _WORTH_ASKING_AGAIN * self.limit else None


def _named(patterns: tuple[str, ...], body: str) -> int | None:
    """The number at the `#` of the first pattern that is in an error's body."""
    text = body.replace(r"\u003c", "<").replace(r"\u003e", ">")  # as Go writes JSON
    for pattern in patterns:
        if found := re.search(pattern.replace("#", r"\b(\d{1,9}(?:,\d{3})*)\b"), text, re.I):
            return int(found[1].replace(",", ""))
    return None
