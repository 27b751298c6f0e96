"""`replay.json`: the starting position, and each action with its rolls and outcome."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from llm_arena.errors import InputError, MismatchError
from llm_arena.records.difference import first_difference
from llm_arena.records.reading import blaming, check_version
from tactics_engine import Action, EngineError, Game, load_state
from tactics_engine.dice import LoadedDice
from tactics_engine.game import Step

REPLAY = "replay.json"
PAGE = "replay.html"  # which can be made again from the records
REPLAY_FORMAT = "llm-arena-replay"
REPLAY_VERSION = 1

_ACTION = TypeAdapter(Action)
_ROLLS = TypeAdapter(list[int])


def step_to_dict(step: Step) -> dict[str, Any]:
    return {
        "seat": step.seat,
        "turn": step.turn,
        "action": step.action.to_dict(),
        "rolls": list(step.rolls),
        "events": [event.to_dict() for event in step.events],
    }


def format_replay(facts: dict[str, Any], actions: list[dict[str, Any]]) -> str:
    """One action to a line, so that two replays can be compared with `diff`."""
    head = {"format": REPLAY_FORMAT, "version": REPLAY_VERSION, **facts}
    fields = "".join(f"{json.dumps(key)}: {json.dumps(value)},\n" for key, value in head.items())
    lines = ",\n".join(json.dumps(action) for action in actions)
    return f'{{\n{fields}"actions": [\n{lines}\n]\n}}\n'


def play_back(path: Path, replay: dict[str, Any]) -> Iterator[Game]:
    """The game before each action and after the last, checking every outcome on the way."""
    check_version(path, replay, REPLAY_VERSION)
    with blaming(path):
        game = Game(load_state(replay.get("start", {})))
    if not isinstance(replay.get("actions"), list):
        raise InputError(f"{path} has no list of actions.")
    for index, recorded in enumerate(replay["actions"]):
        yield game
        play_recorded(game, index, recorded)
    yield game


def recorded_action(recorded: dict[str, Any]) -> Action:
    return _ACTION.validate_python(recorded["action"])


def play_recorded(game: Game, index: int, recorded: dict[str, Any]) -> Step:
    """Play one recorded action. Raises MismatchError unless it has its recorded outcome."""
    try:
        action = recorded_action(recorded)
        step = game.play(action, LoadedDice(_ROLLS.validate_python(recorded["rolls"])))
    except (KeyError, TypeError, ValidationError) as error:
        raise MismatchError(f"action {index} is not a well-formed action.") from error
    except EngineError as error:
        raise MismatchError(f"action {index}: {error}.") from error
    if difference := first_difference(recorded, step_to_dict(step)):
        raise MismatchError(f"action {index} ({action}): {difference}.")
    return step
