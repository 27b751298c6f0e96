"""A script that plays by reading the standard prompt. It is no model, and has no state."""

import json
import re
from collections.abc import Callable
from typing import Any

Call = tuple[str, dict[str, Any]]
Brain = Callable[[str, int], list[Call]]  # given the turn message, and the replies so far

UNIT = re.compile(r"^([A-Z]\d+) (?:\w+ )?\((\d+),(\d+)\).*((?:\n .*)*)", re.MULTILINE)
AREA = re.compile(r"\((\d+)(?:-(\d+))?,(\d+)(?:-(\d+))?\)")


def tiles(text: str) -> list[tuple[int, int]]:
    return [
        (x, y)
        for left, right, top, bottom in AREA.findall(text)
        for y in range(int(top), int(bottom or top) + 1)
        for x in range(int(left), int(right or left) + 1)
    ]


def whole_turn(prompt: str) -> list[Call]:
    """Each unit takes its first attack or seizure, or else walks at the enemy HQ."""
    (goal, *_) = tiles(re.findall(r"^Player \d: HQ (\S+)", prompt, re.MULTILINE)[0])
    calls, taken = list[Call](), set[tuple[int, int]]()
    for name, x, y, block in UNIT.findall(prompt):
        here, lines = (int(x), int(y)), [line.strip() for line in block.splitlines()[1:]]
        plans: list[tuple[tuple[int, int], list[str] | None]] = [
            (stand, line.split())
            for line in lines
            if line.startswith(("attack e", "seize"))
            for stand in ([here] if " here" in line else []) + tiles(line)
        ]
        walks = [t for line in lines if line.startswith("move") for t in tiles(line)]
        walks.sort(key=lambda tile: abs(tile[0] - goal[0]) + abs(tile[1] - goal[1]))
        plans += [(tile, None) for tile in walks]
        stand, words = next((plan for plan in plans if plan[0] not in taken), (here, None))
        taken.add(stand)
        if stand != here:
            calls.append(("move", {"unit": name, "x": stand[0], "y": stand[1]}))
        if words:
            target = {"target": words[1]} if words[0] == "attack" else {}
            calls.append((words[0], {"unit": name, **target}))
    if offer := re.search(r"You can build (\w).* at (.*);", prompt):
        for x, y in [tile for tile in tiles(offer[2]) if tile not in taken][:1]:
            calls.append(("create_unit", {"unit_type": offer[1], "x": x, "y": y}))
    return [*calls, ("end_turn", {"notes": prompt.partition(".")[0]})]


def batching(prompt: str, replies_so_far: int) -> list[Call]:
    if prompt.startswith("Call create_unit"):  # `doctor`
        return [("create_unit", {"unit_type": "W", "x": 1, "y": 0})]
    return whole_turn(prompt)[-1 if replies_so_far else 0 :]


def ending_separately(prompt: str, replies_so_far: int) -> list[Call]:
    """Two replies a turn, so that every turn sends a reply back as history."""
    *orders, end = whole_turn(prompt)
    return orders if orders and not replies_so_far else [end]


def message(messages: list[dict[str, Any]], brain: Brain = batching) -> dict[str, Any]:
    """The assistant message with which a brain answers messages in the Chat format."""
    replies = sum(each["role"] == "assistant" for each in messages)
    calls = [
        {
            "id": f"call{replies}x{number}",
            "type": "function",
            "function": {"name": name, "arguments": json.dumps(arguments)},
        }
        for number, (name, arguments) in enumerate(brain(messages[1]["content"], replies))
    ]
    return {"role": "assistant", "content": None, "tool_calls": calls}


def one_at_a_time(prompt: str, replies_so_far: int) -> list[Call]:
    calls = whole_turn(prompt)
    return [calls[min(replies_so_far, len(calls) - 1)]]
