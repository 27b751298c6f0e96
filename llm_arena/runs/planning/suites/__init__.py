"""Frozen suites. Each holds its maps and rules whole, so no later release can change its games."""

import json
from importlib.resources import files
from typing import Any

from pydantic import BaseModel

from llm_arena.players.bots import BOTS
from llm_arena.records.plans.plan import GameConfig
from llm_arena.support.errors import InputError
from tactics_engine.errors import quote


class Suite(BaseModel):
    """Conditions and bots that stay the same, so that anyone's results on them compare."""

    fingerprint: str
    bots: dict[str, int]  # with their versions
    bots_meet: bool = True  # each other
    seeds: int  # unless the file asks for another number, or gives a budget
    config: GameConfig


def suite_names() -> list[str]:
    names = (each.name for each in files(__name__).iterdir())
    return sorted(name.removesuffix(".json") for name in names if name.endswith(".json"))


def load_suite(name: str) -> Suite:
    if name not in suite_names():
        raise InputError(f"There is no suite {quote(name)}. Use {' or '.join(suite_names())}.")
    suite = Suite.model_validate(_read(name))
    played = suite.config.fingerprint
    if played != suite.fingerprint or any(BOTS[b].version != v for b, v in suite.bots.items()):
        raise InputError(f"This release cannot play {name} as it was frozen. Use an earlier one.")
    return suite


def _read(name: str) -> dict[str, Any]:
    """A suite's file. One that `extends` another has only the conditions that differ."""
    suite = dict(json.loads(files(__name__).joinpath(f"{name}.json").read_bytes()))
    inherited = _read(suite["extends"])["config"] if "extends" in suite else {}
    return suite | {"config": inherited | suite["config"]}
