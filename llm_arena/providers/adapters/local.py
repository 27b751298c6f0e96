"""A Hugging Face model run in process, with decoding limited to the legal calls.

Each legal call has one phrase, and the phrases form a tree of tokens. Wherever the tree forks,
the model's own probabilities choose the branch; where it does not, there is nothing to choose.
"""

import asyncio
from dataclasses import dataclass
from functools import cache
from random import Random
from threading import Lock
from typing import Any

import torch
import transformers

from llm_arena.game.messages import Menu, Reply, Request, Usage, UserMessage
from llm_arena.providers.base import Settings
from llm_arena.providers.failures import Failure, ProviderError
from llm_arena.support.errors import InputError
from llm_arena.support.text import fingerprint
from tactics_engine.dice import stream


@dataclass(frozen=True)
class _Loaded:
    tokenizer: Any
    model: Any
    in_use: Lock


@cache
def _load(name: str) -> _Loaded:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        model = transformers.AutoModelForCausalLM.from_pretrained(
            name, dtype=torch.float32, trust_remote_code=False
        )
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot load the model {name!r}: {str(error).splitlines()[0]} Give a Hugging Face "
            "repository or a folder that holds a chat model."
        ) from error
    if not tokenizer.chat_template:
        raise InputError(f"{name} has no chat template. Choose an instruction-tuned model.")
    return _Loaded(tokenizer, model.eval(), Lock())


class LocalAdapter:
    def __init__(self, model: str, settings: Settings, seed: int) -> None:
        self._name, self._seed = model, seed
        self._temperature = settings.temperature or 0
        self._loaded = _load(model)
        self._cache: Any = None
        self._cached: list[int] = []  # the tokens whose keys and values are in the cache

    async def close(self) -> None:
        self._cache, self._cached = None, []

    async def send(self, request: Request, settings: Settings) -> Reply:
        assert request.menu is not None
        return await asyncio.to_thread(self._decode, request, request.menu)

    def _decode(self, request: Request, menu: Menu) -> Reply:
        tokenizer = self._loaded.tokenizer
        with self._loaded.in_use, torch.inference_mode():
            prompt = tokenizer.apply_chat_template(
                _chat(request, menu), add_generation_prompt=True, tokenize=False
            )
            tokens: list[int] = tokenizer.encode(prompt, add_special_tokens=False)
            # The end token keeps one phrase from being the start of another.
            open_phrases = {
                phrase: [
                    *tokenizer.encode(phrase, add_special_tokens=False),
                    tokenizer.eos_token_id,
                ]
                for phrase in menu.calls
            }
            room = getattr(self._loaded.model.config, "max_position_embeddings", None)
            if room and len(tokens) + max(map(len, open_phrases.values())) > room:
                raise ProviderError(Failure.CONTEXT_FULL, f"{len(tokens)} tokens, room for {room}")
            cached = _shared_length(tokens, self._cached)
            # Seeded by the prompt, so that a resumed game draws as an unbroken one does.
            random = stream(self._seed, f"local:{fingerprint(prompt)}")
            written: list[int] = []
            while len(open_phrases) > 1:
                position = len(written)
                allowed = sorted({each[position] for each in open_phrases.values()})
                written.append(self._choose(tokens + written, allowed, random))
                open_phrases = {p: t for p, t in open_phrases.items() if t[position] == written[-1]}
        ((phrase, written),) = open_phrases.items()
        number = 1 + sum(isinstance(message, Reply) for message in request.messages)
        return Reply(
            text=phrase,
            calls=(menu.calls[phrase].model_copy(update={"id": f"call{number:05}"}),),
            model=self._name,
            usage=Usage(input_tokens=len(tokens), output_tokens=len(written), cached_tokens=cached),
        )

    def _choose(self, tokens: list[int], allowed: list[int], random: Random) -> int:
        if len(allowed) == 1:
            return allowed[0]
        scores = self._next_scores(tokens)[allowed]
        if not self._temperature:
            return allowed[int(scores.argmax())]
        return random.choices(allowed, torch.softmax(scores / self._temperature, 0).tolist())[0]

    def _next_scores(self, tokens: list[int]) -> torch.Tensor:
        """Runs the model on just the tokens that the cache does not hold."""
        kept = min(_shared_length(tokens, self._cached), len(tokens) - 1)
        if self._cache is None or not kept:
            self._cache, kept = transformers.DynamicCache(), 0
        elif kept < len(self._cached):
            self._cache.crop(kept - len(self._cached))
        output = self._loaded.model(
            input_ids=torch.tensor([tokens[kept:]]),
            cache=self._cache,
            use_cache=True,
            logits_to_keep=1,
        )
        self._cached = tokens
        scores: torch.Tensor = output.logits[0, -1]
        return scores


def _shared_length(first: list[int], second: list[int]) -> int:
    pairs = enumerate(zip(first, second, strict=False))
    return next((index for index, (a, b) in pairs if a != b), min(len(first), len(second)))


def _chat(request: Request, menu: Menu) -> list[dict[str, str]]:
    chat = [{"role": "system", "content": request.system}]
    for message in (*request.messages, UserMessage(menu.question)):
        role = "assistant" if isinstance(message, Reply) else "user"
        if chat[-1]["role"] == role:
            chat[-1]["content"] += f"\n\n{message.text}"
        else:
            chat.append({"role": role, "content": message.text})
    return chat
