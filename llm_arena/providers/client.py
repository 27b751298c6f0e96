"""Asking one model for a reply: the limits, the retries, the cost, and whose fault a failure is."""

import asyncio
import json
import random
import re
import time
from asyncio import sleep
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import NamedTuple, Protocol

from pydantic_core import to_json
from tenacity import AsyncRetrying, RetryCallState, retry_if_exception_type

from llm_arena.game.entries import Entry, FailureEntry, ReplyEntry, WarningEntry
from llm_arena.game.messages import Reply, Request
from llm_arena.providers import reasoning, text_calls
from llm_arena.providers.base import Provider, Settings
from llm_arena.providers.context import ContextWindow, Fitting
from llm_arena.providers.cost_bound import CostBound, OutputSpeed
from llm_arena.providers.failures import Failure, OptionRefusedError, ProviderError
from llm_arena.providers.keys import scrub
from llm_arena.providers.prices import Price, reported_cost
from llm_arena.providers.reply_checks import ReplyChecks
from llm_arena.providers.service_tiers import STANDARD, served_tier, tier_name
from llm_arena.providers.truncation import characters, is_undercounted
from llm_arena.support.errors import PausedError

FIRST_WAIT = 0.25
LONGEST_WAIT = 20.0
LONGEST_ASKED_WAIT = 120.0  # a server that asks for more gets a pause instead
# The flex tier is often full for minutes. That gets longer waits, and more than `retries` allows.
FIRST_FLEX_WAIT = 5.0
FLEX_PATIENCE = 3
LONGEST_FLEX_WAIT = 600.0  # if the server asks for more, it is tried again sooner
# Asking again after a timeout favours short thinking, so it is done sparingly.
TIMEOUT_RETRIES = 2
# A request that fails after this long was being worked on, so it counts as a timeout would.
LONG_REQUEST = 10.0
# An address that has never answered is more likely wrong than down.
FIRST_CONTACT_RETRIES = 3
# With the nudges before them, these give a model as many tries at a first call as a turn would.
NO_TOOLS_RETRIES = 2

_TRANSIENT = (
    Failure.OUTAGE,
    Failure.RATE_LIMIT,
    Failure.TIMEOUT,
    Failure.UNREACHABLE,
    Failure.CACHE_FULL,
)
# What a provider may add to the input: its instructions for tool use, and marks between messages.
_ADDED_TO_REQUEST = 1000
_ADDED_TO_MESSAGE = 20

TOOLS_CURE = (
    "Start vLLM with --enable-auto-tool-choice --tool-call-parser, SGLang with --tool-call-parser, "
    "or llama-server with --jinja and a chat template that has tools. On Ollama or LM Studio, "
    "choose a model that supports tools. Or start again with the option tools=text."
)
_CAUSES = {
    Failure.OUTAGE: ("the provider is failing", "Try again later."),
    Failure.RATE_LIMIT: ("the provider's rate limit is reached", "Try again later."),
    Failure.NO_CAPACITY: ("the flex tier has no room", "Try again later."),
    Failure.TIMEOUT: ("requests time out", "Try again later, or allow longer with --timeout."),
    Failure.UNREACHABLE: ("the server cannot be reached", "Check that it runs, and its base_url."),
    Failure.BAD_KEY: (
        "the key is refused",
        "Check the key; a base_url gets only one named by key_env=.",
    ),
    Failure.NO_MONEY: (
        "the account is out of credit or quota",
        "Add credit, or wait for the quota.",
    ),
    Failure.REJECTED: (
        "the request is rejected",
        "If the model's name or an option is wrong, correct it and start again in a new folder. "
        "Otherwise try resuming.",
    ),
    Failure.TOO_LARGE: (
        "one request is more than the account's limit for a minute",
        "It may count max_tokens. Raise the limit, or start again with a lower max_tokens=.",
    ),
    Failure.PROMPT_CUT: (
        "the server is cutting the prompt to fit its context",
        "Give it a larger one: for Ollama, restart it with OLLAMA_CONTEXT_LENGTH=32768 or more.",
    ),
    Failure.NO_TOOLS: ("the server is not set up for tool calls", TOOLS_CURE),
    Failure.CONTEXT_FULL: (
        "the server leaves too little room for this turn's prompt and a reply",
        "Give it a larger context, or raise the server's own limit on output.",
    ),
    Failure.CACHE_FULL: (
        "the context that the server shares between requests stays full",
        "Give it a larger context, or stop its other clients.",
    ),
}


class Claim(NamedTuple):
    """What a Limiter needs to know of a request."""

    cost: CostBound | None  # if that is known
    input_bytes: int
    max_tokens: int  # 0 if none is sent
    retries: int
    alone: bool = False  # whether it must be the only one at its provider


class Limiter(Protocol):
    """Decides when a game's requests may be sent."""

    async def acquire(self, seat: int, claim: Claim) -> int:
        """Wait until a request may go, and put it on record.

        Gives its id. Raises PausedError if it may not go.
        """


@dataclass(kw_only=True)
class ModelClient:
    """One seat's model, for one game. It may have several requests on their way at once."""

    name: str
    seat: int
    provider: Provider
    settings: Settings
    price: Price | None
    limiter: Limiter
    write: Callable[[Entry], None]
    checks: ReplyChecks
    context: ContextWindow
    address_cure: str = ""  # what to try if the server has no such API
    timed: bool = True  # a model in this process cannot be stopped part way, so it has no timeout
    may_drop_reasoning: bool = True  # if the provider refuses it
    speed: OutputSpeed = field(default_factory=OutputSpeed)  # shared with the model's other games
    _served: str | None = field(default=None, init=False)  # the model that the server last named
    _has_answered: bool = field(default=False, init=False)
    _reasoning_refused: int = field(default=0, init=False)  # of replies up to this request
    _warned_of: set[str] = field(default_factory=set, init=False)

    def note(self, reply: Reply) -> None:
        """Learn from one of the seat's replies: a new one, or one from before a resume."""
        self._served = reply.model or self._served
        self.checks.note(reply)
        self.speed.note(reply, self.price, self.settings)

    async def ask(self, request: Request, digest: str | None = None) -> Reply:
        """Get a reply, faulty or not, and record it with the `digest` of an Agent's prompt.

        Raises PausedError for a fault that is not the model's.
        """
        as_text = self.settings.tools == "text"
        reply = await self._ask(sent := text_calls.without_tools(request) if as_text else request)
        reply = text_calls.with_calls(request, reply) if as_text else reply
        self.write(ReplyEntry(self.seat, reply, digest))
        self._warn_of(sent, reply)
        self.note(reply)
        return reply

    async def _ask(self, request: Request) -> Reply:
        """A request that is refused for something that can be changed is sent again, changed."""
        fitting, settings = Fitting(self.context, request), self.settings
        overflow: ProviderError | None = None
        refusal: ProviderError | None = None  # for which the history's reasoning is left out
        while True:
            refused = refusal.request if refusal else self._reasoning_refused
            sent = reasoning.without_reasoning(request, refused)
            try:
                reply = await self._ask_with_retries(sent, settings, fitting)
            except OptionRefusedError as error:
                self.write(WarningEntry(self.seat, "option_refused", self._detail(error)))
            except ProviderError as error:
                if error.kind is Failure.CONTEXT_FULL and fitting.adjust(overflow := error):
                    continue
                if overflow and error.kind is Failure.REJECTED and "budget_tokens" in error.body:
                    overflow.request = error.request  # less room is left than Claude thinks in
                    return self._as_fault(overflow, fitting)
                if not (self.may_drop_reasoning and reasoning.is_refusal(error)):
                    return self._as_fault(error, fitting)
                if reasoning.without_reasoning(sent, error.request) != sent:
                    refusal = error
                elif "thinking block" in error.body and settings.without_thinking() != settings:
                    # Older Claude models think only in a turn whose thinking is all there.
                    settings = settings.without_thinking()
                else:
                    return self._as_fault(refusal or error, fitting)
            else:
                self._reasoning_refused = refused
                if refusal or settings != self.settings:
                    text = "the turn goes on without its earlier reasoning, which is refused"
                    text += ", and without thinking" if settings != self.settings else ""
                    self.write(WarningEntry(self.seat, "reasoning_dropped", text))
                if fitting.is_lowered:
                    text = f"max_tokens is lowered to fit the context, first to {fitting.limit}"
                    self._warn_once("max_tokens_lowered", text)
                return reply

    async def _ask_with_retries(
        self, request: Request, settings: Settings, fitting: Fitting
    ) -> Reply:
        bound, size, most = None, most_input_tokens(request), fitting.limit
        if self.price and most:
            bound = self.speed.bound(self.price, size, most, self.settings)
        if fitting.is_lowered:
            settings = settings.model_copy(update={"max_tokens": most})

        async def attempt() -> Reply:
            claim = Claim(bound, size, most or 0, settings.retries, fitting.alone)
            number, sent = await self.limiter.acquire(self.seat, claim), time.monotonic()
            try:
                self.checks.check(request, reply := await self._send(request, settings, number))
                fitting.check(reply)
            except ProviderError as error:
                error.request, error.seconds = number, time.monotonic() - sent
                fitting.alone |= error.kind is Failure.CACHE_FULL
                if settings.tier == "flex" and _is_turned_away(error):
                    error.kind = Failure.NO_CAPACITY
                raise
            return reply

        def record_failure(error: ProviderError, wait: float | None) -> None:
            kind, detail, wait = error.kind.value, self._detail(error), wait and round(wait, 3)
            entry = FailureEntry(self.seat, error.request, kind, detail, error.may_be_billed, wait)
            entry.outage, entry.charged = _is_outage(error), _charge(error, bound)
            self.write(entry)

        return await _with_retries(
            attempt,
            retries=settings.retries,
            has_answered=self._has_answered,
            on_failure=record_failure,
        )

    def _warn_of(self, request: Request, reply: Reply) -> None:
        """Record any sign that the server changed the model or tier, or miscounts the prompt."""
        if self._served and reply.model and reply.model != self._served:
            change = f"the model served changed from {self._served} to {reply.model}"
            self.write(WarningEntry(self.seat, "model_changed", change))
        asked, served = tier_name(self.settings.tier) or STANDARD, served_tier(reply.raw)
        if (asked, served) == ("flex", STANDARD):
            self._warn_once("flex_ignored", "the server used its standard tier, at the full price")
        elif served not in (None, asked, STANDARD, "flex"):
            self._warn_once(
                "other_tier", f"the server used its {served} tier, which was not asked for"
            )
        if reply.usage and is_undercounted(request, reply):
            text = (
                f"the server counted {reply.usage.input_tokens} input tokens for "
                f"{characters(request)} characters, so it may be cutting the prompt or dropping "
                "the tools"
            )
            self._warn_once("prompt_cut", text)

    def _warn_once(self, kind: str, text: str) -> None:
        if kind not in self._warned_of:
            self._warned_of.add(kind)
            self.write(WarningEntry(self.seat, kind, text))

    def _as_fault(self, error: ProviderError, fitting: Fitting) -> Reply:
        """The model's fault that an error stands for. Raises PausedError if it is none."""
        detail, request_id = self._detail(error), error.request
        if error.kind is Failure.MALFORMED:
            return Reply(request=request_id, stop="malformed", text=detail)
        if error.kind is Failure.DECLINED:
            return Reply(request=request_id, stop="declined", text=detail)
        if error.kind is Failure.CONTEXT_FULL and fitting.is_models_fault(error):
            return Reply(request=request_id, stop="context_full", text=detail, cost=0.0)
        cause, cure = _CAUSES[error.kind]
        if (error.wait or 0) >= 1 and error.kind in (Failure.RATE_LIMIT, Failure.OUTAGE):
            cure = f"It asks for a wait of {error.wait:.0f} s."
        if self.address_cure and not self._has_answered and _is_wrong_address(error):
            cure = self.address_cure
        raise PausedError(error.kind, f"{self.name}: {cause} ({detail}). {cure}") from error

    async def _send(self, request: Request, settings: Settings, request_id: int) -> Reply:
        started, sent_at = time.monotonic(), datetime.now(UTC)
        try:
            # The SDKs time each read, and a server that sends blank lines would never time out.
            async with asyncio.timeout(self.settings.timeout if self.timed else None):
                reply = await self.provider.send(request, settings)
        except TimeoutError:
            raise ProviderError(Failure.TIMEOUT, "no reply in time") from None
        self._has_answered = True
        cost = reported = reported_cost(reply.raw)
        if reported is None and self.price and reply.usage:
            cost = self.price.as_served(reply.raw).cost(reply.usage, sent_at)
        elif reported is None and self.price and not self.price.most(1, 1, settings)[0]:
            cost = 0.0
        return reply.model_copy(
            update={
                "request": request_id,
                "cost": cost,
                "cost_reported": reported is not None,
                "seconds": round(time.monotonic() - started, 3),
            }
        )

    def _detail(self, error: ProviderError) -> str:
        # Scrubbed before it is cut, so that no half of a key survives.
        text = " ".join(scrub(str(error), self.settings.key_env).split()).rstrip(".")
        return text if len(text) <= 300 else text[:297] + "..."


def most_input_tokens(request: Request) -> int:
    """An upper bound on a request's input, since no token is shorter than a byte."""
    tokens = _ADDED_TO_REQUEST + len(request.system.encode())
    tokens += len(to_json(request.tools, indent=0))
    for message in request.messages:
        tokens += _ADDED_TO_MESSAGE
        if isinstance(message, Reply):
            # Hidden reasoning is billed as input when it is sent back.
            tokens += len(json.dumps(message.raw or message.model_dump(include={"text", "calls"})))
            tokens += message.usage.output_tokens if message.usage else 0
        else:
            tokens += len(message.text.encode())
    return tokens


def _charge(error: ProviderError, bound: CostBound | None) -> float | None:
    """What a failed request counts for, if that is known to be less than its worst case."""
    if error.reply and error.reply.cost is not None:
        return error.reply.cost
    # After a timeout or a bad call the model may have written all that it could.
    ended_early = _is_outage(error) or error.kind is Failure.DECLINED
    return bound.after(error.seconds) if bound and error.may_be_billed and ended_early else None


def _is_wrong_address(error: ProviderError) -> bool:
    """Whether the server seems to have no such API. A web page or LM Studio answers 200 then."""
    if error.status == 200:
        return bool(re.search(r"<html|<!doctype|endpoint", error.body, re.IGNORECASE))
    return error.status in (404, 405, 501) and not re.search(r"(?i)(?<![a-z])model", error.body)


def _is_turned_away(error: ProviderError) -> bool:
    """Whether a server had no room for a request. A limit on the account says when it lifts."""
    full = error.status != 429 or not error.wait or re.search(r"(?i)resource.unavail", error.body)
    return error.status in (429, 498, 503) and error.kind in _TRANSIENT and bool(full)


def _is_outage(error: ProviderError) -> bool:
    """Whether the provider is down. A gateway that times out at once has waited for no model."""
    if error.kind is Failure.TIMEOUT:
        return error.status is not None and error.seconds < LONG_REQUEST
    return error.kind in (Failure.OUTAGE, Failure.UNREACHABLE)


def backoff(waits: int, *, flex: bool = False) -> float:
    """The seconds to wait before another attempt, after so many earlier waits."""
    first, longest = (FIRST_FLEX_WAIT, LONGEST_ASKED_WAIT) if flex else (FIRST_WAIT, LONGEST_WAIT)
    return min(longest, first * 2.0 ** min(waits, 20)) * random.uniform(0.75, 1)


async def _with_retries(
    attempt: Callable[[], Awaitable[Reply]],
    *,
    retries: int,
    has_answered: bool,
    on_failure: Callable[[ProviderError, float | None], None],
) -> Reply:
    """The one retry policy. The SDKs' own are switched off, or they would multiply with it.

    `on_failure` is given each failure and the wait that follows it, or None for the last.
    """
    most = dict.fromkeys(_TRANSIENT, retries)
    most |= {Failure.TIMEOUT: TIMEOUT_RETRIES, Failure.NO_TOOLS: NO_TOOLS_RETRIES}
    most[Failure.NO_CAPACITY] = FLEX_PATIENCE * retries
    if not has_answered:
        most[Failure.UNREACHABLE] = FIRST_CONTACT_RETRIES
    seen: Counter[Failure] = Counter()

    def wait(state: RetryCallState) -> float:
        error = _error(state)  # a wait of 0 is no advice
        flex = error.kind is Failure.NO_CAPACITY
        seconds = error.wait or backoff(state.attempt_number - 1, flex=flex)
        return min(seconds, LONGEST_FLEX_WAIT) if flex else seconds

    def stop(state: RetryCallState) -> bool:
        error = _error(state)
        was_cut = error.kind is Failure.OUTAGE and error.may_be_billed
        kind = Failure.TIMEOUT if was_cut and error.seconds >= LONG_REQUEST else error.kind
        seen[kind] += 1
        stopping = (
            error.is_final
            or state.attempt_number - seen[Failure.NO_CAPACITY] > retries
            or seen[kind] > most.get(kind, 0)
            or (state.upcoming_sleep > LONGEST_ASKED_WAIT and kind is not Failure.NO_CAPACITY)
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
