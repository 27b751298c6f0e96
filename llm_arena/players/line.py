"""The line to one model: retries, the budget, and whose fault a failure is."""

import asyncio
import time
from dataclasses import dataclass, field
from functools import partial

from llm_arena.conversation import Reply, Request
from llm_arena.errors import PausedError
from llm_arena.players.budget import Gate, most_input_tokens
from llm_arena.providers.base import Provider, Settings
from llm_arena.providers.failures import Failure, ProviderError
from llm_arena.providers.keys import scrub
from llm_arena.providers.prices import Price
from llm_arena.providers.retry import with_retries
from llm_arena.records.journal import Note

_CAUSES = {
    Failure.OUTAGE: ("the provider is failing", "Try again later."),
    Failure.RATE_LIMIT: ("the provider's rate limit is reached", "Try again later."),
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
        "If the model's name or an option is wrong, resuming cannot help: correct it, and start "
        "again in a new folder.",
    ),
    Failure.CONTEXT_FULL: (
        "a turn's first prompt is too large for it",
        "Give it a larger context.",
    ),
}


@dataclass
class Line:
    name: str
    provider: Provider
    settings: Settings
    price: Price | None
    gate: Gate
    timed: bool = True  # a model in this process cannot be stopped part way, so it has no timeout
    _has_answered: bool = field(default=False, init=False)

    async def ask(self, request: Request, note: Note) -> Reply:
        """A reply, faulty or not. Raises PausedError for a fault that is not the model's."""
        try:
            return await with_retries(
                partial(self._attempt, request, note),
                retries=self.settings.retries,
                has_answered=self._has_answered,
                on_failure=partial(self._note_failure, note),
            )
        except ProviderError as error:
            if error.kind is Failure.MALFORMED:
                return Reply(stop="malformed", text=self._detail(error))
            if error.kind is Failure.CONTEXT_FULL and len(request.messages) > 1:
                return Reply(stop="context_full", text=self._detail(error), cost=0.0)
            cause, cure = _CAUSES[error.kind]
            if error.wait and error.kind in (Failure.RATE_LIMIT, Failure.OUTAGE):
                cure = f"It asks for a wait of {error.wait:.0f} s."
            raise PausedError(f"{self.name}: {cause} ({self._detail(error)}). {cure}") from error

    async def aclose(self) -> None:
        await self.provider.close()

    async def _attempt(self, request: Request, note: Note) -> Reply:
        worst_case, size = None, most_input_tokens(request)
        if self.price and self.settings.max_tokens:
            worst_case = self.price.most(size, self.settings.max_tokens)
        await self.gate.admit(worst_case, size, note)
        started = time.monotonic()
        try:
            # The SDKs time each read, and a server that sends blank lines would never time out.
            async with asyncio.timeout(self.settings.timeout if self.timed else None):
                reply = await self.provider.send(request)
        except TimeoutError:
            raise ProviderError(Failure.TIMEOUT, "no reply in time") from None
        self._has_answered = True
        cost = self.price.cost(reply.usage) if self.price and reply.usage else None
        return reply.model_copy(
            update={"cost": cost, "seconds": round(time.monotonic() - started, 3)}
        )

    def _note_failure(self, note: Note, error: ProviderError, wait: float | None) -> None:
        note(
            "failure",
            kind=error.kind.value,
            detail=self._detail(error),
            may_be_billed=error.may_be_billed,
            wait=wait and round(wait, 3),
        )

    def _detail(self, error: ProviderError) -> str:
        # Scrubbed before it is cut, so that no half of a key survives.
        text = " ".join(scrub(str(error), self.settings.key_env).split()).rstrip(".")
        return text if len(text) <= 300 else text[:297] + "..."
