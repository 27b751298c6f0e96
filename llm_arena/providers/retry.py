"""The one retry policy. The SDKs' own are switched off, or they would multiply with it."""

import random
from asyncio import sleep
from collections import Counter
from collections.abc import Awaitable, Callable

from tenacity import AsyncRetrying, RetryCallState, retry_if_exception_type

from llm_arena.conversation import Reply
from llm_arena.providers.failures import Failure, ProviderError

FIRST_WAIT = 0.25
LONGEST_WAIT = 20.0
LONGEST_ASKED_WAIT = 120.0  # a server that asks for more gets a pause instead
# Asking again after a timeout favours short thinking, so it is done sparingly.
TIMEOUT_RETRIES = 2
# An address that has never answered is more likely wrong than down.
FIRST_CONTACT_RETRIES = 3

_PASSING = (Failure.OUTAGE, Failure.RATE_LIMIT, Failure.TIMEOUT, Failure.UNREACHABLE)


async def with_retries(
    attempt: Callable[[], Awaitable[Reply]],
    *,
    retries: int,
    has_answered: bool,
    on_failure: Callable[[ProviderError, float | None], None],
) -> Reply:
    """`on_failure` hears of each failure and the wait that follows it, or None for the last."""
    most = dict.fromkeys(_PASSING, retries) | {Failure.TIMEOUT: TIMEOUT_RETRIES}
    if not has_answered:
        most[Failure.UNREACHABLE] = FIRST_CONTACT_RETRIES
    seen: Counter[Failure] = Counter()

    def wait(state: RetryCallState) -> float:
        asked = _error(state).wait
        backoff = min(LONGEST_WAIT, FIRST_WAIT * 2.0 ** min(state.attempt_number - 1, 20))
        return backoff * random.uniform(0.75, 1) if asked is None else asked

    def stop(state: RetryCallState) -> bool:
        error = _error(state)
        seen[error.kind] += 1
        stopping = (
            state.attempt_number > retries
            or seen[error.kind] > most.get(error.kind, 0)
            or state.upcoming_sleep > LONGEST_ASKED_WAIT
        )
        on_failure(error, None if stopping else state.upcoming_sleep)
        return stopping

    policy = AsyncRetrying(
        retry=retry_if_exception_type(ProviderError),
        wait=wait,
        stop=stop,
        sleep=sleep,
        reraise=True,
    )
    return await policy(attempt)


def _error(state: RetryCallState) -> ProviderError:
    error = state.outcome.exception() if state.outcome else None
    assert isinstance(error, ProviderError)
    return error
