"""What the adapters share in reading replies and sending them back."""

import json
import re
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from itertools import count
from typing import Any

from pydantic import ValidationError

from llm_arena.game.messages import Reply, Request, ToolCall, Usage
from llm_arena.providers.base import Settings, dig, without_none
from llm_arena.providers.failures import judge, no_response
from llm_arena.providers.keys import scrub
from llm_arena.providers.service_tiers import TIER_HEADERS, served_tier
from llm_arena.support.files import MOST_RECORD_DEPTH, check_depth

Body = dict[str, Any]

CLAUDE_SUMMARIES = {"type": "adaptive", "display": "summarized"}
_SECONDS_TO_CONNECT = 15
# What servers leave on a tool's name, as in `functions.move<|channel|>commentary`.
_PARSER_LEFTOVERS = re.compile(r"^\s*functions\.|<\|.*", re.DOTALL)


def extra_body(settings: Settings, **fields: Any) -> Body:
    """The fields to pass as `extra_body`. An SDK is slow to convert long typed arguments."""
    return merged(without_none(**fields), settings.extra)


def merged(fields: Body, extra: Body) -> Body:
    """The fields with `extra` laid over them. Objects are merged, unless their `type` differs."""
    result = fields | extra
    for key, value in extra.items():
        ours = fields.get(key)
        both = isinstance(ours, dict) and isinstance(value, dict)
        if both and value.get("type") in (None, dig(ours, "type")):
            result[key] = merged(fields[key], value)
    return result


def timeouts(settings: Settings, sdk: Any) -> Any:
    return sdk.Timeout(settings.timeout, connect=min(settings.timeout, _SECONDS_TO_CONNECT))


async def fetch(call: Awaitable[Any], sdk: Any) -> str:
    """The body of a `with_raw_response` call. The SDKs' own parsing checks nothing."""
    try:
        response = (await call).http_response
    except sdk.APIStatusError as error:
        raise judge(error.status_code, error.response.text, error.response.headers) from None
    except sdk.APIConnectionError as error:
        raise no_response(error) from None
    # Only the body is recorded, and a reply's cost must follow from its record.
    for header in TIER_HEADERS:
        with suppress(KeyError, ValueError, TypeError, RecursionError):
            named = {"service_tier": response.headers[header]}
            if not served_tier(body := json.loads(response.text)):
                return json.dumps(body | named)
    return str(response.text)


def read_reply(text: str, key_env: str | None, reader: Callable[[Body], Reply | None]) -> Reply:
    """The reply in a provider's body. Anything else, such as HTML, counts as an outage."""
    text = scrub(text, key_env)
    if reply := parse_reply(text, reader):
        return reply
    raise judge(200, text)


def parse_reply(text: str, reader: Callable[[Body], Reply | None]) -> Reply | None:
    """The reply in a JSON body, or None if it holds none that a transcript could keep."""
    with suppress(ValueError, TypeError, KeyError, IndexError, AttributeError, RecursionError):
        # Half a surrogate pair is valid JSON, but could not be sent back in a request.
        encodable = json.dumps(json.loads(text), ensure_ascii=False).encode(errors="replace")
        body = json.loads(encodable)
        check_depth(body, MOST_RECORD_DEPTH - 10)  # the transcript must be able to hold it
        return reader(body)
    return None


def read_calls(request: Request, calls: Iterable[tuple[Any, Any, Any]]) -> tuple[ToolCall, ...]:
    """From (id, name, arguments). Empty or repeated ids are replaced, so results can be matched."""
    earlier = (message for message in request.messages if isinstance(message, Reply))
    taken = {call.id for reply in earlier for call in reply.calls}
    spare_ids = (f"call{number:05}" for number in count(1))  # Mistral takes nine letters or digits
    offered, read = {tool.name for tool in request.tools}, []
    for call_id, name, arguments in calls:
        while not isinstance(call_id, str) or not call_id or call_id in taken:
            call_id = next(spare_ids)
        taken.add(call_id)
        slips: tuple[str, ...] = ()
        if arguments is None:
            arguments = ""
        elif not isinstance(arguments, str):
            arguments, slips = json.dumps(arguments), ("arguments_not_text",)
        name = str(name or "")
        if name not in offered and (bare := _PARSER_LEFTOVERS.sub("", name).strip()) in offered:
            name, slips = bare, (*slips, "tool_name_form")
        read.append(ToolCall(id=call_id, name=name, arguments=arguments, slips=slips))
    return tuple(read)


def safe_arguments(call: ToolCall) -> str:
    """Anything but a JSON object in the history would make every later request fail."""
    text = call.arguments
    with suppress(ValueError, RecursionError):
        if isinstance(value := json.loads(text), str):
            text = value
        if isinstance(value := json.loads(text), dict):
            json.dumps(value, allow_nan=False, ensure_ascii=False).encode()
            return text
    return "{}"


def safe_name(call: ToolCall) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", call.name)[:64] or "unnamed"


def read_usage(input_tokens: Any, output_tokens: Any, **parts: Any) -> Usage | None:
    """None if the totals are missing. No request has an input of 0, so that is missing too."""
    with suppress(ValidationError):
        usage = Usage(
            input_tokens=input_tokens, output_tokens=output_tokens, **without_none(**parts)
        )
        return usage if usage.input_tokens else None
    return None
