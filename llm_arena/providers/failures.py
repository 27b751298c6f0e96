"""Judging a failed request by its status and body: whose fault it is, and whether to try again."""

import json
import math
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from enum import StrEnum, auto


class Failure(StrEnum):
    OUTAGE = auto()
    RATE_LIMIT = auto()
    TIMEOUT = auto()
    UNREACHABLE = auto()
    BAD_KEY = auto()
    NO_MONEY = auto()
    REJECTED = auto()
    # The rest are the model's own doing, though they arrive as errors.
    CONTEXT_FULL = auto()
    MALFORMED = auto()


class ProviderError(Exception):
    def __init__(
        self, kind: Failure, detail: str, *, status: int | None = None, wait: float | None = None
    ) -> None:
        super().__init__(detail)
        self.kind = kind
        self.status = status
        self.wait = wait  # seconds, if the server asked for a delay
        self.seconds = 0.0  # for which the request lived

    @property
    def may_be_billed(self) -> bool:
        """Whether the model may have run. An error status, or no connection, says it did not."""
        if self.kind in (Failure.TIMEOUT, Failure.MALFORMED):
            return True
        return self.kind is Failure.OUTAGE and self.status in (None, 200)


_OVERFLOW = re.compile(
    r"context_length_exceeded|prompt is too long|maximum context length is|exceed_context_size"
    r"|exceeds the available context size|exceeds the maximum number of tokens allowed"
    r"|exceeds the context window|ContextWindowExceededError",
    re.IGNORECASE,
)
_NO_MONEY = re.compile(
    r"insufficient_quota|credit_balance_exhausted|(spend|usage)\w*_limit_(exceeded|reached)"
    r"|credit balance is too low|quotaId\W+[\w-]*PerDay"
    # LiteLLM drops OpenAI's code and keeps its sentence. Gemini's per-minute limit has the same
    # sentence, and is told apart by its quotaId.
    r"|\A(?!.*(quotaId|retryDelay)).*exceeded your current quota",
    re.IGNORECASE | re.DOTALL,
)
# From Groq, Gemini, Ollama and llama-server.
_MALFORMED = re.compile(
    r"tool_use_failed|MALFORMED_FUNCTION_CALL|error parsing tool call|Failed to parse tool call"
)
_BAD_KEY = re.compile(r"API_KEY_INVALID|invalid_api_key|authentication_error")
_RETRY_DELAY = re.compile(r"retryDelay\W+([0-9]+(?:\.[0-9]+)?)s")


def judge(status: int, body: str, headers: Mapping[str, str] | None = None) -> ProviderError:
    """`status` is 200 for a success whose body holds an error, or no reply at all."""
    if _MALFORMED.search(body):
        kind = Failure.MALFORMED
    elif status == 402 or _NO_MONEY.search(body):
        kind = Failure.NO_MONEY
    elif status == 429 or (status == 413 and "rate_limit" in body):  # Groq uses both
        kind = Failure.RATE_LIMIT
    elif _OVERFLOW.search(body):
        kind = Failure.CONTEXT_FULL
    elif status in (401, 403) or _BAD_KEY.search(body):
        kind = Failure.BAD_KEY
    elif status in (408, 504, 524):
        kind = Failure.TIMEOUT
    elif status in (200, 409) or status >= 500:
        kind = Failure.OUTAGE
    else:
        kind = Failure.REJECTED
    detail = f"HTTP {status}: {_message(body) or 'an empty body'}"
    return ProviderError(kind, detail, status=status, wait=_asked_wait(body, headers or {}))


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
    named = {key.lower(): value for key, value in headers.items()}
    for header, seconds in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            if math.isfinite(wait := float(named[header]) * seconds):
                return max(0, wait)
    with suppress(KeyError, ValueError, TypeError):
        return max(0, parsedate_to_datetime(named["retry-after"]).timestamp() - time.time())
    delay = _RETRY_DELAY.search(body)
    return float(delay[1]) if delay else None
