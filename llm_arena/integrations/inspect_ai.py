"""Tasks for Inspect AI: `inspect eval llm_arena/games` and `inspect eval llm_arena/positions`."""

import json
from functools import partial
from pathlib import Path
from typing import Any

from anyio.to_thread import run_sync
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import (
    ChatMessage,
    ChatMessageSystem,
    ChatMessageTool,
    ChatMessageUser,
    ModelOutput,
    get_model,
)
from inspect_ai.scorer import Score, Scorer, Target, mean, scorer, stderr
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.tool import ToolInfo

from llm_arena.env import Env
from llm_arena.providers.adapters.chat_format import tool_call
from llm_arena.records.folder import dated
from llm_arena.runs.envs.game import Message
from llm_arena.runs.planning.tournament_file import UNTUNED_SEED
from llm_arena.runs.positions.sets import DEFAULT_POSITIONS, frozen_positions, references
from llm_arena.support.errors import InputError


@task
def games(
    opponent: str = "bot:greedy",
    seeds: int = 10,
    first_seed: int = UNTUNED_SEED,
    out: str | None = None,
    **options: Any,
) -> Task:
    """Each seed from both seats. The other options are those of `Env`, such as `max_turns`."""
    seatings: dict[int, list[str | None]] = {1: [None, opponent], 2: [opponent, None]}
    Env(seatings[1], **options)  # so that bad input shows before any model is asked
    samples = [
        Sample(
            id=f"seed-{seed}-seat-{seat}",
            input=f"Seed {seed}, from seat {seat}",
            metadata={"seed": seed, "env": {"players": players}, "reset": {"seed": seed}},
        )
        for seed in range(first_seed, first_seed + seeds)
        for seat, players in seatings.items()
    ]
    return Task(samples, solver=play(out or str(dated("inspect")), options), scorer=score())


@task
def positions(count: int = DEFAULT_POSITIONS, out: str | None = None, **options: Any) -> Task:
    """The first of the shipped positions. The other options are those of `Env`."""
    if not 1 <= count <= (most := Env(positions=True, **options).positions):
        raise InputError(f"count takes 1 to {most}, not {count}.")
    samples = [
        Sample(
            id=f"position-{number}",
            input=f"Position {number}",
            metadata={"theme": each.theme, "grade": each.grade}
            | {"env": {"positions": True}, "reset": {"position": number}},
        )
        for number, each in enumerate(frozen_positions(end=count), 1)
    ]
    return Task(samples, solver=play(out or str(dated("inspect")), options), scorer=loss())


@solver
def play(out: str, options: dict[str, Any]) -> Solver:
    """Let the model play the sample. As in any match, each turn is a new conversation."""

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        model, folder = get_model(), Path(out, str(state.sample_id))
        settings = {"name": str(model), "out": folder, **state.metadata["env"], **options}
        with await run_sync(partial(Env, **settings)) as env:
            seen = await run_sync(partial(env.reset, **state.metadata["reset"]))
            state.store.set("dir", str(env.dir))
            tools = [ToolInfo.model_validate(each["function"]) for each in seen.tools]
            system = ChatMessageSystem(content=seen.messages[0]["content"])
            state.messages, turn = [system], list[ChatMessage]()
            while not seen.done:
                if len(seen.messages) == 2:
                    turn = [system]
                if seen.messages[-1]["role"] == "user":
                    turn.append(ChatMessageUser(content=seen.messages[-1]["content"]))
                    state.messages.append(turn[-1])
                # The model gets its own messages back, with any reasoning that it needs.
                state.output = await model.generate(turn, tools)
                seen = await run_sync(env.step, _completion(state.output))
                calls = zip(state.output.message.tool_calls or (), seen.results, strict=False)
                added: list[ChatMessage] = [state.output.message]
                added += [
                    ChatMessageTool(content=r["content"], tool_call_id=c.id, function=c.function)
                    for c, r in calls
                ]
                turn = [*turn, *added]
                state.messages += added
        state.store.set("reward", seen.rewards[seen.seat])
        state.store.set("reason", seen.reason)
        return state

    return solve


def _completion(output: ModelOutput) -> Message:
    """Inspect's output in the Chat Completions format. Its stop reasons are among those known."""
    calls = [
        # Inspect does not keep arguments that it could not parse, so its complaint stands in.
        tool_call(each.id, each.function, each.parse_error or json.dumps(each.arguments))
        for each in output.message.tool_calls or ()
    ]
    message = {"content": output.message.text, "tool_calls": calls}
    choice = {"message": message, "finish_reason": output.stop_reason}
    completion: Message = {"model": output.model, "choices": [choice]}
    if usage := output.usage:
        read, written = usage.input_tokens_cache_read or 0, usage.input_tokens_cache_write or 0
        completion["usage"] = {
            "prompt_tokens": usage.input_tokens + read + written,
            "completion_tokens": usage.output_tokens,
            "prompt_tokens_details": {"cached_tokens": read, "cache_write_tokens": written},
            "completion_tokens_details": {"reasoning_tokens": usage.reasoning_tokens},
        }
    return completion


@scorer(metrics=[mean(), stderr(cluster="seed")])
def score() -> Scorer:
    """1 for a win, 0.5 for a draw, and 0 for a loss or a game that one of Inspect's limits cut."""

    async def of_game(state: TaskState, target: Target) -> Score:
        return _scored(state, (state.store.get("reward", -1) + 1) / 2)

    return of_game


@scorer(metrics=[mean(), stderr()])
def loss() -> Scorer:
    """The chance of winning given away, in points. A turn that a limit cut gives away all of it."""

    async def of_turn(state: TaskState, target: Target) -> Score:
        if (reward := state.store.get("reward")) is not None:
            return _scored(state, abs(reward))
        number = state.metadata["reset"]["position"]
        return _scored(state, references(frozen_positions(number - 1, number))[0].chance)

    return of_turn


def _scored(state: TaskState, value: float) -> Score:
    reason = state.store.get("reason", "unfinished")
    return Score(value=value, explanation=reason, metadata={"dir": state.store.get("dir")})
