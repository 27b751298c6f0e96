"""The conditions that a game is played under, and their fingerprint."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel

from llm_arena.match.limits import Limits
from llm_arena.match.outcome import Adjudication
from llm_arena.match.tools import schema
from llm_arena.records.fingerprint import fingerprint
from llm_arena.records.reading import blaming
from tactics_engine import State
from tactics_engine.overrides import DRAWN, rules_to_dict
from tactics_engine.ruleset import GAME


def game_fingerprint(start: State, limits: Limits, adjudication: Adjudication) -> str:
    """Games that share it were played under the same conditions, and may be pooled."""
    rules = start.rules
    settings = rules_to_dict(rules) | {"name": None}
    settings.pop(DRAWN, None)  # like the map, the shuffled units are the seed's
    return fingerprint(
        {
            "game": GAME,
            "rules": settings,
            "fog": start.fog,
            "max_turns": start.max_turns,
            "adjudication": adjudication.model_dump(),
            "tools": {name: schema(name, rules) for name in rules.tools},
            "limits": limits.model_dump(),
        }
    )


class Conditions(BaseModel):
    """The arena's own settings, as a replay holds them. Upstream's replays get the defaults."""

    limits: Limits = Limits()
    adjudication: Adjudication = Adjudication()


def read_conditions(path: Path, replay: dict[str, Any]) -> Conditions:
    with blaming(path):
        return Conditions.model_validate(replay)
