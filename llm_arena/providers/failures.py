"""Judging a failed request by its status and body: whose fault it is, and whether to try again."""

import json
import math
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from enum import StrEnum, auto

from llm_arena.game.messages import Reply
from llm_arena.providers.wordings import error_verdicts


class Failure(StrEnum):
    OUTAGE = auto()
    RATE_LIMIT = auto()
    NO_CAPACITY = auto()  # in the flex tier, where that is usual
    TIMEOUT = auto()
    UNREACHABLE = auto()
    BAD_KEY = auto()
    NO_MONEY = auto()
    REJECTED = auto()
    TOO_LARGE = auto()  # for the account's rate limit, however long it waits
    PROMPT_CUT = auto()
    NO_TOOLS = auto()
    CACHE_FULL = auto()  # on a server that shares its context between requests
    # The rest can be the model's own doing, though they arrive as errors.
    CONTEXT_FULL = auto()
    MALFORMED = auto()
    DECLINED = auto()


class ProviderError(Exception):
    """A request brought no reply that can be played."""

    def __init__(
        self, kind: Failure, detail: str, *, status: int | None = None, reply: Reply | None = None
    ) -> None:
        super().__init__(detail)
        self.kind = kind
        self.status = status
        self.reply = reply  # if one came
        self.request = 0  # its id
        self.body = ""
        self.wait: float | None = None  # seconds, if the server asked for a delay
        self.is_final = False  # whether the server said that trying again cannot help
        self.seconds = 0.0  # for which the request lived

    @property
    def may_be_billed(self) -> bool:
        """Whether the model may have run. An error status, or no connection, says it did not."""
        if self.reply or self.kind in (Failure.TIMEOUT, Failure.MALFORMED, Failure.DECLINED):
            return True
        return self.kind is Failure.OUTAGE and self.status in (None, 200)


class OptionRefusedError(ProviderError):
    """The server refused something that play does not need, and the adapter now leaves it out."""


_BAD_KEY = re.compile(r"API_KEY_INVALID|invalid_api_key|authentication_error")
_RETRY_DELAY = re.compile(r"retryDelay\W+([0-9]+(?:\.[0-9]+)?)s")


def judge(status: int, body: str, headers: Mapping[str, str] | None = None) -> ProviderError:
    """`status` is 200 for a success whose body holds an error, or no reply at all."""
    named = {key.lower(): value for key, value in (headers or {}).items()}
    wait = _asked_wait(body, named)
    kind = _kind(*(_error_within(body) if status == 200 else (status, body)), wait)
    detail = f"HTTP {status}: {_message(body) or 'an empty body'}"
    error = ProviderError(kind, detail, status=status)
    error.body, error.wait = body, wait
    error.is_final = named.get("x-should-retry") == "false" or kind is Failure.NO_TOOLS
    return error


def _kind(status: int, body: str, wait: float | None) -> Failure:
    said = error_verdicts(body)
    # Money that is only tied up in other requests comes back, unlike money that is spent.
    if status == 402 and (Failure.RATE_LIMIT in said or (wait and not said)):
        return Failure.RATE_LIMIT
    # The first that holds is the verdict. Errors of the first two kinds quote the model's text,
    # which must not be able to pass for another error.
    signs = {
        Failure.MALFORMED: False,
        Failure.DECLINED: False,
        Failure.NO_MONEY: status == 402,
        Failure.TOO_LARGE: status == 413 and "rate_limit" in body,
        Failure.NO_CAPACITY: False,
        Failure.RATE_LIMIT: status == 429,
        Failure.CACHE_FULL: False,
        Failure.CONTEXT_FULL: False,
        Failure.PROMPT_CUT: False,
        Failure.NO_TOOLS: False,
        Failure.BAD_KEY: status in (401, 403) or _BAD_KEY.search(body),
        Failure.REJECTED: False,
        Failure.TIMEOUT: status in (408, 504, 524),
        Failure.OUTAGE: status in (200, 409, 498) or status >= 500,  # 498: Groq is full
    }
    return next((kind for kind, sign in signs.items() if sign or kind in said), Failure.REJECTED)


def _error_within(body: str) -> tuple[int, str]:
    """The error in a success's body, without any of the model's text that came with it."""
    with suppress(ValueError, TypeError, KeyError, IndexError, AttributeError, RecursionError):
        fields = json.loads(body)
        if fields.keys() & {"error", "choices", "output", "content"}:
            error = fields.get("error") or (fields.get("choices") or [{}])[0].get("error")
            code = error.get("code") if isinstance(error, dict) else None
            return code if code in (402, 429) else 200, json.dumps(error)  # as from OpenRouter
    return 200, body


def causes(error: BaseException) -> list[BaseException]:
    """The error, and then each one behind it. The SDKs wrap the real cause, some of them twice."""
    chain: list[BaseException] = []
    cause: BaseException | None = error
    while cause is not None and cause not in chain:
        chain.append(cause)
        cause = cause.__cause__ or cause.__context__
    return chain


def no_response(error: BaseException) -> ProviderError:
    """For a request that got no status."""
    chain = causes(error)
    names = " ".join(type(each).__name__ for each in chain)
    detail = next((str(each) for each in reversed(chain) if str(each)), names)
    if re.search(r"ConnectError|ConnectTimeout|ClientConnector|ConnectionRefused", names):
        return ProviderError(Failure.UNREACHABLE, f"no connection ({detail})")
    if "Timeout" in names:
        return ProviderError(Failure.TIMEOUT, "no reply in time")
    return ProviderError(Failure.OUTAGE, f"the connection broke ({detail})")


def _message(body: str) -> str:
    with suppress(ValueError, TypeError, KeyError, RecursionError):
        error = json.loads(body)["error"]
        return error if isinstance(error, str) else str(error["message"])
    return body


def _asked_wait(body: str, headers: Mapping[str, str]) -> float | None:
    for header, seconds in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            if math.isfinite(wait := float(headers[header]) * seconds):
                return max(0, wait)
    with suppress(KeyError, ValueError, TypeError):
        return max(0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    delay = _RETRY_DELAY.search(body)
    return float(delay[1]) if delay else None
