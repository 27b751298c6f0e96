"""The games of a plan. A block is one seed, played by every meeting from every seat."""

import re
from collections.abc import Iterator, Sequence
from itertools import permutations
from typing import NamedTuple

from llm_arena.runs.entrant import Entrant
from llm_arena.runs.header import Header, new_header
from llm_arena.schedule.plan import Course, Meeting, Plan, Stage

Seating = tuple[int, ...]  # the entrant in each seat


class Fixture(NamedTuple):
    name: str  # of its folder
    block: int
    seating: Seating


def fixtures(plan: Plan, stage: Stage, blocks: range | None = None) -> list[Fixture]:
    """In the order in which they are started: by default, all that the stage has begun."""
    slugs = _slugs(plan.entrants)
    return [
        Fixture(f"{block + 1:04}-{'-'.join(slugs[each] for each in seating)}", block, seating)
        for block in (range(stage.blocks) if blocks is None else blocks)
        for meeting in stage.meetings
        for seating in rotation(plan.course, meeting, block)
    ]


def games_to_begin(plan: Plan, stage: Stage) -> int:
    """Those that were asked for, in blocks that have not been begun."""
    if plan.is_open_ended(stage):
        return 0
    return max(0, plan.blocks - stage.blocks) * len(fixtures(plan, stage, range(1)))


def rotation(course: Course, meeting: Meeting, block: int) -> Iterator[Seating]:
    """Seatings in which each entrant of the meeting has each seat once."""
    if course.puzzles:
        yield tuple(side[0] for side in meeting)
        return
    if course.mode == "2v2":
        (a, b), (c, d) = ((side[0], side[-1]) for side in meeting)
        yield from dict.fromkeys([(a, c, b, d), (c, a, d, b), (b, d, a, c), (d, b, c, a)])
        return
    # Rotating keeps each player's neighbours, so their order changes from block to block.
    first, *others = (side[0] for side in meeting)
    orders = list(permutations(others))
    order = (first, *orders[block // len(course.maps) % len(orders)])
    yield from (order[shift:] + order[:shift] for shift in range(len(order)))


def header_for(plan: Plan, fixture: Fixture) -> Header:
    course = plan.course
    return new_header(
        [plan.entrants[each] for each in fixture.seating],
        course.opening(fixture.block),
        map_name=course.map(fixture.block).name,
        seed=course.first_seed + fixture.block,
        budget=None,  # the driver holds it
        limits=course.limits,
        adjudication=course.judging(fixture.block),
    )


def _slugs(entrants: Sequence[Entrant]) -> list[str]:
    """Safe in a path, distinct whatever the names, and unchanged when entrants are added."""
    slugs: list[str] = []
    for number, entrant in enumerate(entrants, 1):
        slug = re.sub(r"[^a-z0-9]+", "_", entrant.name.lower())[:32].strip("_")
        slugs.append(slug if slug and slug not in slugs else f"{slug}.{number}")
    return slugs
