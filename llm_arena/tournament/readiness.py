"""Finding out who can play, before anything is spent."""

from collections.abc import Iterator
from typing import NamedTuple

import cloudpickle

from llm_arena.errors import InputError
from llm_arena.players.budget import Budget
from llm_arena.players.own import OWN
from llm_arena.puzzles.judge import JUDGE
from llm_arena.ratings.summary import stored_summary
from llm_arena.records.folder import GAMES
from llm_arena.runs.consent import Confirm, check_destination
from llm_arena.runs.entrant import Entrant
from llm_arena.runs.lineup import check_budget, find_bot, open_line
from llm_arena.runs.rehearsal import rehearse
from llm_arena.schedule.fixtures import fixtures
from llm_arena.schedule.plan import Stage
from llm_arena.schedule.roster import resolve_player
from llm_arena.tournament.preparing import Prepared
from llm_arena.tournament.thinking import Maker


class Readiness(NamedTuple):
    """By the entrants' numbers."""

    scripts: dict[int, Maker]
    benched: dict[int, str]  # those that cannot play now, and why


async def check_entrants(prepared: Prepared, confirm: Confirm, *, keys_here: bool) -> Readiness:
    """An entrant that cannot play is an error, or in resuming holds up just its own games."""
    plan, ready = prepared.plan, Readiness({}, {})
    check_prices(prepared)
    source = "The tournament's plan" if prepared.origin else "The tournament file"
    for number in sorted({n for stage in prepared.stages for n in _needed(prepared, stage)}):
        entrant = plan.entrants[number]
        if entrant.name not in prepared.vouched:
            check_destination(entrant, source, confirm)
        try:
            if entrant.kind == JUDGE:
                continue
            if entrant.settings is None:
                ready.scripts[number] = _script(prepared, entrant)
            else:
                await _try_model(prepared, entrant, connect=keys_here)
        except InputError as error:
            ready.benched[number] = f"{entrant.name}: {error}"
            if not prepared.resuming:
                old = prepared.origin and entrant.name not in prepared.vouched
                cure = " With --bots-only it need not play." if old else ""
                raise InputError(f"{ready.benched[number]}{cure}") from error
    return ready


def check_prices(prepared: Prepared) -> None:
    plan = prepared.plan
    if plan.budget is not None:
        members = {number for stage in prepared.stages for number in _members(stage)}
        check_budget((plan.entrants[number] for number in sorted(members)), plan.budget)


def _members(stage: Stage) -> set[int]:
    return {number for meeting in stage.meetings for side in meeting for number in side}


def _needed(prepared: Prepared, stage: Stage) -> Iterator[int]:
    """The entrants that may have a game still to play."""
    plan, origin = prepared.plan, prepared.origin
    if origin is None or stage.blocks < plan.blocks_wanted(stage) or _may_grow(prepared, stage):
        yield from _members(stage)
        return
    for game in fixtures(plan, stage):
        if not stored_summary(origin / GAMES / game.name):
            yield from game.seating


def _may_grow(prepared: Prepared, stage: Stage) -> bool:
    first = prepared.plan.stages[0]
    return prepared.resuming and stage is not first and first.blocks < prepared.plan.blocks


def _script(prepared: Prepared, entrant: Entrant) -> Maker:
    if entrant.kind != OWN:
        return find_bot(entrant).strategy
    given = next((each for each in prepared.own if each.name == entrant.name), None)
    if given is None:
        raise InputError("it is written in Python, so it plays only when passed to the Python API.")
    if resolve_player(given).fingerprint != entrant.fingerprint:
        raise InputError("its code or version has changed. Enter it again under another name.")
    try:
        cloudpickle.dumps(given.strategy)
    except Exception as error:  # whatever the user's objects raise
        raise InputError(f"it cannot be sent to a worker process: {error}.") from error
    return given.strategy


async def _try_model(prepared: Prepared, entrant: Entrant, *, connect: bool) -> None:
    course = prepared.plan.course
    for block in {each.goal: n for n, each in enumerate(course.puzzles)}.values() or [0]:
        rehearse(entrant, course.opening(block), course.limits, course.judging(block))
    if connect:
        await open_line(entrant, Budget(None), course.first_seed).aclose()
