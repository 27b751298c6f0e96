"""A server that drops the oldest messages until a prompt fits, as Ollama does."""

import json

from llm_arena.prompting.tokens import count_tokens
from tests.support import script
from tests.support.server import Say

THOUGHT = "Let me see which of my units can reach that tile. "  # 12 tokens


class Ollama:
    """A hook for a Server. `blind` has the number of each request that lost its board."""

    def __init__(self, context, thinking=0, *, counts_thinking=True):
        self.context, self.blind, self._requests = context, [], 0
        self._thinking, self._counts_thinking = THOUGHT * (thinking // 12), counts_thinking

    def __call__(self, body):
        self._requests += 1
        system, *messages = body["messages"]
        replies = sum(each["role"] == "assistant" for each in messages)
        calls = script.one_at_a_time(messages[0]["content"], replies)
        fixed = self._tokens(system) + count_tokens(json.dumps(body["tools"]))
        sizes = [self._tokens(each) for each in messages]
        if fixed + sum(sizes) > self.context:
            self.blind.append(self._requests)
        while len(sizes) > 1 and fixed + sum(sizes) > self.context:
            sizes.pop(0)

        def edit(reply):
            message = reply["choices"][0]["message"]
            del message["reasoning_content"], message["reasoning_details"]
            message["reasoning"] = self._thinking
            reply["usage"] = {
                "prompt_tokens": min(self.context, fixed + sum(sizes)),
                "completion_tokens": self._tokens(message, written=True),
            }

        return Say(calls, edit=edit)

    def _tokens(self, message, *, written=False):
        calls = [call["function"] for call in message.get("tool_calls", ())]
        thinking = message.get("reasoning", "") if written or self._counts_thinking else ""
        text = thinking + (message.get("content") or "") + (json.dumps(calls) if calls else "")
        return count_tokens(text) + 4
