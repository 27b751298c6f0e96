"""Positions as an environment for TRL's `GRPOTrainer`. The reward is minus the turn's loss."""

import json
from collections.abc import Callable, Iterable
from copy import deepcopy
from functools import lru_cache
from inspect import Parameter, Signature
from typing import TYPE_CHECKING, Any, Literal

from llm_arena.env import Env
from llm_arena.providers.adapters.chat_format import tool_call
from llm_arena.runs.envs.game import Message
from llm_arena.support.extras import require_extra

if TYPE_CHECKING:
    from datasets import Dataset

_TYPES = {"string": str, "integer": int}
_KEPT = 256  # positions whose start is kept in memory


class Positions:
    """Gives a trainer its `train_dataset` and its `environment_factory`.

    `positions` is the folder of a run of `llm-arena positions`, or True for the shipped ones. The
    other keywords are those of `Env`, such as `prompt`.
    """

    def __init__(self, positions: Any = True, **options: Any) -> None:
        self._env = Env(positions=positions, **options)
        self._start = lru_cache(_KEPT)(self._new_start)
        tools = [each["function"] for each in self._start(1).observe().tools]
        # TRL offers the model each public method of the environment's class.
        self._rollout = type("position", (Rollout,), {t["name"]: _method(t) for t in tools})

    def dataset(self, numbers: Iterable[int] | None = None) -> "Dataset":
        """A row for each position, with its `prompt` and its number. By default, all of them."""
        require_extra("trl", "Training with TRL")
        from datasets import Dataset

        numbers = range(1, self._env.positions + 1) if numbers is None else numbers
        rows = [{"prompt": self._start(n).observe().messages, "position": n} for n in numbers]
        return Dataset.from_list(rows)

    def environment_factory(self) -> "Rollout":
        rollout: Rollout = self._rollout(self._start)
        return rollout

    def _new_start(self, number: int) -> Env:
        self._env.reset(position=number)
        return deepcopy(self._env)


class Rollout:
    """One attempt at a position. A reward function can read its `refusals`, a list of codes."""

    def __init__(self, start: Callable[[int], Env]) -> None:
        self._start = start
        self.refusals: list[str] = []

    def reset(self, position: int, **row: object) -> None:
        self._env, self.refusals = deepcopy(self._start(position)), []
        self._seen = self._env.observe()

    def get_reward(self) -> float:
        """A model that has stopped calling is silent, until the limit on that ends its turn."""
        while not self._seen.done:
            self._seen = self._env.step({"content": ""})
        return self._seen.rewards[self._seen.seat]

    def _call(self, name: str, arguments: dict[str, object]) -> str:
        if self._seen.done:
            return ""
        call = tool_call("", name, json.dumps(arguments))
        self._seen = self._env.step({"tool_calls": [call]})
        self.refusals += self._seen.refusals.values()
        return "\n".join(each["content"] for each in self._seen.results)


def _method(tool: Message) -> Callable[..., str]:
    """A method from whose signature and docstring Transformers works out the tool's schema."""

    def call(self: Rollout, /, **arguments: object) -> str:
        return self._call(tool["name"], arguments)

    fields, literal = tool["parameters"]["properties"], Literal
    types = {
        name: literal[tuple(field["enum"])] if "enum" in field else _TYPES[field["type"]]
        for name, field in fields.items()
    }
    parameters = [Parameter(n, Parameter.KEYWORD_ONLY, annotation=t) for n, t in types.items()]
    described = "".join(f"\n    {name}: {name}" for name in fields)
    call.__name__, call.__annotations__ = tool["name"], types
    call.__doc__ = tool["description"] + (f"\n\nArgs:{described}" if fields else "")
    vars(call)["__signature__"] = Signature(
        [Parameter("self", Parameter.POSITIONAL_ONLY), *parameters]
    )
    return call
