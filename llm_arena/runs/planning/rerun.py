"""Asking again for a run that exists, as a script does when it is run a second time."""

from pathlib import Path

from llm_arena.records.plans.plan import Plan
from llm_arena.runs.planning.roster import reentered
from llm_arena.support.errors import InputError

_GROWING = {"puzzles", "positions"}


def continue_as(stored: Plan, asked: Plan, folder: Path) -> None:
    """Give a stored plan the budget, length, pace and addresses that are now asked for.

    Raises InputError if the two differ in anything else, since their games could not be pooled.
    """
    entrants = [*map(reentered, stored.entrants, asked.entrants)]
    changed = [a.name for a, known in zip(asked.entrants, entrants, strict=False) if not known]
    if difference := _difference(stored, asked, changed):
        raise InputError(
            f"{folder} already holds a tournament, {difference}. Choose another --out, or continue "
            "that one as it was with `llm-arena resume`."
        )
    stored.entrants[: len(entrants)] = filter(None, entrants)
    stored.pace, stored.margin = asked.pace, asked.margin
    if len(asked.config.single_turns) > len(stored.config.single_turns):
        stored.config = asked.config
    has_added_players = len(stored.stages) > 1  # the budget then covers their games too
    if not has_added_players:
        stored.budget = asked.budget
    if not (has_added_players and asked.until_spent):
        stored.blocks, stored.until_spent = asked.blocks, asked.until_spent


def _difference(stored: Plan, asked: Plan, changed: list[str]) -> str | None:
    first = stored.stages[0]
    if stored.kind != asked.kind:
        return f"of the kind {stored.kind}"
    if changed:
        return f"in which {changed[0]} does not play, or has other options, prompts or code"
    if (first.meetings, stored.opponents) != (asked.stages[0].meetings, asked.opponents):
        return "with other players or meetings"
    was, now = (plan.config.model_dump(mode="json", exclude=_GROWING) for plan in (stored, asked))
    if keys := [key for key in was | now if was.get(key) != now.get(key)]:
        return f"with another value of {keys[0]}"
    turns = stored.config.single_turns, asked.config.single_turns
    if bool(turns[0]) != bool(turns[1]) or any(a != b for a, b in zip(*turns, strict=False)):
        return "on other positions"
    if stored.min_effect != asked.min_effect:
        return "with another value of min_effect"
    if asked.blocks < first.blocks:
        return f"which has begun {first.blocks:,} seeds, and now {asked.blocks:,} are asked for"
    return None
