"""A lead-in: the actions of an earlier game, which the harness plays to reach a position.

A position alone would lack what a player remembers and what it has just seen happen.
"""

import re
from collections.abc import Iterable
from typing import Annotated

from pydantic import AfterValidator

from tactics_engine import Action

LEAD_IN = "lead_in"  # why the harness took such an action
_ACTION = re.compile(r"(\w+)(?: (\d+),(\d+))?(?: >(\d+),(\d+))?(?: =(\w+))?")


def write_actions(actions: Iterable[Action]) -> str:
    """As in `create_unit >1,2 =W;move 3,4 >3,6;end_turn`."""

    def words(action: Action) -> list[str | None]:
        source, target = (at and f"{at[0]},{at[1]}" for at in (action.source, action.target))
        return [action.kind, source, target and f">{target}", action.choice and f"={action.choice}"]

    return ";".join(" ".join(filter(None, words(action))) for action in actions)


def read_actions(text: str) -> list[Action]:
    actions = []
    for part in text.split(";") if text else ():
        if not (found := _ACTION.fullmatch(part)):
            raise ValueError("it holds something that is not an action")
        source, target = ((int(found[n]), int(found[n + 1])) if found[n] else None for n in (2, 4))
        actions.append(Action(found[1], source, target, found[6]))
    return actions


LeadIn = Annotated[str, AfterValidator(lambda text: write_actions(read_actions(text)))]
